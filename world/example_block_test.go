package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// Terrain is generated wherever it is needed, and only what differs from it is stored.
func ExampleTerrain() {
	ground := world.Terrain(func(_ *world.World, _ ecs.ChunkPos, blocks *ecs.BlockChunk) {
		blocks.FillLayers(0, 60, ecs.Cell{Name: "Stone"})
	})
	w := worldtest.New(nil, `{"Name": "flat"}`, world.Plugin{Name: "ground", Parts: []world.Part{ground}})
	hole := ecs.BlockPos{X: 9000, Y: 10}
	w.PutBlock(world.Block{At: hole})
	fmt.Printf("%q %q\n", w.Block(hole).Name, w.Block(hole.Add(1, 0, 0)).Name)
	// Output: "" "Stone"
}

func ExamplePopulation_Place() {
	wall := world.Populate(func(p *world.Population) error {
		for x := int32(-2); x < 2; x++ {
			p.Place(world.Block{At: ecs.BlockPos{X: x}, Cell: ecs.Cell{Name: "Brick"}})
		}
		return nil
	})
	w := worldtest.New(nil, `{"Name": "yard"}`, world.Plugin{Name: "wall", Parts: []world.Part{wall}})
	fmt.Printf("%q %q\n", w.Block(ecs.BlockPos{X: -2}).Name, w.Block(ecs.BlockPos{X: 2}).Name)
	// Output: "Brick" ""
}

func ExampleBlockSystem() {
	hatch := world.BlockSystem{Name: "hatch", Block: "Egg", Each: func(egg world.Site) {
		egg.Spawn(ecs.NewHolder(ecs.TransformType.With(ecs.Transform{Position: egg.Position()})))
		egg.SetBlock(egg.At, ecs.Cell{Name: "Shell"})
	}}
	w := worldtest.New(nil, `{"Name": "nest", "Blocks": [{"X": -3, "Y": 64, "Z": 7, "Name": "Egg"}]}`,
		world.Plugin{Name: "eggs", Parts: []world.Part{hatch}})
	w.Step(5)
	for _, chick := range w.Refs() {
		at := worldtest.Get(w, chick, ecs.TransformType).Position
		fmt.Println(at, w.Block(world.BlockAt(at)).Name)
	}
	// Output: {-3 64 7} Shell
}

func ExampleChunkSystem() {
	survey := world.ChunkSystem{Name: "survey", Block: "Ore", Each: func(c world.Chunk) {
		fmt.Println(len(c.Blocks), "in the chunk at", c.Position())
	}}
	w := worldtest.New(nil, `{"Name": "mine", "Blocks": [
		{"X": -3, "Y": 5, "Z": 40, "Name": "Ore"}, {"X": -30, "Y": 90, "Z": 41, "Name": "Ore"}]}`,
		world.Plugin{Name: "survey", Parts: []world.Part{survey}})
	w.Step(1)
	// Output: 2 in the chunk at {-32 0 32}
}

// Of two that break one block in one tick, exactly one is told that it did.
func ExampleEntity_PlaceBlockIf() {
	mined := world.DefineBlockOutcome("Mined")
	w := worldtest.New(nil, `{"Name": "mine", "Blocks": [{"X": 0, "Y": 0, "Z": 0, "Name": "Ore"}]}`, world.Plugin{
		Name: "mining",
		Parts: []world.Part{
			world.System{Name: "dig", Each: func(e world.Entity) { e.PlaceBlockIf("Ore", world.Block{}, mined) }},
			mined.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, outcome world.BlockOutcome) {
				if outcome.Done {
					fmt.Println(outcome.Found.Name, "in tick", e.Now())
				}
			}),
		},
	})
	w.Spawn(worldtest.At(-1, 0, 0))
	w.Spawn(worldtest.At(1, 0, 0))
	w.Step(5)
	// Output: Ore in tick 2
}
