package actors

import (
	"context"
	"strconv"

	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// MaxSteps bounds the ticks of one [Node.Step].
const MaxSteps = 1000

// Pause stops a world's clock. It returns the tick once no region ticks, pending messages have been handled and
// everything is saved. If it fails, the world may be paused all the same.
func (n *Node) Pause(ctx context.Context, world string) (int64, error) {
	w, err := n.worlds.find(world)
	if err != nil {
		return 0, err
	}
	err = w.hold(ctx, false, func(*holder) error { return nil })
	return w.clock.get().Tick, err
}

// Resume starts a paused world's clock, and returns the tick that it starts from.
func (n *Node) Resume(ctx context.Context, world string) (int64, error) {
	return n.setClock(ctx, world, pause.Resume)
}

// SkipTo moves a world's clock forward to a tick, unless it is past it, so that an imported world's timers keep their
// meaning.
func (n *Node) SkipTo(ctx context.Context, world string, tick int64) (int64, error) {
	return n.setClock(ctx, world, pause.SkipTo(tick))
}

// setClock edits a world's clock once no node holds it, and returns its tick.
func (n *Node) setClock(ctx context.Context, world string, edit pause.Edit) (int64, error) {
	w, err := n.worlds.find(world)
	if err != nil {
		return 0, err
	}
	for r := (retry{}); ; {
		clock, err := w.clock.change(ctx, edit)
		if err == nil {
			w.spreadClock(ctx)
			return clock.Due(n.time.now()), nil
		}
		if !pause.Temporary(err) || !r.again(ctx, n.life) {
			return 0, retriable(err)
		}
	}
}

// Step runs a paused world for some ticks as the lockstep clock would, brings it to rest, and returns the tick.
func (n *Node) Step(ctx context.Context, once Once, world string, ticks int) (int64, error) {
	w, err := n.worlds.find(world)
	switch {
	case err != nil:
		return 0, err
	case ticks < 1 || ticks > MaxSteps:
		return 0, wire.Refuse(wire.Invalid, "a step is from 1 to %d ticks, not %d", MaxSteps, ticks)
	}
	if err := w.clock.read(ctx); err != nil {
		return 0, retriable(err)
	}
	if clock := w.clock.get(); !clock.Paused || clock.Brief {
		return 0, wire.Refuse(wire.Exists, "world %q is running: pause it first", world)
	}
	err = w.hold(ctx, true, func(h *holder) error {
		goal, err := n.Remember(ctx, once, strconv.AppendInt(nil, w.clock.get().Tick+int64(ticks), 10))
		if err != nil {
			return err
		}
		last, _ := strconv.ParseInt(string(goal), 10, 64) // It is what the line above wrote.
		h.hold.StepTo(last)
		h.hold.SettleAt(shard.HoldOrders)
		return h.settle(ctx)
	})
	return w.clock.get().Tick, err
}
