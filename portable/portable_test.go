package portable_test

import (
	"encoding/binary"
	"flag"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/worldmesh/worldmesh/portable"
)

var samples = flag.Int("samples", 150, "how many arguments of each kind to compare with the true value")

// A draw gives one kind of argument. It must itself be portable.
type draw func(*rand.Rand) (x, y float64)

func sign(r *rand.Rand) float64 { return float64(r.IntN(2)*2 - 1) }

// sized returns a number whose binary exponent is even between two others.
func sized(r *rand.Rand, low, high int) float64 {
	return math.Ldexp(1+float64(r.Float64()), low+r.IntN(high-low))
}

func positive(low, high int) draw {
	return func(r *rand.Rand) (x, y float64) { return sized(r, low, high), sized(r, low, high) }
}

func signed(low, high int) draw {
	return func(r *rand.Rand) (x, y float64) {
		return math.Copysign(sized(r, low, high), sign(r)), math.Copysign(sized(r, low, high), sign(r))
	}
}

func aroundOne(r *rand.Rand) (x, y float64) {
	offset, _ := signed(-53, -1)(r)
	return 1 + offset, 0
}

func belowOne(r *rand.Rand) (x, y float64) { return math.Copysign(1-sized(r, -54, -1), sign(r)), 0 }

func quarterTurns(r *rand.Rand) (x, y float64) {
	return math.Floor(sized(r, 0, 40)) * (math.Pi / 2), 0
}

// hardestAngle is the float64 that lies nearest to a multiple of π/2.
func hardestAngle(*rand.Rand) (x, y float64) { return 6381956970095103 * 0x1p797, 0 }

// powers gives bases, with exponents that take them anywhere in the range of a float64.
func powers(base draw) draw {
	return func(r *rand.Rand) (x, y float64) {
		if x, _ = base(r); x == 1 {
			return x, 1
		}
		return x, float64(r.IntN(1500)-750) / portable.Log(x)
	}
}

type function struct {
	name       string
	ours, math func(x, y float64) float64
	truth      func(x, y number) number
	draws      []draw
	// pinned is a digest of results. Games depend on those bits, so it must never change.
	pinned uint64
}

func unary(name string, ours, theirs func(float64) float64, truth func(number) number, pinned uint64, draws ...draw,
) function {
	return function{
		name, func(x, _ float64) float64 { return ours(x) }, func(x, _ float64) float64 { return theirs(x) },
		func(x, _ number) number { return truth(x) }, draws, pinned,
	}
}

var (
	anything  = signed(-1074, 1024)
	angles    = []draw{signed(-2, 4), signed(-30, 24), anything, quarterTurns, hardestAngle}
	exponents = []draw{signed(-3, 3), signed(-60, 10), signed(8, 11), signed(-1074, 0)}
	logs      = []draw{positive(-2, 2), positive(-1074, 1024), aroundOne}
	ratios    = []draw{signed(-4, 0), signed(-60, 0), belowOne}
	pairs     = []draw{signed(-2, 2), signed(-40, 40), anything, signed(-1074, -1000), signed(1000, 1024)}

	logOf2, logOf10 = log(two), log(exactly(10))
)

var functions = []function{
	unary("Sin", portable.Sin, math.Sin, sin, 0x175015728fe4c513, angles...),
	unary("Cos", portable.Cos, math.Cos, cos, 0x9a17169b6ddf8dc8, angles...),
	unary("Tan", portable.Tan, math.Tan, func(x number) number { return quo(sin(x), cos(x)) },
		0x8d46e10f6775df33, angles...),
	unary("Asin", portable.Asin, math.Asin, func(x number) number { return atan2(x, otherLeg(x)) },
		0xf5265ee4075ccf83, ratios...),
	unary("Acos", portable.Acos, math.Acos, func(x number) number { return atan2(otherLeg(x), x) },
		0x6d721b9187eb6bac, ratios...),
	unary("Atan", portable.Atan, math.Atan, func(x number) number { return atan2(x, one) },
		0xe9b272e1e1171fcc, pairs...),
	unary("Exp", portable.Exp, math.Exp, exp, 0xc559a1b199c3f7c9, exponents...),
	unary("Exp2", portable.Exp2, math.Exp2, func(x number) number { return exp(mul(x, logOf2)) },
		0x56454c840c90c6c6, exponents...),
	unary("Expm1", portable.Expm1, math.Expm1, expm1, 0x8dd0f82dde72a54e, exponents...),
	unary("Sinh", portable.Sinh, math.Sinh, func(x number) number { return quo(sub(expm1(x), expm1(neg(x))), two) },
		0x5d8a28f5a8667125, exponents...),
	unary("Cosh", portable.Cosh, math.Cosh, func(x number) number { return quo(add(exp(x), exp(neg(x))), two) },
		0xcd0b7f4ff6c539b1, exponents...),
	unary("Tanh", portable.Tanh, math.Tanh, func(x number) number {
		m := expm1(add(x, x))
		return quo(m, add(m, two))
	}, 0x6fe2734296c108ea, exponents...),
	unary("Log", portable.Log, math.Log, log, 0xb1dfdaf20cfb45da, logs...),
	unary("Log2", portable.Log2, math.Log2, func(x number) number { return quo(log(x), logOf2) },
		0xffea28eae689b170, logs...),
	unary("Log10", portable.Log10, math.Log10, func(x number) number { return quo(log(x), logOf10) },
		0xc2d61c909efa5088, logs...),
	unary("Log1p", portable.Log1p, math.Log1p, log1p, 0x1c9504f6117b5b29, signed(-60, 0), positive(-1074, 1024)),
	unary("Cbrt", portable.Cbrt, math.Cbrt, func(x number) number { return exp(quo(log(x), exactly(3))) },
		0xfa868953c7b52d77, logs...),
	{"Atan2", portable.Atan2, math.Atan2, atan2, pairs, 0x4dfca3044dc02469},
	{"Hypot", portable.Hypot, math.Hypot, func(x, y number) number { return fresh().Sqrt(add(mul(x, x), mul(y, y))) },
		pairs, 0xf5f4d4ee8447c316},
	{"Pow", portable.Pow, math.Pow, func(x, y number) number { return exp(mul(y, log(x))) },
		[]draw{positive(-4, 4), powers(logs[0]), powers(logs[1]), powers(aroundOne)}, 0xce4863e333f66c95},
}

func (f function) each(count int, visit func(x, y, got float64)) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, next := range f.draws {
		for range count {
			x, y := next(r)
			visit(x, y, f.ours(x, y))
		}
	}
}

func TestErrorIsBelowOneUnitInTheLastPlace(t *testing.T) {
	for _, f := range functions {
		worst := 0.0
		f.each(*samples, func(x, y, got float64) {
			off := ulps(got, f.truth(exactly(x), exactly(y)))
			if worst = max(worst, off); off >= 1 {
				t.Fatalf("%s(%v, %v) = %v, which is %.2f units off", f.name, x, y, got, off)
			}
		})
		t.Logf("%s: at worst %.3f", f.name, worst)
	}
}

func digest(values []float64) uint64 {
	h := fnv.New64a()
	_ = binary.Write(h, binary.LittleEndian, values)
	return h.Sum64()
}

func TestBitsNeverChange(t *testing.T) {
	for _, f := range functions {
		var results []float64
		f.each(5000, func(_, _, got float64) { results = append(results, got) })
		if got := digest(results); got != f.pinned {
			t.Errorf("%s: the digest is %#016x, not %#016x", f.name, got, f.pinned)
		}
	}
}

func TestSpecialValuesAreThoseOfPackageMath(t *testing.T) {
	special := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN()}
	all := append([]float64{1, -1, 0.5, -0.5, 2, -2, 3, -3, 1e300, -1e300, math.MaxFloat64}, special...)
	for _, f := range functions {
		for _, x := range all {
			for _, y := range all {
				got, want := f.ours(x, y), f.math(x, y)
				if f.name == "Atan2" && want == 0 || f.name == "Atan2" && math.Abs(want) == math.Pi {
					want = math.Copysign(want, x) // Package math loses the sign of a ratio that underflows.
				}
				exact := !(math.Abs(x) <= math.MaxFloat64) || x == 0 || want == 0 || math.IsInf(want, 0)
				switch {
				case math.IsNaN(want) && math.IsNaN(got), math.Float64bits(got) == math.Float64bits(want):
				case exact || !(math.Abs(got/want-1) < 1e-12):
					t.Errorf("%s(%v, %v) = %v, want %v", f.name, x, y, got, want)
				}
			}
		}
	}
}

func TestWholeAnswersAreExact(t *testing.T) {
	for n := 1.0; n <= 22; n++ {
		power := math.Pow10(int(n))
		got := []float64{
			portable.Log10(power), portable.Log2(portable.Exp2(n)), portable.Cbrt(n * n * n), -portable.Pow(-n, 3),
			portable.Pow(10, n), portable.Pow(n*n, 0.5), portable.Hypot(5*n, 12*n),
		}
		if want := []float64{n, n, n, n * n * n, power, n, 13 * n}; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestSincosIsSinAndCos(t *testing.T) {
	functions[0].each(200, func(x, _, want float64) {
		if sin, cos := portable.Sincos(x); sin != want || cos != portable.Cos(x) {
			t.Fatalf("Sincos(%v) = %v, %v", x, sin, cos)
		}
	})
}

func TestDrawsFollowTheirDistributionsAndNeverChange(t *testing.T) {
	for name, d := range map[string]struct {
		draw   func(*rand.Rand) float64
		below  func(float64) float64
		pinned uint64
	}{
		"NormFloat64": {portable.NormFloat64, func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 },
			0x79dfe9df4c25d9e1},
		"ExpFloat64": {portable.ExpFloat64, func(x float64) float64 { return 1 - math.Exp(-x) }, 0xd57647c5d7329859},
	} {
		r, values := rand.New(rand.NewPCG(3, 4)), make([]float64, 100_000)
		for i := range values {
			values[i] = d.draw(r)
		}
		if got := digest(values); got != d.pinned {
			t.Errorf("%s: the digest is %#016x, not %#016x", name, got, d.pinned)
		}
		slices.Sort(values)
		for i, x := range values { // Kolmogorov and Smirnov's test, at a level of 0.1%.
			if n := float64(len(values)); math.Abs(d.below(x)-float64(i)/n) > 1.95/math.Sqrt(n) {
				t.Fatalf("%s: %d draws are below %v", name, i, x)
			}
		}
	}
}

func TestNothingIsFusedOnArm64(t *testing.T) {
	build := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-S", ".")
	build.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	listing, err := build.CombinedOutput()
	if err != nil || !regexp.MustCompile(`\tFMULD\t`).Match(listing) {
		t.Fatalf("no listing: %v\n%.500s", err, listing)
	}
	if fused := regexp.MustCompile(`.*\tFN?M(ADD|SUB)[DS]\t.*`).Find(listing); fused != nil {
		t.Errorf("%s", fused)
	}
}

func Benchmark(b *testing.B) {
	for _, f := range functions {
		x, y := f.draws[0](rand.New(rand.NewPCG(1, 2)))
		for _, side := range []struct {
			name string
			call func(x, y float64) float64
		}{{"portable", f.ours}, {"math", f.math}} {
			b.Run(f.name+"/"+side.name, func(b *testing.B) {
				for b.Loop() {
					side.call(x, y)
				}
			})
		}
	}
}
