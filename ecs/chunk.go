package ecs

import (
	"cmp"
	"iter"
	"slices"
)

// WorldChunk is one column of a world: its blocks, and the entities standing in it.
type WorldChunk struct {
	Pos      ChunkPos
	Blocks   BlockChunk
	Entities EntityChunk
}

// BlockChunk is the blocks of one chunk, as a stack of sections with no top or bottom. It keeps no empty section. The
// zero BlockChunk is empty and ready to use.
//
// Its methods use X and Z only within the chunk, so a position in the world will do.
type BlockChunk struct {
	// stack is ordered by level.
	stack []stackedSection
}

type stackedSection struct {
	level   int32
	section *BlockSection
}

func (c *BlockChunk) search(level int32) (place int, found bool) {
	return slices.BinarySearchFunc(c.stack, level, func(s stackedSection, level int32) int {
		return cmp.Compare(s.level, level)
	})
}

// Section returns the section at a level, which is the Y of its [SectionPos], or nil if it would be empty.
func (c *BlockChunk) Section(level int32) *BlockSection {
	if place, found := c.search(level); found {
		return c.stack[place].section
	}
	return nil
}

// PutSection makes a section, not a copy of it, the one at a level. Nil clears the level.
func (c *BlockChunk) PutSection(level int32, section *BlockSection) {
	place, found := c.search(level)
	switch empty := section == nil || section.Len() == 0; {
	case empty && found:
		c.stack = slices.Delete(c.stack, place, place+1)
	case found:
		c.stack[place].section = section
	case !empty:
		c.stack = slices.Insert(c.stack, place, stackedSection{level, section})
	}
}

// Sections yields the sections and their levels, from the bottom up.
func (c *BlockChunk) Sections() iter.Seq2[int32, *BlockSection] {
	return func(yield func(int32, *BlockSection) bool) {
		for _, s := range c.stack {
			if !yield(s.level, s.section) {
				return
			}
		}
	}
}

// IsEmpty reports whether the chunk has no section.
func (c *BlockChunk) IsEmpty() bool { return len(c.stack) == 0 }

// Get returns a cell.
func (c *BlockChunk) Get(at BlockPos) Cell {
	if section := c.Section(at.Y >> chunkBits); section != nil {
		return section.Get(at)
	}
	return Cell{}
}

// Set replaces a cell, and returns what was there.
func (c *BlockChunk) Set(at BlockPos, cell Cell) Cell {
	level := at.Y >> chunkBits
	section := c.Section(level)
	fresh := section == nil
	if fresh {
		section = new(BlockSection)
	}
	was := section.Set(at, cell)
	if fresh || section.Len() == 0 {
		c.PutSection(level, section)
	}
	return was
}

// FillLayers replaces every cell from height bottom up to, but not including, top. A whole section costs as little as
// one cell.
func (c *BlockChunk) FillLayers(bottom, top int32, cell Cell) {
	for y := bottom; y < top; {
		if y&chunkMask == 0 && int64(top)-int64(y) >= ChunkSize {
			c.PutSection(y>>chunkBits, &BlockSection{fill: cell})
			y += ChunkSize
			continue
		}
		for index := range ChunkSize * ChunkSize {
			c.Set(cellPos(index).Add(0, y, 0), cell)
		}
		y++
	}
}

// EntityChunk is the entities standing in one chunk. The zero EntityChunk is empty and ready to use.
type EntityChunk struct {
	refs []Ref
}

// Has reports whether an entity is listed.
func (c *EntityChunk) Has(ref Ref) bool {
	_, found := slices.BinarySearchFunc(c.refs, ref, Ref.Compare)
	return found
}

// Len returns the number of entities.
func (c *EntityChunk) Len() int { return len(c.refs) }

// All yields the entities in UUID order, which owes nothing to how they got here.
func (c *EntityChunk) All() iter.Seq[Ref] { return slices.Values(c.refs) }
