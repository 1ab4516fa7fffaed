package actors

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/worldrecord"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// holdLife is how long a hold outlives the node that set it.
	holdLife = 4 * time.Second
	// MaxSteps bounds the ticks of one [Node.Step].
	MaxSteps = 1000
)

var (
	errHeld   = wire.Refuse(wire.Unavailable, "another pause, step or export of this world is in progress")
	errLapsed = wire.Refuse(wire.Unavailable, "the world could not be held still for long enough")
)

// holding is one node's exclusive control of a paused world.
type holding struct {
	node  *Node
	world *servedWorld
	// version is that of the clock as this node last set it. Any other means that control was lost.
	version chan uint64
}

// retriable turns an error of storage into a refusal that says to try again.
func retriable(err error) error {
	if _, refused := errors.AsType[*wire.Refusal](err); err == nil || refused {
		return err
	}
	return wire.Refuse(wire.Unavailable, "storage: %v", err)
}

// hold pauses a world with callers' writes held back, brings it to rest, and runs use. If brief is set, a world that
// was running runs again afterwards, even if this node dies.
func (n *Node) hold(ctx context.Context, w *servedWorld, brief bool, use func(*holding) error) error {
	clock, err := n.changeClock(ctx, w, func(c *shard.Clock, now time.Time) {
		if !c.Paused {
			c.Paused, c.Brief, c.Tick = true, brief, c.Due(now)+1
		}
		c.Hold, c.Until = shard.HoldOrders, now.Add(holdLife)
	})
	if err != nil {
		return err
	}
	h := &holding{n, w, make(chan uint64, 1)}
	h.version <- clock.Version
	renewing, stop := context.WithCancel(n.life)
	defer stop()
	go func() {
		for sleep(renewing, holdLife/4) {
			_ = h.change(renewing, nil) // If the hold lapses, letting go of it reports that.
		}
	}()
	if err = h.settle(ctx); err == nil {
		err = use(h)
	}
	letGo, cancel := context.WithTimeout(n.life, holdLife)
	defer cancel()
	lapsed := h.change(letGo, func(c *shard.Clock) { c.Until = time.Now() })
	n.spreadClock(letGo, w)
	if err != nil {
		return err
	}
	return lapsed
}

// change renews the hold, and edits the clock unless edit is nil.
func (h *holding) change(ctx context.Context, edit func(*shard.Clock)) error {
	version := <-h.version
	defer func() { h.version <- version }()
	record, err := h.node.changeRecord(ctx, h.world, func(record *worldrecord.Record) error {
		c := &record.Clock
		if c.Version != version || c.At(time.Now()).Hold == shard.HoldNothing {
			return errLapsed
		}
		if c.Until = time.Now().Add(holdLife); edit != nil {
			edit(c)
			*c = c.At(time.Now())
			c.Version++
		}
		return nil
	})
	if err == nil {
		version = record.Clock.Version
	}
	return retriable(err)
}

// settle returns once every region has been seen settled twice running, with nothing happening between.
func (h *holding) settle(ctx context.Context) error {
	var before map[region.Key][2]uint64
	for r := (retry{}); ; {
		now, furthest, err := h.node.census(ctx, h.world)
		switch clock := h.world.currentClock(); {
		case clock.At(time.Now()).Hold == shard.HoldNothing:
			return errLapsed
		case furthest > clock.Tick: // A region heard of the pause late, and the rest must come level.
			if err := h.change(ctx, func(c *shard.Clock) { c.Tick = furthest }); err != nil {
				return err
			}
			now = nil
		case err == nil && before != nil && maps.Equal(before, now):
			return nil
		case err == nil && before == nil:
			before = now
			continue
		}
		if before = now; !r.again(ctx, h.node) {
			if err == nil {
				err = errLapsed
			}
			return retriable(err)
		}
	}
}

// census returns the epoch and activity of every region of a world, or an error that names one which is not settled.
// It also returns the furthest tick that any has run.
func (n *Node) census(ctx context.Context, w *servedWorld) (marks map[region.Key][2]uint64, furthest int64, err error) {
	stored, err := n.config.Storage.List(ctx)
	if err != nil {
		return nil, 0, err
	}
	clock, running := w.currentClock(), map[shard.Fence]shard.Status{}
	for _, report := range poll[nodeReport](ctx, n, statusLimit, methodStatus, statusQuestion{w.name, &clock}) {
		for _, r := range report.regions() {
			running[shard.Fence{Region: r.Region, Epoch: r.Epoch}], furthest = r.Status, max(furthest, r.Tick)
		}
	}
	marks = map[region.Key][2]uint64{}
	for _, info := range stored {
		key := info.Fence.Region
		status := running[shard.Fence{Region: key, Epoch: info.Fence.Epoch}]
		switch {
		case key.World != w.name:
		case info.State == shard.Asleep && (info.WakeAt == 0 || info.WakeAt > clock.Tick):
			marks[key] = [2]uint64{info.Fence.Epoch}
		case status.Settled && status.Clock == clock.Version:
			marks[key] = [2]uint64{status.Epoch, status.Activity}
		default:
			if info.State == shard.Asleep {
				n.members.Want(key)
			}
			return nil, furthest, wire.Refuse(wire.Unavailable, "region %s has not come to rest", key)
		}
	}
	return marks, furthest, nil
}

// Pause stops a world's clock. It returns the tick once no region ticks, pending messages have been handled and
// everything is saved. If it fails, the world may be paused all the same.
func (n *Node) Pause(ctx context.Context, world string) (int64, error) {
	w, err := n.served(world)
	if err != nil {
		return 0, err
	}
	err = n.hold(ctx, w, false, func(*holding) error { return nil })
	return w.currentClock().Tick, err
}

// Resume starts a paused world's clock, and returns the tick that it starts from.
func (n *Node) Resume(ctx context.Context, world string) (int64, error) {
	return n.setClock(ctx, world, func(c *shard.Clock, now time.Time) {
		if c.Paused {
			c.Paused, c.Since = false, now
		}
	})
}

// SkipTo moves a world's clock forward to a tick, unless it is past it, so that an imported world's timers keep their
// meaning.
func (n *Node) SkipTo(ctx context.Context, world string, tick int64) (int64, error) {
	return n.setClock(ctx, world, func(c *shard.Clock, now time.Time) {
		if c.Due(now) < tick {
			c.Tick, c.Since = tick, now
		}
	})
}

func (n *Node) setClock(ctx context.Context, world string, edit func(*shard.Clock, time.Time)) (int64, error) {
	w, err := n.served(world)
	if err != nil {
		return 0, err
	}
	clock, err := n.changeClock(ctx, w, edit)
	if err != nil {
		return 0, err
	}
	n.spreadClock(ctx, w)
	return clock.Due(time.Now()), nil
}

// Step runs a paused world for some ticks as the lockstep clock would, brings it to rest, and returns the tick.
func (n *Node) Step(ctx context.Context, once Once, world string, ticks int) (int64, error) {
	w, err := n.served(world)
	switch {
	case err != nil:
		return 0, err
	case ticks < 1 || ticks > MaxSteps:
		return 0, wire.Refuse(wire.Invalid, "a step is from 1 to %d ticks, not %d", MaxSteps, ticks)
	}
	if err := n.readClock(ctx, w); err != nil {
		return 0, retriable(err)
	}
	if clock := w.currentClock(); !clock.Paused || clock.Brief {
		return 0, wire.Refuse(wire.Exists, "world %q is running: pause it first", world)
	}
	err = n.hold(ctx, w, true, func(h *holding) error {
		goal, err := n.Remember(ctx, once, strconv.AppendInt(nil, w.currentClock().Tick+int64(ticks), 10))
		if err != nil {
			return err
		}
		last, _ := strconv.ParseInt(string(goal), 10, 64) // It is what the line above wrote.
		for err == nil && w.currentClock().Tick < last {
			if err = h.pass(ctx, 1, shard.HoldWrites); err == nil {
				err = h.pass(ctx, 0, shard.HoldMessages)
			}
		}
		if err != nil {
			return err
		}
		return h.pass(ctx, 0, shard.HoldOrders)
	})
	return w.currentClock().Tick, err
}

// pass lets the world run some ticks and do what a hold allows, until it is at rest.
func (h *holding) pass(ctx context.Context, ticks int64, hold shard.Hold) error {
	if err := h.change(ctx, func(c *shard.Clock) { c.Tick, c.Hold = c.Tick+ticks, hold }); err != nil {
		return err
	}
	return h.settle(ctx)
}
