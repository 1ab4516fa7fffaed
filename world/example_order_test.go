package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// Two sheep want the one blade of grass that grows in each tick.
func Example_randomOrder() {
	grass, meals := world.DefineField[int32]("Grass", 0), ecs.Define("Meals", codec.Integer)
	eat := world.DefineTake("Eat", grass, func(sheep world.Entity, got int32) { *world.Get(sheep, meals) += got })
	graze := world.System{Name: "graze", Query: ecs.All(meals), Each: func(sheep world.Entity) {
		eat.From(sheep, ecs.BlockPos{}, 1)
	}}
	grow := world.FieldSystem{Name: "grow", Writes: []world.AnyField{grass}, Everywhere: true}
	grow.Each = func(t world.Tile) { grass.Next(t, 0)[0] = 1 }
	fed := world.DefineCount("Fed", meals, func(n *int32) bool { return *n > 0 })

	for _, order := range [][]world.Part{nil, {world.RandomOrder}} {
		w := worldtest.New(nil, `{"Name": "pen", "Bounds": {"MaxX": 1, "MaxZ": 1}}`, world.Plugin{
			Name: "sheep", Components: []ecs.Component{meals}, Parts: append(order, eat, graze, grow, fed),
		})
		w.Spawn(meals.With(0))
		w.Spawn(meals.With(0))
		w.Step(20)
		fmt.Println(w.Figure(fed).Count, "fed")
	}
	// Output:
	// 1 fed
	// 2 fed
}

// This system writes only to the entity that it visits, so its plugin may be Parallel.
func ExamplePlugin_parallel() {
	age := ecs.Define("Age", codec.Int)
	years := world.DefineFigure("Years", age, func(a *int) float64 { return float64(*a) })
	const wood = `{"Name": "wood", "Bounds": {"MaxX": 99, "MaxZ": 99},
		"Spawns": [{"Count": 1000, "Components": {"Age": 0}}]}`
	w := worldtest.New(nil, wood, world.Plugin{
		Name: "trees", Parallel: true, Components: []ecs.Component{age},
		Parts: []world.Part{years, world.System{Name: "age", Query: ecs.All(age), Each: func(tree world.Entity) {
			*world.Get(tree, age)++
		}}},
	})
	w.Step(3)
	fmt.Println(w.Figure(years).Sum)
	// Output: 3000
}
