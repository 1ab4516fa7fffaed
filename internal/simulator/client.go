package simulator

import (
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
				sleeper, err := shard.InspectSleeper(key, l.seq, l.records)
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
