package main

import (
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

// Animal is what wolves and sheep have in common. Each tick costs one unit of energy.
type Animal struct {
	Energy float64
	// Fertility is the chance of a birth in each tick.
	Fertility float64
}

// Rules can be changed in the world file, or for one run with --set meadow.Regrowth=0.05.
type Rules struct {
	GrassEnergy, SheepEnergy float64
	// Regrowth is the chance that bare ground turns to grass in each tick.
	Regrowth float64
	// Pounce is how near a wolf must be to a sheep.
	Pounce float64
}

var (
	animalType = ecs.Define("Animal", codec.Derive(Animal{Energy: 10, Fertility: 0.04}))
	sheepType  = ecs.Define("Sheep", world.Empty)
	wolfType   = ecs.Define("Wolf", world.Empty)

	rules = world.DefineSettings(codec.Derive(Rules{GrassEnergy: 5, SheepEnergy: 20, Regrowth: 0.03, Pounce: 0.56}))
	prey  = world.DefineView("Prey", ecs.All(sheepType))

	grazed = world.DefineBlockOutcome("Grazed")
	bite   = world.DefineMessage("Bite", world.Empty)
	meal   = world.DefineMessage("Meal", world.Empty)

	animals = ecs.All(animalType, motion.VelocityType, ecs.TransformType)
)

var meadow = world.Plugin{
	Name:       "meadow",
	Parallel:   true,
	Needs:      []string{"motion"},
	Components: []ecs.Component{animalType, sheepType, wolfType},
	Parts: []world.Part{
		rules,
		world.Terrain(func(_ *world.World, _ ecs.ChunkPos, blocks *ecs.BlockChunk) {
			blocks.FillLayers(ground, ground+1, grass)
		}),

		world.System{Name: "graze", Query: animals.All(sheepType), Sees: []*world.View{world.Blocks}, Each: graze},
		world.System{Name: "hunt", Query: animals.All(wolfType), Sees: []*world.View{prey}, Each: hunt},
		world.System{Name: "live", Query: animals, Before: []string{motion.System}, Each: live},
		world.BlockSystem{Name: "regrow", Block: dirt.Name, Each: regrow},

		grazed.Handle(animals, swallowGrass),
		bite.Handle(ecs.All(sheepType), beEaten),
		meal.Handle(animals, swallowSheep),

		world.DefineFigure("Sheep", sheepType, one),
		world.DefineFigure("Wolves", wolfType, one),
	},
}

const ground = 0

var grass, dirt = ecs.Cell{Name: "Grass"}, ecs.Cell{Name: "Dirt"}

func one(*struct{}) float64 { return 1 }

// live spends a tick's energy on a step of one block, and sometimes half of the rest on a birth.
func live(e world.Entity) {
	animal, r := world.Get(e, animalType), e.Rand()
	if animal.Energy--; animal.Energy < 0 {
		e.Despawn()
		return
	}
	heading := &world.Get(e, motion.VelocityType).Velocity
	x, z := float64(heading.X*e.Dt())+r.Float64()-0.5, float64(heading.Z*e.Dt())+r.Float64()-0.5
	if length := math.Sqrt(float64(x*x)+float64(z*z)) * e.Dt(); length > 0 {
		heading.X, heading.Z = x/length, z/length
	}
	if r.Float64() < animal.Fertility {
		animal.Energy /= 2
		species := sheepType
		if world.Has(e, wolfType) {
			species = wolfType
		}
		e.Spawn(ecs.NewHolder(species.With(struct{}{}), animalType.With(*animal),
			ecs.TransformType.With(ecs.Transform{Position: e.Position()}), motion.VelocityType.With(motion.Velocity{})))
	}
}

// graze only tries. Of two sheep on one tuft, one finds it still there.
func graze(e world.Entity) {
	below := world.BlockAt(e.Position())
	if below.Y = ground; e.Block(below) == grass {
		e.PlaceBlockIf(grass.Name, world.Block{At: below, Cell: dirt}, grazed)
	}
}

func swallowGrass(e world.Entity, _ ecs.Ref, outcome world.BlockOutcome) {
	if outcome.Done {
		world.Get(e, animalType).Energy += rules.In(e.World()).GrassEnergy
	}
}

func regrow(site world.Site) {
	if site.Rand().Float64() < rules.In(site.World()).Regrowth {
		site.SetBlock(site.At, grass)
	}
}

// hunt only tries, too: the sheep decides who has eaten it.
func hunt(e world.Entity) {
	if sheep := prey.Nearest(e, rules.In(e.World()).Pounce); sheep != nil {
		bite.Send(e, sheep.Ref(), struct{}{})
	}
}

// beEaten runs for the first bite alone, since the sheep is gone before the second, from whichever side of a border.
func beEaten(e world.Entity, wolf ecs.Ref, _ struct{}) {
	meal.Send(e, wolf, struct{}{})
	e.Despawn()
}

func swallowSheep(e world.Entity, _ ecs.Ref, _ struct{}) {
	world.Get(e, animalType).Energy += rules.In(e.World()).SheepEnergy
}
