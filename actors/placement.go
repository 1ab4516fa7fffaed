package actors

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// placement tells the leader's planner which regions must run.
//
// Storage may hold worlds that this node was not given. Their regions run on the nodes that were. When there is no such
// node they run anywhere, dormant, until they have sent their players home.
type placement struct {
	time   *timekeeper
	store  *store
	peers  *peers
	worlds *registry
	// counted is where the turns of countFigures have got to.
	counted atomic.Int64
}

// awake lists the regions that must run: the cluster's homes, and those that are not asleep or have a timer coming.
func (p *placement) awake(ctx context.Context) ([]region.Key, error) {
	awake, timers, err := p.store.catalog.Awake(ctx)
	if errors.Is(err, catalog.ErrUnbuilt) { // Redis was flushed, or an operator has deleted the catalog.
		return nil, cmp.Or(p.store.buildCatalog(ctx), err)
	} else if err != nil {
		return nil, err
	}
	keys := p.alwaysAwake()
	// The regions of a world that is still being populated must not start.
	populated := map[string]bool{"": true}
	for _, fence := range awake {
		world := fence.Region.World
		if _, known := populated[world]; !known && fence.Epoch == 0 {
			_, populated[world] = p.clockOf(ctx, world)
		}
		if fence.Epoch > 0 || populated[world] {
			keys = append(keys, fence.Region)
		}
	}
	due, err := p.due(ctx, timers)
	keys = append(keys, due...)
	p.countFigures(ctx, keys)
	slices.SortFunc(keys, region.Key.Compare)
	return slices.Compact(keys), err
}

// countFigures counts the sleepers of the worlds in which they may have changed. A made world is passed over while it
// has no region awake, but for a few in turn, so that a thousand idle ones cost no more than those.
func (p *placement) countFigures(ctx context.Context, awake []region.Key) {
	stirring := map[string]bool{}
	for _, key := range awake {
		stirring[key.World] = stirring[key.World] || !key.ID.IsHome()
	}
	worlds, first := p.worlds.all(), int(p.counted.Add(idleReads))
	var due []*hostedWorld
	for i := range worlds {
		w := worlds[(first+i)%len(worlds)]
		if settled := w.sleepers.settled.Swap(!stirring[w.ID()]); w.made() == nil || stirring[w.ID()] || !settled ||
			i < idleReads {
			due = append(due, w)
		}
	}
	_ = spread(len(due), func(i int) error { return due[i].countFigures(ctx) }) // The last count stands.
}

func (p *placement) alwaysAwake() (keys []region.Key) {
	for home := range region.Homes {
		keys = append(keys, region.Key{ID: region.Home(home)})
	}
	for _, w := range p.worlds.all() {
		if engine.Shares(w.World) {
			keys = append(keys, broadcast.Home(w.ID()))
		}
	}
	return keys
}

// due returns the sleepers with a timer coming, given the earliest in each world.
func (p *placement) due(ctx context.Context, timers map[string]int64) (keys []region.Key, _ error) {
	for world, earliest := range timers {
		if !p.clusterHosts(world) {
			continue
		}
		clock, ok := p.clockOf(ctx, world)
		if tick := clock.Due(p.time.now().Add(2 * time.Second)); ok && shard.Asleep.NeedsOwner(earliest, tick) {
			due, err := p.store.catalog.Due(ctx, world, tick)
			if err != nil {
				return nil, err
			}
			for _, fence := range due {
				keys = append(keys, fence.Region)
			}
		}
	}
	return keys, nil
}

// clockOf returns the clock of any stored world, unless that is not populated or its record cannot be read now.
func (p *placement) clockOf(ctx context.Context, world string) (_ shard.Clock, ok bool) {
	if w := p.worlds.get(world); w != nil {
		return w.clock.get(), true
	}
	record, err := worldrecord.Read(ctx, p.store, world)
	if err != nil || record == nil {
		return shard.Clock{}, false
	}
	return record.Clock, record.Populated
}

// clusterHosts reports whether this node, or any that is staying, was given a world. All host a made one.
func (p *placement) clusterHosts(world string) bool {
	if world == "" || p.worlds.get(world) != nil {
		return true
	}
	return !region.IsMade(world) && p.peers.joined.Load() && slices.ContainsFunc(p.peers.members.View().Members, func(m cluster.Member) bool {
		return m.ID != p.peers.id && !m.Draining && (len(m.Worlds) == 0 || slices.Contains(m.Worlds, world))
	})
}

// awaitEvictions returns once the players of every world that nobody hosts are offline. It takes two clear looks, since
// a player may pass from a region that the first has yet to see to one that it has seen.
func (p *placement) awaitEvictions(ctx context.Context) error {
	for r, clean := (retry{}), 0; clean < 2; {
		awake, _, err := p.store.catalog.Awake(ctx)
		if err != nil {
			return retriable(err)
		}
		waiting := map[region.Key]uint64{}
		for _, fence := range awake {
			if fence.Epoch > 0 && !p.clusterHosts(fence.Region.World) { // One that has never run has no players.
				waiting[fence.Region] = fence.Epoch
			}
		}
		if len(waiting) == 0 {
			return nil
		}
		for _, report := range poll[nodeReport](ctx, p.peers, statusLimit, methodStatus, statusQuestion{}) {
			for _, r := range report.regions() {
				// A region that cannot be read must not stop every backup.
				if r.Settled && r.Epoch == waiting[r.Region] || r.Error != "" {
					delete(waiting, r.Region)
				}
			}
		}
		if clean++; len(waiting) > 0 {
			if clean = 0; !r.again(ctx, p.peers.life) {
				return wire.Refuse(wire.Unavailable, "players are still leaving a world that is no longer hosted")
			}
		}
	}
	return nil
}
