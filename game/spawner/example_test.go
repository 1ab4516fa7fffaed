package spawner_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/activity"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/spawner"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var plugins = []world.Plugin{spawner.Plugin, activity.Plugin, world.Players, physics.Plugin, motion.Plugin, {
	Name: "wolves",
	Parts: []world.Part{
		spawner.Spawning.Listen(func(_ world.Entity, s *spawner.Spawn) {
			if s.Kind == "Wolf" {
				s.Holder.PutValue(physics.BodyType.With(physics.Person))
			}
		}),
		// To the east the ground is under water.
		world.Terrain(func(_ *world.World, at ecs.ChunkPos, blocks *ecs.BlockChunk) {
			if blocks.FillLayers(-32, -3, ecs.Cell{Name: "Stone"}); at.X >= 1 {
				blocks.FillLayers(-3, 0, ecs.Cell{Fluid: ecs.Fluid{Name: "Water"}})
			}
		}),
	},
}}

var den = spawner.SpawnerType.With(spawner.Spawner{Kind: "Wolf", Max: 3, Seconds: 1, Radius: 16})

func Example() {
	w := worldtest.New(nil, `{"Name": "woods", "TickRate": 2}`, plugins...)
	w.Spawn(worldtest.At(32, 0, 0), den)
	wolves := func() int {
		w.Step(30)
		return len(w.Refs(physics.BodyType))
	}
	fmt.Println(wolves())
	ada := w.Join("ada")
	fmt.Println(wolves())
	ada.Leave()
	fmt.Println(wolves())
	// Output:
	// 0
	// 3
	// 0
}
