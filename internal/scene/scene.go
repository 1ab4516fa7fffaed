// Package scene runs small worlds for the tests of game code, and holds each run to the promise that the cut does not
// show.
package scene

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Scene is a world as it starts. Its Spec needs no Name, and no RegionChunks.
type Scene struct {
	Plugins  []world.Plugin
	Spec     world.Spec
	Entities []*ecs.Holder
}

// ID returns the nth of a series of UUIDs that sort as their numbers do.
func ID(n int) (ref ecs.Ref) {
	binary.BigEndian.PutUint64(ref[8:], uint64(n))
	return ref
}

// At returns the entity whose UUID is ID(n), standing at x and z.
func At(n int, x, z float64, components ...ecs.Value) *ecs.Holder {
	h := ecs.NewHolder(components...)
	h.Ref = ID(n)
	ecs.TransformType.In(h).Ensure().Position = ecs.Vec3{X: x, Z: z}
	return h
}

// World returns the scene's world, cut into regions of some chunks: or of as many as Reach needs, if that is more.
func (s Scene) World(t testing.TB, chunks int) *world.World {
	t.Helper()
	game, err := world.NewGame(s.Plugins...)
	check(t, err)
	s.Spec.Name, s.Spec.RegionChunks = "scene", max(chunks, int(math.Ceil(s.Spec.Reach/32)))
	w, err := game.World(s.Spec)
	check(t, err)
	return w
}

// Start populates the scene in one cut.
func (s Scene) Start(t testing.TB, chunks, nodes int) *shard.LockstepWorld {
	t.Helper()
	w := s.World(t, chunks)
	run, err := shard.NewLockstepWorld(w, nodes, 0, func(yield func(wire.Parcel)) error {
		for _, h := range s.Entities {
			yield(engine.Arrival(w, h, ecs.Spawn))
		}
		return engine.Populate(w, yield)
	})
	check(t, err)
	return run
}

// State is a world after a run.
type State struct {
	Entities map[ecs.Ref]*ecs.Holder
	// Export is its lines, with no header.
	Export []byte
}

// Run runs the scene in large regions, in small ones on several nodes, and stopped and resumed in another cut after
// each of its first ticks. It fails the test unless all of them end the same.
func (s Scene) Run(t testing.TB, ticks int) State {
	t.Helper()
	straight := func(chunks, nodes int) []wire.Line {
		run := s.Start(t, chunks, nodes)
		check(t, run.Run(ticks))
		return lines(t, run)
	}
	want := straight(1024, 1)
	compare(t, "regions of one chunk", straight(1, 3), want)
	compare(t, "regions of two chunks", straight(2, 1), want)
	compare(t, "a resumed run", s.stopAndGo(t, ticks), want)

	state := State{Entities: map[ecs.Ref]*ecs.Holder{}, Export: join(want)}
	components := s.World(t, 1).Game().Components()
	for _, line := range want {
		if line.IsEntity() {
			h, _, err := components.DecodeDocument(line.JSON)
			check(t, err)
			state.Entities[h.Ref] = h
		}
	}
	return state
}

func (s Scene) stopAndGo(t testing.TB, ticks int) []wire.Line {
	const stops = 8
	run := s.Start(t, 3, 1)
	for tick := range min(ticks, stops) {
		w := s.World(t, 1+tick%3)
		var err error
		run, err = shard.NewLockstepWorld(w, 1+tick%2, int64(tick), shard.LockstepResume(w, lines(t, run)))
		check(t, err)
		check(t, run.Run(1))
	}
	check(t, run.Run(max(ticks-stops, 0)))
	return lines(t, run)
}

// Get returns a component of entity ID(n), and fails the test if either is missing.
func Get[T any](t testing.TB, s State, n int, component ecs.ComponentType[T]) T {
	t.Helper()
	h := s.Entities[ID(n)]
	if h == nil || !h.Has(component) {
		t.Fatalf("entity %d is gone or has no %s:\n%s", n, component.Name(), s.Export)
	}
	return *component.In(h).Get()
}

func lines(t testing.TB, run *shard.LockstepWorld) []wire.Line {
	all, err := run.Lines()
	check(t, err)
	return all
}

func join(lines []wire.Line) (text []byte) {
	for _, line := range lines {
		text = append(append(text, line.JSON...), '\n')
	}
	return text
}

func compare(t testing.TB, what string, got, want []wire.Line) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if !bytes.Equal(got[i].JSON, want[i].JSON) {
			t.Fatalf("the cut shows in %s, at line %d:\n got %s\nwant %s", what, i+1, got[i].JSON, want[i].JSON)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("the cut shows in %s: %d lines, not %d", what, len(got), len(want))
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
