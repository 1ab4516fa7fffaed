package actors

import (
	"bytes"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// eachRegion asks every stored region of a world something, a few at a time, and gives use one reply at a time.
func (n *Node) eachRegion(ctx context.Context, w *servedWorld, m method, use func(Result) error) error {
	stored, err := n.config.Storage.List(ctx)
	if err != nil {
		return retriable(err)
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, info := range stored {
		if info.Fence.Region.World != w.name {
			continue
		}
		group.Go(func() error {
			result, err := n.result(n.callRegion(ctx, m, info.Fence.Region, nil))
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			return use(result)
		})
	}
	return group.Wait()
}

// Entities returns the document of every entity in a world. While the world is paused the list is exact. While it
// runs, an entity that is crossing a border may be listed twice.
func (n *Node) Entities(ctx context.Context, world string) ([]Result, error) {
	w, err := n.served(world)
	if err != nil {
		return nil, err
	}
	var all []Result
	leavers := map[string]bool{}
	list := func(*holding) error {
		return n.eachRegion(ctx, w, methodList, func(result Result) error {
			for line := range bytes.Lines(result.JSON) {
				if line = line[:len(line)-1]; line[0] == '{' {
					all = append(all, Result{line, result.Region, result.Node})
				} else {
					leavers[string(line)] = true
				}
			}
			return nil
		})
	}
	if err := n.readClock(ctx, w); err != nil {
		return nil, retriable(err)
	}
	if w.currentClock().At(time.Now()).Paused {
		err = n.hold(ctx, w, true, list)
	} else if err = list(nil); err == nil {
		return n.withCrossers(ctx, world, all, leavers)
	}
	return all, err
}

// Export returns a consistent cut of a world and the offline players, as a tick and the lines of an export in no order.
// A running world is paused meanwhile, and writes to it wait.
func (n *Node) Export(ctx context.Context, world string) (tick int64, lines []wire.Line, err error) {
	w, err := n.served(world)
	if err != nil {
		return 0, nil, err
	}
	var offline []wire.Line
	err = n.hold(ctx, w, true, func(*holding) (err error) {
		tick = w.currentClock().Tick
		if offline, err = n.exportOffline(ctx, world); err != nil {
			return err
		}
		return n.eachRegion(ctx, w, methodExport, func(result Result) error {
			part, err := shard.ExportedLines(result.JSON)
			lines = append(lines, part...)
			return err
		})
	})
	return tick, withPlayers(w.World, tick, lines, offline), err
}
