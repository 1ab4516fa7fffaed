package export

import (
	"bytes"
	"iter"
	"slices"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// Lines gathers lines in any order and gives them back in an export's. The zero value is empty.
type Lines struct {
	lines []wire.Line
	// spare is the unused end of the slab that lines are copied into.
	spare []byte
}

const slabSize = 256 << 10

// Add keeps a copy of line.
func (l *Lines) Add(line wire.Line) {
	l.lines = append(l.lines, wire.Line{Key: l.keep(line.Key), JSON: l.keep(line.JSON)})
}

func (l *Lines) keep(b []byte) []byte {
	if len(b) > slabSize/8 {
		return bytes.Clone(b)
	}
	if len(b) > len(l.spare) {
		l.spare = make([]byte, slabSize)
	}
	n := copy(l.spare, b)
	b, l.spare = l.spare[:n:n], l.spare[n:]
	return b
}

// Sorted yields the lines in the order of [Compare].
func (l *Lines) Sorted() iter.Seq[wire.Line] {
	slices.SortFunc(l.lines, Compare)
	return slices.Values(l.lines)
}

// Compare orders lines by key, then by text.
func Compare(a, b wire.Line) int {
	if order := bytes.Compare(a.Key, b.Key); order != 0 {
		return order
	}
	return bytes.Compare(a.JSON, b.JSON)
}
