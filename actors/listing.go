package actors

import (
	"bytes"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Entities returns the document of every entity in a world. While the world is paused the list is exact. While it
// runs, an entity that is crossing a border may be listed twice.
func (n *Node) Entities(ctx context.Context, world string) ([]Result, error) {
	w, err := n.worlds.find(world)
	if err != nil {
		return nil, err
	}
	var all []Result
	leavers := map[string]bool{}
	list := func(*holder) error {
		return n.requests.readRegions(ctx, w, methodList, func(result Result) error {
			for line := range bytes.Lines(result.JSON) {
				if line = line[:len(line)-1]; line[0] == '{' {
					all = append(all, Result{line, result.Region, result.Node})
				} else {
					leavers[string(line)] = true
				}
			}
			return nil
		}, func(key region.Key, patch engine.Patch) {
			patch.Documents(func(json []byte) { all = append(all, Result{bytes.Clone(json), key, n.Name()}) })
		})
	}
	if err := w.clock.read(ctx); err != nil {
		return nil, retriable(err)
	}
	if w.clock.get().At(n.time.now()).Paused {
		err = w.hold(ctx, true, list)
	} else if err = list(nil); err == nil {
		return n.withCrossers(ctx, w.ID(), all, leavers)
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
