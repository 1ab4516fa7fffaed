// Package gifts is a game that does little but send messages, for measuring them. It is written as any game would be.
package gifts

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

type (
	giver struct{ Friend ecs.Ref }
	purse struct{ Coins, LastGift int64 }
	gift  struct{ Coins, Sent int64 }
)

var (
	giverType = ecs.Define("Giver", codec.Builder(giver{},
		codec.Field("Friend", ecs.RefCodec, func(g *giver) *ecs.Ref { return &g.Friend })))
	purseType = ecs.Define("Purse", codec.Derive(purse{}))
	giving    = world.DefineMessage("Gift", codec.Derive(gift{}))
)

// Plugin scatters drifting entities over a world, which must have bounds. At every tick each but the first gives a coin
// to the one that was spawned before it: as far as regions, memory and UUIDs go, an entity chosen at random. The game
// needs [motion.Plugin] too.
func Plugin(entities int) world.Plugin {
	return world.Plugin{Name: "gifts", Components: []ecs.Component{giverType, purseType}, Parts: []world.Part{
		world.System{Name: "give", Query: ecs.All(giverType, purseType), Each: func(e world.Entity) {
			world.Get(e, purseType).Coins--
			giving.Send(e, world.Get(e, giverType).Friend, gift{Coins: 1, Sent: e.Now()})
		}},
		giving.Handle(ecs.All(purseType), func(e world.Entity, _ ecs.Ref, g gift) {
			p := world.Get(e, purseType)
			p.Coins, p.LastGift = p.Coins+g.Coins, g.Sent
		}),
		world.Populate(func(p *world.Population) error {
			bounds, random := p.World().Spec().Bounds, p.Rand()
			h := ecs.NewHolder(purseType.With(purse{}))
			for range entities {
				ecs.TransformType.In(h).Ensure().Position = ecs.Vec3{
					X: float64(bounds.MinX) + random.Float64()*float64(bounds.MaxX-bounds.MinX),
					Z: float64(bounds.MinZ) + random.Float64()*float64(bounds.MaxZ-bounds.MinZ),
				}
				velocity := ecs.Vec3{X: 8*random.Float64() - 4, Z: 8*random.Float64() - 4}
				motion.VelocityType.In(h).Put(motion.Velocity{Velocity: velocity})
				giverType.In(h).Put(giver{Friend: p.Spawn(h)})
			}
			return nil
		}),
	}}
}
