package plane

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
)

func TestVectorBorderTestAgreesWithThePortableOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	b := NewBox(0, -32, 64, 32)
	edges := []float64{
		0, math.Copysign(0, -1), -5e-324, 32, -32, 64, math.Nextafter(64, 0), math.Nextafter(-32, -33),
		MaxCoordinate, -MaxCoordinate, pastMaxCoordinate, -pastMaxCoordinate, math.NaN(), math.Inf(1), math.Inf(-1),
	}
	for range 5000 {
		transforms := make([]ecs.Transform, random.IntN(14))
		for i := range transforms {
			at := [3]float64{1, 2, 3}
			if random.IntN(4) == 0 {
				at[random.IntN(3)] = edges[random.IntN(len(edges))]
			}
			transforms[i].Position = ecs.Vec3{X: at[0], Y: at[1], Z: at[2]}
			transforms[i].Rotation.Yaw = math.Float32frombits(random.Uint32())
		}
		if got, want := b.firstOutside(transforms), b.scan(transforms); got != want {
			t.Fatalf("the first outside is %d, not %d, of %v", want, got, transforms)
		}
	}
}

func TestVectorSearchAgreesWithThePortableOne(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	coordinate := func() float64 { return float64(random.IntN(12)) / 10 } // so that many lie on the circle, or nearly
	for range 2000 {
		s := SweptCells{X: coordinate(), Z: coordinate(), RadiusSquared: LengthSquared(coordinate(), coordinate())}
		s.Rows, s.Columns, s.Stride = 1+random.IntN(3), 1+random.IntN(3), 3
		s.Starts = []int32{int32(random.IntN(3))}
		for i := range s.Rows * s.Stride {
			s.Starts = append(s.Starts, s.Starts[i]+int32(random.IntN(1<<random.IntN(9))))
		}
		size := s.Starts[len(s.Starts)-1] + Lanes
		xs, zs, got, want := make([]float64, size), make([]float64, size), make([]int32, size), make([]int32, size)
		for i := range xs {
			xs[i], zs[i] = coordinate(), coordinate()
		}
		if got, want = got[:s.Pick(got, xs, zs)], want[:s.scan(want, xs, zs)]; !slices.Equal(got, want) {
			t.Fatalf("%+v found %v, not %v", s, got, want)
		}
	}
}
