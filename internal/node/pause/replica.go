package pause

import (
	"time"

	"github.com/worldmesh/worldmesh/shard"
)

const (
	// ReadEvery is how often a node reads a world's stored clock, in case it was not told of a change.
	ReadEvery = 500 * time.Millisecond
	// slack is how long a world may have to wait for its clock before the clock is taken to be wrong.
	slack = time.Second
)

// Replica is a node's copy of a world's stored clock, which its regions follow. The zero value is ready for use.
type Replica struct {
	clock shard.Clock
	// changes counts the clocks that were adopted, so that a slow read cannot replace a newer one.
	changes uint64
	// reached is the furthest tick ahead of the clock at which the node has found a region, or 0.
	reached int64
}

// Clock returns the copy.
func (r *Replica) Clock() shard.Clock { return r.clock }

// Adopt takes a clock that some node has just stored, unless a later one is known.
func (r *Replica) Adopt(clock shard.Clock) {
	if clock.Version >= r.clock.Version {
		r.clock, r.changes = clock, r.changes+1
	}
}

// BeginRead is called before the stored clock is read, and returns the token for [Replica.EndRead].
func (r *Replica) BeginRead() (token uint64) { return r.changes }

// EndRead takes the clock that was read. That may be an earlier one, if storage has gone back.
func (r *Replica) EndRead(token uint64, stored shard.Clock) {
	if token != r.changes && stored.Version <= r.clock.Version {
		return
	}
	if stored.Version < r.clock.Version { // The regions have gone back with it.
		r.reached = 0
	}
	r.clock, r.changes = stored, r.changes+1
}

// NoteTick takes the tick of a region that is not ticking, perhaps because it is ahead of the clock.
func (r *Replica) NoteTick(tick int64, now time.Time) {
	if tick > r.clock.Due(now) {
		r.reached = max(r.reached, tick)
	}
}

// Repair returns the edit that restarts a world which would wait for a time that is far off, or nil if none is needed.
// Such a clock was stored under a wall clock that was ahead. The edit never takes a tick back.
func (r *Replica) Repair(now time.Time) Edit {
	reached := r.reached
	edit := func(c *shard.Clock, now time.Time) error {
		switch at, soon := c.At(now), now.Add(slack); {
		case at.Until.After(soon.Add(HoldLife)):
			at.Version, at.Until = at.Version+1, now
			*c = at.At(now)
		case !at.Paused && (at.Since.After(soon) || reached > at.Due(soon)):
			at.Version, at.Tick, at.Since = at.Version+1, max(at.Due(now), reached), now
			*c = at
		}
		return nil
	}
	if trial := r.clock; edit(&trial, now) == nil && trial.Version == r.clock.Version {
		return nil
	}
	return edit
}
