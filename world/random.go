package world

import (
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/counters"
	"github.com/worldmesh/worldmesh/internal/patch/seed"
)

// deriveRef returns the nth UUID for a purpose: a function of those two, the seed and the world's ID.
func (w *World) deriveRef(purpose string, n uint64) ecs.Ref {
	return w.seed.Derive(ecs.Ref{}, xxh3.HashString(purpose), n).Ref()
}

// Rand returns the nth stream of random numbers for a purpose: a function of those two, the seed and the world's name.
// In an instance the name is its template's, so that one seed gives one dungeon.
func (w *World) Rand(purpose string, n uint64) *rand.Rand {
	s := w.layout.Derive(ecs.Ref{1}, xxh3.HashString(purpose), n)
	return rand.New(rand.NewPCG(s.Hi, s.Lo))
}

// draws gives each entity its own random numbers within a phase of a tick: one system, or all that comes before the
// systems.
type draws struct {
	*contents
	crossings *crossings
	// newSalt returns a number that it has never returned before.
	newSalt func() uint64

	phase uint64
	made  counters.Table
	// salt is not zero once a draw is made outside a tick, where the same tick can come round many times.
	salt uint64
}

func (d *draws) begin(phase uint64) {
	d.phase, d.salt = phase, 0
	d.made.Reset()
}

// next returns an entity's next seed. Its row is zero if it has none.
func (d *draws) next(row ecs.Entity, ref ecs.Ref) seed.Seed {
	if d.salt == 0 && (!d.ticking || d.crossings.isEarly(ref)) {
		d.salt = d.newSalt()
	}
	return d.world.seed.Derive(ref, uint64(d.tick), d.phase, d.made.Next(row, ref), d.salt)
}

// Rand returns a fresh stream of random numbers, which is a function of the world's seed, this entity, the tick, the
// running system and how often it has asked. The stream lasts until the next call of Rand on any entity.
func (e Entity) Rand() *rand.Rand {
	w := e.live()
	s := w.patch.draws.next(e.row(), e.Ref())
	w.source.Seed(s.Hi, s.Lo)
	return w.rand
}
