package simulator

import (
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// owner is one running copy of a region.
type owner struct {
	*shard.Region
	fence shard.Fence
	world *World // nil in the cluster's own homes, and in a world that is no longer hosted
	node  int
	// custodian has the index that lists the region.
	custodian *custodian
	build     *world.World
	dead      bool
	// changed is set if the region has had an input since its part of the figures was taken.
	changed bool
	// alarm is when the region has asked to be advanced, and clock the one that it was last advanced by.
	alarm time.Time
	clock shard.Clock
	// frozen is when an owner that has stopped, as a paused process does, takes its inputs again.
	frozen  time.Time
	callers map[shard.Ticket]func(shard.Outcome)
	ticket  shard.Ticket
	// unanswered holds its calls to services that have had no reply.
	unanswered []shard.Call
}

func (o *owner) expect(respond func(shard.Outcome)) shard.Ticket {
	o.ticket++
	o.callers[o.ticket] = respond
	return o.ticket
}

// pulse advances the regions that have asked for it, and finds owners for those that need one.
func (c *Cluster) pulse() {
	c.wantAwake()
	period := 50 * time.Millisecond
	for _, w := range c.worlds {
		period = min(period, time.Second/time.Duration(w.clock.Rate))
		if engine.Shares(w.build) {
			c.want(broadcast.Home(w.name))
		}
		for node := range nodes {
			w.announce(node)
		}
	}
	for _, o := range slices.Clone(c.owners) {
		switch {
		case o.frozen.After(c.now):
		case o.alarm.After(c.now.Add(period/2)) && o.clock == c.clockOf(o.world, o.node):
		case c.Faults.Jitter > 0:
			c.After(c.upTo(c.Faults.Jitter), func() { c.advance(o) })
		default:
			c.advance(o)
		}
	}
	c.After(period, c.pulse)
}

func (c *Cluster) advance(o *owner) {
	c.input(o, func() {
		o.alarm, o.clock = time.Time{}, c.clockOf(o.world, o.node)
		o.Advance(c.now, o.clock)
	})
}

// clockOf returns a node's copy of a world's clock. The cluster's own homes have no world, and are never paused.
func (c *Cluster) clockOf(w *World, node int) shard.Clock {
	if w == nil {
		return shard.Clock{Rate: 1}
	}
	return w.replicas[node].Clock()
}

// current returns the owner that holds a region's fence, or nil.
func (c *Cluster) current(key region.Key) *owner {
	for _, o := range slices.Backward(c.owners) {
		if o.fence.Region == key && c.logs[key] != nil && o.fence == c.logs[key].fence {
			return o
		}
	}
	return nil
}

// want has a region taken soon, unless it has an owner.
func (c *Cluster) want(key region.Key) {
	if c.current(key) == nil && !c.taking[key] {
		c.taking[key] = true
		c.After(c.upTo(20*time.Millisecond), func() {
			delete(c.taking, key)
			c.take(key)
		})
	}
}

func (c *Cluster) take(key region.Key) {
	stage, closedAt := c.stageFor(key)
	if c.isRewinding() || stage == worldrecord.Filling {
		return
	}
	l, w := c.log(key), c.worldOf(key)
	if stage == worldrecord.Closed {
		w = nil
	}
	if w != nil && w.boards[l.node].Blocks(w.build, key) {
		c.want(key)
		return
	}
	c.fence(key, "a node")
	o := &owner{fence: l.fence, world: w, node: l.node, callers: map[shard.Ticket]func(shard.Outcome){}}
	if o.build, _ = c.Place(key); o.world != nil {
		o.world.replicas[o.node].Adopt(o.world.clock) // A node reads the clock before it takes a region.
	}
	config := c.configOf(o.build, o.node)
	config.PromptAnswers, config.Closed = true, stage == worldrecord.Closed
	engine.ShareRankings(config.Universe, c.rankings)
	config.Date = func() time.Time { return c.now.Add(-time.Duration(o.node) * c.Faults.Skew) }
	var err error
	clock := c.clockOf(o.world, o.node)
	clock.Stamp = max(clock.Stamp, c.stampOn(Deletions, closedAt))
	o.Region, err = shard.Load(config, l.fence, l.seq, l.records, c.now, clock)
	if c.fail(err); err == nil {
		o.Hear(c.stampOn(Raises, l.stamp))
	}
	if err == nil && c.takeCustody(o) {
		c.owners = append(c.owners, o)
		c.input(o, func() {})
	}
}

func (c *Cluster) kill(o *owner) {
	if !o.dead {
		c.endCustody(o)
	}
	o.dead = true
	c.owners = slices.DeleteFunc(c.owners, func(other *owner) bool { return other == o })
}

// Crash kills the owners of the regions that choose picks. They recover from storage.
func (c *Cluster) Crash(choose func(region.Key) bool) {
	for _, o := range slices.Clone(c.owners) {
		if choose(o.fence.Region) {
			c.kill(o)
		}
	}
}

// HandOver has the owners of the regions that choose picks release them to others.
func (c *Cluster) HandOver(choose func(region.Key) bool) {
	for _, o := range slices.Clone(c.owners) {
		if choose(o.fence.Region) {
			c.input(o, func() { o.Release(true) })
		}
	}
}

// reach is visit, after a trip over the network.
func (c *Cluster) reach(key region.Key, do func(*owner)) { c.transmit(func() { c.visit(key, do) }) }

// visit has do called with any owner of a region: perhaps one that has been replaced.
func (c *Cluster) visit(key region.Key, do func(*owner)) {
	c.want(key)
	var owners []*owner
	for _, o := range c.owners {
		if o.fence.Region == key && o.fence.Timeline == c.timeline { // Nodes of two timelines refuse each other's calls.
			owners = append(owners, o)
		}
	}
	if len(owners) > 0 {
		o := owners[c.Rand.IntN(len(owners))]
		c.input(o, func() { do(o) })
	}
}

// input gives an owner one input, and does what that makes ready. It may crash between the two.
func (c *Cluster) input(o *owner, give func()) {
	switch {
	case o.dead:
		return
	case o.frozen.After(c.now):
		c.After(o.frozen.Sub(c.now), func() { c.input(o, give) })
		return
	}
	o.SetTime(c.now)
	if patch := o.Patch(); patch != nil {
		o.world.boards[o.node].View().Show(o.fence.Region, patch)
	}
	o.SetClock(c.clockOf(o.world, o.node))
	o.changed = true
	activity := o.Activity()
	give()
	switch c.moveIfOutdated(o); {
	case c.chance(c.Faults.Crash):
		c.kill(o)
		return
	case c.chance(c.Faults.Handover):
		o.Release(true)
	case c.chance(c.Faults.Usurp):
		if o.frozen = c.now.Add(c.upTo(500 * time.Millisecond)); c.chance(c.Faults.Haunt) {
			o.frozen = c.now.Add(c.upTo(hauntLimit))
		}
		c.take(o.fence.Region)
	}
	c.act(o, o.Ready())
	c.changes += o.Activity() - activity
	if next := o.NextAdvance(); o.alarm.IsZero() || next.Before(o.alarm) {
		o.alarm = next
	}
}

func (c *Cluster) act(o *owner, ready shard.Ready) {
	if c.followHoldings(o, &ready); ready.Commit != nil || ready.Check != nil {
		c.store(o, ready.Commit, ready.Check)
	}
	for _, sent := range ready.Envelopes {
		c.post(sent)
	}
	c.Migrations += ready.Migrations
	c.relay(ready)
	for _, reply := range ready.Replies {
		if respond := o.callers[reply.Ticket]; respond != nil {
			delete(o.callers, reply.Ticket)
			c.transmit(func() { respond(reply.Outcome) })
		}
	}
	for _, search := range ready.Searches {
		c.search(o.node, search, func(found shard.Finding) { c.input(o, func() { o.Located(search, found) }) })
	}
	for _, call := range ready.Calls {
		c.callService(o, call)
	}
	for _, id := range ready.Arrived {
		c.caches[o.node].Note(id, o.fence.Region, c.now)
	}
	for _, fault := range ready.Faults {
		if c.Fault != nil {
			c.Fault(fault)
		} else if c.current(o.fence.Region) == o { // One that was replaced may be sent an entity that it seems to have.
			c.fail(fault)
		}
	}
	switch {
	case ready.WentBack != "" && !c.Sabotage.any(): // With a safeguard out, it is the damage that must be found.
		c.Failf("a region concluded that storage went back: %s", ready.WentBack)
	case ready.Done:
		c.notePart(o)
		c.kill(o)
	case ready.Behind:
		c.After(0, func() { c.advance(o) })
	}
}

// store takes a commit or a check to storage. It may land there after its owner has died.
func (c *Cluster) store(o *owner, commit *shard.Commit, check *shard.Check) {
	if c.Sabotage.SendBeforeCommit && commit != nil {
		c.After(0, func() { c.input(o, o.Committed) })
		c.After(20*time.Millisecond, func() {
			if !o.dead && !c.commit(commit) {
				c.kill(o)
			}
		})
		return
	}
	delay := c.upTo(3 * time.Millisecond)
	if c.chance(c.Faults.Slow) || c.chance(c.Faults.Stall) {
		delay = c.upTo(200 * time.Millisecond)
	}
	c.After(delay, func() {
		if o.dead && c.chance(0.5) {
			return
		}
		ok := commit != nil && c.commit(commit) || commit == nil && c.holds(check.Fence)
		switch {
		case !ok:
			c.kill(o)
		case !o.dead && c.chance(c.Faults.LoseCommitReply):
			c.store(o, commit, check)
		default:
			c.checkListed(o)
			c.After(c.upTo(time.Millisecond), func() {
				c.finish(o, commit)
				c.input(o, o.Committed)
			})
		}
	})
}
