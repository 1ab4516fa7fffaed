package portable

import (
	"math"
	"math/bits"
)

// Sin returns the sine of x radians.
func Sin(x float64) float64 {
	switch {
	case !finite(x):
		return math.NaN()
	case math.Abs(x) < tiny:
		return x
	}
	return sine(reduce(x)).hi
}

// Cos returns the cosine of x radians.
func Cos(x float64) float64 {
	if !finite(x) {
		return math.NaN()
	}
	quarters, rest := reduce(x)
	return sine(quarters+1, rest).hi
}

// Sincos returns Sin(x) and Cos(x).
func Sincos(x float64) (sin, cos float64) {
	if !finite(x) || math.Abs(x) < tiny {
		return Sin(x), Cos(x)
	}
	quarters, rest := reduce(x)
	return sine(quarters, rest).hi, sine(quarters+1, rest).hi
}

// Tan returns the tangent of x radians.
func Tan(x float64) float64 {
	if !finite(x) || math.Abs(x) < tiny {
		return Sin(x)
	}
	quarters, rest := reduce(x)
	return sine(quarters, rest).over(sine(quarters+1, rest)).hi
}

// The Taylor series of the sine from x⁵, and of the cosine from x⁴.
var (
	sineTail = []float64{
		1. / 120, -1. / 5040, 1. / 362880, -1. / 39916800, 1. / 6227020800, -1. / 1307674368000, 1. / 355687428096000,
	}
	cosineTail = []float64{
		1. / 24, -1. / 720, 1. / 40320, -1. / 3628800, 1. / 479001600, -1. / 87178291200, 1. / 20922789888000,
		-1. / 6402373705728000,
	}
)

// sine returns the sine of so many quarter turns and r, which is within about π/4 of zero.
func sine(quarters int, r wide) (y wide) {
	x, z := r.hi, product(r.hi, r.hi)
	if quarters&1 == 0 {
		cube := product(x, z.hi)
		small := mul(mul(cube.hi, z.hi), polynomial(z.hi, sineTail)) - (cube.lo+mul(x, z.lo))/6
		y = refine(x, -cube.hi/6)
		y = refine(y.hi, y.lo+(small+mul(r.lo, 1-mul(z.hi, 0.5))))
	} else {
		small := mul(mul(z.hi, z.hi), polynomial(z.hi, cosineTail)) - mul(z.lo, 0.5)
		y = refine(1, -mul(z.hi, 0.5))
		y = refine(y.hi, y.lo+(small-mul(r.lo, x)))
	}
	if quarters&2 != 0 {
		return y.neg()
	}
	return y
}

// π/2 in pieces. The first three have 33 bits each, so their products with a count below 2^20 are exact.
const (
	halfPi1 = 0x1921fb544p-32
	halfPi2 = 0x85a308d3p-65
	halfPi3 = 0x2633145cp-98
	halfPi4 = math.Pi/2 - halfPi1 - halfPi2 - halfPi3
)

var halfPi = wide{math.Pi / 2, math.Pi/2 - 0x1.921fb54442d18p0}

// reduce returns the nearest whole number of quarter turns in x, of which two bits count, and what they leave.
func reduce(x float64) (quarters int, rest wide) {
	switch {
	case math.Abs(x) <= math.Pi/4:
		return 0, widen(x)
	case x >= 1<<20:
		return reduceLarge(x)
	case x <= -1<<20:
		quarters, rest = reduceLarge(-x)
		return -quarters, rest.neg()
	}
	n := math.RoundToEven(mul(x, 2/math.Pi))
	rest = sum(x-mul(n, halfPi1), -mul(n, halfPi2))
	return int(n), rest.plus(sum(-mul(n, halfPi3), -mul(n, halfPi4)))
}

// twoOverPi is 2/π in binary, with the point after the first word.
var twoOverPi = [...]uint64{
	0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
	0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
	0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
	0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
}

// reduceLarge is Payne and Hanek's reduction. It multiplies x by just 192 bits of 2/π: those before them add only whole
// turns, and those after them are too small to matter.
func reduceLarge(x float64) (quarters int, rest wide) {
	fraction, exponent := math.Frexp(x)
	mantissa, start := uint64(mul(fraction, 1<<53)), uint(exponent-53+62)
	var turns [3]uint64 // The point is before the first bit.
	var carry uint64
	for i := len(turns) - 1; i >= 0; i-- {
		words := twoOverPi[start/64+uint(i):]
		hi, lo := bits.Mul64(mantissa, words[0]<<(start%64)|words[1]>>(64-start%64))
		turns[i], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
	quarters = int((turns[0] + 1<<61) >> 62)
	// What is left is signed. Adding its pieces from the top makes a cancellation among them exact.
	left := int64(turns[0]<<2) >> 2
	unit := 0x1p-30
	for _, piece := range [...]int64{
		left >> 32, left & math.MaxUint32,
		int64(turns[1] >> 32), int64(turns[1] & math.MaxUint32), int64(turns[2] >> 32),
	} {
		rest, unit = rest.plus(widen(mul(float64(piece), unit))), mul(unit, 0x1p-32)
	}
	return quarters, rest.times(halfPi)
}
