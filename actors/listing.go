package actors

import (
	"bytes"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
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
	list := func(*holder) error {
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
	if err := w.clock.read(ctx); err != nil {
		return nil, retriable(err)
	}
	if w.clock.get().At(n.now()).Paused {
		err = n.hold(ctx, w, true, list)
	} else if err = list(nil); err == nil {
		return n.withCrossers(ctx, world, all, leavers)
	}
	return all, err
}

// withCrossers completes the list of a running world. An entity that no region had when it was asked has left one of
// them, and so is among the leavers: it is read on its own.
func (n *Node) withCrossers(
	ctx context.Context, world string, all []Result, leavers map[string]bool,
) ([]Result, error) {
	const start, end = len(`{"UUID":"`), len(`{"UUID":"`) + 36
	for _, listed := range all {
		delete(leavers, string(listed.JSON[start:end]))
	}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(256)
	for text := range leavers {
		group.Go(func() error {
			ref, err := ecs.ParseRef(text)
			if err != nil {
				return err
			}
			result, err := n.Read(ctx, wire.Identity{Ref: ref}, wire.Edit{Verb: wire.GetEntity})
			if refusedAs(err, wire.Absent) {
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			if result.Region.World == world {
				all = append(all, result)
			}
			return err
		})
	}
	err := group.Wait()
	return all, err
}
