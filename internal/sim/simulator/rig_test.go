package simulator_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const walkers = 6

// walker goes round its world at a pace in blocks a tick. The other fields are for the tests' systems to write.
type walker struct{ Pace, LastTick, Sum, Coins int64 }

var (
	walkerType = ecs.Define("Walker", codec.Derive(walker{}))
	walking    = ecs.All(walkerType, ecs.TransformType)
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func refOf(n int) ecs.Ref { return ecs.Ref{0: 1, 15: byte(n)} }

// newGame returns a game of walkers, with more parts.
func newGame(parts ...world.Part) *world.Game {
	walk := world.System{Name: "walk", Query: walking, Each: func(e world.Entity) {
		w := world.Get(e, walkerType)
		w.LastTick = e.Now()
		world.Get(e, ecs.TransformType).Position.X += float64(w.Pace)
	}}
	return must(world.NewGame(world.Players, world.Plugin{
		Name: "walk", Components: []ecs.Component{walkerType}, Parts: append([]world.Part{walk}, parts...),
	}))
}

// newWorld returns a ring of six regions, and what puts a walker into each, numbered from first. Half stand still.
func newWorld(game *world.Game, name string, rate, first int) (*world.World, func(func(wire.Parcel)) error) {
	w := must(game.World(world.Spec{
		Name: name, TickRate: rate, RegionChunks: 1, Wrap: true, Bounds: &world.Bounds{MaxX: 32 * walkers, MaxZ: 32},
	}))
	return w, func(emit func(wire.Parcel)) error {
		for n := range walkers {
			h := ecs.NewHolder(
				walkerType.With(walker{Pace: int64(n % 2 * 4 * n), Coins: 10}),
				ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: float64(32*n + 1), Z: 5}}))
			h.Ref = refOf(first + n)
			emit(engine.Arrival(w, h, ecs.Spawn))
		}
		return nil
	}
}

// eachSeed runs a test on clusters of one world, and reports the first seed that fails.
func eachSeed(t *testing.T, seeds uint64, game *world.Game, test func(*simulator.Cluster)) {
	t.Helper()
	for seed := range seeds {
		w, populate := newWorld(game, "meadow", 20, 0)
		c := must(simulator.New(w, seed, populate))
		test(c)
		if err := c.Run(0); err != nil { // A cluster keeps its first error.
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// storm returns a mix of every fault, which is another for each seed.
func storm(c *simulator.Cluster) simulator.Faults {
	upTo := func(most float64) float64 { return most * c.Rand.Float64() }
	return simulator.Faults{
		Lose: upTo(0.1), Repeat: upTo(0.2), Slow: upTo(0.05), LoseCommitReply: upTo(0.2),
		Crash: upTo(0.005), Usurp: upTo(0.002), Handover: upTo(0.005), Jitter: time.Duration(upTo(2e7)),
	}
}

// walkersIn returns the walkers among the lines of an export, by UUID.
func walkersIn(lines []wire.Line) map[string]walker {
	all := map[string]walker{}
	for _, line := range lines {
		var document struct {
			UUID       string
			Components struct{ Walker *walker }
		}
		if err := json.Unmarshal(line.JSON, &document); err != nil {
			panic(fmt.Sprintf("%s: %v", line.JSON, err))
		}
		if w := document.Components.Walker; w != nil {
			all[document.UUID] = *w
		}
	}
	return all
}
