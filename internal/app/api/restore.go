package api

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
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
	progress := progressOf(s.parcels, len(s.players))
	if err := s.prepare(ctx); err != nil {
		return reply{}, r.stopped(&plan, err,
			fmt.Sprintf("world %q may be paused, with whatever an earlier attempt wrote", s.into), RestoreAdvice)
	}
	if err := s.write(ctx, progress); err != nil {
		state := fmt.Sprintf("%v, and world %q is paused", progress, s.into)
		return reply{}, r.stopped(&plan, err, state, RestoreAdvice)
	}
	if err := s.finish(ctx, plan.Resume); err != nil {
		return reply{}, partialf(asProblem(err).Status, "all of %s is in, but world %q may still be paused: %v. "+
			"Do not import it again; POST /v1/worlds/%[2]s/resume sets the world going", r.fileName(), s.into, err)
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

func (s *restoration) document(player *ecs.Holder) []byte {
	return verbatim.Player(s.node.Game().Components(), player)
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
		where := inWorld(w.Name)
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
		case bytes.Equal(s.document(given[ref]), document):
			s.present[ref] = true
		case !s.replace:
			taken[ref] = "as an offline player who differs, and whom --replace would overwrite"
		}
	})
	if refs = slices.DeleteFunc(refs, func(ref ecs.Ref) bool { return taken[ref] == "" }); len(refs) > 0 {
		plan.Refusal = fmt.Sprintf("%s: %d of its UUIDs exist already, such as %v, %s%s",
			s.fileName(), len(refs), refs[0], taken[refs[0]], s.outcomeOfRefusal(taken, !plan.Resume))
	}
	return plan, err
}

// outcomeOfRefusal says what a refusal leaves. A paused world that has only some of the export's entities is what an
// import leaves when it stops partway, and the cluster remembers that import for just ten minutes.
func (s *restoration) outcomeOfRefusal(taken map[ecs.Ref]string, paused bool) string {
	in, here := 0, inWorld(s.into)
	for _, ref := range s.entities {
		if taken[ref] == here {
			in++
		}
	}
	if !paused || in == 0 || in == len(s.entities) {
		return NothingImported
	}
	return fmt.Sprintf("; this attempt wrote nothing, but world %q is paused with %d of the export's %d entities, "+
		"as if an earlier import had stopped partway. If so: %s", s.into, in, len(s.entities), RestoreAdvice)
}

func inWorld(name string) string { return fmt.Sprintf("in world %q", name) }

// prepare pauses the world at the export's tick: no part of the export may run before the rest is in.
func (s *restoration) prepare(ctx context.Context) error {
	_, err := s.node.Pause(ctx, s.into)
	if err == nil {
		_, err = s.node.SkipTo(ctx, s.into, s.tick)
	}
	return err
}

func (s *restoration) write(ctx context.Context, progress *importProgress) error {
	err := inWindow(ctx, len(s.players), func(ctx context.Context, i int) error {
		if player := s.players[i]; !s.present[player.Ref] {
			if err := s.node.StorePlayer(ctx, s.part("player", i), s.document(player), s.replace); err != nil {
				return err
			}
		}
		progress.players.done.Add(1)
		return nil
	})
	if err != nil {
		return err
	}
	return s.inject(ctx, s.parcels, func(int) int { return 0 }, progress) // Riders look for their mounts at a tick.
}

func (s *restoration) finish(ctx context.Context, resume bool) error {
	_, err := s.node.Pause(ctx, s.into) // This waits for the messages to be handled.
	if err == nil && resume {
		_, err = s.node.Resume(ctx, s.into)
	}
	return err
}
