package portable

import "math"

// Atan returns the arctangent of x, in radians.
func Atan(x float64) float64 { return Atan2(x, 1) }

// Atan2 returns the angle of the point (x, y), in radians from -π to π.
func Atan2(y, x float64) float64 {
	if y == 0 || x == 0 || !finite(y) || !finite(x) {
		return math.Atan2(y, x) // which returns a constant
	}
	// Only the ratio matters, so the two are brought near 1, where nothing overflows.
	const negligible = 64
	rise, yExponent := math.Frexp(math.Abs(y))
	run, xExponent := math.Frexp(x)
	if x > 0 && yExponent-xExponent < -negligible {
		return y / x
	}
	rise = math.Ldexp(rise, min(max(yExponent-xExponent, -negligible), negligible))
	return math.Copysign(angle(widen(rise), widen(run)).hi, y)
}

// Asin returns the arcsine of x, in radians.
func Asin(x float64) float64 {
	switch size := math.Abs(x); {
	case size < tiny:
		return x
	case size <= 1:
		return math.Copysign(angle(widen(size), otherLeg(x)).hi, x)
	}
	return math.NaN()
}

// Acos returns the arccosine of x, in radians.
func Acos(x float64) float64 {
	if math.Abs(x) <= 1 {
		return angle(otherLeg(x), widen(x)).hi
	}
	return math.NaN()
}

// otherLeg returns the square root of 1 - x².
func otherLeg(x float64) wide { return sum(1, -x).times(sum(1, x)).sqrt() }

// arcOfEighths holds the arctangents of 0, 1/8, 2/8 and so on.
var arcOfEighths = [...]wide{
	{0, 0},
	{0x1.fd5ba9aac2f6ep-4, -0x1.cd37686760c17p-59},
	{0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
	{0x1.6f61941e4def1p-2, -0x1.c63aae6f6e918p-56},
	{0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
	{0x1.1e00babdefeb4p-1, -0x1.928df287a668fp-58},
	{0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
	{0x1.700a7c5784634p-1, -0x1.8c34d25aadef6p-56},
	{0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55},
}

// arcTail is the Taylor series of the arctangent from x³.
var arcTail = []float64{-1. / 3, 1. / 5, -1. / 7, 1. / 9, -1. / 11, 1. / 13, -1. / 15}

// angle is Atan2 for a y that is not negative.
func angle(y, x wide) wide {
	switch {
	case x.hi < 0:
		return halfPi.scaled(2).plus(angle(y, x.neg()).neg())
	case y.hi > x.hi:
		return halfPi.plus(angle(x, y).neg())
	}
	// Turning the point back by the nearest angle in the table leaves a slope t of at most 1/16.
	eighths := math.RoundToEven(mul(y.hi/x.hi, 8))
	slope := widen(mul(eighths, 0.125))
	t := y.plus(x.times(slope).neg()).over(x.plus(y.times(slope)))
	z := mul(t.hi, t.hi)
	return arcOfEighths[int(eighths)].plus(refine(t.hi, t.lo+mul(mul(t.hi, z), polynomial(z, arcTail))))
}
