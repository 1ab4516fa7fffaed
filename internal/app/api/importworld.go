package api

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file makes lasting worlds of exports whose header has a world file. They are filled as any made world is, so they
// appear whole or not at all, and their regions go straight to storage, however many there are.

// importMap takes an export at tick 0, which a sender has made of some other kind of map.
func importMap(ctx context.Context, r *request) (reply, error) {
	reader, fresh, err := r.openContents()
	if err != nil {
		return reply{}, err
	} else if reader.Header.Tick != 0 {
		return reply{}, wire.Refuse(wire.Invalid, "%s: Tick: must be 0 in a map, got %d", r.fileName(), reader.Header.Tick)
	}
	var done Imported
	// The sender may be another game, so this one takes only the settings that it has.
	for _, plugin := range worldfile.AddSettings(&fresh.spec, r.node.Game(), []byte(reader.Header.Settings)) {
		done.Warnings = append(done.Warnings,
			fmt.Sprintf("the game lacks the plugin %.80q, so the map's settings for it are left out", plugin))
	}
	key := r.worldKey()
	if source := r.URL.Query().Get("source"); source != "" {
		key = fmt.Sprintf("source/%x", xxh3.HashString128(source).Bytes())
	}
	if err := r.makeOf(ctx, key, reader, fresh); err != nil {
		return reply{}, err
	}
	done.Entities, done.Renamed = len(fresh.refs), len(fresh.renamed)
	if done.Renamed > 0 {
		done.Warnings = append(done.Warnings, fresh.renameWarning())
	}
	return replyValue(done)
}

// restoreWorld fills a world with an export's dense sections, and then imports the rest into it as into any other.
// If this node dies between the two, importing the whole export into that world finishes the job.
func restoreWorld(ctx context.Context, r *request) (reply, error) {
	ctx = context.WithoutCancel(ctx) // A caller who goes must not leave the world with its map alone.
	reader, fresh, err := r.openContents()
	if err != nil {
		return reply{}, err
	}
	reader.Part = export.DenseSections
	if err := r.makeOf(ctx, r.worldKey(), reader, fresh); err != nil {
		return reply{}, err
	}
	w := r.node.World(fresh.spec.Name)
	if w == nil {
		return reply{}, wire.Refuse(wire.Exists, "world %q was deleted as soon as it was made", fresh.spec.Name)
	}
	done, err := r.restore(ctx, w, export.AllButDenseSections)
	// A repeat of the request has read no map, and must leave the world of the first: that may have been played in since.
	if err != nil && fresh.complete && (asProblem(err).BadInput() || causeOf(err) == wire.Exists) {
		if kept := r.node.DeleteWorld(ctx, actors.Once{}, w.ID()); kept != nil {
			err = fmt.Errorf("%w; world %q is left with its map alone: %v", err, fresh.spec.Name, kept.Error())
		}
	}
	return done, err
}

// openContents reads the header of the request's body.
func (r *request) openContents() (*export.Reader, *newContents, error) {
	reader, err := export.NewReader(r.fileName(), r.upload.Reader())
	if err != nil {
		return nil, nil, err
	} else if reader.Header.File == "" {
		return nil, nil, wire.Refuse(wire.Invalid,
			`%s: the first line has no "File" to make a world of; serve the world's own file, and import into it`, r.fileName())
	}
	file, err := worldfile.ParseText(r.fileName()+": File", []byte(reader.Header.File), r.node.Game())
	if err != nil {
		return nil, nil, err
	}
	fresh := &newContents{spec: file.World.Spec()}
	fresh.spec.Name = cmp.Or(r.URL.Query().Get("world"), fresh.spec.Name)
	return reader, fresh, nil
}

// makeOf reads and checks everything before it takes the world's name. If that is taken, the key alone decides.
func (r *request) makeOf(ctx context.Context, key string, reader *export.Reader, fresh *newContents) (err error) {
	defer fresh.parcels.Close()
	if fresh.world, err = r.node.Game().World(fresh.spec); err != nil {
		return err
	}
	if r.node.World(fresh.spec.Name) == nil {
		if err := fresh.read(reader, r.fileName()); err != nil {
			return err
		}
		if err := fresh.renameTaken(ctx, r.node.Taken); err != nil {
			return err
		}
	}
	return r.node.MakeWorld(ctx, key, fresh, fresh.refs)
}
