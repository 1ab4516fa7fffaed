package portable

import "math"

// mul is how this package multiplies. The conversion rounds the product, which forbids fusing it with a sum.
func mul(a, b float64) float64 { return float64(a * b) }

// polynomial returns c[0] + c[1]x + c[2]x² and so on.
func polynomial(x float64, c []float64) float64 {
	y := c[len(c)-1]
	for i := len(c) - 2; i >= 0; i-- {
		y = mul(y, x) + c[i]
	}
	return y
}

// wide is a number of about 100 bits, as the sum of the nearest float64 and what that leaves. The functions work in it
// wherever a rounding would show in the result. Its products need operands below 2^995.
type wide struct{ hi, lo float64 }

// sum returns a + b exactly.
func sum(a, b float64) wide {
	s := a + b
	ofB := s - a
	return wide{s, (a - (s - ofB)) + (b - ofB)}
}

// refine is sum for a correction that is no larger than a.
func refine(a, correction float64) wide {
	s := a + correction
	return wide{s, correction - (s - a)}
}

// product returns a × b exactly, by Dekker's method.
func product(a, b float64) wide {
	a1, a2 := halves(a)
	b1, b2 := halves(b)
	p := mul(a, b)
	return wide{p, mul(a1, b1) - p + mul(a1, b2) + mul(a2, b1) + mul(a2, b2)}
}

// halves splits x into two numbers of 26 bits, whose products need no rounding.
func halves(x float64) (hi, lo float64) {
	spread := mul(x, 1<<27+1)
	hi = spread - (spread - x)
	return hi, x - hi
}

func widen(x float64) wide { return wide{hi: x} }

func (a wide) neg() wide { return wide{-a.hi, -a.lo} }

func (a wide) plus(b wide) wide {
	s := sum(a.hi, b.hi)
	return refine(s.hi, s.lo+(a.lo+b.lo))
}

func (a wide) times(b wide) wide {
	p := product(a.hi, b.hi)
	return refine(p.hi, p.lo+(mul(a.hi, b.lo)+mul(a.lo, b.hi)))
}

// scaled is times for a power of two.
func (a wide) scaled(by float64) wide { return wide{mul(a.hi, by), mul(a.lo, by)} }

func (a wide) over(b wide) wide {
	q := a.hi / b.hi
	p := product(q, b.hi)
	return refine(q, (a.hi-p.hi-p.lo+a.lo-mul(q, b.lo))/b.hi)
}

func (a wide) sqrt() wide {
	root := math.Sqrt(a.hi)
	if root == 0 {
		return wide{}
	}
	square := product(root, root)
	return refine(root, (a.hi-square.hi-square.lo+a.lo)/(root+root))
}

// tiny is the size below which x² is lost beside 1, so that the sine of x is x, and likewise for its relatives.
const tiny = 0x1p-28

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
