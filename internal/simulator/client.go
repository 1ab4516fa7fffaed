package simulator

import (
	"maps"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// patience is how long a caller waits for a reply before it asks again.
const patience = 300 * time.Millisecond

// Find makes an inquiry of every stored region, each asked at its own moment, and calls done once.
func (c *Cluster) Find(ref ecs.Ref, done func(shard.Finding)) {
	subjects, inquiry := []wire.Identity{{Ref: ref}}, shard.NewInquiry(1, c.now)
	finished := false
	finish := func() {
		if !finished {
			finished = true
			done(inquiry.Finding(0))
		}
	}
	add := func(answer shard.Answer) {
		inquiry.Add(answer, c.now)
		if verdict := inquiry.Finding(0).Verdict; verdict == shard.Resident || verdict == shard.Absent {
			finish()
		}
	}
	c.After(patience, finish)
	c.After(c.upTo(time.Millisecond), func() {
		inquiry.Expect(c.keys)
		for _, key := range c.keys {
			if l := c.logs[key]; l.state == shard.Asleep {
				sleeper, err := shard.ReadSleeper(c.config, key, l.seq, l.records)
				if c.fail(err); err == nil {
					add(sleeper.Ask(subjects))
				}
				continue
			}
			c.reach(key, func(o *owner) {
				answer := o.Ask(subjects)
				o.Confirm(o.expect(func(outcome shard.Outcome) {
					if outcome.Cause == 0 {
						add(answer)
					}
				}))
			})
		}
	})
}

// insist makes attempts until one ends other than with "try again", and calls done once.
func (c *Cluster) insist(attempt func(respond func(shard.Outcome)), done func(shard.Outcome)) {
	finished := false
	var try func()
	try = func() {
		if finished {
			return
		}
		c.After(patience+c.upTo(patience), try)
		attempt(func(outcome shard.Outcome) {
			if !finished && outcome.Cause != wire.Unavailable {
				finished = true
				done(outcome)
			}
		})
	}
	try()
}

// Submit repeats an order until it has an outcome.
func (c *Cluster) Submit(order shard.Order, done func(shard.Outcome)) {
	deadline := c.now.Add(shard.OrderLife)
	c.insist(func(respond func(shard.Outcome)) {
		c.reach(order.Key.Home(), func(o *owner) { o.Submit(o.expect(respond), order, deadline) })
	}, done)
}

// Site returns the region that holds a block.
func (c *Cluster) Site(block [3]int32) region.Key {
	at := ecs.Vec3{X: float64(block[0]), Y: float64(block[1]), Z: float64(block[2])}
	return region.Key{World: c.world.Spec().Name, ID: engine.RegionAt(c.world, at)}
}

// Read repeats a read of an entity or a block until it has an outcome.
func (c *Cluster) Read(edit wire.Edit, done func(shard.Outcome)) {
	c.insist(func(respond func(shard.Outcome)) {
		if edit.Verb == wire.GetBlock {
			c.reach(c.Site(edit.Block), func(o *owner) { o.Read(o.expect(respond), &edit) })
			return
		}
		c.Find(edit.Ref, func(found shard.Finding) {
			switch found.Verdict {
			case shard.Absent:
				respond(shard.Outcome{Cause: wire.Absent})
			case shard.Resident:
				c.reach(found.Region, func(o *owner) { o.Read(o.expect(respond), &edit) })
			}
		})
	}, done)
}

// Do carries out an order, or a read if it has no task, and runs until that has an outcome.
func (c *Cluster) Do(order shard.Order) (outcome shard.Outcome, err error) {
	done := false
	finish := func(o shard.Outcome) { outcome, done = o, true }
	if order.Task == 0 {
		c.Read(order.Edit, finish)
	} else {
		c.Submit(order, finish)
	}
	err = c.RunUntil("a request has an outcome", time.Minute, func() bool { return done })
	return outcome, err
}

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
	var before map[region.Key][2]uint64
	defer c.gather()
	return c.RunUntil("the world comes to rest", time.Minute, func() bool {
		now := c.census()
		rested := now != nil && before != nil && maps.Equal(now, before)
		before = now
		return rested
	})
}

// census returns every region's epoch and activity, or nil if one is not settled.
func (c *Cluster) census() map[region.Key][2]uint64 {
	marks := map[region.Key][2]uint64{}
	for _, key := range c.keys {
		l, o := c.logs[key], c.current(key)
		switch {
		case key.World == "":
		case l.state == shard.Asleep && (l.wakeAt == 0 || l.wakeAt > c.clock.Tick):
			marks[key] = [2]uint64{l.fence.Epoch}
		case o != nil && o.Status().Settled && o.Status().Clock == c.clock.Version:
			marks[key] = [2]uint64{l.fence.Epoch, o.Activity()}
		default:
			return nil
		}
	}
	return marks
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
			lines, err := shard.ExportedLines(outcome.Body)
			c.fail(err)
			all, waiting = append(all, lines...), waiting-1
		})
	}
	err := c.RunUntil("every region exports", time.Minute, func() bool { return waiting == 0 })
	return all, err
}

// Asleep returns the number of regions that sleep in storage.
func (c *Cluster) Asleep() (count int) {
	for _, l := range c.logs {
		if l.state == shard.Asleep {
			count++
		}
	}
	return count
}
