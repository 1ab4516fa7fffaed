package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func ExampleMessage() {
	knock := world.DefineMessage("Knock", world.Empty)
	guest := ecs.Define("Guest", codec.Derive(struct{ Door ecs.Ref }{}))
	visit := world.Plugin{Name: "visit", Components: []ecs.Component{guest}, Parts: []world.Part{
		world.System{Name: "knock", Query: ecs.All(guest), Each: func(e world.Entity) {
			knock.Send(e, world.Get(e, guest).Door, struct{}{})
			world.Remove(e, guest)
		}},
		knock.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ struct{}) {
			fmt.Println("heard in tick", e.Now())
		}),
		knock.Returned(func(e world.Entity, _ ecs.Ref, _ struct{}) { fmt.Println("came back in tick", e.Now()) }),
	}}

	w := worldtest.New(nil, `{"Name": "street"}`, visit)
	far, gone := w.Spawn(worldtest.At(9000, 0, 0)), w.Spawn(worldtest.At(1, 0, 0))
	w.Despawn(gone)
	for _, door := range []ecs.Ref{far, gone} {
		w.Spawn(worldtest.At(0, 0, 0), guest.With(struct{ Door ecs.Ref }{door}))
	}
	w.Step(3)
	// Output:
	// heard in tick 2
	// came back in tick 3
}

func ExampleView() {
	lamp := ecs.Define("Lamp", codec.Derive(struct{ Watts int32 }{}))
	moth := ecs.Define("Moth", world.Empty)
	lamps := world.DefineView("Lamps", ecs.Query{}, world.Show(lamp))
	night := world.Plugin{Name: "night", Components: []ecs.Component{lamp, moth}, Parts: []world.Part{
		world.System{Name: "seek", Query: ecs.All(moth), Sees: []*world.View{lamps}, Each: func(e world.Entity) {
			if nearest := lamps.Nearest(e, 10); nearest != nil {
				fmt.Println(world.Read(nearest, lamp).Watts, "watts at", nearest.Offset)
			}
		}},
	}}

	w := worldtest.New(nil, `{"Name": "garden"}`, night)
	w.Spawn(worldtest.At(1, 0, 0), moth.With(struct{}{}))
	w.Spawn(worldtest.At(-2, 0, 0), lamp.With(struct{ Watts int32 }{40})) // across a border
	w.Spawn(worldtest.At(9, 0, 0), lamp.With(struct{ Watts int32 }{100}))
	w.Step(1)
	// Output: 40 watts at {-3 0 0}
}
