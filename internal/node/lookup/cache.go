package lookup

import (
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// cacheLife is how long a node trusts where it last saw an entity, and maxCached how many it remembers.
	cacheLife = time.Second
	maxCached = 1 << 18
)

// Cache is where a node last saw entities. The zero value is ready for use.
type Cache struct {
	places map[ecs.Ref]place
	// refs never goes stale, because a network id is never reused.
	refs map[uint64]ecs.Ref
}

type place struct {
	region region.Key
	seen   time.Time
}

// Note remembers where an entity is. A full cache starts again.
func (c *Cache) Note(id wire.Identity, at region.Key, now time.Time) {
	if c.places == nil || len(c.places) >= maxCached || len(c.refs) >= maxCached {
		c.places, c.refs = map[ecs.Ref]place{}, map[uint64]ecs.Ref{}
	}
	c.places[id.Ref] = place{at, now}
	if id.NetworkID != 0 {
		c.refs[id.NetworkID] = id.Ref
	}
}

// Find answers a search if it allows a cached answer, and the entity was seen lately. It may have moved on since.
func (c *Cache) Find(search shard.Search, now time.Time) (found shard.Finding, ok bool) {
	p := c.places[search.Ref]
	found = shard.Finding{Verdict: shard.Resident, Region: p.region, Identity: wire.Identity{Ref: search.Ref}}
	return found, !search.Fresh && now.Sub(p.seen) < cacheLife
}

// Ref returns the UUID that goes with a network id.
func (c *Cache) Ref(networkID uint64) (ecs.Ref, bool) {
	ref, ok := c.refs[networkID]
	return ref, ok
}
