package actors

import (
	"context"
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/worldrecord"
	"github.com/worldmesh/worldmesh/shard"
)

// clockPoll is how often a node reads a world's clock, in case it was not told of a change.
const clockPoll = 500 * time.Millisecond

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
	}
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
			now := time.Now()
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
