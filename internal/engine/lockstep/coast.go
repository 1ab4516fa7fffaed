package lockstep

import "slices"

// A tick of a large world is limited by memory, which it reads from end to end. A region whose ticks nobody could
// notice coasts: it puts them off, and runs several at once while its rows are in the cache. Anything that reaches it
// first brings it up to date, so being behind is always safe. Its leavers wait for it to catch up, and until then
// take their messages where they are.

const (
	// coastTicks is how many ticks a region runs at once. All regions catch up at the same ticks, so that one's
	// leavers do not wake the next in between.
	coastTicks = 8
	// stayersPerLeaver is how many residents a region must have for each that leaves in a tick. With fewer, it is the
	// crossings that take the time.
	stayersPerLeaver = 512
)

// gainsByCoasting is asked just after a tick.
func (r *Region) gainsByCoasting() bool {
	ticks := min(r.tick-r.sweptAt, coastTicks)
	return r.leavers*stayersPerLeaver < int64(r.residents-stayersPerLeaver)*ticks
}

// catchesUp reports whether coasting regions run in the present tick.
func (n *Node) catchesUp() bool { return (n.config.Last-n.tick)%coastTicks == 0 }

// putsOff reports whether the region leaves the node's present tick for later.
func (r *Region) putsOff() bool { return r.coasts && !r.node.catchesUp() }

// busy is asked as a round is sent. If no node is, the ticks until the next catching up need no rounds.
func (n *Node) busy() bool {
	sends := func(f frame) bool { return len(f.parcels)+len(f.ghosts) > 0 }
	works := func(r *Region) bool { return !r.idle && !r.coasts || r.wakeAt != 0 || r.called() }
	return n.mail || slices.ContainsFunc(n.out, sends) || slices.ContainsFunc(n.awake, works)
}

// gather sends on the leavers that coasting regions still hold, because a rider must find its mount where that stands.
func (n *Node) gather() error {
	n.gathered = true
	n.raised |= flagRiders
	behind := func(r *Region) bool { return !r.idle && (r.strays || r.coasts && r.tick < n.tick) }
	if err := n.work(behind, (*Region).sweep); err != nil {
		return err
	}
	return n.await(n.land)
}

func (r *Region) sweep() {
	r.prepare()
	r.patch.Sweep()
	r.finish()
	r.countLeavers()
	r.sweptAt, r.strays, r.unlanded = r.tick, false, true
}
