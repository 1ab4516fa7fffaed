package simulator_test

import (
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func TestPauseLevelsEveryRegionThoughNodesHearOfItLate(t *testing.T) {
	late := 0
	eachSeed(t, 20, newGame(), func(c *simulator.Cluster) {
		_ = c.Run(300 * time.Millisecond)
		c.Faults = simulator.Faults{Lose: 0.5}
		c.After(400*time.Millisecond, func() { c.Faults = simulator.Faults{Lose: 0.02, Repeat: 0.1} })
		asked := c.Tick()
		if _ = c.Pause(); c.Tick() > asked+1 {
			late++
		}
		c.Faults = simulator.Faults{}
		lines, _ := c.Export()
		all := walkersIn(lines)
		for ref, w := range all {
			if w.Pace == 0 && w.LastTick != c.Tick() || w.LastTick > c.Tick() {
				c.Failf("%s last ran tick %d", ref, w.LastTick)
			}
		}
		if pending := c.Audit().Pending; len(all) != walkers || len(pending) > 0 {
			c.Failf("%d walkers are in regions, and %d parcels on their way", len(all), len(pending))
		}
	})
	if late == 0 {
		t.Error("no node heard of a pause late")
	}
}

func TestStepKeepsItsHoldForLongerThanAHoldLives(t *testing.T) {
	eachSeed(t, 1, newGame(), func(c *simulator.Cluster) {
		_ = c.Step(1)
		c.Join(world.PlayerRef{UUID: refOf(99)}, func(shard.Outcome) { c.Failf("a login went through the hold") })
		_ = c.Run(3 * pause.HoldLife)
		if _ = c.Step(2); c.Tick() != 3 {
			c.Failf("three ticks were stepped")
		}
	})
}
