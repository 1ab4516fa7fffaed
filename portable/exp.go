package portable

import "math"

// Exp returns e to the power of x.
func Exp(x float64) float64 { return exp(widen(x), 0) }

// Exp2 returns 2 to the power of x.
func Exp2(x float64) float64 {
	if math.Abs(x) > 2*expLimit {
		return Exp(x)
	}
	return exp(ln2.times(widen(x)), 0)
}

// Expm1 returns Exp(x) - 1, and is accurate when x is near zero.
func Expm1(x float64) float64 {
	switch {
	case math.Abs(x) < tiny*tiny:
		return x
	case math.Abs(x) < dwarfs:
		return expm1(x).hi
	}
	return Exp(x) - 1
}

// Sinh returns the hyperbolic sine of x.
func Sinh(x float64) float64 {
	switch size := math.Abs(x); {
	case size < tiny:
		return x
	case size < dwarfs:
		m := expm1(size)
		return math.Copysign(mul(m.plus(m.over(m.plus(widen(1)))).hi, 0.5), x)
	default:
		return math.Copysign(exp(widen(size), -1), x)
	}
}

// Cosh returns the hyperbolic cosine of x.
func Cosh(x float64) float64 {
	if x = math.Abs(x); x < dwarfs {
		e := expm1(x).plus(widen(1))
		return mul(e.plus(widen(1).over(e)).hi, 0.5)
	}
	return exp(widen(x), -1)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh(x float64) float64 {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return math.NaN()
	case size < tiny:
		return x
	case size < dwarfs:
		m := expm1(size + size)
		return math.Copysign(m.over(m.plus(widen(2))).hi, x)
	}
	return math.Copysign(1, x)
}

const (
	// expLimit is a power of e that is beyond any float64, as is its inverse.
	expLimit = 750
	// dwarfs is a power of e beside which 1 is lost.
	dwarfs = 42

	// ln2Head has 32 bits, so its product with an exponent is exact.
	ln2Head = 0xb17217f7p-32
	ln2Tail = math.Ln2 - ln2Head
)

var ln2 = sum(ln2Head, ln2Tail)

// exp returns e to the power of x, times 2 to the power of shift.
func exp(x wide, shift int) float64 {
	switch {
	case math.IsNaN(x.hi):
		return math.NaN()
	case x.hi > expLimit:
		return math.Inf(1)
	case x.hi < -expLimit:
		return 0
	}
	k, m := splitExp(x)
	return math.Ldexp(widen(1).plus(m).hi, k+shift)
}

// expm1 is for an x within 2×dwarfs of zero.
func expm1(x float64) wide {
	k, m := splitExp(widen(x))
	power := math.Ldexp(1, k)
	return m.scaled(power).plus(sum(power, -1))
}

// expTail is the Taylor series of the exponential from x³.
var expTail = []float64{
	1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320, 1. / 362880, 1. / 3628800, 1. / 39916800,
	1. / 479001600, 1. / 6227020800, 1. / 87178291200,
}

// splitExp returns e to the power of x as 2^k × (1 + m).
func splitExp(x wide) (k int, m wide) {
	n := math.RoundToEven(mul(x.hi, math.Log2E))
	r := sum(x.hi-mul(n, ln2Head), x.lo-mul(n, ln2Tail))
	z := product(r.hi, r.hi)
	m = refine(r.hi, mul(z.hi, 0.5))
	small := mul(mul(z.hi, r.hi), polynomial(r.hi, expTail)) + mul(z.lo, 0.5) + mul(r.lo, 1+m.hi)
	return int(n), refine(m.hi, m.lo+small)
}
