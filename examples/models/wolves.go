package main

import (
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Wolves, sheep and grass. Animals wander from cell to cell, any number to one. Each step costs a unit of energy, and a
// birth half of what is left. Contests go by lot: two sheep never share a tuft, nor two wolves a sheep.
var wolves = world.Plugin{
	Name:       "wolves",
	Parallel:   true,
	Components: []ecs.Component{energyType, sheepType, wolfType},
	Parts: []world.Part{
		world.RandomOrder, meadowSettings, graze, world.Populate(stockMeadow),
		world.FieldSystem{Name: "regrow", Writes: []world.AnyField{grass}, Everywhere: true, Each: regrow},
		world.System{
			Name: "sheep", Query: ecs.All(sheepType, energyType), Sees: []*world.View{grass.View()}, Each: beSheep,
		},
		world.System{Name: "wolf", Query: ecs.All(wolfType, energyType), Sees: []*world.View{prey}, Each: beWolf},
		bite.Handle(ecs.All(sheepType), beEaten),
		meal.Handle(ecs.All(energyType), func(e world.Entity, _ ecs.Ref, _ struct{}) {
			*world.Get(e, energyType) += meadowSettings.In(e.World()).Wolves.Gain
		}),
		world.DefineFigure("Sheep", sheepType, func(*struct{}) float64 { return 1 }).OnDemand(),
		world.DefineFigure("Wolves", wolfType, func(*struct{}) float64 { return 1 }).OnDemand(),
	},
}

// Meadow is the model's settings. Grass that is eaten takes Regrowth ticks to grow again.
type Meadow struct {
	Sheep, Wolves Species
	Regrowth      uint8 `codec:",min=1,max=254"`
}

// Species starts with Count animals. Each has a chance of a birth at every tick, and Gain is the energy in a meal.
type Species struct {
	Count     int     `codec:",min=0,max=50000000"`
	Fertility float64 `codec:",min=0,max=1"`
	Gain      float64 `codec:",min=0"`
}

var (
	meadowSettings      = world.DefineSettings(codec.Derive(Meadow{Species{1000, 0.06, 5}, Species{100, 0.05, 25}, 20}))
	energyType          = ecs.Define("Energy", codec.Double)
	sheepType, wolfType = ecs.Define("Sheep", world.Empty), ecs.Define("Wolf", world.Empty)
	prey                = world.DefineView("Prey", ecs.All(sheepType))
	bite, meal          = world.DefineMessage("Bite", world.Empty), world.DefineMessage("Meal", world.Empty)

	// grass is for how many ticks a cell has grown. The first sheep to take it gets all, and any other gets 0.
	grass = world.DefineField[uint8]("Grass", 0)
	graze = world.DefineTake("Graze", grass, func(e world.Entity, got uint8) {
		if got > 0 {
			*world.Get(e, energyType) += meadowSettings.In(e.World()).Sheep.Gain
		}
	})
)

func stockMeadow(p *world.Population) error {
	s, r, bounds := meadowSettings.In(p.World()), p.Rand(), p.World().Spec().Bounds
	if bounds == nil {
		return errNoBounds
	}
	grass.Fill(p, *bounds, func(_, _ int) uint8 { return uint8(min(r.IntN(2*int(s.Regrowth)), int(s.Regrowth))) })
	release := func(kind ecs.ComponentType[struct{}], s Species) {
		for range s.Count {
			cell := randomCell(r, bounds)
			p.Spawn(newAnimal(kind, 1+float64(r.Float64()*2*s.Gain), ecs.Vec3{X: float64(cell.X), Z: float64(cell.Z)}))
		}
	}
	release(sheepType, s.Sheep)
	release(wolfType, s.Wolves)
	return nil
}

func newAnimal(kind ecs.ComponentType[struct{}], energy float64, at ecs.Vec3) *ecs.Holder {
	place := ecs.TransformType.With(ecs.Transform{Position: at})
	return ecs.NewHolder(kind.With(struct{}{}), energyType.With(energy), place)
}

func regrow(t world.Tile) {
	grown := meadowSettings.In(t.World()).Regrowth
	for z := range t.Depth {
		next := grass.Next(t, z)
		for x := range next {
			next[x] = min(next[x]+1, grown)
		}
	}
}

// live has an animal starve, or else perhaps give birth, and step to one of the eight cells around it.
func live(e world.Entity, kind ecs.ComponentType[struct{}], s *Species) (alive bool) {
	energy, at, r := world.Get(e, energyType), &world.Get(e, ecs.TransformType).Position, e.Rand()
	if *energy < 1 {
		e.Despawn()
		return false
	}
	if r.Float64() < s.Fertility {
		*energy /= 2
		e.Spawn(newAnimal(kind, *energy, *at))
	}
	way := (5 + r.IntN(8)) % 9 // of the nine cells of a square, any but the fifth
	to := e.World().Confine(at.Add(ecs.Vec3{X: float64(way%3 - 1), Z: float64(way/3 - 1)}))
	*energy, at.X, at.Z = *energy-1, math.Floor(to.X), math.Floor(to.Z)
	return true
}

func beSheep(e world.Entity) {
	if s := meadowSettings.In(e.World()); live(e, sheepType, &s.Sheep) {
		if here := world.BlockAt(e.Position()); grass.Get(e, here) == s.Regrowth {
			graze.From(e, here, s.Regrowth)
		}
	}
}

// beWolf only tries to eat. The sheep decides who has eaten it.
func beWolf(e world.Entity) {
	if live(e, wolfType, &meadowSettings.In(e.World()).Wolves) {
		if near := prey.Near(e, 0); len(near) > 0 {
			bite.Send(e, near[e.Rand().IntN(len(near))].Ref(), struct{}{})
		}
	}
}

// beEaten runs for the first bite alone, since the sheep is gone before the second, from whichever side of a border.
func beEaten(e world.Entity, wolf ecs.Ref, _ struct{}) {
	meal.Send(e, wolf, struct{}{})
	e.Despawn()
}
