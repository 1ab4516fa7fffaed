package main

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

// Hands hold hot potatoes.
type Hands struct {
	Potatoes int64   `codec:",min=0"`
	Range    float64 `codec:",min=0,max=16"`
}

var (
	HandsType = ecs.Define("Hands", codec.Derive(Hands{Range: 12}))
	Catches   = meta.RegisterPersistent(ecs.EntityMeta, "catches", codec.Long, nil)
	Throw     = world.DefineMessage("Throw", world.Empty)
	Held      = world.DefineFigure("Held", HandsType, func(h *Hands) float64 { return float64(h.Potatoes) })

	withHands = ecs.All(HandsType)
	catchers  = world.DefineView("Catchers", withHands)
)

var plugin = world.Plugin{
	Name:       "potato",
	Parallel:   true,
	Needs:      []string{"world.Players"},
	Components: []ecs.Component{HandsType},
	Meta:       []meta.AnyKey{Catches},
	Parts: []world.Part{
		world.System{Name: "throw", Query: withHands, Sees: []*world.View{catchers}, Each: throw},
		Throw.Handle(withHands, catch),
		Throw.Returned(pickUp),
		Held,
		world.OnJoin(giveHands),
		world.Command{Name: "score", Summary: "counts your catches", Run: score},
	},
}

// throw passes a potato to somebody near, three times a second.
func throw(e world.Entity) {
	hands := world.Get(e, HandsType)
	if hands.Potatoes == 0 || e.Now()%10 != 0 {
		return
	}
	if near := catchers.Near(e, hands.Range); len(near) > 0 {
		hands.Potatoes--
		Throw.Send(e, near[e.Rand().IntN(len(near))].Ref(), struct{}{})
	}
}

func catch(e world.Entity, _ ecs.Ref, _ struct{}) {
	world.Get(e, HandsType).Potatoes++
	*world.Meta(e, Catches)++
	e.Tell("Hot!")
}

// pickUp takes back a potato whose catcher had gone.
func pickUp(e world.Entity, _ ecs.Ref, _ struct{}) {
	world.Get(e, HandsType).Potatoes++
}

func giveHands(join *world.Join) error {
	HandsType.In(join.Holder).Ensure()
	return nil
}

func score(call world.Call) error {
	call.Tell("Catches: %d", *world.Meta(call.Entity, Catches))
	return nil
}
