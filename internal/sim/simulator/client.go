package simulator

import (
	"cmp"
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// patience is how long a caller waits for a reply before it asks again.
const patience = 300 * time.Millisecond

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
			if outcome.Cause == wire.Unavailable && outcome.Region != (region.Key{}) {
				c.putOff = outcome.Err()
			} else if outcome.Cause != wire.Unavailable && !finished {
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
	if home := order.Key.Home(); c.current(home) == nil && !c.taking[home] {
		c.take(home) // A real cluster's homes always run. Here they start when they are first needed.
	}
	c.insist(func(respond func(shard.Outcome)) {
		c.reach(order.Key.Home(), func(o *owner) { o.Submit(o.expect(respond), order, deadline) })
	}, done)
}

// Read repeats a read of an entity or a block until it has an outcome.
func (c *Cluster) Read(edit wire.Edit, done func(shard.Outcome)) {
	c.insist(func(respond func(shard.Outcome)) {
		if !edit.Verb.OnEntity() {
			w := cmp.Or(c.worldOf(region.Key{World: edit.World}), c.World)
			c.reach(w.Site(&edit), func(o *owner) { o.Read(o.expect(respond), &edit) })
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
func (c *Cluster) Do(order shard.Order) (shard.Outcome, error) {
	return c.await(func(done func(shard.Outcome)) {
		if order.Task == 0 {
			c.Read(order.Edit, done)
		} else {
			c.Submit(order, done)
		}
	})
}

// Await starts a request, and runs until it has an outcome. The error is the run's, or else the request's.
func (c *Cluster) Await(start func(done func(shard.Outcome))) error {
	outcome, err := c.await(start)
	return cmp.Or(err, outcome.Err())
}

func (c *Cluster) await(start func(done func(shard.Outcome))) (outcome shard.Outcome, err error) {
	done := false
	c.putOff = nil
	start(func(o shard.Outcome) { outcome, done = o, true })
	err = c.RunUntil("a request has an outcome", time.Minute, func() bool { return done })
	if err != nil && c.putOff != nil {
		err = fmt.Errorf("%w; it was last told: %w", err, c.putOff)
	}
	return outcome, err
}

// DeadLetters returns how many the first world keeps.
func (c *Cluster) DeadLetters() int {
	home := c.Site(&wire.Edit{Verb: wire.GetDeadLetters})
	if o := c.current(home); o != nil {
		return o.Status().DeadLetters
	}
	if l := c.logs[home]; l != nil { // It is between owners, and no harm comes of loading a copy.
		if r, err := shard.Load(c.configOf(c.build), l.fence, l.seq, l.records, c.now, c.clock); err == nil {
			return r.Status().DeadLetters
		}
	}
	return 0
}
