package world

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
)

// seed is 128 bits from which random numbers and UUIDs are derived.
type seed xxh3.Uint128

func worldSeed(number int64, name string) seed {
	return seed(xxh3.HashString128Seed(name, uint64(number)))
}

// derive returns the seed that belongs to an entity and some numbers, of which there are at most four.
func (s seed) derive(ref ecs.Ref, numbers ...uint64) seed {
	b := make([]byte, 0, 64)
	b = binary.LittleEndian.AppendUint64(b, s.Hi)
	b = binary.LittleEndian.AppendUint64(b, s.Lo)
	b = append(b, ref[:]...)
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return seed(xxh3.Hash128(b))
}

// ref returns the seed in the form of a random UUID.
func (s seed) ref() ecs.Ref {
	ref := ecs.Ref(xxh3.Uint128(s).Bytes())
	ref[6] = ref[6]&0x0f | 0x40
	ref[8] = ref[8]&0x3f | 0x80
	return ref
}

// deriveRef returns the nth UUID for a purpose: a function of those two, the seed and the world's name.
func (w *World) deriveRef(purpose string, n uint64) ecs.Ref {
	return w.seed.derive(ecs.Ref{}, xxh3.HashString(purpose), n).ref()
}

// Rand returns the nth stream of random numbers for a purpose: a function of those two, the seed and the world's name.
func (w *World) Rand(purpose string, n uint64) *rand.Rand {
	s := w.seed.derive(ecs.Ref{1}, xxh3.HashString(purpose), n)
	return rand.New(rand.NewPCG(s.Hi, s.Lo))
}

// draws gives each entity its own random numbers within a phase of a tick: one system, or all that comes before the
// systems.
type draws struct {
	phase uint64
	made  counters
	// salt is not zero once a draw is made outside a tick, where the same tick can come round many times.
	salt uint64
}

func (d *draws) begin(phase uint64) {
	d.phase, d.salt = phase, 0
	d.made.reset()
}

// draw returns an entity's next seed. Its row is zero if it has none.
func (p *patch) draw(row ecs.Entity, ref ecs.Ref) seed {
	d := &p.draws
	if d.salt == 0 && (!p.ticking || p.isEarly(ref)) {
		d.salt = p.config.NetworkID()
	}
	return p.world.seed.derive(ref, uint64(p.tick), d.phase, d.made.next(row, ref), d.salt)
}

// Rand returns a fresh stream of random numbers, which is a function of the world's seed, this entity, the tick, the
// running system and how often it has asked. The stream lasts until the next call of Rand on any entity.
func (e Entity) Rand() *rand.Rand {
	w := e.live()
	s := w.patch.draw(e.row(), e.Ref())
	w.source.Seed(s.Hi, s.Lo)
	return w.rand
}
