package ecs

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/worldmesh/worldmesh/internal/base/only"
)

// Cell is what one position holds: a block, a fluid, both or neither. The zero Cell is empty.
type Cell struct {
	// Name is the block's type, or "" for no block.
	Name                      string
	Rotation, Filler, Support int32
	Fluid                     Fluid
}

// Fluid is the fluid in a [Cell]. The zero Fluid is none.
type Fluid struct {
	Name  string
	Level int32
}

// IsEmpty reports whether the cell holds neither a block nor a fluid.
func (c Cell) IsEmpty() bool { return c == Cell{} }

const (
	sectionCells = ChunkSize * ChunkSize * ChunkSize

	// A section lists its cells while it has at most sparseMost, and packs them until it is back down to sparseAgain.
	// The gap keeps a section that hovers at one size from converting on every write.
	sparseMost  = 2048
	sparseAgain = 512

	// A palette longer than this is searched through a map.
	shortPalette = 16
)

// BlockSection is a cube of cells, [ChunkSize] a side. The zero BlockSection is empty and ready to use.
//
// It stores each different cell once, in a palette, and takes the cheapest of three forms by itself: one cell for the
// whole cube, a sorted list of the cells that are not empty, or a few bits for every cell.
//
// Its methods use only the position within the cube, so a position in the world will do.
type BlockSection struct {
	// fill is every cell while mixed is nil.
	fill  Cell
	mixed *mixedCells
}

// mixedCells is the content of a section whose cells differ. A cell's id is its place in the palette.
type mixedCells struct {
	// palette[0] is the empty cell. Any other entry with a count of zero is in free, and holds the empty cell.
	palette []paletteEntry
	free    []uint16
	ids     map[Cell]uint16

	// sparse holds index<<16|id for each cell that is not empty, in order. It is used while packed is nil.
	sparse []uint32
	// packed holds width bits for every cell. width is a power of two, so no cell spans two words.
	packed []uint64
	width  int
}

type paletteEntry struct {
	cell  Cell
	count int
}

func cellIndex(at BlockPos) int {
	return int(at.Y&chunkMask)<<(2*chunkBits) | int(at.Z&chunkMask)<<chunkBits | int(at.X&chunkMask)
}

func cellPos(index int) BlockPos {
	i := int32(index)
	return BlockPos{X: i & chunkMask, Y: i >> (2 * chunkBits), Z: i >> chunkBits & chunkMask}
}

// Get returns a cell.
func (s *BlockSection) Get(at BlockPos) Cell {
	if s.mixed == nil {
		return s.fill
	}
	return s.mixed.palette[s.mixed.id(cellIndex(at))].cell
}

// Names is for the engine alone. It returns the names of a cell's block and fluid, without copying the cell.
func (s *BlockSection) Names(_ only.Engine, at BlockPos) (block, fluid string) {
	cell := &s.fill
	if s.mixed != nil {
		cell = &s.mixed.palette[s.mixed.id(cellIndex(at))].cell
	}
	return cell.Name, cell.Fluid.Name
}

// Set replaces a cell, and returns what was there.
func (s *BlockSection) Set(at BlockPos, cell Cell) Cell {
	was := s.Get(at)
	if was == cell {
		return was
	}
	if s.mixed == nil {
		s.mixed, s.fill = newMixedCells(s.fill), Cell{}
	}
	id := s.mixed.intern(cell)
	s.mixed.set(cellIndex(at), id)
	if s.mixed.palette[id].count == sectionCells {
		s.Fill(cell)
	}
	return was
}

// Fill replaces every cell.
func (s *BlockSection) Fill(cell Cell) { *s = BlockSection{fill: cell} }

// Len returns the number of cells that are not empty.
func (s *BlockSection) Len() int {
	switch {
	case s.mixed != nil:
		return sectionCells - s.mixed.palette[0].count
	case s.fill.IsEmpty():
		return 0
	}
	return sectionCells
}

// Holds reports whether any block has the name. It reads only the palette.
func (s *BlockSection) Holds(name string) bool {
	if s.mixed == nil {
		return name != "" && s.fill.Name == name
	}
	return name != "" && slices.ContainsFunc(s.mixed.palette, func(e paletteEntry) bool { return e.cell.Name == name })
}

// All yields the cells that are not empty, in the order of [BlockPos.Compare], each with its position within the cube.
// The section must not change meanwhile.
func (s *BlockSection) All() iter.Seq2[BlockPos, Cell] {
	return func(yield func(BlockPos, Cell) bool) {
		if m := s.mixed; m != nil {
			m.each(func(index int, id uint16) bool { return yield(cellPos(index), m.palette[id].cell) })
			return
		}
		for index := range s.Len() {
			if !yield(cellPos(index), s.fill) {
				return
			}
		}
	}
}

// Clone returns a copy that shares nothing with s.
func (s *BlockSection) Clone() *BlockSection {
	clone := *s
	if s.mixed != nil {
		m := *s.mixed
		m.palette, m.free, m.ids = slices.Clone(m.palette), slices.Clone(m.free), nil
		m.sparse, m.packed = slices.Clone(m.sparse), slices.Clone(m.packed)
		clone.mixed = &m
	}
	return &clone
}

func newMixedCells(fill Cell) *mixedCells {
	if fill.IsEmpty() {
		return &mixedCells{palette: append(make([]paletteEntry, 0, 2), paletteEntry{count: sectionCells})}
	}
	return &mixedCells{
		palette: []paletteEntry{{}, {fill, sectionCells}},
		packed:  slices.Repeat([]uint64{^uint64(0)}, sectionCells/64),
		width:   1,
	}
}

// search returns where the cell is in sparse, or where it would go.
func (m *mixedCells) search(index int) (place int, found bool) {
	place, _ = slices.BinarySearch(m.sparse, uint32(index)<<16)
	return place, place < len(m.sparse) && int(m.sparse[place]>>16) == index
}

func (m *mixedCells) id(index int) uint16 {
	if m.packed != nil {
		bit := uint(index * m.width)
		return uint16(m.packed[bit/64] >> (bit % 64) & (1<<m.width - 1))
	}
	if place, found := m.search(index); found {
		return uint16(m.sparse[place])
	}
	return 0
}

// intern returns the id of a cell, which it adds to the palette if need be.
func (m *mixedCells) intern(cell Cell) uint16 {
	if id, ok := m.find(cell); ok {
		return id
	}
	id := uint16(len(m.palette))
	if last := len(m.free) - 1; last >= 0 {
		id, m.free = m.free[last], m.free[:last]
	} else {
		m.palette = append(m.palette, paletteEntry{})
	}
	m.palette[id].cell = cell
	if m.ids != nil {
		m.ids[cell] = id
	}
	if m.packed != nil && len(m.palette) > 1<<m.width {
		m.pack()
	}
	return id
}

func (m *mixedCells) find(cell Cell) (uint16, bool) {
	if len(m.palette) <= shortPalette {
		id := slices.IndexFunc(m.palette, func(e paletteEntry) bool { return e.cell == cell })
		return uint16(id), id >= 0
	}
	if m.ids == nil {
		m.ids = make(map[Cell]uint16, len(m.palette))
		for id, entry := range slices.Backward(m.palette) { // so that the empty cell ends up as 0, not as a free entry
			m.ids[entry.cell] = uint16(id)
		}
	}
	id, ok := m.ids[cell]
	return id, ok
}

// set gives a cell an id other than the one that it has.
func (m *mixedCells) set(index int, id uint16) {
	was := m.swap(index, id)
	m.palette[id].count++
	old := &m.palette[was]
	if old.count--; old.count == 0 && was != 0 {
		delete(m.ids, old.cell)
		old.cell, m.free = Cell{}, append(m.free, was)
	}
	switch {
	case len(m.sparse) > sparseMost:
		m.pack()
	case m.packed != nil && sectionCells-m.palette[0].count <= sparseAgain:
		m.unpack()
	}
}

func (m *mixedCells) swap(index int, id uint16) (was uint16) {
	if m.packed != nil {
		was = m.id(index)
		bit := uint(index * m.width)
		m.packed[bit/64] ^= uint64(was^id) << (bit % 64)
		return was
	}
	entry := uint32(index)<<16 | uint32(id)
	place, found := m.search(index)
	if !found {
		m.sparse = slices.Insert(m.sparse, place, entry)
		return 0
	}
	was, m.sparse[place] = uint16(m.sparse[place]), entry
	if id == 0 {
		m.sparse = slices.Delete(m.sparse, place, place+1)
	}
	return was
}

// pack moves to the packed form that is just wide enough for the palette.
func (m *mixedCells) pack() {
	width := 1
	for len(m.palette) > 1<<width {
		width *= 2
	}
	packed := make([]uint64, sectionCells*width/64)
	m.each(func(index int, id uint16) bool {
		bit := uint(index * width)
		packed[bit/64] |= uint64(id) << (bit % 64)
		return true
	})
	m.sparse, m.packed, m.width = nil, packed, width
}

func (m *mixedCells) unpack() {
	sparse := make([]uint32, 0, sparseAgain)
	m.each(func(index int, id uint16) bool {
		sparse = append(sparse, uint32(index)<<16|uint32(id))
		return true
	})
	m.sparse, m.packed, m.width = sparse, nil, 0
}

// each visits the cells that are not empty, in order, until visit returns false.
func (m *mixedCells) each(visit func(index int, id uint16) bool) {
	for _, entry := range m.sparse {
		if !visit(int(entry>>16), uint16(entry)) {
			return
		}
	}
	mask, widthBits := uint64(1)<<m.width-1, bits.TrailingZeros(uint(m.width))
	for w, word := range m.packed {
		for word != 0 {
			bit := bits.TrailingZeros64(word) &^ (m.width - 1)
			if !visit((w*64+bit)>>widthBits, uint16(word>>bit&mask)) {
				return
			}
			word &^= mask << bit
		}
	}
}
