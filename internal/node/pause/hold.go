// Package pause decides how a world is paused, stepped and resumed. It does no I/O and reads no clock: package actors
// drives it on a real node, and the simulator in tests.
//
// To pause a world, a node stores the tick at which it is to stop. Each region runs up to that tick, and saves. The
// node polls the regions until all have settled. Meanwhile it has a [Hold] on the world, which keeps callers' writes
// waiting and other nodes from changing the clock.
package pause

import (
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// HoldLife is how long a hold outlives the node that took it. That node renews it every RenewEvery.
	HoldLife   = 4 * time.Second
	RenewEvery = HoldLife / 4
)

var (
	errHeld   = wire.Refuse(wire.Unavailable, "another pause, step, export or import of this world is in progress")
	errLapsed = wire.Refuse(wire.Unavailable, "the world could not be held still for long enough")
	errMoving = wire.Refuse(wire.Unavailable, "the world has not come to rest")
)

// Temporary reports whether an error only means that the driver should wait a moment, and go on.
func Temporary(err error) bool {
	refusal, refused := errors.AsType[*wire.Refusal](err)
	return !refused || refusal.Cause == wire.Unavailable && !errors.Is(err, errLapsed)
}

// Action is what a [Hold] needs its driver to do next.
type Action uint8

const (
	Done  Action = iota // nothing: the world has settled
	Store               // apply [Hold.Edit] to the stored clock, and give the result to [Hold.Stored]
	Poll                // list the stored regions, tell every node the clock, and give their answers to [Hold.Polled]
)

// Hold is one node's exclusive control of a paused world. It takes the world through a queue of stages. Each stage is
// stored in the clock, and then the regions are polled until they have settled in it.
type Hold struct {
	brief bool
	// stages holds those that have yet to be stored.
	stages []stage
	// clock is as the last stage left it, and is zero before the first. A stored clock with another version means
	// that the hold was lost.
	clock shard.Clock

	// polling is set from when a stage is stored until the world has settled in it.
	polling bool
	census  shard.Census
	// confirming is set if the last poll was the first to find every region settled.
	confirming bool
}

// stage has regions run up to a tick, unless they are there, and do all that a level of hold allows.
type stage struct {
	tick  int64
	level shard.Hold
}

// NewHold returns a hold that will stop a world at its next tick. After a brief one, a world that was running runs
// again, even if the holder dies.
func NewHold(level shard.Hold, brief bool) *Hold {
	return &Hold{brief: brief, stages: []stage{{level: level}}}
}

// StepTo has a settled world run up to a tick as the lockstep clock would. Block writes wait until every region has
// run a tick, and messages wait for the next tick: after the last, until the hold is relaxed or released.
func (h *Hold) StepTo(last int64) {
	for tick := h.clock.Tick + 1; tick <= last; tick++ {
		h.stages = append(h.stages, stage{tick, shard.HoldWrites}, stage{tick, shard.HoldMessages})
	}
}

// SettleAt has the world settle once more, at a level of hold, after the stages that are queued.
func (h *Hold) SettleAt(level shard.Hold) { h.stages = append(h.stages, stage{level: level}) }

// Release makes the end of the hold the next stage, and the last. It reports false if the hold was never taken.
func (h *Hold) Release() bool {
	h.stages, h.polling = []stage{{level: shard.HoldNothing}}, false
	return h.clock.Hold != shard.HoldNothing
}

// Next returns what to do now.
func (h *Hold) Next() Action {
	switch {
	case h.polling:
		return Poll
	case len(h.stages) > 0:
		return Store
	}
	return Done
}

// Edit is the [Edit] that puts the next stage into the stored clock.
func (h *Hold) Edit(c *shard.Clock, now time.Time) error {
	next := h.stages[0]
	if h.clock.Version == 0 {
		if err := beginChange(c, now); err != nil {
			return err
		}
		stop(c, next.level, h.brief, now)
		return nil
	}
	if err := h.Renew(c, now); err != nil {
		return err
	}
	if c.Version++; next.level == shard.HoldNothing {
		c.Until = now
		*c = c.At(now)
	} else {
		c.Tick, c.Hold = max(c.Tick, next.tick), next.level
	}
	return nil
}

// stop puts a hold on a clock, which stops at its next tick unless it is paused.
func stop(c *shard.Clock, level shard.Hold, brief bool, now time.Time) {
	if !c.Paused {
		c.Paused, c.Brief, c.Tick = true, brief, c.Due(now)+1
	}
	c.Hold, c.Until = level, now.Add(HoldLife)
}

// Renew is the [Edit] that keeps the hold from lapsing. Regions need not act on it, so the clock keeps its version.
func (h *Hold) Renew(c *shard.Clock, now time.Time) error {
	if h.clock.Hold == shard.HoldNothing || h.lost(*c, now) {
		return errLapsed
	}
	c.Until = now.Add(HoldLife)
	return nil
}

func (h *Hold) lost(c shard.Clock, now time.Time) bool {
	return c.Version != h.clock.Version || c.At(now).Hold != h.clock.Hold
}

// Stored takes the clock that storage holds after [Hold.Edit].
func (h *Hold) Stored(c shard.Clock) {
	h.clock, h.stages, h.polling, h.confirming = c, h.stages[1:], true, false
}

// Polled takes the result of a poll: the node's present copy of the clock, the world's regions as storage listed them,
// and what their owners said afterwards. It returns the regions that have not settled, which may need an owner. After
// a [Temporary] error, wait before polling again.
func (h *Hold) Polled(
	clock shard.Clock, stored []shard.Standing, running []shard.Status, now time.Time,
) (unsettled []region.Key, err error) {
	if h.lost(clock, now) {
		return nil, errLapsed
	}
	statuses, furthest := make(map[shard.Fence]shard.Status, len(running)), clock.Tick
	for _, status := range running {
		statuses[shard.Fence{Region: status.Region, Epoch: status.Epoch}] = status
		furthest = max(furthest, status.Tick)
	}
	if furthest > clock.Tick { // A region heard of the pause late, and the rest must come level with it.
		h.stages, h.polling = append([]stage{{furthest, clock.Hold}}, h.stages...), false
		return nil, nil
	}
	for i, r := range stored {
		stored[i].Status = statuses[shard.Fence{Region: r.Fence.Region, Epoch: r.Fence.Epoch}]
	}
	settled, unsettled := h.census.Count(clock, stored)
	h.polling, h.confirming = !settled, unsettled == nil && !h.confirming
	switch {
	case settled || h.confirming: // It takes two polls that agree, and the second needs no wait before it.
		return nil, nil
	case unsettled != nil:
		return unsettled, wire.Refuse(wire.Unavailable, "region %s has not come to rest", unsettled[0])
	}
	return nil, errMoving
}
