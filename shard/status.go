package shard

import (
	"errors"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/region"
)

// Activity returns a count that moves whenever the region's contents change other than by a tick.
func (r *Region) Activity() uint64 { return r.activity }

// Ticking reports whether the region is running ticks, and so is neither paused nor idle.
func (r *Region) Ticking() bool {
	if r.patch == nil || r.clock.Paused {
		return false
	}
	idle, _ := r.patch.Idle()
	return !idle
}

// Status is a region's account of itself.
type Status struct {
	Region   region.Key
	Epoch    uint64
	Tick     int64
	Entities int
	Outbox   int
	// Clock is the version of the clock that the region follows.
	Clock uint64
	// Settled is set when the region is at a pause, has done all that the hold allows, and has saved it. A [Census]
	// tells from this, and from Activity, whether the world is at rest. A region whose world is not hosted is settled
	// once its players are home.
	Settled  bool
	Activity uint64
	// Unreadable, unless empty, describes something in the region that this build cannot read. Outdated is set if that
	// is from a newer build, and the region should then move to a node that has one.
	Unreadable  string `json:",omitempty"`
	Outdated    bool   `json:",omitempty"`
	DeadLetters int    `json:",omitempty"`
}

// Status describes the region as the last [Region.Ready] left it.
func (r *Region) Status() Status {
	status := Status{Region: r.key, Epoch: r.fence.Epoch, Tick: r.tick, Clock: r.clock.Version, Activity: r.activity}
	if r.patch != nil {
		status.Entities, status.DeadLetters = r.patch.Len(), r.patch.DeadLetters()
	}
	if cause := r.unreadable(); cause != nil {
		status.Unreadable, status.Outdated = cause.Error(), errors.Is(cause, codec.ErrNewer)
	}
	status.Settled = r.resting() && r.closing == 0 && !r.unsavedMotion && !r.savingPatch && !r.searchingForGame()
	for _, c := range r.busy {
		status.Outbox += len(c.unacked)
		status.Settled = status.Settled && (c.settled() || !r.hosts(c.peer))
	}
	if r.dormant != nil {
		status.Settled = r.drained()
	}
	return status
}
