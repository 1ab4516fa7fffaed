//go:build !purego

package plane

import (
	"math/bits"

	"golang.org/x/sys/cpu"

	"github.com/worldmesh/worldmesh/ecs"
)

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// firstOutside returns the index of the first transform that the box does not hold, or their number.
func (b *Box) firstOutside(transforms []ecs.Transform) int {
	if !hasVectors {
		return b.scan(transforms)
	}
	low, high := [4]float64{b.minX, -MaxCoordinate, b.minZ}, [4]float64{b.maxX, pastMaxCoordinate, b.maxZ}
	return firstOutsideAVX(&low, &high, transforms)
}

// firstOutsideAVX tests low <= position < high on all three axes at once. It ignores the fourth lane.
//
//go:noescape
func firstOutsideAVX(low, high *[4]float64, transforms []ecs.Transform) int

// Pick puts the indexes of the places in range in hits, and returns their number.
func (s *SweptCells) Pick(hits []int32, xs, zs []float64) int {
	if !hasVectors {
		return s.scan(hits, xs, zs)
	}
	return pickAVX(s, &hits[0], &xs[0], &zs[0], &setBits)
}

// setBits lists the bits that are set in each byte.
var setBits = func() (table [1 << Lanes][Lanes]uint8) {
	for mask := range table {
		for n, rest := 0, uint(mask); rest != 0; n, rest = n+1, rest&(rest-1) {
			table[mask][n] = uint8(bits.TrailingZeros(rest))
		}
	}
	return table
}()

// pickAVX tests eight places at a time, so that most rows of cells take one step, and no branch on the data. It rounds
// each product, as scan does. There must be a row, and hits, xs and zs must have room for lanes past the last place.
//
//go:noescape
func pickAVX(s *SweptCells, hits *int32, xs, zs *float64, setBits *[1 << Lanes][Lanes]uint8) int
