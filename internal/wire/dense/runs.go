package dense

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/packed"
)

const (
	// LayerCells is the number of cells at one height of a section, and SectionCells that of all of them. A cell's index
	// is x + 32 z + 1024 y.
	LayerCells   = ecs.ChunkSize * ecs.ChunkSize
	SectionCells = LayerCells * ecs.ChunkSize
)

var errMalformed = errors.New("a section's runs are malformed")

// Runs is a section as runs of equal cells. Making or reading one costs by its runs, where an [ecs.BlockSection] costs
// by its cells. The zero Runs has none yet.
type Runs struct {
	// palette has the cells that are not empty, in the order of their first use. A cell's number is its place plus one.
	palette []ecs.Cell
	runs    []run
}

// run starts where the one before it ends. Number 0 is the empty cell.
type run struct{ end, number uint16 }

// Number returns the number of a cell, which the next call of [Runs.Extend] must use.
func (r *Runs) Number(cell ecs.Cell) uint16 {
	if cell.IsEmpty() {
		return 0
	}
	r.palette = append(r.palette, cell)
	return uint16(len(r.palette))
}

// Extend fills the section with one cell, from the end of the last run up to an index.
func (r *Runs) Extend(end int, number uint16) {
	if last := len(r.runs) - 1; last >= 0 && r.runs[last].number == number {
		r.runs[last].end = uint16(end)
		return
	}
	r.runs = append(r.runs, run{uint16(end), number})
}

// Palette returns the cells that are not empty.
func (r *Runs) Palette() []ecs.Cell { return r.palette }

// Len returns the number of cells that are not empty.
func (r *Runs) Len() (cells int) {
	var start uint16
	for _, run := range r.runs {
		if run.number != 0 {
			cells += int(run.end - start)
		}
		start = run.end
	}
	return cells
}

// Get returns a cell. It uses only the position within the section.
func (r *Runs) Get(at ecs.BlockPos) ecs.Cell {
	const mask = ecs.ChunkSize - 1
	index := uint16(at.Y&mask*LayerCells + at.Z&mask*ecs.ChunkSize + at.X&mask)
	i, _ := slices.BinarySearchFunc(r.runs, index+1, func(r run, end uint16) int { return cmp.Compare(r.end, end) })
	if i == len(r.runs) || r.runs[i].number == 0 {
		return ecs.Cell{}
	}
	return r.palette[r.runs[i].number-1]
}

// Compress returns the section's compressed form.
func (r *Runs) Compress() []byte {
	plain := make([]byte, 0, 3*len(r.runs)+32*len(r.palette))
	var start, used uint16
	for i, run := range r.runs {
		if run.number == 0 && i == len(r.runs)-1 {
			break
		}
		plain = binary.AppendUvarint(binary.AppendUvarint(plain, uint64(run.end-start)), uint64(run.number))
		if start = run.end; run.number > used {
			plain, used = r.palette[used].Append(plain), used+1
		}
	}
	return Compress(plain)
}

// ReadRuns reads a section in either form, and refuses one that [ecs.BlockSection.UnmarshalBinary] would.
func ReadRuns(form []byte) (*Runs, error) {
	plain, err := Plain(form)
	if err != nil {
		return nil, err
	}
	r := &Runs{runs: make([]run, 0, min(len(plain)/2, SectionCells))}
	for in, end := (packed.Reader{Rest: plain}), uint64(0); len(in.Rest) > 0; {
		length, number := in.Uint(), in.Uint()
		if in.Err == nil && number == uint64(len(r.palette))+1 {
			var cell ecs.Cell
			cell, in.Rest, in.Err = ecs.CutCell(in.Rest)
			r.Number(cell)
		}
		if in.Err != nil || length == 0 || length > SectionCells-end || number > uint64(len(r.palette)) {
			return nil, errMalformed
		}
		end += length
		r.Extend(int(end), uint16(number))
	}
	return r, nil
}
