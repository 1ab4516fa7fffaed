package lockstep

import "slices"

// A tick of a large world is limited by memory, which it reads from end to end. So a region whose ticks nobody could
// notice coasts: it puts them off, and later runs several at once while its rows are in the cache. Every job first
// brings its region up to date, so being behind is always safe, and no other file needs to ask. The region's leavers
// stay until it next catches up, and meanwhile take their messages where they are.

const (
	// coastTicks is how many ticks a region runs at once. All regions catch up at the same ticks, so that one's leavers
	// do not wake the next in between.
	coastTicks = 8
	// stayersPerLeaver is how many residents a region must have for each that leaves in a tick. With fewer, it is the
	// crossings that take the time.
	stayersPerLeaver = 512
)

// coast is how one region stands with coasting.
type coast struct {
	// on is set while the region may put off ticks.
	on bool
	// holdsLeavers is set once it has run ticks that were put off, and until it has sent off their leavers.
	holdsLeavers bool
	sweptAt      int64 // the last tick whose leavers it has sent
}

// catchesUp reports whether coasting regions run in the present tick.
func (n *Node) catchesUp() bool { return (n.config.Last-n.tick)%coastTicks == 0 }

// putsOff reports whether the region leaves the present tick for later.
func (r *Region) putsOff() bool { return r.coast.on && !r.node.catchesUp() }

// catchUp runs the ticks that the region has put off, or else skips those in which it was idle.
func (r *Region) catchUp(tick int64) {
	if r.tick != tick && r.coast.on {
		r.leavers += r.patch.Coast(tick)
		r.coast.holdsLeavers = true
	} else if r.tick != tick {
		r.patch.SetTick(tick)
	}
	r.tick = tick
}

// reviewCoasting ends coasting if a job has given the region something that cannot wait.
func (r *Region) reviewCoasting() { r.coast.on = r.coast.on && r.patch.Coasts() }

// advance is the job of a tick. For a region that does not coast it is beginTick, the patch's Tick, and endTick.
func (r *Region) advance() {
	if r.coast.on && !r.called() {
		r.prepare()
		r.patch.Sweep()
	} else if r.beginTick(); r.putsOff() && len(r.wakers) == 0 && r.patch.Coasts() {
		r.finish() // It was woken only by arrivals that can coast too.
		r.unlanded = false
		return
	} else {
		r.patch.Tick(r.node.tick)
	}
	ticks := min(r.node.tick-r.coast.sweptAt, coastTicks)
	r.coast = coast{sweptAt: r.node.tick}
	r.endTick()
	r.coast.on = r.leavers*stayersPerLeaver < int64(r.residents-stayersPerLeaver)*ticks && r.patch.Coasts()
}

// raiseBusy tells the other nodes if this one may have work before coasting regions next catch up.
func (n *Node) raiseBusy() {
	sends := func(f frame) bool { return len(f.parcels)+len(f.ghosts) > 0 }
	works := func(r *Region) bool { return !r.idle && !r.coast.on || r.wakeAt != 0 || r.called() }
	if n.mail || slices.ContainsFunc(n.rounds.out, sends) || slices.ContainsFunc(n.regions.awake, works) {
		n.rounds.raise(flagBusy)
	}
}

// skipsTick reports whether every region everywhere is idle or puts the present tick off. It then needs no round.
func (n *Node) skipsTick() bool { return !n.rounds.heard(flagBusy) && !n.catchesUp() }

// askToGather has every node gather before the world settles.
func (n *Node) askToGather() {
	if n.gatheredAt != n.tick {
		n.rounds.raise(flagRiders)
	}
}

// gather sends on the leavers that coasting regions still hold, because a rider must find its mount where that stands.
// It takes a round, once in a tick.
func (n *Node) gather() {
	if n.gatheredAt == n.tick {
		return
	}
	n.gatheredAt = n.tick
	n.rounds.raise(flagRiders)
	behind := func(r *Region) bool { return !r.idle && (r.coast.holdsLeavers || r.coast.on && r.tick < n.tick) }
	n.work(behind, func(r *Region) {
		r.prepare()
		r.patch.Sweep()
		r.finish()
		r.countLeavers()
		r.coast.sweptAt, r.coast.holdsLeavers, r.unlanded = r.tick, false, true
	})
	n.exchange()
}
