package player

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
)

func TestHeadingHasTheLengthThatItAlwaysHadOnAmd64(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("math.Hypot has other bits here")
	}
	r := rand.New(rand.NewPCG(1, 2))
	part := func() float64 { return math.Ldexp(r.NormFloat64(), r.IntN(9)-4) * float64(r.IntN(8)) }
	for range 100_000 {
		if h := (Heading{X: part(), Z: part()}); h.length() != math.Hypot(h.X, h.Z) {
			t.Fatalf("%+v has the length %v, not %v", h, h.length(), math.Hypot(h.X, h.Z))
		}
	}
}
