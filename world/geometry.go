package world

import (
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
)

const (
	// MaxCoordinate is how far from the origin anything may stand, on each axis.
	MaxCoordinate = 1_000_000_000

	chunkWidth = 32
)

// Bounds is a rectangle of the map, in blocks. It includes its minimum and not its maximum.
type Bounds struct{ MinX, MinZ, MaxX, MaxZ int64 }

// axis is the map along X or along Z. Cells are those of the neighbour grid, numbered from the origin.
type axis struct {
	min, max float64 // infinite without bounds
	period   float64 // the way round a torus, or infinite
	// first and end delimit the world's cells.
	first, end int
}

func newAxis(low, high int64, bounded, wraps bool, cell int) axis {
	a := axis{math.Inf(-1), math.Inf(1), math.Inf(1), int(low) / cell, int(high) / cell}
	if bounded {
		a.min, a.max = float64(low), float64(high)
	}
	if wraps {
		a.period = a.max - a.min
	}
	return a
}

func (a *axis) wraps() bool { return a.period <= math.MaxFloat64 }

// confine wraps or clamps a finite coordinate into the world, and leaves any other as it is.
func (a *axis) confine(x float64) float64 {
	switch {
	case x >= a.min && x < a.max, !finite(x):
		return x
	case !a.wraps():
		return min(max(x, a.min), math.Nextafter(a.max, a.min))
	}
	if x = math.Mod(x-a.min, a.period); x < 0 {
		x += a.period
	}
	if x += a.min; x < a.max {
		return x
	}
	return a.min // rounding carried it onto the far edge
}

// shortest turns a difference of coordinates into the shorter way round.
func shortest(d, period float64) float64 {
	if d+d >= period {
		return d - period
	}
	if d+d < -period {
		return d + period
	}
	return d
}

// window is a run of cells along an axis, which may pass round a torus. No cell is in it twice.
type window struct {
	first, size int
	period      int // cells round the torus, or 0
}

// around returns the cells within margin of those from first up to end.
func (a *axis) around(first, end, margin int) window {
	first, end = first-margin, end+margin
	if a.wraps() {
		period := a.end - a.first
		return window{first, min(end-first, period), period}
	}
	first, end = max(first, a.first), min(end, a.end)
	return window{first, max(end-first, 0), 0}
}

// place returns how far into the window a cell lies. The cell is inside if that is at least 0 and below size.
func (w *window) place(cell int) int {
	n := cell - w.first
	n += n >> 63 & w.period // one turn is nearly always enough, and spares the division
	if uint(n) >= uint(w.period) && w.period != 0 {
		if n %= w.period; n < 0 {
			n += w.period
		}
	}
	return n
}

func (w *window) holds(cell int) bool { return uint(w.place(cell)) < uint(w.size) }

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}

// cell returns the grid cell of a coordinate. It floors before it scales, which is exact for the tiniest numbers too.
func (w *World) cell(x float64) int { return int(math.Floor(x)) >> (w.cellShift & 63) }

func (w *World) confine(at ecs.Vec3) ecs.Vec3 {
	return ecs.Vec3{X: w.x.confine(at.X), Y: at.Y, Z: w.z.confine(at.Z)}
}

// Confine returns where an entity that is sent to a position comes to stand: at the world's edge if the position lies
// past it, or round the other side on a torus.
func (w *World) Confine(at ecs.Vec3) ecs.Vec3 { return w.confine(at) }

// Offset returns the way from one position to another: the shorter one, on a torus.
func (w *World) Offset(from, to ecs.Vec3) ecs.Vec3 {
	from, to = w.confine(from), w.confine(to)
	return ecs.Vec3{X: shortest(to.X-from.X, w.x.period), Y: to.Y - from.Y, Z: shortest(to.Z-from.Z, w.z.period)}
}

// CheckPosition refuses a position that is not finite or is past [MaxCoordinate].
func (*World) CheckPosition(at ecs.Vec3) error { return checkPosition(at) }

func checkPosition(at ecs.Vec3) error {
	for i, x := range [...]float64{at.X, at.Y, at.Z} {
		if !(math.Abs(x) <= MaxCoordinate) {
			return fmt.Errorf("%c must be a finite number within %d of the origin, got %g", "XYZ"[i], MaxCoordinate, x)
		}
	}
	return nil
}

// regionAt returns the region of a position, once that is wrapped or clamped. A coordinate that is not valid counts as
// the nearest to zero that is, so that every entity has somewhere to be set aside.
func (w *World) regionAt(at ecs.Vec3) region.ID {
	index := func(a *axis, x float64) int32 {
		if x = a.confine(x); !(math.Abs(x) <= MaxCoordinate) {
			x = a.confine(0)
		}
		return int32(floorDiv(int64(math.Floor(x)), w.width))
	}
	return region.Cell(index(&w.x, at.X), index(&w.z, at.Z))
}

func (w *World) key(id region.ID) region.Key { return region.Key{World: w.spec.Name, ID: id} }

// extent returns the part of the world that a region covers. A home covers none.
func (w *World) extent(id region.ID) Bounds {
	if id.IsHome() {
		return Bounds{}
	}
	column, row := id.Cell()
	x, z := int64(column)*w.width, int64(row)*w.width
	return Bounds{
		max(x, w.edge.MinX), max(z, w.edge.MinZ),
		min(x+w.width, w.edge.MaxX), min(z+w.width, w.edge.MaxZ),
	}
}

// visibleCells returns the cells that can be seen from somewhere in a region.
func (w *World) visibleCells(id region.ID) (x, z window) {
	b := w.extent(id)
	return w.x.around(int(b.MinX>>w.cellShift), int(b.MaxX>>w.cellShift), w.margin),
		w.z.around(int(b.MinZ>>w.cellShift), int(b.MaxZ>>w.cellShift), w.margin)
}

// neighbours returns the other regions that can see into a region, in order. There can be more than eight, where the
// last region of a torus is thinner than Reach.
func (w *World) neighbours(id region.ID) []region.ID {
	if id.IsHome() {
		return nil
	}
	x, z := w.visibleCells(id)
	rows := w.regionsIn(&w.z, z)
	var ids []region.ID
	for _, column := range w.regionsIn(&w.x, x) {
		for _, row := range rows {
			if other := region.Cell(column, row); other != id {
				ids = append(ids, other)
			}
		}
	}
	slices.Sort(ids)
	return ids
}

// regionsIn returns the columns or rows of regions that a window touches.
func (w *World) regionsIn(a *axis, cells window) []int32 {
	whole := a.around(a.first, a.end, 0)
	var indexes []int32
	for n := 0; n < cells.size; {
		cell := a.first + whole.place(cells.first+n)
		index := floorDiv(int64(cell)<<w.cellShift, w.width)
		if !slices.Contains(indexes, int32(index)) {
			indexes = append(indexes, int32(index))
		}
		n += min(int((index+1)*w.width>>w.cellShift), a.end) - cell
	}
	return indexes
}
