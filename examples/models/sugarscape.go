package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Epstein and Axtell's Sugarscape. Foragers eat the sugar of their cells, and move to the richest free one in sight.
// One that starves or grows old is replaced. They start nearly equal, and a few end up with most of the wealth.
var sugarscape = world.Plugin{
	Name:       "sugarscape",
	Parallel:   true,
	Components: []ecs.Component{foragerType},
	Parts: []world.Part{
		world.RandomOrder, sugarSettings, scape, world.Populate(raiseHills),
		world.FieldSystem{
			Name: "growback", Writes: []world.AnyField{sugar}, Reads: []world.AnyField{soil}, Each: growBack,
		},
		world.System{
			Name: "forage", Query: ecs.All(foragerType), Sees: []*world.View{scape.View(), sugar.View()}, Each: forage,
		},
		world.DefineFigure("Wealth", foragerType, func(f *Forager) float64 { return float64(f.Wealth) }).OnDemand(),
	},
}

// Scape is the model's settings. Each forager sees from 1 to Vision cells along X and Z.
type Scape struct {
	Foragers int   `codec:",min=0"`
	Vision   int16 `codec:",min=1,max=64"`
}

// Forager burns Metabolism of its Wealth at each tick.
type Forager struct{ Wealth, Metabolism, Vision, TicksLeft int16 }

var (
	sugarSettings = world.DefineSettings(codec.Derive(Scape{Foragers: 250, Vision: 6}))
	foragerType   = ecs.Define("Forager", codec.Derive(Forager{Metabolism: 1, Vision: 1, TicksLeft: 100}))
	sugar, soil   = world.DefineField[uint8]("Sugar", 0), world.DefineField[uint8]("Soil", 0)

	scape = world.DefineLattice("Scape", foragerType).
		Within(func(w *world.World) int { return int(sugarSettings.In(w).Vision) })
)

// hills gives the most sugar that a cell can hold. There are two peaks in every square of 50 cells.
func hills(x, z int) uint8 {
	x, z = (x%50+50)%50, (z%50+50)%50
	nearest := min((x-15)*(x-15)+(z-35)*(z-35), (x-35)*(x-35)+(z-15)*(z-15))
	return uint8(max(4-int(math.Sqrt(float64(nearest)))/5, 0))
}

func raiseHills(p *world.Population) error {
	bounds := p.World().Spec().Bounds
	if bounds == nil {
		return errNoBounds
	}
	soil.Fill(p, *bounds, hills)
	sugar.Fill(p, *bounds, hills)
	s := sugarSettings.In(p.World())
	return scape.Scatter(p, s.Foragers, func(int) *ecs.Holder { return newForager(s, p.Rand()) })
}

func newForager(s *Scape, r *rand.Rand) *ecs.Holder {
	between := func(low, high int16) int16 { return low + int16(r.IntN(int(high-low+1))) }
	f := Forager{between(5, 25), between(1, 4), between(1, s.Vision), between(60, 100)}
	return ecs.NewHolder(foragerType.With(f))
}

func growBack(t world.Tile) {
	for z := range t.Depth {
		next, most := sugar.Next(t, z), soil.Row(t, 0, z)
		for x := range next {
			next[x] = min(next[x]+1, most[x])
		}
	}
}

// forage needs no Take to eat, since nobody else stands in its cell.
func forage(e world.Entity) {
	f, here, r := world.Get(e, foragerType), world.BlockAt(e.Position()), e.Rand()
	f.Wealth += int16(sugar.Get(e, here)) - f.Metabolism
	sugar.Set(e, here, 0)
	if f.TicksLeft--; f.Wealth <= 0 || f.TicksLeft <= 0 {
		e.Despawn()
		cells := randomCells(r, e.World().Spec().Bounds)
		scape.Spawn(e, newForager(sugarSettings.In(e.World()), r), cells[:]...)
		return
	}
	// The richest cell comes first, then the nearest, and then any. The lowest byte of a rank says which cell it is.
	free := scape.Free(e, world.Cross(int(f.Vision)))
	ranks, choices := make([]uint32, 0, 32), make([]ecs.BlockPos, 0, 32)
	for i, cell := range free {
		if amount := sugar.Get(e, cell); amount > 0 {
			far := steps(e.World(), here, cell, f.Vision)
			ranks = append(ranks, uint32(^amount)<<24|far<<16|r.Uint32()&0xff00|uint32(i))
		}
	}
	slices.Sort(ranks)
	for _, rank := range ranks {
		choices = append(choices, free[uint8(rank)])
	}
	scape.Claim(e, choices...)
}

// steps returns how far away a cell that is in sight lies.
func steps(w *world.World, a, b ecs.BlockPos, vision int16) uint32 {
	if d := a.X - b.X + a.Z - b.Z; max(d, -d) <= int32(vision) {
		return uint32(max(d, -d))
	}
	// It is round the other side of a torus.
	way := w.Offset(ecs.Vec3{X: float64(a.X), Z: float64(a.Z)}, ecs.Vec3{X: float64(b.X), Z: float64(b.Z)})
	return uint32(math.Abs(way.X + way.Z))
}
