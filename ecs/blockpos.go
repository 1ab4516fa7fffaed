package ecs

import (
	"cmp"
	"encoding/binary"
	"fmt"
)

const (
	chunkBits = 5
	chunkMask = ChunkSize - 1

	// ChunkSize is the width of a chunk, and the side of a [BlockSection], in blocks.
	ChunkSize = 1 << chunkBits
)

// BlockPos is the position of a block. Y is up.
type BlockPos struct{ X, Y, Z int32 }

// ChunkPos is the position of a chunk: a column of the world, [ChunkSize] blocks wide, counted in chunks.
type ChunkPos struct{ X, Z int32 }

// SectionPos is the position of a section, counted in sections.
type SectionPos struct{ X, Y, Z int32 }

// Add returns the position that is so many blocks away.
func (p BlockPos) Add(x, y, z int32) BlockPos { return BlockPos{p.X + x, p.Y + y, p.Z + z} }

// Chunk returns the chunk that holds the block.
func (p BlockPos) Chunk() ChunkPos { return ChunkPos{p.X >> chunkBits, p.Z >> chunkBits} }

// Section returns the section that holds the block.
func (p BlockPos) Section() SectionPos {
	return SectionPos{p.X >> chunkBits, p.Y >> chunkBits, p.Z >> chunkBits}
}

// Compare orders positions as a section lists them: by Y, then Z, then X.
func (p BlockPos) Compare(other BlockPos) int {
	return cmp.Or(cmp.Compare(p.Y, other.Y), cmp.Compare(p.Z, other.Z), cmp.Compare(p.X, other.X))
}

// String returns a form such as "(3, 64, -2)".
func (p BlockPos) String() string { return fmt.Sprintf("(%d, %d, %d)", p.X, p.Y, p.Z) }

// Origin returns the chunk's block with the lowest X and Z, at Y 0.
func (c ChunkPos) Origin() BlockPos { return BlockPos{X: c.X << chunkBits, Z: c.Z << chunkBits} }

// Compare orders chunks by Z, then X.
func (c ChunkPos) Compare(other ChunkPos) int {
	return cmp.Or(cmp.Compare(c.Z, other.Z), cmp.Compare(c.X, other.X))
}

// Origin returns the section's lowest corner.
func (s SectionPos) Origin() BlockPos {
	return BlockPos{s.X << chunkBits, s.Y << chunkBits, s.Z << chunkBits}
}

// Chunk returns the chunk that the section is a part of.
func (s SectionPos) Chunk() ChunkPos { return ChunkPos{s.X, s.Z} }

// Compare orders sections by chunk, then from the bottom up.
func (s SectionPos) Compare(other SectionPos) int {
	return cmp.Or(s.Chunk().Compare(other.Chunk()), cmp.Compare(s.Y, other.Y))
}

// A block's or a chunk's Ref holds its position, around a mark. The mark includes UUID version 8, which is for such
// layouts, so none of them is ever a random UUID.
const (
	blockMark = "bk\x80\x00"
	chunkMark = "ch\x80\x00"
)

func placeRef(mark string, at BlockPos) (ref Ref) {
	binary.BigEndian.PutUint32(ref[0:], uint32(at.X))
	copy(ref[4:], mark)
	binary.BigEndian.PutUint32(ref[8:], uint32(at.Y))
	binary.BigEndian.PutUint32(ref[12:], uint32(at.Z))
	return ref
}

func refPlace(mark string, ref Ref) (BlockPos, bool) {
	number := func(offset int) int32 { return int32(binary.BigEndian.Uint32(ref[offset:])) }
	return BlockPos{number(0), number(8), number(12)}, string(ref[4:8]) == mark
}

// Ref returns the UUID of the block entity at a position.
func (p BlockPos) Ref() Ref { return placeRef(blockMark, p) }

// Ref returns the UUID of a chunk's entity.
func (c ChunkPos) Ref() Ref { return placeRef(chunkMark, BlockPos{X: c.X, Z: c.Z}) }

// BlockPos reverses [BlockPos.Ref], and reports whether r is a block's.
func (r Ref) BlockPos() (BlockPos, bool) { return refPlace(blockMark, r) }

// ChunkPos reverses [ChunkPos.Ref], and reports whether r is a chunk's.
func (r Ref) ChunkPos() (ChunkPos, bool) {
	at, ok := refPlace(chunkMark, r)
	return ChunkPos{at.X, at.Z}, ok
}
