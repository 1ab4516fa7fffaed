package dense

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// Surface is a chunk as it looks from above. Its arrays are indexed by x + 32 z. The zero Surface has seen nothing.
type Surface struct {
	// Top is the highest cell that is not empty, and Ground the highest that has a block. Under water they differ.
	Top, Ground [LayerCells]Spot
	grounded    int
}

// Spot is a cell and its height. Cell is nil where there is none.
type Spot struct {
	Cell *ecs.Cell
	Y    int32
}

// cleared is the name of the cell that stands, among a world's edits, where its terrain has been taken away.
const cleared = "Empty"

// Complete reports whether every column has a block, so that nothing lower can show.
func (s *Surface) Complete() bool { return s.grounded == LayerCells }

// Add looks at a section that lies under all those before it.
func (s *Surface) Add(level int32, section *Runs) {
	for i, run := range slices.Backward(section.runs) {
		if s.Complete() {
			return
		} else if run.number == 0 || section.palette[run.number-1].Name == cleared {
			continue
		}
		start := max(int(run.end)-LayerCells, 0)
		if i > 0 {
			start = max(start, int(section.runs[i-1].end))
		}
		for index := start; index < int(run.end); index++ {
			s.see(index%LayerCells, Spot{&section.palette[run.number-1], level*ecs.ChunkSize + int32(index/LayerCells)})
		}
	}
}

func (s *Surface) see(column int, spot Spot) {
	if s.Top[column].Cell == nil {
		s.Top[column] = spot
	}
	if s.Ground[column].Cell == nil && spot.Cell.Name != "" {
		s.Ground[column] = spot
		s.grounded++
	}
}
