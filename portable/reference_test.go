package portable_test

import (
	"math"
	"math/big"
)

// This file works out true values, in arbitrary precision and with nothing from the package.

const precision = 200

type number = *big.Float

func fresh() number            { return new(big.Float).SetPrec(precision) }
func exactly(x float64) number { return fresh().SetFloat64(x) }
func add(a, b number) number   { return fresh().Add(a, b) }
func sub(a, b number) number   { return fresh().Sub(a, b) }
func mul(a, b number) number   { return fresh().Mul(a, b) }
func quo(a, b number) number   { return fresh().Quo(a, b) }
func neg(a number) number      { return fresh().Neg(a) }

var (
	one, two = exactly(1), exactly(2)
	// turn is 2π, to enough bits to reduce any float64. Newton's method finds it as a zero of the sine.
	turn = func() number {
		x := new(big.Float).SetPrec(1400).SetFloat64(2 * math.Pi)
		for range 4 {
			x.Sub(x, series(x, new(big.Float).Neg(new(big.Float).Mul(x, x)), 2))
		}
		return x
	}()
)

// series sums a Taylor series whose powers of x rise from 1 by step, to the precision of x. ratio is x to that step.
func series(x, ratio number, step int) number {
	total, term := new(big.Float).Copy(x), new(big.Float).Copy(x)
	for n := 1; term.Sign() != 0 && term.MantExp(nil) > x.MantExp(nil)-int(x.Prec()); {
		term.Mul(term, ratio)
		for range step {
			n++
			term.Quo(term, big.NewFloat(float64(n)))
		}
		total.Add(total, term)
	}
	return total
}

// shiftedSin returns the sine of x and so many turns.
func shiftedSin(x number, turns float64) number {
	long := func() number { return new(big.Float).SetPrec(turn.Prec()) }
	x = long().Add(x, long().Mul(turn, big.NewFloat(turns)))
	whole, _ := long().Quo(x, turn).Int(nil)
	x = fresh().Sub(x, long().Mul(turn, long().SetInt(whole)))
	return series(x, neg(mul(x, x)), 2)
}

func sin(x number) number { return shiftedSin(x, 0) }
func cos(x number) number { return shiftedSin(x, 0.25) }

func expm1(x number) number {
	if x.MantExp(nil) > 0 {
		return sub(exp(x), one)
	}
	return series(x, x, 1)
}

func exp(x number) number {
	if x.MantExp(nil) > 0 {
		root := exp(quo(x, two))
		return mul(root, root)
	}
	return add(one, expm1(x))
}

// log takes two of Newton's steps from the logarithm of package math.
func log(x number) number {
	mantissa := fresh()
	exponent := x.MantExp(mantissa)
	near, _ := mantissa.Float64()
	y := exactly(math.Log(near) + float64(float64(exponent)*math.Ln2))
	for range 2 {
		y = add(y, sub(quo(x, exp(y)), one))
	}
	return y
}

func log1p(x number) number {
	if x.MantExp(nil) < -60 {
		return sub(x, quo(mul(x, x), two))
	}
	return log(add(one, x))
}

// atan2 corrects the angle of package math by the tangent of what that misses.
func atan2(y, x number) number {
	nearY, _ := y.Float64()
	nearX, _ := x.Float64()
	a := exactly(math.Copysign(math.Atan2(nearY, nearX), nearY))
	s, c := sin(a), cos(a)
	return add(a, quo(sub(mul(y, c), mul(x, s)), add(mul(x, c), mul(y, s))))
}

func otherLeg(x number) number { return fresh().Sqrt(sub(one, mul(x, x))) }

// ulps returns how far got is from the truth, in units in the last place.
func ulps(got float64, truth number) float64 {
	if nearest, _ := truth.Float64(); got == nearest && math.IsInf(got, 0) {
		return 0
	} else if math.IsNaN(got) {
		return math.Inf(1)
	}
	units, _ := fresh().SetMantExp(sub(exactly(got), truth), -max(truth.MantExp(nil)-53, -1074)).Float64()
	return math.Abs(units)
}
