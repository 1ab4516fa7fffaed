package worldfile

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/world"
)

// Player is a player file that has been read.
type Player struct {
	Path string
	// Holder has the player's UUID as its Ref.
	Holder *ecs.Holder
	// Warnings leaves out those that an earlier file in the folder gave.
	Warnings []string
}

// ReadPlayer reads one player file.
func ReadPlayer(path string, game *world.Game) (Player, error) {
	return readPlayer(path, &entityReader{game: game})
}

// ReadPlayers yields the player in each of a folder's .json files, or the error that names that file, and goes on to
// the next. Of two files with one UUID, the second is an error.
func ReadPlayers(folder string, game *world.Game) iter.Seq2[Player, error] {
	return func(yield func(Player, error) bool) {
		names, err := playerFiles(folder)
		if err != nil {
			yield(Player{Path: folder}, err)
			return
		}
		entity, fileOf := &entityReader{game: game}, map[ecs.Ref]string{}
		for _, name := range names {
			player, err := readPlayer(filepath.Join(folder, name), entity)
			if err == nil {
				ref := player.Holder.Ref
				if fileOf[ref] = cmp.Or(fileOf[ref], name); fileOf[ref] != name {
					file := jsonfile.Place{File: player.Path}
					err = file.Refuse("", "player %v is given twice: first in %s", ref, fileOf[ref])
					player.Holder = nil
				}
			}
			if !yield(player, err) {
				return
			}
		}
	}
}

// playerFiles lists those named for a UUID first, so that an original wins over "… - Copy.json".
func playerFiles(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, jsonfile.Unreadable(folder, err)
	}
	var originals, others []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() || name[0] == '.' || !strings.EqualFold(filepath.Ext(name), ".json"):
		case refInName(name).IsZero():
			others = append(others, name)
		default:
			originals = append(originals, name)
		}
	}
	if len(originals)+len(others) == 0 {
		return nil, jsonfile.Place{File: folder}.Refuse("", "the folder holds no player files, which end in .json")
	}
	return slices.Concat(originals, others), nil
}

func refInName(path string) ecs.Ref {
	name := filepath.Base(path)
	ref, _ := ecs.ParseRef(strings.TrimSuffix(name, filepath.Ext(name)))
	return ref
}

func readPlayer(path string, entity *entityReader) (Player, error) {
	player := Player{Path: path}
	v, err := jsonfile.ReadValue(path)
	if err != nil {
		return player, err
	}
	if !v.Has("Components") {
		return player, v.RefuseAt("", `not a player file: it has no "Components"`)
	}
	earlier := len(entity.warnings.texts)
	h, err := entity.readPlayer(v)
	if err != nil {
		return player, err
	}
	if h.Ref, err = playerRef(path, h, v); err != nil {
		return player, err
	}
	return Player{path, h, slices.Clone(entity.warnings.texts[earlier:])}, nil
}

// readPlayer is read for a file that an export may have sealed.
func (r *entityReader) readPlayer(v jsonfile.Value) (*ecs.Holder, error) {
	if !verbatim.Sealed(v.JSON) {
		return r.read(v)
	}
	h, err := verbatim.ReadPlayer(r.game.Components(), v.JSON)
	if err != nil {
		return nil, v.Refuse(err)
	}
	return h, nil
}

// playerRef returns the one UUID on which the component, the file's name and any top-level key agree.
func playerRef(path string, h *ecs.Holder, v jsonfile.Value) (ecs.Ref, error) {
	const componentPath = "Components.UUID.UUID"
	var inComponent ecs.Ref
	if json, ok := h.AppendComponent(nil, uuidComponent); ok {
		if _, err := uuidComponentCodec.DecodeJSON(json, &inComponent); err != nil {
			return ecs.Ref{}, v.RefuseAt(componentPath, "%s", codec.AsError(err).Cause)
		}
	}
	inName := refInName(path)
	ref := cmp.Or(inName, inComponent, h.Ref)
	switch {
	case ref.IsZero():
		return ref, v.RefuseAt("", "the player has no UUID: give %s, or name the file <uuid>.json", componentPath)
	case !inComponent.IsZero() && inComponent != ref:
		return ref, v.RefuseAt(componentPath, "is %v, but the file is named for %v", inComponent, ref)
	case !h.Ref.IsZero() && h.Ref != ref:
		return ref, v.RefuseAt("UUID", "is %v, but the player is %v", h.Ref, ref)
	}
	return ref, nil
}

// WritePlayer writes a player to <uuid>.json in a folder that exists, all at once, and returns the file's path.
func WritePlayer(folder string, game *world.Game, h *ecs.Holder) (string, error) {
	path := filepath.Join(folder, h.Ref.String()+".json")
	unnamed := *h
	unnamed.Ref = ecs.Ref{}
	json := jsontext.Value(verbatim.Player(game.Components(), &unnamed))
	if err := json.Indent(jsontext.WithIndent("  ")); err != nil {
		return "", fmt.Errorf("writing %s: %w", path, err)
	}
	return path, jsonfile.WriteFile(path, func(to io.Writer) error {
		_, err := to.Write(append(json, '\n'))
		return err
	})
}
