// Package portable has the functions of package math that games and models use, with the same bits on every machine.
//
// Go may fuse a product and a sum into one instruction that rounds once, and package math does so on some processors
// and not on others. A world that calls [math.Sin] or [rand.Rand.NormFloat64] can therefore end differently on a laptop
// and on a server, or on two nodes of one run. Here every product is rounded before it is added:
//
//	angle := float64(2 * math.Pi * e.Rand().Float64())
//	sin, cos := portable.Sincos(angle)
//	speed := portable.Exp(portable.NormFloat64(e.Rand()))
//
// Each function has the name, the arguments and the special cases of its namesake. Its result is less than one unit in
// the last place from the true value, for any argument. The bits are part of this package's API, and stay the same in
// later releases.
//
// [math.Sqrt], Abs, Floor, Ceil, Round, Trunc, Mod, Min and Max are exact and need no counterpart, and nor do the
// uniform draws of a [rand.Rand].
package portable
