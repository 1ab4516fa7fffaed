package world

import (
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/plane"
	"github.com/worldmesh/worldmesh/internal/region"
)

const (
	// MaxCoordinate is how far from the origin anything may stand, on each axis.
	MaxCoordinate = plane.MaxCoordinate // 1,000,000,000

	chunkWidth = 32
)

// Bounds is a rectangle of the map, in blocks. It includes its minimum and not its maximum.
type Bounds struct{ MinX, MinZ, MaxX, MaxZ int64 }

func (b Bounds) box() plane.Box { return plane.NewBox(b.MinX, b.MinZ, b.MaxX, b.MaxZ) }

// intersect returns what two rectangles share, which may be empty.
func (b Bounds) intersect(other Bounds) Bounds {
	return Bounds{max(b.MinX, other.MinX), max(b.MinZ, other.MinZ), min(b.MaxX, other.MaxX), min(b.MaxZ, other.MaxZ)}
}

func (b Bounds) empty() bool { return b.MinX >= b.MaxX || b.MinZ >= b.MaxZ }

func floorDiv(a, b int64) int64 {
	if a < 0 {
		a -= b - 1
	}
	return a / b
}

// cell returns the grid cell of a coordinate. It floors before it scales, which is exact for the tiniest numbers too.
func (w *World) cell(x float64) int { return int(math.Floor(x)) >> (w.cellShift & 63) }

func (w *World) confine(at ecs.Vec3) ecs.Vec3 {
	return ecs.Vec3{X: w.x.Confine(at.X), Y: at.Y, Z: w.z.Confine(at.Z)}
}

// Confine returns where an entity that is sent to a position comes to stand: at the world's edge if the position lies
// past it, or round the other side on a torus.
func (w *World) Confine(at ecs.Vec3) ecs.Vec3 { return w.confine(at) }

// Offset returns the way from one position to another: the shorter one, on a torus.
func (w *World) Offset(from, to ecs.Vec3) ecs.Vec3 {
	from, to = w.confine(from), w.confine(to)
	x, z := plane.Shortest(to.X-from.X, w.x.Period), plane.Shortest(to.Z-from.Z, w.z.Period)
	return ecs.Vec3{X: x, Y: to.Y - from.Y, Z: z}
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
	index := func(a *plane.Axis, x float64) int32 {
		if x = a.Confine(x); !(math.Abs(x) <= MaxCoordinate) {
			x = a.Confine(0)
		}
		return int32(floorDiv(int64(math.Floor(x)), w.width))
	}
	return region.Cell(index(&w.x, at.X), index(&w.z, at.Z))
}

func (w *World) key(id region.ID) region.Key { return region.Key{World: w.ID(), ID: id} }

// extent returns the part of the world that a region covers. A home covers none.
func (w *World) extent(id region.ID) Bounds {
	if id.IsHome() {
		return Bounds{}
	}
	column, row := id.Cell()
	x, z := int64(column)*w.width, int64(row)*w.width
	return w.edge.intersect(Bounds{x, z, x + w.width, z + w.width})
}

// visibleCells returns the cells that can be seen from somewhere in a region.
func (w *World) visibleCells(id region.ID) (x, z plane.Window) {
	b := w.extent(id)
	return w.x.Around(int(b.MinX>>w.cellShift), int((b.MaxX-1)>>w.cellShift)+1, w.margin),
		w.z.Around(int(b.MinZ>>w.cellShift), int((b.MaxZ-1)>>w.cellShift)+1, w.margin)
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
func (w *World) regionsIn(a *plane.Axis, cells plane.Window) []int32 {
	whole := a.Around(a.First, a.End, 0)
	var indexes []int32
	for n := 0; n < cells.Size; {
		cell := a.First + whole.Place(cells.First+n)
		index := floorDiv(int64(cell)<<w.cellShift, w.width)
		if !slices.Contains(indexes, int32(index)) {
			indexes = append(indexes, int32(index))
		}
		n += min(int((index+1)*w.width>>w.cellShift), a.End) - cell
	}
	return indexes
}
