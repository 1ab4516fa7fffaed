package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// A Batch system gets whole columns, and a row's Entity when it needs more than those.
func ExampleBatch() {
	fuse := ecs.Define("Fuse", codec.Derive(struct{ Ticks int32 }{2}))
	burn := func(b world.Batch) {
		fuses := world.Column(b, fuse)
		for i := range fuses {
			if fuses[i].Ticks--; fuses[i].Ticks == 0 {
				fmt.Println("bang in", b.World().Spec().Name, "at", b.Entity(i).Position(), "in tick", b.Now())
				b.Entity(i).Despawn()
			}
		}
	}
	w := worldtest.New(nil, `{"Name": "quarry"}`, world.Plugin{
		Name: "fuse", Components: []ecs.Component{fuse},
		Parts: []world.Part{world.System{Name: "burn", Query: ecs.All(fuse), Batch: burn}},
	})
	w.Spawn(worldtest.At(4, 0, 0), fuse.With(fuse.Default()))
	w.Step(5)
	fmt.Println(len(w.Refs()), "left")
	// Output:
	// bang in quarry at {4 0 0} in tick 2
	// 0 left
}

// A hook hears of entities that come and go, but not of those that cross a border.
func ExampleHook() {
	wet := ecs.Define("Wet", world.Empty)
	w := worldtest.New(nil, `{"Name": "pond"}`, world.Plugin{
		Name: "splash", Components: []ecs.Component{wet},
		Parts: []world.Part{
			world.Hook{
				Name:    "census",
				Added:   func(_ world.Entity, why ecs.AddReason) { fmt.Println("spawned:", why == ecs.Spawn) },
				Removed: func(e world.Entity, _ ecs.RemoveReason) { fmt.Println("removed at", e.Position()) },
			},
			world.Hook{
				Name: "splash", Query: ecs.All(wet),
				Gained: func(world.Entity) { fmt.Println("wet") },
				Lost:   func(world.Entity) { fmt.Println("dry") },
			},
		},
	})
	frog := w.Spawn(worldtest.At(0, 0, 0))
	w.Step(1)
	worldtest.Put(w, frog, wet, struct{}{})
	worldtest.Put(w, frog, ecs.TransformType, ecs.Transform{Position: ecs.Vec3{X: 9000}})
	worldtest.Remove(w, frog, wet)
	w.Despawn(frog)
	// Output:
	// spawned: true
	// wet
	// dry
	// removed at {9000 0 0}
}

// An event lets one plugin change what another is about to do.
func ExampleEvent() {
	type Fall struct{ Damage int }
	landing := world.DefineEvent[Fall]("Landing")
	gravity := world.Plugin{Name: "gravity", Parts: []world.Part{world.System{Name: "land", Each: func(e world.Entity) {
		fmt.Println("damage", landing.Emit(e, Fall{Damage: 10}).Damage)
	}}}}
	boots := world.Plugin{Name: "boots", Needs: []string{"gravity"}, Parts: []world.Part{
		landing.Listen(func(_ world.Entity, fall *Fall) { fall.Damage /= 2 }),
	}}

	w := worldtest.New(nil, `{"Name": "cliff"}`, gravity, boots)
	w.Spawn(worldtest.At(0, 0, 0))
	w.Step(1)
	// Output: damage 5
}

func ExampleEntity_Attach() {
	ride := world.DefineMessage("Ride", ecs.RefCodec)
	horse := ecs.Define("Horse", world.Empty)
	w := worldtest.New(nil, `{"Name": "plain"}`, world.Plugin{
		Name: "riding", Components: []ecs.Component{horse},
		Parts: []world.Part{
			ride.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, mount ecs.Ref) { e.Attach(mount) }),
			world.System{Name: "gallop", Query: ecs.All(horse), Each: func(e world.Entity) {
				world.Get(e, ecs.TransformType).Position.X += 100
			}},
		},
	})
	mount, knight := w.Spawn(worldtest.At(0, 0, 0), horse.With(struct{}{})), w.Spawn(worldtest.At(-900, 0, 0))
	worldtest.Send(w, knight, ride, mount)
	w.Step(10)
	fmt.Println(worldtest.Get(w, knight, ecs.TransformType).Position, worldtest.Has(w, knight, world.Rider))
	w.Despawn(mount)
	fmt.Println(worldtest.Get(w, knight, ecs.TransformType).Position, worldtest.Has(w, knight, world.Rider))
	// Output:
	// {1000 0 0} true
	// {1000 0 0} false
}

// A timer is a message to the entity itself, and outlasts a crash.
func ExampleMessage_After() {
	wind, ring := world.DefineMessage("Wind", codec.Long), world.DefineMessage("Ring", world.Empty)
	w := worldtest.New(nil, `{"Name": "attic"}`, world.Plugin{Name: "alarm", Parts: []world.Part{
		wind.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, ticks int64) { ring.After(e, ticks, struct{}{}) }),
		ring.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ struct{}) { fmt.Println("rang in tick", e.Now()) }),
	}})
	clock := w.Spawn(worldtest.At(0, 0, 0))
	worldtest.Send(w, clock, wind, 20)
	w.Crash(w.NodeOf(clock))
	w.Step(30)
	// Output: rang in tick 20
}

// A Position is where the neighbour stood, and an Offset is the way there: on a torus, the shorter way.
func ExampleNeighbour_Position() {
	scout, everybody := ecs.Define("Scout", world.Empty), world.DefineView("Everybody", ecs.Query{})
	look := func(e world.Entity) {
		for _, other := range everybody.Near(e, 10) {
			fmt.Println(other.Position(), other.Offset)
		}
	}
	w := worldtest.New(nil, `{"Name": "ring", "Wrap": true, "Bounds": {"MaxX": 512, "MaxZ": 512}}`, world.Plugin{
		Name: "scouting", Components: []ecs.Component{scout},
		Parts: []world.Part{
			world.System{Name: "look", Query: ecs.All(scout), Sees: []*world.View{everybody}, Each: look},
		},
	})
	w.Spawn(worldtest.At(1, 0, 5), scout.With(struct{}{}))
	w.Spawn(worldtest.At(510, 0, 5))
	w.Step(1)
	// Output: {510 0 5} {-3 0 0}
}
