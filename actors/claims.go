package actors

import (
	"context"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file keeps a new world from bringing a UUID that the cluster has.

// claimsAtOnce is how many UUIDs are looked for together.
const claimsAtOnce = 8192

// Taken returns those of some UUIDs that an entity or an offline player has, in their order.
func (n *Node) Taken(ctx context.Context, refs []ecs.Ref) ([]ecs.Ref, error) {
	return n.locator.taken(ctx, refs)
}

func (l *locator) taken(ctx context.Context, refs []ecs.Ref) (taken []ecs.Ref, _ error) {
	for group := range slices.Chunk(refs, claimsAtOnce) {
		var places []region.Key
		err := within(ctx, func(ctx context.Context) (err error) {
			places, err = l.locateAll(ctx, group, func(i int, _ []region.Key) (region.Key, error) {
				return l.settleOn(ctx, group[i])
			})
			return err
		})
		if err != nil {
			return nil, err
		}
		for i, at := range places {
			if at != (region.Key{}) {
				taken = append(taken, group[i])
			}
		}
	}
	return taken, nil
}

// claim calls bring if the cluster has none of some UUIDs. It holds the turn of an import meanwhile, with the homes
// frozen, so that no other world, import, spawn or login can bring one of them in between.
func (im *importer) claim(ctx context.Context, refs []ecs.Ref, bring func(context.Context) error) error {
	if len(refs) == 0 {
		return bring(ctx)
	}
	job, err := im.acquire(ctx, importRecord{})
	if err != nil {
		return err
	}
	defer func() {
		go job.conclude(func(bool, error) {}) // It thaws the homes. If this node cannot, another does.
	}()
	ctx, cancel := joinContexts(ctx, job.ctx)
	defer cancel()
	err = within(ctx, func(ctx context.Context) error {
		_, err := job.tellHomes(ctx, wire.Freeze)
		return err
	})
	if err != nil {
		return err
	}
	if taken, err := im.locator.taken(ctx, refs); err != nil {
		return err
	} else if len(taken) > 0 {
		return wire.Refuse(wire.Exists, "UUID: the cluster has an entity %v already", taken[0])
	}
	return bring(ctx)
}
