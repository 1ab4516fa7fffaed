package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// Connected happens at every login, and Announce reaches everybody in the world.
func ExampleEntity_Announce() {
	herald := world.Connected.Listen(func(e world.Entity, c *world.Connection) {
		if !c.TookOver {
			e.Announce("%s has come.", world.Get(e, world.PlayerRefType).Username)
		}
	})
	w := worldtest.New(nil, `{"Name": "hall"}`, world.Players,
		world.Plugin{Name: "herald", Parts: []world.Part{herald}})
	ann := w.Join("Ann")
	w.Join("Bob")
	fmt.Println(ann.Told())
	// Output: [Ann has come. Bob has come.]
}

func ExampleConnection() {
	greet := world.Connected.Listen(func(e world.Entity, c *world.Connection) { e.Tell("took over: %t", c.TookOver) })
	w := worldtest.New(nil, `{"Name": "hall"}`, world.Players, world.Plugin{Name: "greet", Parts: []world.Part{greet}})
	fmt.Println(w.Join("Ann").Told())
	fmt.Println(w.Join("Ann").Told())
	// Output:
	// [took over: false]
	// [took over: true]
}

func ExampleOnJoin() {
	visits := ecs.Define("Visits", codec.Long)
	count := world.OnJoin(func(join *world.Join) error {
		*visits.In(join.Holder).Ensure()++
		return nil
	})
	w := worldtest.New(nil, `{"Name": "inn"}`, world.Players,
		world.Plugin{Name: "guestbook", Components: []ecs.Component{visits}, Parts: []world.Part{count}})
	w.Join("Ann").Leave()
	fmt.Println(worldtest.Get(w, w.Join("Ann").Ref, visits))
	// Output: 2
}

func ExampleCommand() {
	echo := world.Command{Name: "echo", Usage: "<text>", Summary: "says it back", Run: func(call world.Call) error {
		if call.Text == "" {
			return world.ErrUsage
		}
		call.Tell("%s said %q", call.Player.Username, call.Text)
		return nil
	}}
	w := worldtest.New(nil, `{"Name": "cave"}`, world.Players, world.Plugin{Name: "echo", Parts: []world.Part{echo}})
	ann := w.Join("Ann")
	fmt.Println(ann.Command("/echo"), ann.Command("/echo hello"))
	// Output: [Usage: /echo <text>] [Ann said "hello"]
}

func ExampleMessage_Input() {
	jump := world.DefineMessage("Jump", codec.Double.With(codec.Range(0.0, 2)))
	w := worldtest.New(nil, `{"Name": "gym", "SpawnPoint": {"Y": 64}}`, world.Players, world.Plugin{
		Name: "jump",
		Parts: []world.Part{
			jump.Input(func(e world.Entity, height float64) { world.Get(e, ecs.TransformType).Position.Y += height }),
		},
	})
	ann := w.Join("Ann")
	worldtest.Input(ann, jump, 1.5)
	fmt.Println(worldtest.Get(w, ann.Ref, ecs.TransformType).Position.Y)
	// Output: 65.5
}
