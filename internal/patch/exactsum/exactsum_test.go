package exactsum

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/worldmesh/worldmesh/internal/wire"
)

func TestExactSumRoundsOnceHoweverItIsSplit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var parts [3]Sum
		want := new(big.Float).SetPrec(2200)
		scale, spread := r.IntN(2100)-1080, 1+r.IntN(200)
		for range 50 {
			if x := math.Ldexp(r.NormFloat64(), scale-r.IntN(spread)); !math.IsInf(x, 0) {
				parts[r.IntN(3)].Add(x)
				want.Add(want, big.NewFloat(x))
			}
		}
		var encoded wire.Writer
		parts[1].Write(&encoded)
		parts[2].Write(&encoded)
		reader := wire.Reader{Rest: encoded}
		parts[0].Merge(&reader)
		parts[0].Merge(&reader)
		if exact, _ := want.Float64(); parts[0].Float() != exact {
			t.Fatalf("got %g, want %g", parts[0].Float(), exact)
		}
	}
}
