package hytale

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// layer is one value for each cell of a section. The zero layer has 0 everywhere.
type layer struct {
	// ids has width bits for each cell, from the highest bit down.
	ids   []byte
	width int
	// palette gives each id's value. If it is nil, the ids are the values.
	palette []int32
}

// unlisted is the value of an id that is not in the palette.
const unlisted = -1

// run returns the value of a cell, and the index of the next cell that has another id.
func (l *layer) run(index int) (value int32, end int) {
	if l.ids == nil {
		return 0, dense.SectionCells
	}
	bit := uint(index * l.width)
	at := int(bit / 64 * 8)
	word := binary.BigEndian.Uint64(l.ids[at:])
	id := word << (bit % 64) >> (64 - l.width)
	repeated := id * ones[l.width]
	differences := (word ^ repeated) & (math.MaxUint64 >> (bit % 64))
	for differences == 0 && at+8 < len(l.ids) {
		at += 8
		differences = binary.BigEndian.Uint64(l.ids[at:]) ^ repeated
	}
	end = (8*at + bits.LeadingZeros64(differences)) >> bits.TrailingZeros(uint(l.width))
	switch {
	case l.palette == nil:
		return int32(id), end
	case int(id) < len(l.palette):
		return l.palette[id], end
	}
	return unlisted, end
}

// ones has, for each width, a word in which every id is 1.
var ones = [...]uint64{4: 0x1111111111111111, 8: 0x0101010101010101, 16: 0x0001000100010001}

// input reads big-endian numbers. Once it has failed it returns nothing, so callers check once.
type input struct {
	rest []byte
	err  error
}

func (in *input) fail(err error) {
	if in.rest = nil; in.err == nil {
		in.err = err
	}
}

func (in *input) take(n int) []byte {
	if n < 0 || n > len(in.rest) {
		in.fail(errors.New("its Data ends early, or has a length that is wrong"))
		return nil
	}
	taken := in.rest[:n:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *input) number(size int) (n int) {
	for _, b := range in.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

// nibbles reads a flag and, if that is set, four bits for each cell.
func (in *input) nibbles() layer {
	if in.number(1) == 0 {
		return layer{}
	}
	return layer{ids: in.take(dense.SectionCells / 2), width: 4}
}

// palette reads a type, and for types 1 to 3 the entries and 4, 8 or 16 bits for each cell. An entry is an id, a value
// and a count of cells.
func (in *input) palette(value func(*input) int) layer {
	kind := in.number(1)
	if kind > 3 {
		in.fail(fmt.Errorf("its Data has a palette of type %d, and this build reads 0 to 3", kind))
	}
	if kind == 0 || in.err != nil {
		return layer{}
	}
	l := layer{width: 2 << kind, palette: []int32{}}
	for entries := in.number(2); entries > 0 && in.err == nil; entries-- {
		id := in.number(max(l.width/8, 1))
		for id >= len(l.palette) {
			l.palette = append(l.palette, unlisted)
		}
		if l.palette[id] != unlisted {
			in.fail(fmt.Errorf("its Data has a palette with the id %d twice", id))
		}
		l.palette[id] = int32(value(in))
		in.take(2)
	}
	l.ids = in.take(dense.SectionCells * l.width / 8)
	return l
}
