package plane

import "github.com/worldmesh/worldmesh/ecs"

// Lanes is how many places a search may test at once, and so how far it may read or write past the end of a run.
const Lanes = 8

// SweptCells is a search that needs no wrapping: a circle, and the rectangle of cells around it.
type SweptCells struct {
	X, Z, RadiusSquared float64
	// Starts is the grid's, from the rectangle's first cell on. A row of the grid has Stride cells.
	Starts                []int32
	Columns, Rows, Stride int
}

// scan is Pick for any processor.
func (s *SweptCells) scan(hits []int32, xs, zs []float64) (n int) {
	for row := range s.Rows {
		for i, end := s.Starts[row*s.Stride], s.Starts[row*s.Stride+s.Columns]; i < end; i++ {
			hits[n] = i
			if LengthSquared(xs[i]-s.X, zs[i]-s.Z) <= s.RadiusSquared {
				n++
			}
		}
	}
	return n
}

// LengthSquared rounds each product, so that every processor gives the same bits.
func LengthSquared(x, z float64) float64 { return float64(x*x) + float64(z*z) }

// Circle is the range of a search, on a map with the given periods.
type Circle struct {
	X, Z, RadiusSquared float64
	PeriodX, PeriodZ    float64
	// SeamSquared is the least distance at which the other way round may be shorter.
	SeamSquared float64
}

// Pick puts the indexes of the places in range, from first on, after the n hits that there are, and returns the new n.
// It writes every index and keeps those in range by counting, which spares a branch that cannot be predicted.
func (c *Circle) Pick(hits []int32, n int, places []ecs.Vec3, first int) int {
	for i := first; i < len(places); i++ {
		dx, dz := places[i].X-c.X, places[i].Z-c.Z
		distance := LengthSquared(dx, dz)
		if distance >= c.SeamSquared {
			distance = LengthSquared(Shortest(dx, c.PeriodX), Shortest(dz, c.PeriodZ))
		}
		hits[n] = int32(i)
		if distance <= c.RadiusSquared {
			n++
		}
	}
	return n
}
