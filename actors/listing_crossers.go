package actors

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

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
