package hytalerig

import (
	"cmp"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// section writes every value as it is given, stale ones too.
func section(cells []ecs.Cell) Doc {
	name := func(dst []byte, name string) []byte {
		name = cmp.Or(name, "Empty")
		return append(be16(dst, len(name)), name...)
	}
	blocks := palette(be32(nil, 11), cells, func(c *ecs.Cell) string { return c.Name }, name)
	if blocks[4] != 0 {
		blocks = append(be16(be16(blocks, 1), 1), 0, 0, 0, 0, 0, 0, 0, 1) // One cell ticks.
	}
	blocks = palette(blocks, cells, func(c *ecs.Cell) int { return int(c.Filler) }, be16)
	blocks = palette(blocks, cells, func(c *ecs.Cell) byte { return byte(c.Rotation) },
		func(dst []byte, rotation byte) []byte { return append(dst, rotation) })
	blocks = append(be32(append(blocks, 0, 7, 1), 3), 1, 2, 3) // One light has data, and the other none.
	blocks = append(blocks, 0, 7, 0, 0, 5, 0, 6)
	fluids := palette(nil, cells, func(c *ecs.Cell) string { return c.Fluid.Name }, name)
	return Doc{
		"ChunkSection": Doc{},
		"Block":        Doc{"Version": 6, "Data": blocks},
		"Fluid":        Doc{"Data": nibbles(fluids, cells, 0, func(c *ecs.Cell) int32 { return c.Fluid.Level })},
		"BlockPhysics": Doc{"Data": nibbles(nil, cells, 4, func(c *ecs.Cell) int32 { return c.Support })},
	}
}

// nibbles takes the shift of an even cell.
func nibbles(dst []byte, cells []ecs.Cell, even int, of func(*ecs.Cell) int32) []byte {
	packed := make([]byte, len(cells)/2)
	for i := range cells {
		packed[i/2] |= byte(of(&cells[i])) << (even ^ i%2*4)
	}
	if slices.Max(packed) == 0 {
		return append(dst, 0)
	}
	return append(append(dst, 1), packed...)
}

// palette takes the narrowest type, and gives ids from the highest down, so that they are out of order and leave a gap.
func palette[T comparable](dst []byte, cells []ecs.Cell, of func(*ecs.Cell) T, write func([]byte, T) []byte) []byte {
	var values []T
	var counts []int
	places, placeOf := make([]int, len(cells)), map[T]int{}
	for i := range cells {
		if value := of(&cells[i]); i > 0 && value == values[places[i-1]] {
			places[i] = places[i-1]
		} else if place, known := placeOf[value]; known {
			places[i] = place
		} else {
			places[i], placeOf[value] = len(values), len(values)
			values, counts = append(values, value), append(counts, 0)
		}
		counts[places[i]]++
	}
	if len(values) == 1 && values[0] == *new(T) {
		return append(dst, 0)
	}
	kind, highest, appendID := byte(1), 15, func(dst []byte, id int) []byte { return append(dst, byte(id)) }
	if len(values) > 256 {
		kind, highest, appendID = 3, 65535, be16
	} else if len(values) > 16 {
		kind, highest = 2, 255
	}
	dst = be16(append(dst, kind), len(values))
	for place, value := range values {
		dst = be16(write(appendID(dst, highest-place), value), counts[place])
	}
	for i, place := range places {
		if kind != 1 {
			dst = appendID(dst, highest-place)
		} else if i%2 == 1 {
			dst = append(dst, byte((highest-places[i-1])<<4|(highest-place)))
		}
	}
	return dst
}
