// Command fire is a whole game on one screen: fire spreads to the nearest wood, and burns out.
package main

import (
	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

type Burning struct{ TicksLeft int32 }

var (
	burning = ecs.Define("Burning", codec.Derive(Burning{TicksLeft: 60}))
	wood    = ecs.Define("Wood", world.Empty)
	spark   = world.DefineMessage("Spark", world.Empty)
	unlit   = ecs.All(wood).None(burning)
	fuel    = world.DefineView("Fuel", unlit)
)

var plugin = world.Plugin{
	Name:       "fire",
	Parallel:   true,
	Components: []ecs.Component{burning, wood},
	Parts: []world.Part{
		world.System{Name: "burn", Query: ecs.All(burning), Sees: []*world.View{fuel}, Each: burn},
		spark.Handle(unlit, func(e world.Entity, _ ecs.Ref, _ struct{}) { world.Put(e, burning, burning.Default()) }),
	},
}

func burn(e world.Entity) {
	if next := fuel.Nearest(e, 8); next != nil && e.Rand().IntN(10) == 0 {
		spark.Send(e, next.Ref(), struct{}{})
	}
	fire := world.Get(e, burning)
	if fire.TicksLeft--; fire.TicksLeft <= 0 {
		e.Despawn()
	}
}

func main() { worldmesh.Main(plugin) }
