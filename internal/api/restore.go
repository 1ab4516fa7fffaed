package api

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// restoration is an export that has been read whole, on its way into a world.
type restoration struct {
	*request
	into     string
	replace  bool
	tick     int64
	parcels  []wire.Parcel
	entities []ecs.Ref
	players  []*ecs.Holder
	warnings []string
	// present holds the players that the cluster has already, just as they are here. Every world's export has them all.
	present map[ecs.Ref]bool
}

func restoreExport(ctx context.Context, r *request) (reply, error) {
	w, err := r.world()
	if err != nil {
		return reply{}, err
	}
	s := &restoration{request: r, into: w.Spec().Name, present: map[ecs.Ref]bool{}}
	if s.replace, err = r.flag("replace"); err != nil {
		return reply{}, err
	}
	if err := s.read(w); err != nil {
		return reply{}, err
	}
	plan, err := s.plan(ctx)
	if err != nil {
		return reply{}, err
	}
	ctx, cancel, err := plan.agree(ctx, r)
	if err != nil {
		return reply{}, err
	}
	defer cancel()
	if err := s.write(ctx); err != nil {
		return reply{}, problemf(asProblem(err).Status,
			"%v; world %q may be paused, with a part of the export in", err, s.into)
	}
	if plan.Resume {
		if _, err := r.node.Resume(ctx, s.into); err != nil {
			return reply{}, err
		}
	}
	return replyValue(Imported{Entities: len(s.entities), Players: len(s.players), Warnings: s.warnings})
}

func (s *restoration) read(w *world.World) error {
	reader, err := export.NewReader(s.fileName(), bytes.NewReader(s.body))
	if err != nil {
		return err
	}
	from, to := reader.Header, export.HeaderOf(w, 0)
	s.tick, s.warnings = from.Tick, from.Warnings(w)
	if from.Map != to.Map {
		differ := fmt.Sprintf("the export's map is %.80q, and that of world %q is %q", from.Map, s.into, to.Map)
		if w.Spec().Bounds != nil { // Its edges would move entities and refuse blocks.
			return wire.Refuse(wire.Invalid, "%s: %s: serve a world with the same Bounds and Wrap",
				s.fileName(), differ)
		}
		s.warnings = append(s.warnings, differ)
	}
	reader.Player = func(player *ecs.Holder) { s.players = append(s.players, player) }
	err = reader.Parcels(w, func(parcel wire.Parcel) {
		s.parcels = append(s.parcels, parcel)
		for _, id := range parcel.Carries {
			s.entities = append(s.entities, id.Ref)
		}
	})
	s.body = nil
	return err
}

// plan looks for UUIDs that the cluster has already. One that it misses, because an entity is just crossing a border
// or being made, is still not doubled: its own write is refused.
func (s *restoration) plan(ctx context.Context) (plan importPlan, err error) {
	taken := map[ecs.Ref]string{}
	for _, w := range s.node.Status(ctx).Worlds {
		entities, err := s.node.Entities(ctx, w.Name)
		if err != nil {
			return plan, err
		}
		where := fmt.Sprintf("in world %q", w.Name)
		for _, entity := range entities {
			taken[refOf(entity.JSON)] = where
		}
		plan.Resume = plan.Resume || w.Name == s.into && !w.Paused
	}
	refs, given := slices.Clone(s.entities), map[ecs.Ref]*ecs.Holder{}
	for _, player := range s.players {
		refs, given[player.Ref] = append(refs, player.Ref), player
	}
	err = s.node.OfflinePlayers(ctx, func(document []byte) {
		switch ref := refOf(document); {
		case given[ref] == nil:
			taken[ref] = "as an offline player"
		case bytes.Equal(given[ref].AppendDocument(nil), document):
			s.present[ref] = true
		case !s.replace:
			taken[ref] = "as an offline player who differs, and whom --replace would overwrite"
		}
	})
	if refs = slices.DeleteFunc(refs, func(ref ecs.Ref) bool { return taken[ref] == "" }); len(refs) > 0 {
		plan.Refusal = fmt.Sprintf("%s: %d of its UUIDs exist already, such as %v, %s",
			s.fileName(), len(refs), refs[0], taken[refs[0]])
	}
	return plan, err
}

// write leaves the world paused: no part of the export may run before the rest is in.
func (s *restoration) write(ctx context.Context) error {
	if _, err := s.node.Pause(ctx, s.into); err != nil {
		return err
	}
	if _, err := s.node.SkipTo(ctx, s.into, s.tick); err != nil {
		return err
	}
	err := inWindow(ctx, len(s.players), func(ctx context.Context, i int) error {
		if s.present[s.players[i].Ref] {
			return nil
		}
		return s.node.StorePlayer(ctx, s.part("player", i), s.players[i].AppendDocument(nil), s.replace)
	})
	if err == nil {
		err = s.inject(ctx, s.parcels)
	}
	if err == nil {
		_, err = s.node.Pause(ctx, s.into) // This waits for the messages to be handled.
	}
	return err
}
