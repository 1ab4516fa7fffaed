package simulator_test

import (
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/world"
)

// Each walker adds up what it reads of the whole world, so one early or late reading shows for good.
func TestStepShowsEveryRegionTheFiguresAndStateOfTheLastTick(t *testing.T) {
	ticks := world.DefineFigure("Ticks", walkerType, func(w *walker) float64 { return float64(w.LastTick) })
	latest := world.DefineShared("Latest", codec.Long)
	game := newGame(ticks, latest, world.System{Name: "read", Query: walking, Each: func(e world.Entity) {
		world.Get(e, walkerType).Sum += int64(ticks.Get(e).Sum) + 1000*latest.Get(e)
		latest.Put(e, e.Now())
	}})
	const steps = 6
	eachSeed(t, 10, game, func(c *simulator.Cluster) {
		c.Unaudited, c.Faults = true, simulator.Faults{Lose: 0.05, Repeat: 0.1, Slow: 0.05}
		_ = c.Step(steps)
		lines, _ := c.Export()
		all := walkersIn(lines)
		for ref, w := range all {
			if want := int64((walkers + 1000) * steps * (steps - 1) / 2); w.Sum != want {
				c.Failf("%s read %d in all, not %d", ref, w.Sum, want)
			}
		}
		if sum := c.Summaries()[0].Sum; len(all) != walkers || sum != walkers*steps {
			c.Failf("%d walkers have run %v ticks", len(all), sum)
		}
	})
}
