package ecs

import (
	"encoding/binary"
	"errors"
	"math"
)

var errMalformedBlocks = errors.New("malformed block data")

// AppendBinary appends the section as runs of equal cells. Equal sections give equal bytes, whatever their history.
// The error is always nil.
//
// A run is its length and a number for its cell. Number 0 is the empty cell; the others count up in order of first
// use, where the cell itself follows. A last run of empty cells is left out, so an empty section is no bytes.
func (s *BlockSection) AppendBinary(dst []byte) ([]byte, error) {
	m := s.mixed
	if m == nil {
		if s.fill.IsEmpty() {
			return dst, nil
		}
		return s.fill.Append(append(binary.AppendUvarint(dst, sectionCells), 1)), nil
	}
	numbers, used := make([]uint16, len(m.palette)), uint16(0)
	appendRun := func(length int, id uint16) {
		if length == 0 {
			return
		}
		first := id != 0 && numbers[id] == 0
		if first {
			used++
			numbers[id] = used
		}
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(length)), uint64(numbers[id]))
		if first {
			dst = m.palette[id].cell.Append(dst)
		}
	}
	start, end, running := 0, 0, uint16(0)
	m.each(func(index int, id uint16) bool {
		if index != end || id != running {
			appendRun(end-start, running)
			appendRun(index-end, 0)
			start, running = index, id
		}
		end = index + 1
		return true
	})
	appendRun(end-start, running)
	return dst, nil
}

// UnmarshalBinary replaces the section with the one that [BlockSection.AppendBinary] wrote. On an error it leaves the
// section as it was.
func (s *BlockSection) UnmarshalBinary(src []byte) error {
	r, m := blockReader{rest: src}, newMixedCells(Cell{})
	ids := append(make([]uint16, 0, shortPalette), 0)
	for index := 0; len(r.rest) > 0; {
		length, number := r.count(sectionCells-index), r.count(len(ids))
		if number == len(ids) {
			ids = append(ids, m.intern(r.cell()))
		}
		id := ids[number]
		switch {
		case r.failed || length == 0:
			return errMalformedBlocks
		case length == sectionCells && len(r.rest) == 0:
			s.Fill(m.palette[id].cell)
			return nil
		case id != 0:
			m.extend(index, length, id)
		}
		index += length
	}
	*s = BlockSection{mixed: m}
	return nil
}

// extend adds a run of cells past the last one that is not empty.
func (m *mixedCells) extend(start, length int, id uint16) {
	m.palette[0].count -= length
	m.palette[id].count += length
	if m.packed == nil && len(m.sparse)+length > sparseMost {
		m.pack()
	}
	if m.packed == nil {
		for index := start; index < start+length; index++ {
			m.sparse = append(m.sparse, uint32(index)<<16|uint32(id))
		}
		return
	}
	repeated := math.MaxUint64 / (uint64(1)<<m.width - 1) * uint64(id)
	for bit, end := start*m.width, (start+length)*m.width; bit < end; {
		bits := min(64-bit%64, end-bit)
		m.packed[bit/64] |= repeated >> (64 - bits) << (bit % 64)
		bit += bits
	}
}

// Append appends the cell's binary form.
func (c Cell) Append(dst []byte) []byte {
	for _, name := range [...]string{c.Name, c.Fluid.Name} {
		dst = append(binary.AppendUvarint(dst, uint64(len(name))), name...)
	}
	for _, n := range [...]int32{c.Rotation, c.Filler, c.Support, c.Fluid.Level} {
		dst = binary.AppendUvarint(dst, uint64(uint32(n)))
	}
	return dst
}

// CutCell reads the cell that [Cell.Append] wrote at the start of src, and returns what follows it.
func CutCell(src []byte) (cell Cell, rest []byte, err error) {
	r := blockReader{rest: src}
	if cell = r.cell(); r.failed {
		return Cell{}, nil, errMalformedBlocks
	}
	return cell, r.rest, nil
}

// blockReader returns zero values once it has failed, so callers check once.
type blockReader struct {
	rest   []byte
	failed bool
}

func (r *blockReader) uint(most uint64) uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > most {
		r.rest, r.failed = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *blockReader) count(most int) int { return int(r.uint(uint64(most))) }
func (r *blockReader) int32() int32       { return int32(r.uint(math.MaxUint32)) }

func (r *blockReader) bytes() []byte {
	n := r.count(len(r.rest))
	if n > len(r.rest) {
		r.rest, r.failed = nil, true
		return nil
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b
}

func (r *blockReader) cell() Cell {
	c := Cell{Name: string(r.bytes()), Fluid: Fluid{Name: string(r.bytes())}}
	c.Rotation, c.Filler, c.Support, c.Fluid.Level = r.int32(), r.int32(), r.int32(), r.int32()
	return c
}
