package shard

import (
	"github.com/worldmesh/worldmesh/internal/patch/seed"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// maxDepth bounds a chain of messages that answer each other in a paused world. The rest waits for a tick.
const maxDepth = 64

// collect enqueues what the patch has sent. Call it after anything that may have changed the patch.
func (m *mapRegion) collect(why cause) {
	m.ghosts.stale, m.saver.unsaved, m.saver.unsavedMotion = true, true, true
	m.patch.SendTravellers()
	for _, parcel := range m.patch.Drain() {
		if parcel.Kind == wire.Tell {
			m.d.saver.notify((&wire.Reader{Rest: parcel.Body}).Notice())
			continue
		}
		if parcel.IsCall() {
			parcel.Body = m.calls.seal(parcel.Body, why)
		}
		p := &queued{Parcel: parcel, cause: why, origin: m.d.key.World}
		if p.Kind == wire.Arrival {
			m.d.noteLeavers(p)
		}
		m.d.enqueue(p)
	}
}

// route takes every fresh parcel as far as it can go now.
func (m *mapRegion) route() {
	d := m.d
	for len(d.inbox.fresh) > 0 {
		wrote, claimed, deepest := false, false, cause{}
		for _, p := range d.inbox.takeFresh() {
			if m.heldOut(p) || m.awaitsSpawns(p) {
				d.inbox.postpone(p)
				continue
			}
			if p.ofGame() {
				d.activity++
			}
			if p.Kind == wire.Order || p.boards() { // Its target may have just arrived.
				m.finishArrivals()
			}
			switch {
			case p.boards() && m.foreign(p): // A rider cannot board a mount in another world.
				d.router.bounce(p)
			case !d.router.route(p):
			case p.gone:
				m.bounce(p)
			case p.Kind == wire.Write && d.clock.Hold < HoldWrites, p.IsClaim():
				wrote, deepest.depth = m.accept(p) || wrote, max(deepest.depth, p.depth)
				claimed = claimed || p.IsClaim()
			default:
				m.take(p)
			}
		}
		m.finishArrivals()
		if wrote {
			if d.clock.Hold < HoldWrites { // In a step, claims go on moving until the hold is relaxed.
				m.patch.Land()
			}
			m.collect(deepest)
			m.ghosts.blocksChanged = true
		}
		if claimed && d.clock.Paused && d.clock.Hold < HoldWrites {
			// Messages must follow whoever was granted a cell, or the next step would miss them.
			d.inbox.retryPostponed()
		}
	}
}

// foreign reports whether a parcel has come to this world from another.
func (m *mapRegion) foreign(p *queued) bool { return p.origin != m.d.key.World }

// heldOut reports whether a parcel must wait for a hold to lift. Other worlds run on, and must not disturb this one.
func (m *mapRegion) heldOut(p *queued) bool {
	return m.d.clock.Hold != HoldNothing && p.ofGame() && m.foreign(p)
}

// awaitsSpawns reports whether a message is for a name that may be spawned by one of the writes that a step holds.
func (m *mapRegion) awaitsSpawns(p *queued) bool {
	return m.d.clock.Hold >= HoldWrites && p.Kind == wire.Message && seed.IsName(p.Target) && !p.gone &&
		!m.patch.Has(p.Target)
}

// take deals with a parcel that is for this region. Messages wait for the next tick, and so does an entity that has
// already run that tick elsewhere.
func (m *mapRegion) take(p *queued) {
	switch d := m.d; {
	case p.Kind == wire.Order && d.clock.Hold == HoldNothing:
		if m.requests.execute(p) {
			d.noteArrivals(p)
			m.collect(p.cause)
			d.activity++
		}
	case p.boards() && d.clock.holdsRiders():
		d.inbox.postpone(p)
	case p.Kind == wire.Arrival && (p.Tick <= d.clock.last || m.foreign(p)):
		if m.accept(p) {
			d.span("arrival", p)
			m.arrivals = append(m.arrivals, p)
		}
	default:
		d.inbox.postpone(p)
	}
}

// bounce deals with a parcel whose target is certainly gone.
func (m *mapRegion) bounce(p *queued) {
	switch p.Kind {
	case wire.Order:
		m.d.router.bounce(p)
	case wire.Arrival:
		m.sendBack(p)
	default:
		m.d.inbox.postpone(p) // The patch returns it when it next handles messages.
	}
}

// accept gives a parcel to the patch, and reports whether it was taken.
func (m *mapRegion) accept(p *queued) bool {
	ok, err := m.patch.Accept(p.Parcel)
	switch {
	case err != nil:
		m.d.unread.keep(p, err)
		return false
	case !ok: // A message's target has just left, or a rider's mount can carry nobody.
		p.gone = p.Kind == wire.Arrival
		m.d.inbox.reroute(p)
		return false
	}
	m.d.inbox.remove(p)
	m.d.noteArrivals(p)
	return true
}

// deliverMessages gives the patch those that wait. It returns the deepest cause among them, and whether there were any.
// The patch must handle them before anything else happens, since it does not save them.
func (m *mapRegion) deliverMessages() (deepest cause, delivered bool) {
	m.patch.SetStepping(m.d.clock.Hold >= HoldWrites)
	inbox := &m.d.inbox
	waiting := inbox.later
	inbox.later = nil
	for _, p := range waiting {
		switch {
		case p.Kind != wire.Message, m.d.clock.resting() && p.depth >= maxDepth, m.heldOut(p):
			inbox.postpone(p)
			continue
		case p.gone:
			m.patch.Bounce(p.Parcel)
			inbox.remove(p)
		case !m.accept(p):
			continue
		}
		if delivered = true; p.depth >= deepest.depth {
			deepest = p.cause
		}
	}
	return deepest, delivered
}

// handleMessages handles the messages that wait without running a tick, and reports whether there was anything to do.
func (m *mapRegion) handleMessages() bool {
	why, delivered := m.deliverMessages()
	if delivered {
		m.d.activity++
		m.patch.Handle()
		why.depth = min(why.depth+1, maxDepth)
		m.collect(why)
	}
	return delivered || len(m.d.inbox.fresh) > 0
}
