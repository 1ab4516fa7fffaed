package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// A rider travels to its mount in an Arrival whose Target is that mount. Lockstep looks for all of a tick's mounts
// before it lets any rider land, so a mount that is itself on its way to another is not found, and its rider goes back.
// A step does the same in its two halves. While writes are held, each rider finds its mount or gives up, and then
// waits. When that hold lifts, all of them land.

const (
	// In real time, a rider gives up on its mount after so many hops, or so long in one region.
	riderHops     = 16
	riderPatience = time.Second
)

// boards reports whether the parcel holds a rider who is on the way to a mount.
func (p *queued) boards() bool { return p.Kind == wire.Arrival && !p.Target.IsZero() }

// holdsRiders reports whether a step is in the half during which no rider may land.
func (c *regionClock) holdsRiders() bool { return c.Hold >= HoldWrites }

// noteBoarders marks the notes of those who left for a mount in the tick that has just run, and turns back
// each whose mount is among them, before any can land.
func (d *delivery) noteBoarders() {
	var boarders []*queued
	for _, p := range d.inbox.fresh {
		if p.boards() && p.Tick == d.clock.last {
			d.forwarding.update(p, func(n *note) { n.boardedAt = p.Tick })
			boarders = append(boarders, p)
		}
	}
	for _, p := range boarders {
		p.gone = p.gone || d.forwarding.notes[p.Target].boardedAt == p.Tick
	}
}

// riderGivesUp reports whether a parcel is that of a rider who should stop looking for a mount that is not here. Riders
// in a ring would never find theirs.
func (d *delivery) riderGivesUp(p *queued) bool {
	if !p.boards() {
		return false
	}
	switch mount := d.forwarding.notes[p.Target]; {
	case mount.boardedAt != 0 && mount.boardedAt == p.Tick:
		return true
	case d.clock.holdsRiders(): // How long a step takes must not show.
		return mount.carrier != nil && mount.carrier.boards()
	}
	return p.hops >= riderHops || d.now.Sub(p.since) > riderPatience
}

// sendBack sends a rider whose mount is gone back to where it stood.
func (m *mapRegion) sendBack(p *queued) {
	d := m.d
	if d.clock.holdsRiders() {
		d.inbox.save(p) // After a crash, a second search might find a mount that has landed since.
		d.inbox.postpone(p)
		m.saver.unsavedMotion = true
		return
	}
	m.patch.Bounce(p.Parcel)
	d.inbox.remove(p)
	crossed := d.ready.Migrations
	m.collect(p.cause)
	d.ready.Migrations = crossed // It ends where it began.
}
