package portable

import "math"

// Pow returns x to the power of y.
func Pow(x, y float64) float64 {
	switch {
	case x == 0 || y == 0 || x == 1 || !finite(x) || !finite(y):
		return math.Pow(x, y) // which returns a constant
	case x > 0:
		return pow(x, y)
	case y != math.Trunc(y):
		return math.NaN()
	case math.Abs(y) < 1<<53 && int64(y)&1 != 0:
		return -pow(-x, y)
	}
	return pow(-x, y)
}

func pow(x, y float64) float64 {
	const saturates = 1 << 64 // A larger y gives the same 0, 1 or infinity, and could overflow the product.
	return exp(fineLog(x).times(widen(min(max(y, -saturates), saturates))), 0)
}

// Cbrt returns the cube root of x.
func Cbrt(x float64) float64 {
	if !ordinary(math.Abs(x)) {
		return x
	}
	return math.Copysign(exp(log(widen(math.Abs(x))).times(third), 0), x)
}

// Hypot returns the square root of p² + q², with no needless overflow or underflow.
func Hypot(p, q float64) float64 {
	switch p, q = math.Abs(p), math.Abs(q); {
	case p > math.MaxFloat64 || q > math.MaxFloat64:
		return math.Inf(1)
	case math.IsNaN(p) || math.IsNaN(q):
		return math.NaN()
	}
	scale := 1.0
	if longer := max(p, q); longer > 0x1p300 {
		scale = 0x1p-700
	} else if longer < 0x1p-300 {
		scale = 0x1p700
	}
	p, q = mul(p, scale), mul(q, scale)
	return product(p, p).plus(product(q, q)).sqrt().hi / scale
}
