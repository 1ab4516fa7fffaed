package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/counters"
	"github.com/worldmesh/worldmesh/internal/patch/door"
	"github.com/worldmesh/worldmesh/internal/patch/plane"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// contents is a region's entities at some tick: what every part of a patch works on.
type contents struct {
	world *World
	id    region.ID
	box   plane.Box
	store *ecs.EntityStore
	// tick is the one that is running, or else the last that ran.
	tick    int64
	ticking bool
	// durable is set under the real-time clock, where regions are saved and may be out of step with each other.
	durable bool
	// unobserved is set if nothing outside the game reads figures.
	unobserved bool
	// stepping is set while that clock is running a tick as lockstep would.
	stepping bool

	faults faults
	out    outbox
	// sent counts the messages and writes of each sender in this tick.
	sent counters.Table
}

func (w *World) newContents(id region.ID, config *door.PatchConfig) *contents {
	c := &contents{world: w, id: id, box: w.extent(id).box(), durable: config.Durable}
	names := ecs.EntityStoreConfig{World: w.spec.Name, NetworkID: config.NetworkID}
	c.store = ecs.NewEntityStore(w.game.components, names)
	c.faults, c.out = faults{region: c}, outbox{region: c, faults: &c.faults}
	if c.durable {
		c.store.TrackChanges()
	}
	return c
}

// SetStepping says whether the messages that come next are those of a step.
func (c *contents) SetStepping(stepping bool) { c.stepping = stepping }

// inStep reports whether every message is being handled in the tick after it was sent.
func (c *contents) inStep() bool { return !c.durable || c.stepping && c.ticking }

// Store returns the residents, for reading only.
func (c *contents) Store() *ecs.EntityStore { return c.store }

// Len returns the number of residents.
func (c *contents) Len() int { return c.store.Len() }

// Has reports whether an entity is resident.
func (c *contents) Has(ref ecs.Ref) bool {
	_, ok := c.store.ByRef(ref)
	return ok
}

// Identify returns the UUID of the resident with a network id.
func (c *contents) Identify(networkID uint64) (ecs.Ref, bool) {
	if row, ok := c.store.ByNetworkID(networkID); ok {
		return c.store.Ref(row), true
	}
	return ecs.Ref{}, false
}

// Residents calls visit for each resident.
func (c *contents) Residents(visit func(wire.Identity)) {
	for row := range c.store.Entities(ecs.Query{}) {
		visit(c.identity(row))
	}
}

func (c *contents) identity(row ecs.Entity) wire.Identity {
	return wire.Identity{Ref: c.store.Ref(row), NetworkID: c.store.NetworkID(row)}
}

// rows lists the residents that match a query, for a caller that will change the store's shape.
func (c *contents) rows(q ecs.Query) []ecs.Entity {
	if !c.store.Contains(q) {
		return nil
	}
	return slices.Collect(c.store.Entities(q))
}

// discard takes an entity out of the store. Its count of sends is kept, since it may be back within the tick.
func (c *contents) discard(row ecs.Entity, reason ecs.RemoveReason) {
	c.sent.Detach(row, c.store.Ref(row))
	c.store.Discard(row, reason)
}

// runs reports whether a system over entities has any here.
func (c *contents) runs(s *system) bool { return s.query != nil && c.store.Contains(*s.query) }

// watched reports whether it matters, between two ticks, which region some resident is in.
func (c *contents) watched() bool {
	counts := func(f *Figure) bool {
		return f.measure != nil && (!f.onDemand || !c.unobserved) && c.store.Contains(f.query)
	}
	hears := func(a audience) bool { return c.store.Contains(a.query) }
	ranks := func(r *Ranking) bool { return c.store.Contains(r.query()) }
	g := c.world.game
	return c.inView() || slices.ContainsFunc(g.figures, counts) || slices.ContainsFunc(g.signalled, hears) ||
		slices.ContainsFunc(g.rankings, ranks)
}

// inView reports whether some view shows a resident.
func (c *contents) inView() bool {
	return slices.ContainsFunc(c.world.game.views, func(v *View) bool { return c.store.Contains(v.query) })
}
