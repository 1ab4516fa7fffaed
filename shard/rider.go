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

// boards reports whether the post holds a rider who is on the way to a mount.
func (p *post) boards() bool { return p.Kind == wire.Arrival && !p.Target.IsZero() }

// holdsRiders reports whether a step is in the half during which no rider may land.
func (r *Region) holdsRiders() bool { return r.clock.Hold >= HoldWrites }

// noteBoarders marks the trails of those who left for a mount in the tick that has just run, and turns back
// each whose mount is among them, before any can land.
func (r *Region) noteBoarders() {
	var boarders []*post
	for _, p := range r.fresh {
		if p.boards() && p.Tick == r.tick {
			r.updateTrails(p, func(t *trail) { t.boardedAt = p.Tick })
			boarders = append(boarders, p)
		}
	}
	for _, p := range boarders {
		p.gone = p.gone || r.trails[p.Target].boardedAt == p.Tick
	}
}

// givesUp reports whether a post is that of a rider who should stop looking for a mount that is not here. Riders in a
// ring would never find theirs.
func (r *Region) givesUp(p *post) bool {
	mount := r.trails[p.Target]
	switch {
	case !p.boards():
		return false
	case mount.boardedAt != 0 && mount.boardedAt == p.Tick:
		return true
	case r.holdsRiders(): // How long a step takes must not show.
		return mount.carrier != nil && mount.carrier.boards()
	}
	return p.hops >= riderHops || r.now.Sub(p.since) > riderPatience
}

// sendBack sends a rider whose mount is gone back to where it stood.
func (r *Region) sendBack(p *post) {
	if r.holdsRiders() {
		r.writeWaiting(p) // After a crash, a second search might find a mount that has landed since.
		r.later, r.unsavedMotion = append(r.later, p), true
		return
	}
	r.patch.Bounce(p.Parcel)
	r.dismiss(p)
	crossed := r.ready.Migrations
	r.collect(p.cause)
	r.ready.Migrations = crossed // It ends where it began.
}
