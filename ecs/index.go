package ecs

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
)

// index finds slots by a key that it does not store: the store has the keys already, and a Go map from Ref to slot
// would take three times the memory. It is open-addressed with linear probing, and at most three quarters full.
type index struct {
	// entries has a power of two elements, or none. One whose slot is 0 is empty.
	entries []indexEntry
	count   int
}

type indexEntry struct{ hash, slot uint32 }

// hashSeed is secret so that whoever chooses UUIDs cannot make them collide. Nothing iterates over an index, so it
// affects no result.
var hashSeed = [3]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64() | 1}

func hashWords(a, b uint64) uint32 {
	hi, lo := bits.Mul64(a^hashSeed[0], b^hashSeed[1])
	hi, lo = bits.Mul64(hi^lo, hashSeed[2])
	return uint32(hi ^ lo)
}

func hashRef(r Ref) uint32 {
	return hashWords(binary.LittleEndian.Uint64(r[:8]), binary.LittleEndian.Uint64(r[8:]))
}

func hashNumber(n uint64) uint32 { return hashWords(n, 0) }

// find returns the slot with this hash for which is holds, or 0.
func (x *index) find(hash uint32, is func(slot uint32) bool) uint32 {
	if x.count == 0 {
		return 0
	}
	for i := hash; ; i++ {
		if e := x.entries[i&uint32(len(x.entries)-1)]; e.slot == 0 || e.hash == hash && is(e.slot) {
			return e.slot
		}
	}
}

// first returns the slot in the entry where a search starts. The index must not be empty.
func (x *index) first(hash uint32) uint32 { return x.entries[hash&uint32(len(x.entries)-1)].slot }

func (x *index) add(hash, slot uint32) {
	if x.count++; 4*x.count > 3*len(x.entries) {
		old := x.entries
		x.entries = make([]indexEntry, max(2*len(old), 8))
		for _, e := range old {
			if e.slot != 0 {
				x.put(e)
			}
		}
	}
	x.put(indexEntry{hash, slot})
}

func (x *index) put(e indexEntry) {
	mask := uint32(len(x.entries) - 1)
	i := e.hash & mask
	for x.entries[i].slot != 0 {
		i = (i + 1) & mask
	}
	x.entries[i] = e
}

// remove deletes an entry that is there, and shifts later ones back so that no tombstone is left.
func (x *index) remove(hash, slot uint32) {
	mask := uint32(len(x.entries) - 1)
	hole := hash & mask
	for x.entries[hole].slot != slot {
		hole = (hole + 1) & mask
	}
	for i := (hole + 1) & mask; x.entries[i].slot != 0; i = (i + 1) & mask {
		if (i-x.entries[i].hash)&mask >= (i-hole)&mask {
			x.entries[hole], hole = x.entries[i], i
		}
	}
	x.entries[hole] = indexEntry{}
	x.count--
}
