package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"os"
	"sync"

	"github.com/alecthomas/kong"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

type importCommand struct {
	Files   []string `arg:"" name:"file" help:"Hytale universes or worlds, player files, folders of them, prefabs or exports."`
	Replace bool     `help:"Overwrite offline players who exist, and a world that has entities of the export."`
	Clear   bool     `help:"Empty the world before an export goes in, whatever it holds."`
	World   string   `placeholder:"NAME" help:"The world for a prefab or an export, or another name for a Hytale world."`
	At      position `default:"0,0,0" placeholder:"X,Y,Z" help:"Where a prefab's anchor goes (default: 0,0,0)."`

	SkipDamaged bool `help:"Make a Hytale world without the columns that cannot be read, and list them."`

	Server serverFlags `embed:"" group:"Server"`
}

func (*importCommand) Help() string {
	return `Each file or world goes in whole or not at all. After a bad one the others still go in, and it is listed.

Examples:

	worldmesh import universe
	worldmesh import universe/worlds/default --world survival
	worldmesh import universe/players
	worldmesh import hut.prefab.json --world meadow --at 100,64,-20
	worldmesh import meadow.jsonl --replace --server http://127.0.0.1:8080`
}

// position is X,Y,Z.
type position string

// Decode is called by the parser, which would by itself take a negative X for a flag.
func (p *position) Decode(ctx *kong.DecodeContext) error {
	*p = position(ctx.Scan.Pop().String())
	_, err := api.ParsePosition(string(*p))
	return err
}

// importer is one run of the command.
type importer struct {
	*importCommand
	app    *app
	client *api.Client
	// worlds has the names of the cluster's, once they have been needed.
	worlds map[string]bool

	mu sync.Mutex
	// bad counts the files that are at fault themselves, and refused those that the cluster has no place for.
	bad, refused int64
	// stored counts the players who have come in.
	stored int
	maps   mapSummary
}

func (c *importCommand) Run(ctx context.Context, a *app) error {
	client, err := c.Server.client()
	if err != nil {
		return err
	}
	defer client.Close()
	m := &importer{importCommand: c, app: a, client: client, maps: mapSummary{repeated: map[string]bool{}}}
	err = m.importAll(ctx)
	if m.maps.write(a); err != nil {
		return blame(err)
	}
	err = errors.New(counted(m.bad+m.refused, "file was", "files were") + " not imported")
	if m.maps.tried > 0 {
		err = errors.New(counted(m.bad+m.refused, "world or file was", "worlds or files were") + " not imported")
	}
	switch {
	case m.refused > 0:
		return err
	case m.bad > 0:
		return usageError{err}
	case m.maps.found > 0 && m.maps.made+m.stored == 0:
		return errors.New("nothing was imported: it all exists already, and an import never overwrites a world; " +
			"delete that first, or give another name with --world")
	}
	return nil
}

// importAll takes worlds, prefabs and exports in the order given, and then stores the players.
func (m *importer) importAll(ctx context.Context) error {
	var players []iter.Seq2[worldfile.Player, error]
	for i, path := range m.Files {
		kind, err := worldfile.Detect(path)
		switch kind {
		case worldfile.UniverseFolder:
			var theirs iter.Seq2[worldfile.Player, error]
			if theirs, err = m.importUniverse(ctx, path); theirs != nil {
				players = append(players, theirs)
			}
		case worldfile.WorldFolder:
			_, err = m.importMap(ctx, path)
		case worldfile.PlayerFolder:
			players = append(players, worldfile.ReadPlayers(path, m.app.game))
		case worldfile.PlayerFile:
			players = append(players, func(yield func(worldfile.Player, error) bool) {
				yield(worldfile.ReadPlayer(path, m.app.game))
			})
		case worldfile.PrefabFile, worldfile.ExportFile:
			err = m.upload(ctx, path, kind)
		case worldfile.BackupFile:
			m.app.log.Warn("passed over a backup copy", "file", path)
		}
		if err := m.excuse(err); err != nil {
			if untried := len(m.Files) - i - 1 + len(players); untried > 0 {
				m.app.log.Warn("the other files and folders were not tried", "count", untried)
			}
			return err
		}
	}
	if len(players) == 0 {
		return nil
	}
	return m.storePlayers(ctx, players)
}

// excuse lists an error that concerns one file, so that the others can go on. It returns any other.
func (m *importer) excuse(err error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch problem, ok := errors.AsType[*api.Problem](err); {
	case jsonfile.IsBadInput(err), ok && problem.BadInput():
		m.bad++
	case ok && problem.Status == http.StatusConflict:
		m.refused++
	default:
		return err
	}
	fmt.Fprintln(m.app.stderr, err)
	return nil
}

func (m *importer) warn(warnings []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, warning := range warnings {
		m.app.log.Warn(warning)
	}
}

// upload sends a prefab or an export to the server, which checks it whole against the world before it writes.
func (m *importer) upload(ctx context.Context, path string, kind worldfile.Kind) error {
	file, err := os.Open(path)
	if err != nil {
		return jsonfile.Unreadable(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return jsonfile.Unreadable(path, err)
	}
	if kind == worldfile.PrefabFile && info.Size() > jsonfile.MaxFileSize {
		return jsonfile.Place{File: path}.Refuse("", "is too large: the limit is %d MiB", jsonfile.MaxFileSize>>20)
	}
	call := api.Call{
		Method: http.MethodPost, Path: "/prefabs", Query: url.Values{"name": {path}, "at": {string(m.At)}},
		Body: io.NewSectionReader(file, 0, info.Size()), Bulk: true,
	}
	var from export.Header
	if kind == worldfile.ExportFile {
		reader, err := export.NewReader(path, file)
		if err != nil {
			return err
		}
		from = reader.Header
		call.Path, call.Query = "/import", url.Values{"name": {path}, "replace": {fmt.Sprint(m.Replace)}}
		call.Query.Set("clear", fmt.Sprint(m.Clear))
	}
	missing, err := m.lacksWorldOf(ctx, from)
	if err != nil {
		return err
	} else if missing {
		call.Path = "/v1/import/world"
		call.Query.Set("world", cmp.Or(m.World, from.World))
	} else {
		world, err := worldPath(ctx, m.client, m.World, from.World)
		if err != nil {
			return err
		}
		call.Path = world + call.Path
	}
	var done api.Imported
	if err := m.client.Do(ctx, call, &done); err != nil {
		return account(path, missing, err)
	}
	if missing {
		m.worlds[call.Query.Get("world")] = true
		fmt.Fprintf(m.app.stdout, "made the world %q\n", call.Query.Get("world"))
	}
	m.warn(done.Warnings)
	return m.report(path, kind, done)
}

// lacksWorldOf reports whether an export says how to make its world, and the cluster has none of that name.
func (m *importer) lacksWorldOf(ctx context.Context, from export.Header) (bool, error) {
	if from.File == "" {
		return false, nil
	}
	exists, err := m.hasWorld(ctx, cmp.Or(m.World, from.World))
	return !exists, err
}

// account explains the failure of an upload that may have gone in all the same. That is no longer a [api.Problem], so it
// ends the command, whose other files may depend on this one.
func account(path string, makesWorld bool, err error) error {
	if _, unsettled := errors.AsType[api.Unsettled](err); !unsettled {
		return err
	} else if makesWorld {
		return fmt.Errorf("%s: %s; its world may have been made with only its map. Run the same command again: "+
			"that finishes the import, or refuses it because its entities are in already", path, err.Error())
	}
	return fmt.Errorf("%s: %s; the file will be in whole or not at all, and status shows which once the cluster is up",
		path, err.Error())
}

func (m *importer) report(path string, kind worldfile.Kind, done api.Imported) error {
	rest := counted(int64(done.Players), "player", "players")
	if done.Replaced {
		rest += ", in place of what the world held"
	} else if kind == worldfile.PrefabFile {
		rest = fmt.Sprintf("%s at %s", counted(int64(done.Cells), "cell", "cells"), m.At)
	}
	_, err := fmt.Fprintf(m.app.stdout, "imported %s: %s and %s\n", path,
		counted(int64(done.Entities), "entity", "entities"), rest)
	return err
}
