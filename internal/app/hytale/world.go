package hytale

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// World is the folder of one world. It never changes, so goroutines may share it.
type World struct {
	Path string
	// Name is the folder's.
	Name string
	// UUID is zero if the settings give none.
	UUID  ecs.Ref
	Seed  int64
	Warps []Warp
	// Warnings tell of warps that are too many, or lead to no world at all and so may have been meant for this one.
	Warnings []string
	// LeftOut names the settings and files that are not read.
	LeftOut []string

	spawn spawnProvider
	files []regionFile
}

const maxWarnings = 20

// A world's warps go into its settings, whose size is limited. Each takes its name, and at most warpBytes more.
const maxWarpBytes, warpBytes = 160 << 10, 140

// OpenWorld reads a world's settings and its warps, and lists its region files.
func OpenWorld(path string) (*World, error) {
	w := &World{Path: path, Name: baseOf(path)}
	if err := w.readConfig(); err != nil {
		return nil, err
	}
	if err := w.listFiles(); err != nil {
		return nil, err
	}
	w.LeftOut = append(w.LeftOut, others(path, configFile, chunksFolder)...)
	if baseOf(path, "..") != worldsFolder {
		return w, nil
	}
	file, worlds := filepath.Join(path, "..", "..", warpsFile), listOrNone(path, "..")
	warps, err := readWarps(file)
	w.takeWarps(file, warps, worlds)
	return w, err
}

// takeWarps keeps those that lead to this one of some worlds.
func (w *World) takeWarps(file string, warps []Warp, worlds []string) {
	room, over := maxWarpBytes, 0
	for _, warp := range warps {
		switch here := warp.leadsTo(w.Name); {
		case here && room < warpBytes+len(warp.Name):
			over++
		case here:
			w.Warps, room = append(w.Warps, warp), room-warpBytes-len(warp.Name)
		case !slices.ContainsFunc(worlds, warp.leadsTo) && len(w.Warnings) < maxWarnings:
			w.Warnings = append(w.Warnings,
				fmt.Sprintf("%s: the warp %.80q is left out, since there is no world %.80q", file, warp.Name, warp.world))
		}
	}
	if over > 0 {
		w.Warnings = append(w.Warnings, fmt.Sprintf("%s: world %.80q has room for %d warps, so %d are left out",
			file, w.Name, len(w.Warps), over))
	}
}

func (w *World) listFiles() error {
	folder := filepath.Join(w.Path, chunksFolder)
	if !exists(folder) && isFolder(w.Path, rocksFolder) {
		return refuse(w.Path, "its chunks are in RocksDB, in %s, and only region files can be read", rocksFolder)
	} else if !exists(folder) {
		return nil
	}
	names, err := list(folder)
	for _, name := range names {
		if file, ok := regionFileNamed(folder, name); ok {
			w.files = append(w.files, file)
		} else {
			w.LeftOut = append(w.LeftOut, chunksFolder+"/"+name)
		}
	}
	slices.SortFunc(w.files, func(a, b regionFile) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.z, b.z)) })
	return err
}

// Files returns the paths of the region files.
func (w *World) Files() (paths []string) {
	for _, file := range w.files {
		paths = append(paths, file.path)
	}
	return paths
}

// Digest writes what stands for the region files' names and contents.
func (w *World) Digest(to io.Writer) error {
	for _, f := range w.files {
		file, err := os.Open(f.path)
		if err == nil {
			fmt.Fprintln(to, f.x, f.z)
			_, err = io.Copy(to, file)
			file.Close()
		}
		if err != nil {
			return jsonfile.Unreadable(f.path, err)
		}
	}
	return nil
}

// Count returns how many columns the region files list, of those that are wanted.
func (w *World) Count(wanted func(ecs.ChunkPos) bool) (columns int) {
	for _, err := range w.slots(wanted) {
		if err == nil {
			columns++
		}
	}
	return columns
}

// Check returns the first damage that shows without decoding a column, such as a file that was copied only in part. It
// takes a small share of the time of [World.Columns].
func (w *World) Check(wanted func(ecs.ChunkPos) bool) error {
	for s, err := range w.slots(wanted) {
		if err == nil {
			err = s.check()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// slots yields where each wanted column is stored, or the error of a file that cannot be read at all.
func (w *World) slots(wanted func(ecs.ChunkPos) bool) iter.Seq2[slot, error] {
	return func(yield func(slot, error) bool) {
		for i := range w.files {
			slots, err := w.files[i].slots()
			if err != nil && !yield(slot{}, err) {
				return
			}
			for _, s := range slots {
				if wanted(s.at) && !yield(s, nil) {
					return
				}
			}
		}
	}
}

// maxReaders bounds the columns that are decoded at once, and so the memory that takes.
const maxReaders = 4

// Columns yields the wanted columns, always in the same order. It yields an error for each column or region file that
// is damaged, and goes on.
func (w *World) Columns(wanted func(ecs.ChunkPos) bool) iter.Seq2[*Column, error] {
	type result struct {
		column *Column
		err    error
	}
	return func(yield func(*Column, error) bool) {
		var reading sync.WaitGroup
		defer reading.Wait()
		var ahead []chan result
		next := func() bool {
			r := <-ahead[0]
			ahead = ahead[1:]
			return yield(r.column, r.err)
		}
		for s, err := range w.slots(wanted) {
			done := make(chan result, 1)
			reading.Go(func() {
				var column *Column
				if err == nil {
					column, err = s.read()
				}
				done <- result{column, err}
			})
			if ahead = append(ahead, done); len(ahead) > min(runtime.GOMAXPROCS(0), maxReaders) && !next() {
				return
			}
		}
		for len(ahead) > 0 && next() {
		}
	}
}
