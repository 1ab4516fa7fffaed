package actors

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// This file looks for thousands of UUIDs at once, of which the cluster probably has none.

// locateAll returns a region for each UUID. One that no index lists was nowhere at some moment during the call, and has
// the zero key. The others have what follow makes of the regions that may have them.
func (l *locator) locateAll(
	ctx context.Context, refs []ecs.Ref, follow func(i int, leads []region.Key) (region.Key, error),
) ([]region.Key, error) {
	ids := make([]wire.Identity, len(refs))
	for i, ref := range refs {
		ids[i].Ref = ref
	}
	leads, whole := l.gatherLeads(ctx, ids)
	for r := (retry{}); !whole; leads, whole = l.gatherLeads(ctx, ids) {
		if !r.again(ctx, l.life) {
			return nil, wire.Refuse(wire.Unavailable, "a node that may have some of the UUIDs has not answered")
		}
	}
	places := make([]region.Key, len(refs))
	var group errgroup.Group
	group.SetLimit(sleeperReads)
	for i, named := range leads {
		if len(named) > 0 {
			group.Go(func() (err error) { places[i], err = follow(i, named); return err })
		}
	}
	return places, group.Wait()
}

// gatherLeads makes the first two steps of a survey, and reports whether every custodian answered in time.
func (l *locator) gatherLeads(ctx context.Context, ids []wire.Identity) (_ [][]region.Key, whole bool) {
	body := encodeSubjects(ids)
	ctx, cancel := context.WithTimeout(ctx, shard.InquiryLimit)
	defer cancel()
	leads := l.consult(ids)
	if leads == nil || leads.Lapsed || len(leads.Unindexed) > 0 {
		return nil, false
	}
	var mu sync.Mutex
	answered := 0
	l.askCustodians(ctx, leads.Nodes, body, func(node string, naming *lookup.Naming) {
		if !naming.Answers(node, len(ids)) {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		answered++
		for i, keys := range naming.Named {
			leads.Named[i] = append(leads.Named[i], keys...)
		}
	})
	return leads.Named, answered == len(leads.Nodes) && ctx.Err() == nil
}

// settleOn repeats a survey until it is sure, and returns the region that has an entity, or the zero key.
func (l *locator) settleOn(ctx context.Context, ref ecs.Ref) (region.Key, error) {
	for r := (retry{}); ; {
		if found := l.await(ctx, wire.Identity{Ref: ref}, true); found.Verdict != shard.Unsure {
			return found.Region, nil
		}
		if !r.again(ctx, l.life) {
			return region.Key{}, errUnsure
		}
	}
}
