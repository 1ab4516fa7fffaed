package world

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
		var parts [3]exactSum
		want := new(big.Float).SetPrec(2200)
		scale, spread := r.IntN(2100)-1080, 1+r.IntN(200)
		for range 50 {
			if x := math.Ldexp(r.NormFloat64(), scale-r.IntN(spread)); finite(x) {
				parts[r.IntN(3)].add(x)
				want.Add(want, big.NewFloat(x))
			}
		}
		var encoded wire.Writer
		parts[1].write(&encoded)
		parts[2].write(&encoded)
		reader := wire.Reader{Rest: encoded}
		parts[0].merge(&reader)
		parts[0].merge(&reader)
		if exact, _ := want.Float64(); parts[0].float() != exact {
			t.Fatalf("got %g, want %g", parts[0].float(), exact)
		}
	}
}
