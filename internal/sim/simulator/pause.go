package simulator

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/shard"
)

// This file drives package pause, as actors/hold.go does on a real node.

// Pause stops the clock, and runs until the world is at rest, with no hold left on it.
func (w *World) Pause() error {
	running := !w.clock.Paused
	if w.takeHold(shard.HoldOrders, false); running {
		_ = w.settle() // An error stays, and is returned below.
	}
	w.hold.Release()
	defer func() { w.hold = nil }()
	return w.settle()
}

// Resume starts the clock again.
func (w *World) Resume() {
	if w.hold != nil && w.hold.Release() {
		w.store(w.hold.Edit)
	}
	w.hold = nil
	w.store(pause.Resume)
}

// Step stops the world where it is, and runs it for some ticks as the lockstep clock would. It keeps its hold, so
// messages that the last tick sent still wait.
func (w *World) Step(ticks int) error {
	w.stop()
	if w.hold.Next() == pause.Done { // Regions may have crashed or moved since the last step.
		w.hold.SettleAt(shard.HoldMessages)
	}
	for ; w.settle() == nil && ticks > 0; ticks-- {
		w.hold.StepTo(w.clock.Tick + 1)
	}
	return w.cluster.err
}

// stop pauses the clock at once, and holds messages back.
func (w *World) stop() {
	w.clock.Tick, w.clock.Paused = w.Tick(), true
	w.takeHold(shard.HoldMessages, false)
	w.readClock()
}

// takeHold takes a hold unless there is one, and renews it for as long as it lasts.
func (w *World) takeHold(level shard.Hold, brief bool) {
	if w.hold != nil {
		return
	}
	h := pause.NewHold(level, brief)
	w.hold = h
	h.Stored(w.store(h.Edit))
	w.cluster.every(pause.RenewEvery, func() bool {
		held := w.hold == h && !w.deleted && w.clock.Hold != shard.HoldNothing
		if held {
			w.store(h.Renew)
		}
		return held
	})
}

// store edits the stored clock on the first node, which tells the others.
func (w *World) store(edit pause.Edit) shard.Clock {
	clock := w.storeQuietly(edit)
	w.replicas[0].Adopt(clock)
	for node := 1; node < nodes; node++ {
		w.cluster.tell(func() { w.replicas[node].Adopt(clock) })
	}
	return clock
}

// storeQuietly edits the stored clock, which the nodes find out when they next read it.
func (w *World) storeQuietly(edit pause.Edit) shard.Clock {
	clock := w.clock
	w.cluster.fail(edit(&clock, w.cluster.now))
	clock.Stamp = max(w.clock.Stamp+1, w.cluster.table.Stamp+1, uint64(w.cluster.now.UnixMicro()))
	w.cluster.history.addClock(w.cluster.timeline, w.name, clock)
	clock.Stamp = w.cluster.stampOn(Clocks, clock.Stamp)
	w.clock = clock
	return clock
}

// readClock has every node read the stored clock.
func (w *World) readClock() {
	for node := range nodes {
		w.replicas[node].EndRead(w.replicas[node].BeginRead(), w.clock)
	}
}

// settle does what the hold asks until it is done.
func (w *World) settle() error {
	h, polling := w.hold, false
	return w.cluster.RunUntil("the world comes to rest", time.Minute, func() bool {
		if h.Next() == pause.Store {
			h.Stored(w.store(h.Edit))
		}
		if h.Next() == pause.Poll && !polling {
			polling = true
			w.pollRegions(func() { polling = false })
		}
		return h.Next() == pause.Done || w.deleted
	})
}

func (w *World) pollRegions(done func()) {
	c, h, clock := w.cluster, w.hold, w.clock
	stored, err := c.catalog().Standings(context.Background(), w.name, clock.Tick)
	c.fail(err)
	var running []shard.Status
	poll(c, func(node int, answer func([]shard.Status)) { answer(w.statuses(node, clock)) },
		func(statuses []shard.Status) { running = append(running, statuses...) },
		func(bool) {
			unsettled, err := h.Polled(w.replicas[0].Clock(), stored, running, c.now)
			if !pause.Temporary(err) {
				c.fail(err)
			}
			for _, key := range unsettled {
				c.want(key)
			}
			done()
		})
}

// statuses tells a node the clock, and returns the status of each of its regions in the world.
func (w *World) statuses(node int, clock shard.Clock) (all []shard.Status) {
	c := w.cluster
	w.replicas[node].Adopt(clock)
	w.announce(node) // The next tick of a step must see the figures of this one.
	for _, o := range c.owners {
		if o.world != w || o.node != node || o.frozen.After(c.now) {
			continue
		}
		status := o.Status()
		if all = append(all, status); status.Clock != clock.Version {
			c.After(c.upTo(20*time.Millisecond), func() { c.advance(o) })
		}
	}
	return all
}
