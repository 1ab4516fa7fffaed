package plane

import (
	"math"

	"github.com/worldmesh/worldmesh/ecs"
)

// Box is the valid positions in a rectangle.
type Box struct{ minX, minZ, maxX, maxZ float64 }

var pastMaxCoordinate = math.Nextafter(MaxCoordinate, math.Inf(1))

// NewBox returns the box that includes the minimum and not the maximum.
func NewBox(minX, minZ, maxX, maxZ int64) Box {
	end := func(n int64) float64 { return min(float64(n), pastMaxCoordinate) }
	return Box{float64(minX), float64(minZ), end(maxX), end(maxZ)}
}

// Intersect returns the positions that are in both boxes.
func (b *Box) Intersect(other Box) Box {
	return Box{max(b.minX, other.minX), max(b.minZ, other.minZ), min(b.maxX, other.maxX), min(b.maxZ, other.maxZ)}
}

// Holds is false for NaN too, so the one test that every entity takes at every tick also finds the invalid.
func (b *Box) Holds(at *ecs.Vec3) bool {
	return at.X >= b.minX && at.X < b.maxX && at.Z >= b.minZ && at.Z < b.maxZ &&
		at.Y >= -MaxCoordinate && at.Y <= MaxCoordinate
}

// Shrink returns the box without a margin on each side.
func (b *Box) Shrink(margin float64) Box {
	return Box{b.minX + margin, b.minZ + margin, b.maxX - margin, b.maxZ - margin}
}

// Outside appends the index of each transform that the box does not hold.
func (b *Box) Outside(dst []int, transforms []ecs.Transform) []int {
	for i := b.firstOutside(transforms); i < len(transforms); i += 1 + b.firstOutside(transforms[i+1:]) {
		dst = append(dst, i)
	}
	return dst
}

// scan is firstOutside for any processor.
func (b *Box) scan(transforms []ecs.Transform) int {
	for i := range transforms {
		if !b.Holds(&transforms[i].Position) {
			return i
		}
	}
	return len(transforms)
}
