package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/plane"
)

// Neighbourhood is the cells of a [Lattice] around an entity's own, which is one of them. It ends at the world's edge,
// or goes round a torus, where no cell comes twice. Its cells come in the order of Z and then of X.
type Neighbourhood struct {
	radius int
	cross  bool
}

// Square returns the cells up to so many steps away, as a king moves. With 1 it is Moore's neighbourhood.
func Square(radius int) Neighbourhood { return Neighbourhood{radius, false} }

// Cross returns the cells up to so many steps away in the entity's own row and column, as a rook moves. With 1 it is
// von Neumann's neighbourhood.
func Cross(radius int) Neighbourhood { return Neighbourhood{radius, true} }

// size returns how many cells the neighbourhood has, given how many it spans.
func (n Neighbourhood) size(columns, rows int) int {
	if n.cross {
		return columns + rows - 1
	}
	return columns * rows
}

// Around returns a copy of the component of each other entity in a neighbourhood. Like all that reads a lattice, it
// shows the start of the tick, panics past the world's Reach, and gives a slice that lasts until another entity looks.
func (l *Lattice[T]) Around(e Entity, area Neighbourhood) []T {
	lens, from, self := l.view.lookAround(e, area.radius)
	if from == nil {
		return nil
	}
	out, ok := lens.around.(*findings[T])
	if !ok {
		out = new(findings[T])
		lens.around = out
	}
	shown, numbers := lens.grid.columns[0].(*columnOf[T]), lens.others(from, self, area)
	all, values := shown.values, out.take(e, len(numbers))[:len(numbers)]
	for i, number := range numbers {
		values[i] = all[number-1]
	}
	for i := 0; !shown.flat && i < len(values); i++ {
		values[i] = shown.codec.Clone(&values[i])
	}
	return values
}

// Neighbours is [Lattice.Around] for code that also needs to know where the others stand, or their Refs.
func (l *Lattice[T]) Neighbours(e Entity, area Neighbourhood) []*Neighbour {
	lens, from, self := l.view.lookAround(e, area.radius)
	if from == nil {
		return nil
	}
	return lens.neighbours(from, lens.others(from, self, area)...)
}

// At returns the entity in a cell, which may be the one that asks, or nil if there is none.
func (l *Lattice[T]) At(e Entity, cell ecs.BlockPos) *Neighbour {
	lens, from, _ := l.view.lookAround(e, 0)
	if from == nil {
		return nil
	}
	g := lens.grid
	cell, inside := g.world.wrapBlock(ecs.BlockPos{X: cell.X, Z: cell.Z})
	if steps := g.world.apart(g.world.groundAt(*from), square(cell, 1)); steps > g.lattice.sight {
		g.refuseSteps(steps)
	}
	if number := g.sheet.Find(int(cell.X), int(cell.Z)); inside && number != 0 {
		return lens.neighbours(from, number)[0]
	}
	return nil
}

// Free returns the cells of a neighbourhood that nobody stands in. The caller may reorder them, to make a claim.
func (l *Lattice[T]) Free(e Entity, area Neighbourhood) []ecs.BlockPos {
	lens, from, _ := l.view.lookAround(e, area.radius)
	if from == nil {
		return nil
	}
	sheet, w, own := &lens.grid.sheet, lens.worker.world, BlockAt(*from)
	left, columns := sheet.X.Span(int(own.X), area.radius)
	top, rows := sheet.Z.Span(int(own.Z), area.radius)
	cells := lens.free.take(e, area.size(columns, rows))[:0]
	for z := top; z < top+rows; z++ {
		first, end := left, left+columns
		if area.cross && z != int(own.Z) {
			first, end = int(own.X), int(own.X)+1
		}
		for x := first; x < end; x++ {
			at, inside := ecs.BlockPos{X: int32(x), Y: own.Y, Z: int32(z)}, true
			if !w.edge.holds(at) {
				at, inside = w.wrapBlock(at)
			}
			if inside && sheet.At(x, z) == 0 {
				cells = append(cells, at)
			}
		}
	}
	return cells
}

// findings is the memory of what one entity has been told. The next to look reuses it.
type findings[T any] struct {
	// index and generation are those of the entity.
	index      int32
	generation uint32
	all        []T
	used       int
}

// take returns room for n more. What has been handed out stays where it is, in the old memory.
func (f *findings[T]) take(e Entity, n int) []T {
	if f.index != e.index || f.generation != e.generation {
		f.index, f.generation, f.used = e.index, e.generation, 0
	}
	if f.used += n; f.used > len(f.all) {
		f.all = make([]T, 2*f.used)
	}
	return f.all[f.used-n : f.used : f.used]
}

// others returns the numbers of the entities in a neighbourhood, but for one. They last until the next call.
func (l *lens) others(from *ecs.Vec3, self int32, area Neighbourhood) []int32 {
	sheet, own := &l.grid.sheet, cellAt(*from)
	x, z := int(own.X), int(own.Z)
	left, columns := sheet.X.Span(x, area.radius)
	top, rows := sheet.Z.Span(z, area.radius)
	out := l.worker.searches.room(0, area.size(columns, rows))
	if !area.cross {
		return out[:sheet.Pick(out, left, top, columns, rows, self)]
	}
	n := sheet.Pick(out, x, top, 1, z-top, self)
	n += sheet.Pick(out[n:], left, z, columns, 1, self)
	return out[:n+sheet.Pick(out[n:], x, z+1, 1, top+rows-z-1, self)]
}

// neighbours returns some of a lattice's entities, by their numbers, as they are seen from a position.
func (l *lens) neighbours(from *ecs.Vec3, numbers ...int32) []*Neighbour {
	w := l.worker
	found, near := w.searches.reserve(len(numbers))
	w.searches.used += len(numbers)
	for i, number := range numbers {
		offset := w.world.Offset(*from, l.grid.gathered[number-1].at)
		found[i] = Neighbour{offset, plane.LengthSquared(offset.X, offset.Z), l, number - 1, w.generation}
		near[i] = &found[i]
	}
	return slices.Clip(near)
}
