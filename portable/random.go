package portable

import (
	"math"
	"math/rand/v2"
)

// NormFloat64 draws from the normal distribution with mean 0 and standard deviation 1. It uses Marsaglia's polar
// method, so its numbers are not those of [rand.Rand.NormFloat64].
func NormFloat64(r *rand.Rand) float64 {
	for {
		x, y := centred(r), centred(r)
		if s := mul(x, x) + mul(y, y); 0 < s && s < 1 {
			return mul(x, math.Sqrt(mul(-2, Log(s))/s))
		}
	}
}

// ExpFloat64 draws a number above 0 from the exponential distribution with mean 1. Its numbers are not those of
// [rand.Rand.ExpFloat64].
func ExpFloat64(r *rand.Rand) float64 {
	for {
		if u := r.Float64(); u > 0 {
			return -Log(u)
		}
	}
}

// centred draws evenly from -1 to 1. The conversion rounds the product in which Float64 ends.
func centred(r *rand.Rand) float64 { return mul(float64(r.Float64())-0.5, 2) }
