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
	submit := func(o *owner, ticket shard.Ticket) { o.Submit(ticket, order, deadline) }
	switch keeper := order.Keeper(c.Homes); {
	case order.Named:
		c.callHome(keeper, submit, done)
	case keeper != region.Key{}:
		c.call(keeper, submit, done)
	default:
		c.Find(order.Edit.Ref, func(found shard.Finding) { c.call(cmp.Or(found.Region, order.Key.Home()), submit, done) })
	}
}

// call repeats a request to one region until it has an outcome.
func (c *Cluster) call(key region.Key, ask func(*owner, shard.Ticket), done func(shard.Outcome)) {
	c.startHome(key)
	c.insist(func(respond func(shard.Outcome)) {
		c.reach(key, func(o *owner) { ask(o, o.expect(respond)) })
	}, done)
}

// callHome is call for the home that keeps a name, starting from a guess at which one that is.
func (c *Cluster) callHome(home region.Key, ask func(*owner, shard.Ticket), done func(shard.Outcome)) {
	c.startHome(home)
	c.insist(func(respond func(shard.Outcome)) {
		follow := func(outcome shard.Outcome) {
			if next := outcome.Region; outcome.Cause == wire.Unavailable && next.World == "" && next.ID.IsHome() {
				home = next
			}
			respond(outcome)
		}
		c.reach(home, func(o *owner) { ask(o, o.expect(follow)) })
	}, done)
}

// startHome has one of the cluster's homes run from when it is first needed. A real cluster's always do.
func (c *Cluster) startHome(key region.Key) {
	if key.World == "" && c.current(key) == nil && !c.taking[key] {
		c.take(key)
	}
}

// OfflinePlayers returns the documents of the offline players, each on a line.
func (c *Cluster) OfflinePlayers() (documents []byte, err error) {
	err = region.EachHome(func(home region.Key) (region.Key, error) {
		outcome, err := c.await(func(done func(shard.Outcome)) { c.call(home, (*owner).List, done) })
		documents = append(documents, outcome.Body...)
		return outcome.Region, cmp.Or(err, outcome.Err())
	})
	return documents, err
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

// DeadLetters returns how many the world keeps.
func (w *World) DeadLetters() int {
	c, home := w.cluster, w.Site(&wire.Edit{Verb: wire.GetDeadLetters})
	if o := c.current(home); o != nil {
		return o.Status().DeadLetters
	}
	if l := c.logs[home]; l != nil { // It is between owners, and no harm comes of loading a copy.
		if r, err := shard.Load(c.configOf(c.build, 0), l.fence, l.seq, l.records, c.now, w.clock); err == nil {
			return r.Status().DeadLetters
		}
	}
	return 0
}
