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
//
// It holds all its regions in memory. A large world takes one population for each region.
type Population struct {
	config  Config
	world   string
	regions map[region.Key]*mapRegion
	sleepy  bool
}

// NewPopulation returns an empty population of a world.
func NewPopulation(config Config, world string) *Population {
	return &Population{config: config, world: world, regions: map[region.Key]*mapRegion{}}
}

// Sleep has each region that has nothing to do stored asleep, so that it costs no node anything.
func (p *Population) Sleep() { p.sleepy = true }

// Add puts a parcel in the region that it is addressed to, or in a home if it is addressed to an entity.
func (p *Population) Add(parcel wire.Parcel) error {
	key := parcel.Site(p.world)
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
			if r.collect(cause{}); p.sleepy && bornStill(r) {
				r.d.saver.stop(Asleep, true)
			}
			if !yield(r.d.commit(r)) {
				return
			}
		}
	}
}

// bornStill reports whether a first owner would have nothing to do, to tell a neighbour or to report.
func bornStill(r *mapRegion) bool {
	wakes := func(g wire.Ghosts) bool { return g.Wakes }
	r.d.clock.Rate = r.world.Spec().TickRate
	r.patch.Figures() // It may meet a fault.
	return r.hasNothingToDo() && len(r.patch.Faults()) == 0 &&
		(!r.ghosts.enabled || !slices.ContainsFunc(r.patch.Ghosts(), wakes))
}
