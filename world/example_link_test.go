package world_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// Each of two players founds the guild, if need be, and joins it.
func ExampleWorld_RefOf() {
	members, recruit := ecs.Define("Members", codec.Int), ecs.Define("Recruit", world.Empty)
	join := world.DefineMessage("Join", world.Empty)
	w := worldtest.New(nil, `{"Name": "realm"}`, world.Plugin{
		Name: "guilds", Components: []ecs.Component{members, recruit},
		Parts: []world.Part{
			world.System{Name: "enlist", Query: ecs.All(recruit), Each: func(e world.Entity) {
				e.Spawn(ecs.NewHolder(world.NameType.With("guild/Wolves"), members.With(0)))
				join.Send(e, e.World().RefOf("guild/Wolves"), struct{}{})
				world.Remove(e, recruit)
			}},
			join.Handle(ecs.All(members), func(e world.Entity, _ ecs.Ref, _ struct{}) { *world.Get(e, members)++ }),
		},
	})
	w.Spawn(recruit.With(struct{}{}), worldtest.At(0, 64, 0))
	w.Spawn(recruit.With(struct{}{}), worldtest.At(9000, 64, 0))
	w.Step(2)
	for _, guild := range w.Refs(members) {
		fmt.Println(worldtest.Get(w, guild, world.NameType), worldtest.Get(w, guild, members))
	}
	// Output: guild/Wolves 2
}

// Water evens out between two tanks, through a pipe whose width is the link's value.
func ExampleDefineLinkView() {
	level := ecs.Define("Level", codec.Double)
	pipes := world.DefineLinks("Pipes", world.TwoWay, codec.Double)
	levels := world.DefineLinkView("Levels", pipes, level)
	var tank ecs.Ref
	w := worldtest.New(nil, `{"Name": "works"}`, world.Plugin{
		Name: "water", Components: []ecs.Component{level},
		Parts: []world.Part{
			levels,
			world.Populate(func(p *world.Population) error {
				tank = p.Spawn(ecs.NewHolder(level.With(8)))
				pipes.Place(p, tank, p.Spawn(ecs.NewHolder(level.With(0))), 0.25)
				return nil
			}),
			world.System{Name: "flow", Query: ecs.All(level), Each: func(e world.Entity) {
				own := *world.Get(e, level)
				for pipe, other := range levels.Of(e) {
					*world.Get(e, level) += float64(pipe.Value * (*other - own))
				}
			}},
		},
	})
	for range 3 {
		w.Step(1)
		fmt.Println(worldtest.Get(w, tank, level))
	}
	// Output:
	// 6
	// 5
	// 4.5
}

// A link to a friend is there in the next tick, at both ends, and goes when the friend does.
func ExampleLinks() {
	friends := world.DefineLinks("Friends", world.TwoWay, world.Empty)
	meet := world.DefineMessage("Meet", ecs.RefCodec)
	w := worldtest.New(nil, `{"Name": "club"}`, world.Plugin{Name: "friends", Parts: []world.Part{
		friends,
		meet.Handle(ecs.All(), func(e world.Entity, _, other ecs.Ref) { friends.Put(e, other, struct{}{}) }),
		world.System{Name: "count", Query: ecs.All(world.NameType), Each: func(e world.Entity) {
			fmt.Println(*world.Get(e, world.NameType), "has", len(friends.Of(e)))
		}},
	}})
	ada, stranger := w.Spawn(world.NameType.With("Ada")), w.Spawn(worldtest.At(9000, 0, 0))
	worldtest.Send(w, stranger, meet, ada)
	w.Step(1)
	w.Despawn(stranger)
	w.Step(1)
	// Output:
	// Ada has 1
	// Ada has 0
}
