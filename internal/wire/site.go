package wire

import "github.com/worldmesh/worldmesh/internal/region"

// Site returns the region that takes a parcel from outside into a world: the one that it is addressed to or, if it is
// addressed to an entity, that entity's home, which will look for it.
func (p *Parcel) Site(world string) region.Key {
	if p.Target.IsZero() {
		return p.To
	}
	return region.Key{World: world, ID: region.HomeOf(p.Target[:])}
}
