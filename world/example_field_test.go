package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// An ant adds scent where it stands, and smells that from the next tick on.
func ExampleField() {
	scent := world.DefineField[float32]("Scent", 0)
	mark := world.System{Name: "mark", Query: ecs.All(ecs.TransformType), Sees: []*world.View{scent.View()}}
	mark.Each = func(ant world.Entity) {
		here := world.BlockAt(ant.Position())
		fmt.Println("it smells", scent.Get(ant, here))
		scent.Add(ant, here, 1.5)
	}
	w := worldtest.New(nil, `{"Name": "nest", "Entities": [{"Components": {"Transform": {}}}]}`,
		world.Plugin{Name: "ants", Parts: []world.Part{scent, mark}})
	w.Step(2)
	// Output:
	// it smells 0
	// it smells 1.5
}

// Grass grows in every cell, up to a height of 3.
func ExampleFieldSystem() {
	grass := world.DefineField[uint8]("Grass", 0)
	grow := world.FieldSystem{Name: "grow", Writes: []world.AnyField{grass}, Everywhere: true}
	grow.Each = func(t world.Tile) {
		for z := range t.Depth {
			row := grass.Next(t, z)
			for x := range row {
				row[x] = min(row[x]+1, 3)
			}
		}
	}
	height := grass.Figure("Height")
	w := worldtest.New(nil, `{"Name": "lawn", "Bounds": {"MaxX": 10, "MaxZ": 10}}`,
		world.Plugin{Name: "lawn", Parts: []world.Part{grow, height}})
	w.Step(5)
	fmt.Println(w.Figure(height).Sum)
	// Output: 300
}

// Two sheep each want 3 from a cell that holds 5.
func ExampleTake() {
	grass := world.DefineField[int32]("Grass", 5)
	eat := world.DefineTake("Eat", grass, func(_ world.Entity, got int32) { fmt.Println("a sheep gets", got) })
	graze := world.System{Name: "graze", Query: ecs.All(ecs.TransformType), Each: func(sheep world.Entity) {
		eat.From(sheep, world.BlockAt(sheep.Position()), 3)
	}}
	const sheep = `{"Components": {"Transform": {}}}`
	w := worldtest.New(nil, `{"Name": "meadow", "Entities": [`+sheep+`,`+sheep+`]}`,
		world.Plugin{Name: "sheep", Parts: []world.Part{eat, graze, world.RandomOrder}})
	w.Step(2)
	// Unordered output:
	// a sheep gets 3
	// a sheep gets 2
}

func ExampleFigure_Histogram() {
	depth := world.DefineField[int32]("Depth", 0)
	depths := depth.Figure("Depth").Histogram(2, 7)
	shore := world.Populate(func(p *world.Population) error {
		depth.Fill(p, *p.World().Spec().Bounds, func(x, _ int) int32 { return int32(x) })
		return nil
	})
	w := worldtest.New(nil, `{"Name": "bay", "Bounds": {"MaxX": 10, "MaxZ": 1}}`,
		world.Plugin{Name: "sea", Parts: []world.Part{depths, shore}})
	for i := range 3 {
		bin := w.Figure(depths.Bin(i))
		fmt.Println(bin.Name, bin.Count)
	}
	// Output:
	// Depth_0 2
	// Depth_1 5
	// Depth_2 3
}

// Of the cells that are warm at all, how many are hot, and how far east do those reach?
func ExampleField_FigureBy() {
	heat := world.DefineField[float64]("Heat", 0)
	hot := heat.FigureBy("Hot", func(x, _ int, value float64) (float64, bool) { return float64(x), value > 50 })
	fire := world.Populate(func(p *world.Population) error {
		heat.Fill(p, world.Bounds{MaxX: 10, MaxZ: 1}, func(x, _ int) float64 { return float64(100 - 10*x) })
		return nil
	})
	w := worldtest.New(nil, `{"Name": "hearth"}`, world.Plugin{Name: "fire", Parts: []world.Part{hot, fire}})
	fmt.Println(w.Figure(hot).Count, w.Figure(hot).Max)
	// Output: 5 4
}
