package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

// This file imports the folders of a Hytale server. Each world is read whole onto the temporary disk, as an export, and
// then sent in one request, which makes it whole or not at all.

// importUniverse makes a server's worlds, and returns its players, or nil if it has none.
func (m *importer) importUniverse(ctx context.Context, path string) (iter.Seq2[worldfile.Player, error], error) {
	u, err := hytale.OpenUniverse(path)
	if err != nil {
		return nil, err
	}
	if m.World != "" && len(u.Worlds) > 1 {
		return nil, badUsage("--world names one world, and %s has %d; give one world's folder, such as %s",
			path, len(u.Worlds), u.Worlds[0])
	}
	// names has each folder's world, or "" if that could not be made. The game ignores their letter case.
	names, found := map[string]string{}, m.maps.found
	for _, folder := range u.Worlds {
		name, err := m.importMap(ctx, folder)
		if err := m.excuse(err); err != nil {
			return nil, err
		}
		names[filepath.Base(folder)], names[strings.ToLower(filepath.Base(folder))] = name, name
	}
	m.maps.leaveOut("of the universe", u.LeftOut...)
	if u.Players == "" {
		return nil, nil
	}
	m.maps.repeated[u.Players] = m.maps.found > found
	return m.playersOf(u.Players, names), nil
}

// playersOf yields a universe's players, each set to log in where they were.
func (m *importer) playersOf(folder string, names map[string]string) iter.Seq2[worldfile.Player, error] {
	return func(yield func(worldfile.Player, error) bool) {
		for player, err := range worldfile.ReadPlayers(folder, m.app.game) {
			if err == nil {
				name, listed := names[player.Folder()]
				if !listed {
					name, listed = names[strings.ToLower(player.Folder())]
				}
				if listed && name == "" { // A login would move them to another world for good.
					m.maps.waiting++
					continue
				} else if listed {
					err = player.LogInAt(name, m.app.game.Components())
				}
			}
			if !yield(player, err) {
				return
			}
		}
	}
}

// importMap makes the world of one folder, unless an earlier run has. It returns the world's name, or "" and an error.
func (m *importer) importMap(ctx context.Context, path string) (name string, _ error) {
	m.maps.tried++
	folder, err := hytale.OpenWorld(path)
	if err != nil {
		return "", err
	}
	if name = cmp.Or(m.World, region.NearestName(folder.Name)); m.World == "" && name != folder.Name {
		m.app.log.Warn("a world cannot have its folder's name", "folder", folder.Name, "world", name)
	}
	made, err := worldfile.NewMapWorld(folder, name, m.app.game)
	if err != nil {
		return "", badUsage("--world: %w", err)
	}
	exists, err := m.hasWorld(ctx, name)
	if err != nil {
		return "", err
	}
	if exists {
		err = m.findMap(ctx, folder, made)
	} else {
		err = m.makeMap(ctx, folder, made)
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok && problem.Status == http.StatusConflict {
		return "", fmt.Errorf("%s: %w, and an import never overwrites; to give this one another name, import its folder "+
			"with --world", path, err)
	} else if err != nil {
		return "", err
	}
	m.worlds[name] = true
	return name, nil
}

// hasWorld asks the cluster only once, since the reply has the status of every world.
func (m *importer) hasWorld(ctx context.Context, name string) (bool, error) {
	if m.worlds == nil {
		var served api.Worlds
		if err := m.client.Do(ctx, api.Call{Method: http.MethodGet, Path: "/v1/worlds"}, &served); err != nil {
			return false, err
		}
		m.worlds = map[string]bool{}
		for _, w := range served.Worlds {
			m.worlds[w.Name] = true
		}
	}
	return m.worlds[name], nil
}

// findMap sends a header alone, which can make no world, and so succeeds only if this one is there.
func (m *importer) findMap(ctx context.Context, folder *hytale.World, made *worldfile.MapWorld) error {
	var header spill.File
	defer header.Close()
	_, _ = header.Write(made.Header.Line()) // An error comes again when it is read.
	if _, err := m.sendMap(ctx, folder, made, &header); err != nil {
		return err
	}
	m.maps.found++
	fmt.Fprintf(m.app.stdout, "world %q exists already, from an earlier import, and is left as it is\n", made.Header.World)
	return nil
}

func (m *importer) makeMap(ctx context.Context, folder *hytale.World, made *worldfile.MapWorld) error {
	var body spill.File
	defer body.Close()
	tally, damaged, err := m.readMap(ctx, folder, made, &body)
	if cause, ok := errors.AsType[*jsonfile.Error](err); ok {
		return fmt.Errorf("%w; world %q was not made (--skip-damaged goes on without what cannot be read)",
			cause, made.Header.World)
	} else if err != nil {
		return err
	}
	m.app.log.Info("storing the world", "world", made.Header.World, "megabytes", (body.Size()+999_999)/1_000_000)
	done, err := m.sendMap(ctx, folder, made, &body)
	if err != nil {
		return err
	}
	m.maps.add(m.app.stdout, folder, made, tally, damaged, done)
	return nil
}

// readMap writes a folder as an export. It counts the columns and files that are damaged, if it may go on without them.
func (m *importer) readMap(
	ctx context.Context, folder *hytale.World, made *worldfile.MapWorld, to *spill.File,
) (_ worldfile.MapTally, damaged int64, _ error) {
	reader := worldfile.MapReader{Folder: folder, World: made.World}
	total := int64(reader.Count())
	m.app.log.Info("reading the world", "world", made.Header.World, "columns", total)
	bar := newProgress(m.app, total, "columns")
	bar.log = m.app.log
	defer bar.clear()
	if m.SkipDamaged {
		reader.Damaged = func(err error) {
			damaged++
			bar.clear()
			fmt.Fprintf(m.app.stderr, "left out: %v\n", err)
		}
	}
	var unread error
	unwritten := export.Write(to, made.Header, func(yield func(wire.Line) bool) {
		unread = reader.Read(func(line []byte) error {
			if bar.reach(reader.Tally.Columns); !yield(wire.Line{JSON: line}) {
				return errUnwritten
			}
			return context.Cause(ctx)
		})
	})
	return reader.Tally, damaged, cmp.Or(unwritten, unread)
}

var errUnwritten = errors.New("the line could not be written")

func (m *importer) sendMap(
	ctx context.Context, folder *hytale.World, made *worldfile.MapWorld, body *spill.File,
) (done api.Imported, err error) {
	err = m.client.Do(ctx, api.Call{
		Method: http.MethodPost, Path: "/v1/import/map", Query: url.Values{"name": {folder.Path}, "source": {made.Source}},
		Body: body.Reader(), Bulk: true,
	}, &done)
	if _, unsettled := errors.AsType[api.Unsettled](err); unsettled {
		return done, fmt.Errorf("%s: %s; the world is made whole or not at all, so run the command again",
			folder.Path, err.Error())
	}
	return done, err
}
