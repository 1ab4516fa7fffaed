package world

import (
	"fmt"
	"math"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/field"
	"github.com/worldmesh/worldmesh/internal/patch/plane"
	"github.com/worldmesh/worldmesh/internal/region"
)

// figureSource is what a [Figure] measures, where that is not entities.
type figureSource struct {
	// part is registered with the figure.
	part Part
	// measure adds a region's share to the tally.
	measure func(*figures)
	// revision, unless nil, changes whenever a region's share may have.
	revision func(*figures) uint64
	// unmeasured, unless nil, gives what no region holds for having its default: how many things, and their measure.
	unmeasured func(w *World, measured int64) (count int64, x float64)
}

// Figure returns a figure over the values of all cells. In a world with no bounds, those are the cells that differ from
// the default. It is [Figure.OnDemand].
func (f *Field[T]) Figure(name string) *Figure {
	figure := f.FigureBy(name, func(_, _ int, value T) (float64, bool) { return float64(value), true })
	figure.source.unmeasured = func(w *World, measured int64) (int64, float64) {
		if b := w.spec.Bounds; b != nil {
			return (b.MaxX-b.MinX)*(b.MaxZ-b.MinZ) - measured, float64(f.Default())
		}
		return 0, 0
	}
	return figure
}

// FigureBy returns a figure over those cells that differ from the default, and for which measure returns true. That
// must change nothing. It is [Figure.OnDemand].
func (f *Field[T]) FigureBy(name string, measure func(x, z int, value T) (_ float64, counts bool)) *Figure {
	source := &figureSource{part: f, revision: func(fs *figures) uint64 { return fs.fields.cells.Revision() }}
	if measure != nil {
		source.measure = func(fs *figures) {
			for first, row := range fs.fields.layer(&f.untyped).Rows {
				f.measureRow(fs, first, field.Numbers[T](row), measure)
			}
		}
	}
	return &Figure{name: name, source: source, onDemand: true}
}

// measureRow first lists the cells that differ from the default, by counting. That spares a branch which cannot be
// predicted.
func (f *Field[T]) measureRow(fs *figures, first field.Point, row []T, measure func(x, z int, _ T) (float64, bool)) {
	var columns [chunkWidth]int
	n, def := 0, f.Default()
	for i, value := range row {
		if columns[n] = i; value != def {
			n++
		}
	}
	for _, i := range columns[:n] {
		if x, counts := measure(first.X+i, first.Z, row[i]); counts {
			fs.addFinite(x)
		}
	}
}

// DefineBlockFigure returns a figure over the blocks that have a name. Blocks of the [Terrain] do not count. Measure
// must change nothing. It is [Figure.OnDemand].
func DefineBlockFigure(name, block string, measure func(at ecs.BlockPos, cell ecs.Cell) float64) *Figure {
	source := &figureSource{revision: func(fs *figures) uint64 { return fs.blocks.revision }}
	source.part = part(func(r *registrar) {
		if block == "" || block == emptyName {
			r.refuse("figure %q must name a block to measure, and %q is none", name, block)
		}
	})
	if measure != nil {
		source.measure = func(fs *figures) { fs.measureBlocks(block, measure) }
	}
	return &Figure{name: name, source: source, onDemand: true}
}

func (fs *figures) measureBlocks(block string, measure func(ecs.BlockPos, ecs.Cell) float64) {
	for section := range fs.blocks.sections() {
		if unwritten := fs.blocks.dense[section]; unwritten != nil && !unwritten.MayHold(block) {
			continue
		}
		cells := fs.blocks.section(section)
		if !cells.Holds(block) {
			continue
		}
		for within, cell := range cells.All() {
			if cell.Name == block {
				fs.addFinite(measure(section.Origin().Add(within.X, within.Y, within.Z), cell))
			}
		}
	}
}

// Figure returns a figure with one measure of the state, so its Count is 1. Measure must change nothing. It is
// [Figure.OnDemand].
func (s *Shared[T]) Figure(name string, measure func(*T) float64) *Figure {
	source := &figureSource{part: s}
	if measure != nil {
		source.measure = func(fs *figures) {
			if fs.id == region.Home(0) {
				fs.addFinite(s.measure(fs.shared.values[s.name], measure))
			}
		}
	}
	return &Figure{name: name, source: source, onDemand: true}
}

func (s *Shared[T]) measure(binary []byte, measure func(*T) float64) float64 {
	value, _, err := s.decode(binary)
	if err != nil {
		return math.NaN()
	}
	return measure(value)
}

// addFinite counts a measure, or leaves it out with one warning.
func (fs *figures) addFinite(x float64) {
	if plane.Finite(x) {
		fs.add(x)
		return
	}
	place := "figure " + fs.figure.name
	fs.world.game.warn(place, func() string {
		return fmt.Sprintf("tick %d: %s measured %v, and leaves out every result that is not finite", fs.tick, place, x)
	})
}
