package api

import (
	"cmp"
	"context"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/export"
	imports "github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

func restoreExport(ctx context.Context, r *request) (reply, error) {
	w, err := r.world()
	if err != nil {
		return reply{}, err
	}
	return r.restore(ctx, w, export.Whole)
}

// restore imports the request's body into a world, or what that world still lacks of it.
func (r *request) restore(ctx context.Context, w *world.World, part export.Part) (reply, error) {
	replace, badReplace := r.flag("replace")
	empty, badClear := r.flag("clear")
	if err := cmp.Or(badReplace, badClear); err != nil {
		return reply{}, err
	}
	draft := &imports.Draft{
		Kind: imports.Export, World: w.ID(), File: r.fileName(), Replace: replace, Clear: empty && part == export.Whole,
	}
	defer draft.Close()
	warnings, err := r.readExport(w, draft, part)
	if err != nil {
		return reply{}, err
	}
	done, err := r.carryIn(ctx, draft)
	if done.Joined {
		warnings = append(warnings, fmt.Sprintf("world %q has other entities, so the export was added to all that it "+
			"holds; --clear empties a world first", w.Spec().Name))
	}
	if err != nil {
		return reply{}, err
	}
	return replyValue(Imported{
		Entities: done.Entities, Players: done.Players, Replaced: done.Replaced, Warnings: warnings,
	})
}

// readExport reads the request's body into a draft.
func (r *request) readExport(w *world.World, draft *imports.Draft, part export.Part) (warnings []string, _ error) {
	reader, err := export.NewReader(draft.File, r.upload.Reader())
	if err != nil {
		return nil, err
	}
	from, to := reader.Header, export.HeaderOf(w, 0)
	draft.Tick, draft.SameName, warnings = from.Tick, from.World == to.World && part == export.Whole, from.Warnings(w)
	if from.Map != to.Map {
		differ := fmt.Sprintf("the export's map is %.80q, and that of world %q is %q", from.Map, to.World, to.Map)
		if w.Spec().Bounds != nil { // Its edges would move entities and refuse blocks.
			return nil, wire.Refuse(wire.Invalid, "%s: %s: serve a world with the same Bounds and Wrap",
				draft.File, differ)
		}
		warnings = append(warnings, differ)
	}
	reader.Forgetful, reader.Part = true, part
	reader.Player = func(player *ecs.Holder) { draft.AddPlayer(player, reader.Line()) }
	// All entities are of one tier, since riders look for their mounts only at a tick.
	return warnings, reader.Parcels(w, func(parcel wire.Parcel) { draft.Add(parcel, 0, reader.Line()) })
}
