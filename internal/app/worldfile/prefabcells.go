package worldfile

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/spill"
)

// cells holds a prefab's blocks and fluids, on the temporary disk if there are many.
type cells struct{ file spill.File }

// cell is stored as four numbers, in cellSize bytes.
type cell struct {
	at ecs.BlockPos
	// kind is an index into the palette.
	kind uint32
}

const cellSize = 16

func (all *cells) len() int { return int(all.file.Size() / cellSize) }

func (all *cells) add(c cell) {
	var b [cellSize]byte
	for i, n := range [...]uint32{uint32(c.at.X), uint32(c.at.Y), uint32(c.at.Z), c.kind} {
		binary.LittleEndian.PutUint32(b[4*i:], n)
	}
	_, _ = all.file.Write(b[:]) // The error sticks, and reading returns it.
}

// inBatches visits the cells in order, up to size at a time.
func (all *cells) inBatches(size int, visit func([]cell)) error {
	size = min(size, all.len())
	from, data, batch := all.file.Reader(), make([]byte, size*cellSize), make([]cell, size)
	for left := all.len(); left > 0; left -= len(batch) {
		batch = batch[:min(size, left)]
		if _, err := io.ReadFull(from, data[:len(batch)*cellSize]); err != nil {
			return err
		}
		for i := range batch {
			number := func(n int) uint32 { return binary.LittleEndian.Uint32(data[i*cellSize+4*n:]) }
			batch[i] = cell{ecs.BlockPos{X: int32(number(0)), Y: int32(number(1)), Z: int32(number(2))}, number(3)}
		}
		visit(batch)
	}
	return nil
}

// cutPosition reads the start of a cell's JSON, which must be valid, if that is "x", "y" and "z" with plain numbers
// that are surely in range. Nearly all cells start so, and the rest of their text is one of a few.
func cutPosition(json []byte) (at ecs.BlockPos, rest []byte, ok bool) {
	if len(json) == 0 || json[0] != '{' {
		return at, nil, false
	}
	rest = json[1:]
	for i, axis := range [...]*int32{&at.X, &at.Y, &at.Z} {
		if rest = skipSpace(rest); !bytes.HasPrefix(rest, []byte{'"', "xyz"[i], '"'}) {
			return at, nil, false
		}
		rest = skipSpace(skipSpace(rest[3:])[1:]) // past the colon
		sign, digits := int32(1), 0
		if rest[0] == '-' {
			sign, rest = -1, rest[1:]
		}
		for ; digits < 9 && rest[digits]-'0' <= 9; digits++ {
			*axis = *axis*10 + sign*int32(rest[digits]-'0')
		}
		if rest = skipSpace(rest[digits:]); digits == 0 || rest[0] != ',' {
			return at, nil, false
		}
		rest = rest[1:]
	}
	return at, rest, true
}

func skipSpace(json []byte) []byte {
	for len(json) > 0 && json[0] <= ' ' {
		json = json[1:]
	}
	return json
}
