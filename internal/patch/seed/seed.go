// Package seed derives random numbers and UUIDs from a world's seed, so that they are the same in every run.
package seed

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
)

// Seed is 128 bits from which random numbers and UUIDs are derived.
type Seed xxh3.Uint128

// OfWorld returns the seed from which all others in a world are derived.
func OfWorld(number int64, name string) Seed {
	return Seed(xxh3.HashString128Seed(name, uint64(number)))
}

// Derive returns the seed that belongs to an entity and some numbers, of which there are at most four.
func (s Seed) Derive(ref ecs.Ref, numbers ...uint64) Seed {
	b := make([]byte, 0, 64)
	b = binary.LittleEndian.AppendUint64(b, s.Hi)
	b = binary.LittleEndian.AppendUint64(b, s.Lo)
	b = append(b, ref[:]...)
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return Seed(xxh3.Hash128(b))
}

// Ref returns the seed in the form of a random UUID.
func (s Seed) Ref() ecs.Ref {
	ref := ecs.Ref(xxh3.Uint128(s).Bytes())
	ref[6] = ref[6]&0x0f | 0x40
	ref[8] = ref[8]&0x3f | 0x80
	return ref
}
