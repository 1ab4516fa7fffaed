package portable

import "math"

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if !ordinary(x) {
		return specialLog(x)
	}
	return log(widen(x)).hi
}

// Log2 returns the binary logarithm of x.
func Log2(x float64) float64 {
	if !ordinary(x) {
		return specialLog(x)
	}
	return log(widen(x)).over(ln2).hi
}

var ln10 = wide{math.Ln10, math.Ln10 - 0x1.26bb1bbb55516p1}

// Log10 returns the decimal logarithm of x.
func Log10(x float64) float64 {
	if !ordinary(x) {
		return specialLog(x)
	}
	return log(widen(x)).over(ln10).hi
}

// Log1p returns Log(1 + x), and is accurate when x is near zero.
func Log1p(x float64) float64 {
	switch {
	case math.Abs(x) < tiny*tiny:
		return x
	case !ordinary(1 + x):
		return specialLog(1 + x)
	}
	return log(sum(1, x)).hi
}

func ordinary(x float64) bool { return 0 < x && x <= math.MaxFloat64 }

func specialLog(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x > 0:
		return x
	}
	return math.NaN()
}

// splitLog returns the logarithm of x as k×ln 2 + 2×atanh s, with s within 0.172 of zero.
func splitLog(x wide) (kLn2, s wide) {
	m, k := math.Frexp(x.hi)
	if m < math.Sqrt2/2 {
		m, k = m+m, k-1
	}
	lo := math.Ldexp(x.lo, -k)
	s = sum(m-1, lo).over(sum(m, 1).plus(widen(lo)))
	return refine(mul(float64(k), ln2Head), mul(float64(k), ln2Tail)), s
}

// atanhTail is the Taylor series of the inverse hyperbolic tangent from x³.
var atanhTail = []float64{
	1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11, 1. / 13, 1. / 15, 1. / 17, 1. / 19, 1. / 21, 1. / 23, 1. / 25,
}

// log is good to about 57 bits.
func log(x wide) wide {
	kLn2, s := splitLog(x)
	z := mul(s.hi, s.hi)
	return kLn2.plus(refine(s.hi, s.lo+mul(mul(s.hi, z), polynomial(z, atanhTail))).scaled(2))
}

var (
	third = wide{1. / 3, 1./3 - 0x1.5555555555555p-2}
	fifth = wide{1. / 5, 1./5 - 0x1.999999999999ap-3}
)

// fineLog is good to about 68 bits. A power needs those, since it magnifies the error by up to expLimit.
func fineLog(x float64) wide {
	kLn2, s := splitLog(widen(x))
	z := s.times(s)
	series := third.plus(z.times(fifth.plus(widen(mul(z.hi, polynomial(z.hi, atanhTail[2:]))))))
	return kLn2.plus(s.plus(s.times(z).times(series)).scaled(2))
}
