package gateway

import (
	"iter"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// axis is a world's chunks along X or Z, from first up to end.
type axis struct {
	first, end int32
	wraps      bool
}

func axesOf(spec world.Spec) (x, z axis) {
	const limit = world.MaxCoordinate
	b := world.Bounds{MinX: -limit, MinZ: -limit, MaxX: limit + ecs.ChunkSize, MaxZ: limit + ecs.ChunkSize}
	if spec.Bounds != nil {
		b = *spec.Bounds
	}
	return axis{int32(b.MinX / ecs.ChunkSize), int32(b.MaxX / ecs.ChunkSize), spec.Wrap},
		axis{int32(b.MinZ / ecs.ChunkSize), int32(b.MaxZ / ecs.ChunkSize), spec.Wrap}
}

// apart returns how many chunks lie from one to another: the shorter way, on a torus.
func (a axis) apart(from, to int32) int32 {
	d := max(from-to, to-from)
	if a.wraps {
		return min(d, a.end-a.first-d)
	}
	return d
}

// around yields each chunk within radius of one, once.
func (a axis) around(centre, radius int32) iter.Seq[int32] {
	low, high, period := max(centre-radius, a.first), min(centre+radius+1, a.end), a.end-a.first
	if a.wraps {
		low, high = centre-radius, centre-radius+min(2*radius+1, period)
	}
	return func(yield func(int32) bool) {
		for i := low; i < high && yield(a.first+((i-a.first)%period+period)%period); i++ {
		}
	}
}

// window is a square of chunks. It holds none unless it is open.
type window struct {
	centre ecs.ChunkPos
	radius int32
	open   bool
}

// inside reports whether a chunk, which may be nil, is in a window.
func (s *scene) inside(w window, c *chunk) bool {
	return c != nil && w.open && s.x.apart(w.centre.X, c.at.X) <= w.radius && s.z.apart(w.centre.Z, c.at.Z) <= w.radius
}

func (s *scene) chunksAround(centre ecs.ChunkPos, radius int32) iter.Seq[ecs.ChunkPos] {
	return func(yield func(ecs.ChunkPos) bool) {
		for z := range s.z.around(centre.Z, radius) {
			for x := range s.x.around(centre.X, radius) {
				if !yield(ecs.ChunkPos{X: x, Z: z}) {
					return
				}
			}
		}
	}
}

func middleOf(at ecs.ChunkPos) ecs.Vec3 {
	return ecs.Vec3{X: (float64(at.X) + 0.5) * ecs.ChunkSize, Z: (float64(at.Z) + 0.5) * ecs.ChunkSize}
}
