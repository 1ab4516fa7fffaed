package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// A question reaches an entity however far away it is.
func ExampleDefineQuestion() {
	type Ewe struct{ Lambs int32 }
	ewe, count := ecs.Define("Ewe", codec.Derive(Ewe{})), world.DefineMessage("Count", ecs.RefCodec)
	heads := world.DefineQuestion("Heads", ecs.All(ewe), codec.Integer, func(e world.Entity) int32 {
		return 1 + world.Get(e, ewe).Lambs
	})
	w := worldtest.New(nil, `{"Name": "hills"}`, world.Plugin{
		Name: "flock", Components: []ecs.Component{ewe},
		Parts: []world.Part{
			count.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, whom ecs.Ref) { heads.Ask(e, whom) }),
			heads.Answered(ecs.Query{}, func(_ world.Entity, a world.Answer[int32]) { fmt.Println(a.Found, a.Value) }),
		},
	})
	shepherd := w.Spawn(worldtest.At(0, 0, 0))
	worldtest.Send(w, shepherd, count, w.Spawn(worldtest.At(9000, 0, 0), ewe.With(Ewe{Lambs: 2})))
	worldtest.Send(w, shepherd, count, w.Spawn(worldtest.At(9000, 0, 0))) // which is no ewe
	// Output:
	// true 3
	// false 0
}

func ExampleDefineCopy() {
	type Sign struct{ Text string }
	sign, read := ecs.Define("Sign", codec.Derive(Sign{})), world.DefineMessage("Read", ecs.RefCodec)
	copied := world.DefineCopy("CopyOfSign", sign)
	w := worldtest.New(nil, `{"Name": "road"}`, world.Plugin{
		Name: "signs", Components: []ecs.Component{sign},
		Parts: []world.Part{
			read.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, which ecs.Ref) { copied.Ask(e, which) }),
			copied.Answered(ecs.Query{}, func(_ world.Entity, a world.Answer[Sign]) { fmt.Println(a.Value.Text) }),
		},
	})
	far := w.Spawn(worldtest.At(9000, 0, 0), sign.With(Sign{"No way through"}))
	worldtest.Send(w, w.Spawn(worldtest.At(0, 0, 0)), read, far)
	// Output: No way through
}

// World-wide state is set in one tick, and seen everywhere from the next.
func ExampleDefineShared() {
	weather := world.DefineShared("Weather", codec.String.WithDefault("sun"))
	shaman := ecs.Define("Shaman", world.Empty)
	w := worldtest.New(nil, `{"Name": "steppe"}`, world.Plugin{
		Name: "weather", Components: []ecs.Component{shaman},
		Parts: []world.Part{
			weather,
			world.System{Name: "dance", Query: ecs.All(shaman), Each: func(e world.Entity) { weather.Put(e, "rain") }},
			world.System{Name: "look", Query: ecs.None(shaman), Each: func(e world.Entity) {
				fmt.Println(e.Now(), weather.Get(e))
			}},
		},
	})
	w.Spawn(worldtest.At(0, 0, 0), shaman.With(struct{}{}))
	w.Spawn(worldtest.At(9000, 0, 0))
	w.Step(2)
	// Output:
	// 1 sun
	// 2 rain
}

// Of several Sets in one tick the last stands, but every change counts.
func ExampleDefineChange() {
	treasury := world.DefineShared("Treasury", codec.Long)
	tax := world.DefineChange("Tax", treasury, codec.Long, func(total *int64, paid int64) { *total += paid })
	w := worldtest.New(nil, `{"Name": "realm"}`, world.Plugin{Name: "tax", Parts: []world.Part{
		tax,
		world.System{Name: "pay", Each: func(e world.Entity) { tax.Send(e, 5) }},
	}})
	w.Spawn(worldtest.At(0, 0, 0))
	w.Spawn(worldtest.At(9000, 0, 0))
	w.Step(3)
	fmt.Println(worldtest.Shared(w, treasury))
	// Output: 30
}

func ExampleDefineFigure() {
	height := world.DefineFigure("Height", ecs.TransformType, func(t *ecs.Transform) float64 { return t.Position.Y })
	w := worldtest.New(nil, `{"Name": "sky"}`, world.Plugin{Name: "survey", Parts: []world.Part{height}})
	w.Spawn(worldtest.At(0, 10, 0))
	w.Spawn(worldtest.At(9000, 30, 0))
	w.Step(1)
	fmt.Println(w.Figure(height).Mean(), w.Figure(height).Max)
	// Output: 20 30
}
