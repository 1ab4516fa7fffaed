package worldtest

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// snapshot is an export of the world, read.
type snapshot struct {
	lines []wire.Line
	// refs lists the entities in the order of their UUIDs.
	refs     []ecs.Ref
	entities map[ecs.Ref]*ecs.Holder
}

func (w *World) look() *snapshot {
	w.t.Helper()
	if s := w.seen[w.here]; s != nil {
		return s
	}
	w.beforeLook()
	w.mustBeOpen()
	lines, err := w.here.Export()
	w.check(err)
	slices.SortFunc(lines, export.Compare)
	s := &snapshot{lines: lines, entities: map[ecs.Ref]*ecs.Holder{}}
	for _, line := range lines {
		if line.IsEntity() {
			h, err := verbatim.ReadTrusted(w.build().Game().Components(), line.JSON)
			w.check(err)
			s.refs, s.entities[h.Ref] = append(s.refs, h.Ref), h
		}
	}
	if w.seen == nil {
		w.seen = map[*simulator.World]*snapshot{}
	}
	w.seen[w.here] = s
	return s
}

// Export returns the lines of an export, without its header: entities, blocks, world-wide state and messages on their
// way. It is for comparing two worlds, and for showing one when a test fails.
func (w *World) Export() string {
	w.t.Helper()
	var text []byte
	for _, line := range w.look().lines {
		text = append(append(text, line.JSON...), '\n')
	}
	return string(text)
}

// Refs returns the entities that have all of some components, in the order of their UUIDs.
func (w *World) Refs(with ...ecs.Component) []ecs.Ref {
	w.t.Helper()
	for _, component := range with {
		w.mustKnow(component)
	}
	s := w.look()
	return slices.DeleteFunc(slices.Clone(s.refs), func(ref ecs.Ref) bool {
		return slices.ContainsFunc(with, func(c ecs.Component) bool { return !s.entities[ref].Has(c) })
	})
}

// Entity returns a copy of an entity, without its local data, or nil if it is in no world.
func (w *World) Entity(ref ecs.Ref) *ecs.Holder {
	w.t.Helper()
	if there := w.holding(ref); there != nil {
		return there.look().entities[ref].Clone()
	}
	return nil
}

func (w *World) present(ref ecs.Ref) *ecs.Holder {
	w.t.Helper()
	h := w.Entity(ref)
	if username, joined := w.usernames[ref]; h == nil && joined {
		w.t.Fatalf("worldtest: at tick %d player %q is in no world; to look at one who has left, Join again",
			w.Tick(), username)
	} else if h == nil {
		w.t.Fatalf("worldtest: at tick %d there is no entity %v", w.Tick(), ref)
	}
	return h
}

func (w *World) mustKnow(component ecs.Component) {
	w.t.Helper()
	switch t := component.Untyped(); {
	case !w.build().Game().Components().Has(t):
		w.t.Fatalf("worldtest: component %q is not registered; add the plugin that lists it", t.Name())
	case t.Is(ecs.Local):
		w.t.Fatalf("worldtest: component %q is local, so only game code can reach it", t.Name())
	}
}

// Get returns a copy of an entity's component.
func Get[T any](w *World, ref ecs.Ref, component ecs.ComponentType[T]) T {
	w.t.Helper()
	w.mustKnow(component)
	h := w.present(ref)
	if !h.Has(component) {
		w.t.Fatalf("worldtest: at tick %d this entity has no %s: %s", w.Tick(), component.Name(), h.AppendDocument(nil))
	}
	return *component.In(h).Get()
}

// Has reports whether an entity has a component.
func Has(w *World, ref ecs.Ref, component ecs.Component) bool {
	w.t.Helper()
	w.mustKnow(component)
	return w.present(ref).Has(component)
}

// Meta returns a copy of an entity's value for a key, or the key's default if it has none.
func Meta[T any](w *World, ref ecs.Ref, key meta.Key[ecs.Ref, T]) T {
	w.t.Helper()
	w.mustTravel(key.Name(), key.Lifetime())
	return *key.Get(w.present(ref).Meta(), ref)
}

func (w *World) mustTravel(key string, lifetime meta.Lifetime) {
	if lifetime == meta.Local {
		w.t.Helper()
		w.t.Fatalf("worldtest: meta key %q is local, so only game code can reach it", key)
	}
}

// Block returns what is at a position, terrain included. Where there is nothing, its Name is empty.
func (w *World) Block(at ecs.BlockPos) world.Block {
	w.t.Helper()
	w.beforeLook()
	w.mustBeOpen()
	edit := wire.Edit{Verb: wire.GetBlock, World: w.build().ID(), Block: [3]int32{at.X, at.Y, at.Z}}
	outcome, err := w.cluster.Do(shard.Order{Edit: edit})
	w.check(cmp.Or(err, outcome.Err()))
	block, _, err := engine.DecodeBlock(w.build(), outcome.Body)
	w.check(err)
	return block
}

// Shared returns a copy of some world-wide state.
func Shared[T any](w *World, state *world.Shared[T]) T {
	w.t.Helper()
	value := state.Codec().Default()
	for _, line := range w.look().lines {
		if !line.IsShared(state.Name()) {
			continue
		}
		var forms struct {
			Value  json.RawMessage
			Binary []byte
		}
		err := json.Unmarshal(line.JSON, &forms)
		if w.check(err); forms.Value != nil {
			_, err = state.Codec().DecodeJSON(forms.Value, &value)
		} else {
			_, err = state.Codec().DecodeBinary(forms.Binary, &value)
		}
		w.check(err)
	}
	return value
}

// Figure returns a figure of the world as it stands.
func (w *World) Figure(figure *world.Figure) world.Summary {
	w.t.Helper()
	w.look()
	summaries := w.here.Summaries()
	i := slices.IndexFunc(summaries, func(s world.Summary) bool { return s.Name == figure.Name() })
	if i < 0 {
		w.t.Fatalf("worldtest: figure %q is not registered; add the plugin that lists it", figure.Name())
	}
	return summaries[i]
}
