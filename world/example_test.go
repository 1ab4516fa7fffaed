package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// A plugin that spreads fire, with a component, a view, a system and a message. A game passes it to worldmesh.Main.
func ExamplePlugin() {
	type Burning struct{ TicksLeft int32 }
	var (
		burningType = ecs.Define("Burning", codec.Derive(Burning{TicksLeft: 60}))
		woodType    = ecs.Define("Wood", world.Empty)
		spark       = world.DefineMessage("Spark", world.Empty)
		unlit       = ecs.All(woodType).None(burningType)
		fuel        = world.DefineView("Fuel", unlit)
	)
	burn := func(e world.Entity) {
		if next := fuel.Nearest(e, 3); next != nil {
			spark.Send(e, next.Ref(), struct{}{})
		}
		fire := world.Get(e, burningType)
		if fire.TicksLeft--; fire.TicksLeft <= 0 {
			e.Despawn()
		}
	}
	game, err := world.NewGame(world.Plugin{
		Name:       "fire",
		Components: []ecs.Component{burningType, woodType},
		Parts: []world.Part{
			world.System{Name: "burn", Query: ecs.All(burningType), Sees: []*world.View{fuel}, Each: burn},
			spark.Handle(unlit, func(e world.Entity, _ ecs.Ref, _ struct{}) {
				world.Put(e, burningType, burningType.Default())
			}),
		},
	})
	fmt.Println(game.Systems(), game.Messages(), err)
	// Output: [burn] [Spark] <nil>
}

func ExampleNewGame() {
	_, err := world.NewGame(world.Plugin{Name: "venom", Needs: []string{"combat"}})
	fmt.Println(err)
	// Output: plugin "venom": it needs plugin "combat", which is missing; add that to the game's plugins
}

func ExampleDefineSettings() {
	type Physics struct{ Gravity, Drag float64 }
	physics := world.DefineSettings(codec.Derive(Physics{Gravity: 10, Drag: 0.5}))
	game, _ := world.NewGame(world.Plugin{Name: "physics", Parts: []world.Part{physics}})

	moon, _ := game.World(world.Spec{Name: "moon", Settings: map[string][]byte{"physics": []byte(`{"Gravity": 1.6}`)}})
	fmt.Printf("%+v\n", *physics.In(moon))
	// Output: {Gravity:1.6 Drag:0.5}
}
