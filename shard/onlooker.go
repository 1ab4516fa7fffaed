package shard

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
)

// Watched tells the region that somebody is looking in, which keeps it awake for a while.
func (r *Region) Watched() { r.stirred = r.now }

// WhereTo returns the place on this world's map that an entity has just left for, or 0.
func (r *Region) WhereTo(ref ecs.Ref) region.ID {
	t := r.trails[ref]
	if t.to == (region.Key{}) && t.carrier != nil {
		t.to = t.carrier.To
	}
	if t.to.World != r.key.World || t.to.ID.IsHome() {
		return 0
	}
	return t.to.ID
}
