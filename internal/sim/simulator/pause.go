package simulator

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Pause stops the clock, and runs until the world is at rest.
func (c *Cluster) Pause() error {
	if !c.clock.Paused {
		c.clock.Tick, c.clock.Paused = c.Tick()+1, true
	}
	return c.settle(0, shard.HoldNothing)
}

// Resume starts the clock again.
func (c *Cluster) Resume() {
	c.clock.Version, c.clock.Paused, c.clock.Since = c.clock.Version+1, false, c.now
}

// Step pauses the world, and runs it for some ticks as the lockstep clock would. Messages that the last one sent still
// wait.
func (c *Cluster) Step(ticks int) error {
	c.clock.Tick, c.clock.Paused = c.Tick(), true
	_ = c.settle(0, shard.HoldMessages)
	for range ticks {
		_ = c.settle(1, shard.HoldWrites) // An error stays, and is returned below.
		_ = c.settle(0, shard.HoldMessages)
	}
	return c.err
}

func (c *Cluster) settle(ticks int64, hold shard.Hold) error {
	c.clock.Version, c.clock.Tick = c.clock.Version+1, c.clock.Tick+ticks
	c.clock.Hold, c.clock.Until = hold, c.now.Add(time.Hour)
	for _, o := range c.owners {
		c.After(c.upTo(20*time.Millisecond), func() { c.advance(o) })
	}
	var census shard.Census
	defer c.gather()
	return c.RunUntil("the world comes to rest", time.Minute, func() bool {
		atRest, _ := census.Count(c.clock, c.standings())
		return atRest
	})
}

func (c *Cluster) standings() (all []shard.Standing) {
	for _, key := range c.keys {
		if key.World == "" {
			continue
		}
		l := c.logs[key]
		standing := shard.Standing{Fence: l.fence, State: l.state, WakeAt: l.wakeAt}
		if o := c.current(key); o != nil {
			standing.Status = o.Status()
		}
		all = append(all, standing)
	}
	return all
}

// Export returns the lines of an export of a world that is at rest, in no order.
func (c *Cluster) Export() ([]wire.Line, error) {
	var all []wire.Line
	waiting := 0
	for _, key := range c.keys {
		if key.World == "" {
			continue
		}
		waiting++
		c.insist(func(respond func(shard.Outcome)) {
			c.reach(key, func(o *owner) { o.Export(o.expect(respond)) })
		}, func(outcome shard.Outcome) {
			lines, err := shard.DecodeLines(outcome.Body)
			c.fail(err)
			all, waiting = append(all, lines...), waiting-1
		})
	}
	err := c.RunUntil("every region exports", time.Minute, func() bool { return waiting == 0 })
	return all, err
}
