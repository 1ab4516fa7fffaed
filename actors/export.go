package actors

import (
	"context"
	"errors"

	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/node/past"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file drives a [past.Live], which has the steps of an export. exporting.go has the other nodes' part.

const (
	// exportAttempts is how many instants one export tries, if storage keeps losing what it needs of them.
	exportAttempts = 5
	// savesPerNode is how many regions store themselves at once. More would hold up their nodes' ticks.
	savesPerNode = 8
	// A world with no more than this awake, and asleep, is saved within a tick or two, so it is held for that.
	heldEntities, heldRegions, heldSleepers = 20_000, 64, 4096
)

// Export returns a world and the offline players at one instant, as a tick and the lines of an export. That is of one
// exact tick, unless the world runs and is too large to pause. [Node.OpenExport] does the same in bounded memory.
func (n *Node) Export(ctx context.Context, world string) (tick int64, lines []wire.Line, err error) {
	sorted, err := n.OpenExport(ctx, world)
	if err != nil {
		return 0, nil, err
	}
	defer sorted.Close()
	return sorted.Collect()
}

// OpenExport is [Node.Export] with the lines on this node's temporary disk. The caller closes the result.
func (n *Node) OpenExport(ctx context.Context, world string) (*export.Sorter, error) {
	w, err := n.worlds.find(world)
	if err != nil {
		return nil, err
	}
	if err := within(ctx, n.placement.awaitEvictions); err != nil {
		return nil, err
	}
	notice, end := w.beginExport(ctx)
	live := &past.Live{
		World: w.World, Catalog: w.store.catalog, Read: w.store.Read, Readers: sleeperReads,
		Savers: savesPerNode * max(len(w.peers.members.View().Members), 1),
		SaveAll: func(ctx context.Context, key region.Key, above uint64) (uint64, error) {
			return w.saveAll(ctx, notice, key, above)
		},
	}
	defer live.Close()
	err = w.copyInstant(ctx, live, !n.config.neverHoldExports && w.savesQuickly(ctx))
	if end(); err != nil {
		return nil, err
	}
	return live.Export(ctx, w.shard.Universe)
}

// savesQuickly reports whether the world is so small that an export may pause it.
func (w *hostedWorld) savesQuickly(ctx context.Context) bool {
	awake, entities := w.spreadClock(ctx), 0
	for _, status := range awake {
		entities += status.Entities
	}
	if len(awake) > heldRegions || entities > heldEntities {
		return false
	}
	asleep, _ := w.countSleepers(ctx) // The last count will do.
	return asleep.Regions <= heldSleepers
}

// copyInstant marks an instant and copies it, and starts again if it was lost meanwhile.
func (w *hostedWorld) copyInstant(ctx context.Context, live *past.Live, mayPause bool) (err error) {
	for range exportAttempts {
		if err = w.markInstant(ctx, live, mayPause); err == nil {
			err = live.Copy(ctx)
		}
		if !errors.Is(err, past.ErrLost) && !errors.Is(err, pause.ErrChanged) {
			return retriable(err)
		}
	}
	return wire.Refuse(wire.Unavailable, "world %q was not exported in %d attempts: %v",
		w.Spec().Name, exportAttempts, err)
}

// markInstant picks one that is in no step and no import. If the world is held for that, it is of one tick.
func (w *hostedWorld) markInstant(ctx context.Context, live *past.Live, mayPause bool) error {
	if err := within(ctx, w.awaitFreeClock); err != nil {
		return err
	}
	mark := func(*holder) error { return live.Mark(ctx, func() int64 { return w.clock.get().Due(w.clock.now()) }) }
	clock := w.clock.get()
	if mayPause || clock.At(w.clock.now()).Paused {
		return within(ctx, func(ctx context.Context) error { return w.hold(ctx, true, mark) })
	} else if err := mark(nil); err != nil {
		return err
	}
	_, err := w.clock.change(ctx, pause.Unchanged(clock))
	return err
}

// awaitFreeClock returns once nothing holds the world, and nothing is being imported into it.
func (w *hostedWorld) awaitFreeClock(ctx context.Context) error {
	for r := (retry{}); ; {
		err := w.clock.read(ctx)
		if err == nil {
			err = pause.Free(w.clock.get(), w.clock.now())
		}
		if err == nil || !pause.Temporary(err) || !r.again(ctx, w.life) {
			return err
		}
	}
}
