package shard

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Population sorts a new world's contents into regions. Each region's share is its first commit, which storage takes
// only once, so populating can be repeated after a crash, or by several nodes at once.
type Population struct {
	config  Config
	world   string
	regions map[region.Key]*mapRegion
}

// NewPopulation returns an empty population of a world.
func NewPopulation(config Config, world string) *Population {
	return &Population{config, world, map[region.Key]*mapRegion{}}
}

// Add puts a parcel in the region that it is addressed to, or in a home if it is addressed to an entity.
func (p *Population) Add(parcel wire.Parcel) error {
	key := parcel.To
	if !parcel.Target.IsZero() {
		key = region.Key{World: p.world, ID: region.HomeOf(parcel.Target[:])}
	}
	r := p.regions[key]
	if r == nil {
		r = newMapRegion(newDelivery(p.config, Fence{Region: key}, time.Time{}))
		r.d.saver.stop(Released, false)
		r.patch.SetPaused(true) // Its first owner judges what it holds, and can report that.
		p.regions[key] = r
	}
	if !parcel.Target.IsZero() {
		r.d.enqueue(&queued{Parcel: parcel, origin: p.world})
		return nil
	}
	_, err := r.patch.Accept(parcel)
	return err
}

// Commits yields every region's first commit, and empties the population.
func (p *Population) Commits() iter.Seq[*Commit] {
	return func(yield func(*Commit) bool) {
		for _, key := range slices.SortedFunc(maps.Keys(p.regions), region.Key.Compare) {
			r := p.regions[key]
			delete(p.regions, key)
			r.patch.Land()
			r.collect(cause{})
			if !yield(r.d.commit(r)) {
				return
			}
		}
	}
}
