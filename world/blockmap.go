package world

import (
	"math"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
)

// BlockAt returns the position of the block that a point is in. For one that is not finite, that is above the world.
func BlockAt(point ecs.Vec3) ecs.BlockPos {
	at, ok := ecs.BlockAt(point)
	if !ok {
		at.Y = math.MaxInt32
	}
	return at
}

// blockReach returns how many blocks away game code may read, along X and along Z.
func (w *World) blockReach() int64 { return int64(math.Ceil(w.spec.Reach)) }

// wrapBlock wraps a position round a torus, and reports whether it is in the world.
func (w *World) wrapBlock(at ecs.BlockPos) (_ ecs.BlockPos, inside bool) {
	if w.spec.Wrap && !w.edge.holds(at) {
		wrap := func(n int32, low, high int64) int32 {
			return int32(int64(n) - floorDiv(int64(n)-low, high-low)*(high-low))
		}
		at.X, at.Z = wrap(at.X, w.edge.MinX, w.edge.MaxX), wrap(at.Z, w.edge.MinZ, w.edge.MaxZ)
	}
	return at, w.edge.holds(at) && max(at.X, at.Y, at.Z) <= MaxCoordinate && at.Y >= -MaxCoordinate
}

// regionOfBlock takes a position that is in the world.
func (w *World) regionOfBlock(at ecs.BlockPos) region.ID {
	return region.Cell(int32(floorDiv(int64(at.X), w.width)), int32(floorDiv(int64(at.Z), w.width)))
}

func (b *Bounds) holds(at ecs.BlockPos) bool {
	x, z := int64(at.X), int64(at.Z)
	return x >= b.MinX && x < b.MaxX && z >= b.MinZ && z < b.MaxZ
}

// square returns the rectangle with a side of so many blocks whose lowest corner is a position.
func square(at ecs.BlockPos, side int64) Bounds {
	return Bounds{int64(at.X), int64(at.Z), int64(at.X) + side, int64(at.Z) + side}
}

// apart returns how many blocks lie from one rectangle of the world to another, along the axis where that is more:
// 0 if they overlap and 1 if they touch. On a torus it takes the shorter way.
func (w *World) apart(a, b Bounds) int64 {
	along := func(aMin, aMax, bMin, bMax, period int64) int64 {
		gap := func(shift int64) int64 { return max(aMin+shift-bMax+1, bMin-aMax-shift+1, 0) }
		if w.spec.Wrap {
			return min(gap(0), gap(period), gap(-period))
		}
		return gap(0)
	}
	return max(
		along(a.MinX, a.MaxX, b.MinX, b.MaxX, w.edge.MaxX-w.edge.MinX),
		along(a.MinZ, a.MaxZ, b.MinZ, b.MaxZ, w.edge.MaxZ-w.edge.MinZ),
	)
}
