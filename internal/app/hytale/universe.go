// Package hytale reads the folder in which a Hytale server keeps its worlds. It never writes there, and takes bounded
// memory whatever a file claims. Whatever is wrong with one is reported as a [jsonfile.Error].
//
//	universe/
//	  players/<uuid>.json
//	  warps.json
//	  worlds/<name>/config.json
//	  worlds/<name>/chunks/<x>.<z>.region.bin
package hytale

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

const (
	worldsFolder  = "worlds"
	playersFolder = "players"
	chunksFolder  = "chunks"
	rocksFolder   = "db"
	configFile    = "config.json"
	warpsFile     = "warps.json"
	regionSuffix  = ".region.bin"
)

// Universe is what a server's folder lists.
type Universe struct {
	// Worlds holds the paths of the worlds' folders, in order. Players is that of the players', or "" if there are none.
	Worlds  []string
	Players string
	// LeftOut names what else is there.
	LeftOut []string
}

// IsUniverse reports whether a path is a server's folder of worlds and players.
func IsUniverse(path string) bool { return isFolder(path, worldsFolder) }

// IsWorld reports whether a path is the folder of one world.
func IsWorld(path string) bool {
	return isFolder(path, chunksFolder) ||
		exists(path, configFile) && (isFolder(path, rocksFolder) || baseOf(path, "..") == worldsFolder)
}

// OpenUniverse lists a folder that passes [IsUniverse].
func OpenUniverse(path string) (*Universe, error) {
	u, worlds := new(Universe), filepath.Join(path, worldsFolder)
	names, err := list(worlds)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if folder := filepath.Join(worlds, name); IsWorld(folder) {
			u.Worlds = append(u.Worlds, folder)
		} else {
			u.LeftOut = append(u.LeftOut, worldsFolder+"/"+name)
		}
	}
	if len(u.Worlds) == 0 {
		return nil, refuse(worlds, "holds no world, which is a folder with %s and %s", configFile, chunksFolder)
	}
	if slices.ContainsFunc(listOrNone(path, playersFolder), isJSON) {
		u.Players = filepath.Join(path, playersFolder)
	}
	u.LeftOut = append(u.LeftOut, others(path, worldsFolder, playersFolder, warpsFile)...)
	return u, nil
}

// Misdirected returns an error that says where to look, if a path is near a universe or a world and is neither.
func Misdirected(path string) error {
	parent, name := filepath.Join(path, ".."), baseOf(path)
	switch {
	case strings.HasSuffix(name, regionSuffix):
		return refuse(path, "this is one region file of a world; give the world's folder, %s", filepath.Join(parent, ".."))
	case (name == configFile || name == chunksFolder || name == "resources") && IsWorld(parent):
		return refuse(path, "this is a part of a world; give the world's folder, %s", parent)
	case (name == worldsFolder || name == warpsFile || name == "memories.json") && IsUniverse(parent):
		return refuse(path, "this is a part of a universe; give the universe's folder, %s", parent)
	case strings.EqualFold(filepath.Ext(name), ".zip") && !isFolder(path):
		return refuse(path, "this is an archive; unpack it, and give the folder")
	}
	names := listOrNone(path)
	if slices.ContainsFunc(names, namedForPlayer) {
		return nil
	}
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, regionSuffix) }) {
		return refuse(path, "region files must be in a world's folder, as %s/*%s beside its %s",
			chunksFolder, regionSuffix, configFile)
	}
	if found := findBelow(path, searchDepth); found != "" {
		return refuse(path, "this is neither a universe nor a world, but holds one; give %s", found)
	}
	if slices.ContainsFunc(listOrNone(path, playersFolder), namedForPlayer) {
		return refuse(path, "this has no folder %s; for its players alone, give %s",
			worldsFolder, filepath.Join(path, playersFolder))
	}
	return nil
}

// A game's own saves are in Saves/<name>/universe, so the search goes that deep, and into so many folders of each.
const searchDepth, searchWidth = 3, 32

func findBelow(path string, depth int) string {
	if depth == 0 {
		return ""
	}
	folders := slices.DeleteFunc(listOrNone(path), func(name string) bool { return !isFolder(path, name) })
	for _, name := range folders {
		if inner := filepath.Join(path, name); IsUniverse(inner) || IsWorld(inner) {
			return inner
		}
	}
	for _, name := range folders[:min(len(folders), searchWidth)] {
		if found := findBelow(filepath.Join(path, name), depth-1); found != "" {
			return found
		}
	}
	return ""
}

func isJSON(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

func namedForPlayer(name string) bool {
	_, err := ecs.ParseRef(strings.TrimSuffix(name, filepath.Ext(name)))
	return err == nil && isJSON(name)
}

// list returns the names in a folder, in order, without hidden files and backups.
func list(folder string) (names []string, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, jsonfile.Unreadable(folder, err)
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && !strings.EqualFold(filepath.Ext(name), ".bak") {
			names = append(names, name)
		}
	}
	return names, nil
}

func listOrNone(path ...string) []string {
	names, _ := list(filepath.Join(path...))
	return names
}

// others returns the names in a folder other than some.
func others(folder string, known ...string) []string {
	return slices.DeleteFunc(listOrNone(folder), func(name string) bool { return slices.Contains(known, name) })
}

func exists(path ...string) bool {
	_, err := os.Lstat(filepath.Join(path...))
	return err == nil
}

func isFolder(path ...string) bool {
	info, err := os.Stat(filepath.Join(path...))
	return err == nil && info.IsDir()
}

// baseOf returns the last name in a path, even if that is given as "." or "..".
func baseOf(path ...string) string {
	whole, _ := filepath.Abs(filepath.Join(path...))
	return filepath.Base(whole)
}

func refuse(path, format string, args ...any) error {
	return jsonfile.Place{File: path}.Refuse("", format, args...)
}
