package shard

import "slices"

// A tick of a large world is limited by memory, which it reads from end to end. A region whose ticks nobody could
// notice coasts: it puts them off, and runs several at once while its rows are in the cache. Anything that reaches it
// first brings it up to date, so being behind is always safe. Its leavers wait for it to catch up, and until then
// take their messages where they are.

const (
	// lockstepCoast is how many ticks a region runs at once. All regions catch up at the same ticks, so that one's
	// leavers do not wake the next in between.
	lockstepCoast = 8
	// lockstepStayers is how many residents a region must have for each that leaves in a tick. With fewer, it is the
	// crossings that take the time.
	lockstepStayers = 512
)

// gainsByCoasting is asked just after a tick.
func (r *LockstepRegion) gainsByCoasting() bool {
	ticks := min(r.tick-r.sweptAt, lockstepCoast)
	return r.leavers*lockstepStayers < int64(r.residents-lockstepStayers)*ticks
}

// catchesUp reports whether coasting regions run in the present tick.
func (n *LockstepNode) catchesUp() bool { return (n.config.Last-n.tick)%lockstepCoast == 0 }

// putsOff reports whether the region leaves the node's present tick for later.
func (r *LockstepRegion) putsOff() bool { return r.coasts && !r.node.catchesUp() }

// busy is asked as a round is sent. If no node is, the ticks until the next catching up need no rounds.
func (n *LockstepNode) busy() bool {
	sends := func(f lockstepFrame) bool { return len(f.parcels)+len(f.ghosts) > 0 }
	works := func(r *LockstepRegion) bool { return !r.idle && !r.coasts || r.wakeAt != 0 || r.called() }
	return n.mail || slices.ContainsFunc(n.out, sends) || slices.ContainsFunc(n.awake, works)
}

// gather sends on the leavers that coasting regions still hold, because a rider must find its mount where that stands.
func (n *LockstepNode) gather() error {
	n.gathered = true
	n.raised |= lockstepRiders
	behind := func(r *LockstepRegion) bool { return !r.idle && (r.strays || r.coasts && r.tick < n.tick) }
	if err := n.work(behind, (*LockstepRegion).sweep); err != nil {
		return err
	}
	return n.await(n.land)
}

func (r *LockstepRegion) sweep() {
	r.prepare()
	r.patch.Sweep()
	r.finish()
	r.countLeavers()
	r.sweptAt, r.strays, r.unlanded = r.tick, false, true
}
