package actors

import (
	"context"
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// clockPoll is how often a node reads a world's clock, in case it was not told of a change.
	clockPoll = 500 * time.Millisecond
	// clockSlack is how long a world may have to wait for its clock before that is taken to be wrong.
	clockSlack = time.Second
)

var errUnpopulated = errors.New("the world is not populated")

func (w *servedWorld) currentClock() shard.Clock {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.clock
}

// hear adopts a clock that was just stored, unless a later one is known.
func (w *servedWorld) hear(clock shard.Clock) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if clock.Version >= w.clock.Version {
		w.clock, w.heard = clock, w.heard+1
	}
}

// followClock keeps a world's clock current. If storage has lost the whole world, it populates it again.
func (n *Node) followClock(w *servedWorld) {
	for sleep(n.life, clockPoll) {
		if errors.Is(n.readClock(n.life, w), errUnpopulated) {
			n.log.Error("storage no longer has the world, so it starts again from its file", "world", w.name)
			if err := n.openWorld(w); err != nil {
				n.log.Error("opening a world", "world", w.name, "error", err)
			}
		}
		n.mendClock(w)
	}
}

// setRate gives a world's clock the rate in its file.
func (n *Node) setRate(w *servedWorld) error {
	rate := w.Spec().TickRate
	if w.currentClock().Rate == rate {
		return nil
	}
	_, err := n.changeRecord(n.life, w, func(record *worldrecord.Record) error {
		if now, c := n.now(), &record.Clock; c.Rate != rate {
			c.Version, c.Tick, c.Since, c.Rate = c.Version+1, c.Due(now), now, rate
		}
		return nil
	})
	return err
}

// noteTick takes the tick of a region that is not ticking, perhaps because it is ahead of the clock.
func (w *servedWorld) noteTick(tick int64, now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if tick > w.clock.Due(now) {
		w.reached = max(w.reached, tick)
	}
}

// mendClock starts a world again that would wait for a time which is far off. That comes of storage that was written
// by a wall clock which was ahead, and that has no record of the cluster's time to match.
func (n *Node) mendClock(w *servedWorld) {
	w.mu.Lock()
	clock, reached := w.clock, w.reached
	w.mu.Unlock()
	if _, wrong := mended(clock, n.now(), reached); wrong {
		record, err := n.changeRecord(n.life, w, func(record *worldrecord.Record) error {
			record.Clock, _ = mended(record.Clock, n.now(), reached)
			return nil
		})
		if err == nil { // Otherwise the next poll tries again.
			n.log.Warn("the world's clock is out of step with the time, as after a wall clock was set back; it goes on",
				"world", w.name, "tick", record.Clock.Tick)
			n.spreadClock(n.life, w)
		}
	}
}

// mended returns a clock that makes nobody wait, and whether that is another. Its tick is never an earlier one.
func mended(c shard.Clock, now time.Time, reached int64) (_ shard.Clock, wrong bool) {
	switch at, soon := c.At(now), now.Add(clockSlack); {
	case at.Until.After(soon.Add(holdLife)):
		at.Until = now
		c = at.At(now)
	case !at.Paused && (at.Since.After(soon) || reached > at.Due(soon)):
		c = at
		c.Tick, c.Since = max(at.Due(now), reached), now
	default:
		return c, false
	}
	c.Version++
	return c, true
}

// readClock adopts the stored clock. That may be an earlier one, if storage has gone back.
func (n *Node) readClock(ctx context.Context, w *servedWorld) error {
	w.mu.Lock()
	heard := w.heard
	w.mu.Unlock()
	record, err := worldrecord.Read(ctx, n.config.Storage, w.name)
	if err != nil {
		return err
	}
	if record == nil || !record.Populated {
		return errUnpopulated
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.heard == heard || record.Clock.Version > w.clock.Version {
		if record.Clock.Version < w.clock.Version { // The regions have gone back with it.
			w.reached = 0
		}
		w.clock, w.heard = record.Clock, w.heard+1
	}
	return nil
}

// changeRecord stores an edit of a world's record, and adopts its clock.
func (n *Node) changeRecord(
	ctx context.Context, w *servedWorld, edit func(*worldrecord.Record) error,
) (*worldrecord.Record, error) {
	record, err := worldrecord.Change(ctx, n.config.Storage, w.fresh, edit)
	if err == nil {
		w.hear(record.Clock)
	}
	return record, err
}

// changeClock edits a world's clock once no other node holds it.
func (n *Node) changeClock(
	ctx context.Context, w *servedWorld, edit func(*shard.Clock, time.Time),
) (shard.Clock, error) {
	for r := (retry{}); ; {
		record, err := n.changeRecord(ctx, w, func(record *worldrecord.Record) error {
			now := n.now()
			if record.Clock = record.Clock.At(now); record.Clock.Hold != shard.HoldNothing {
				return errHeld
			}
			record.Clock.Version++
			edit(&record.Clock, now)
			return nil
		})
		if err == nil {
			return record.Clock, nil
		}
		if err = retriable(err); !refusedAs(err, wire.Unavailable) || !r.again(ctx, n) {
			return shard.Clock{}, err
		}
	}
}

// spreadClock tells every node of a change at once. One that misses it reads it from storage soon after.
func (n *Node) spreadClock(ctx context.Context, w *servedWorld) {
	clock := w.currentClock()
	for range poll[nodeReport](ctx, n, statusLimit, methodStatus, statusQuestion{w.name, &clock}) {
	}
}
