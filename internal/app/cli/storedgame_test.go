package cli

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
)

// storedVariable turns the test binary into the program, with storedGame.
const storedVariable = "CLI_TEST_STORED"

// storedGame has one of each kind of thing that is stored. The clusters in testdata hold its data, so add to it, but
// change nothing.
var storedGame = []world.Plugin{world.Players, motion.Plugin, trade.Plugin, farmPlugin()}

func farmPlugin() world.Plugin {
	var (
		ewe, farmer = ecs.Define("Ewe", codec.Int), ecs.Define("Farmer", world.Empty)
		grass       = world.DefineField[float32]("Grass", 1)
		kin         = world.DefineLinks("Kin", world.TwoWay, codec.Double)
		season      = world.DefineShared("Season", codec.String)
		shear       = world.DefineMessage("Shear", codec.Int)
	)
	// The vet never replies, so a call stays in storage.
	vet := world.DefineService("Vet", codec.String, world.Empty, func(ctx context.Context, _, _ string) (struct{}, error) {
		<-ctx.Done()
		return struct{}{}, ctx.Err()
	}).With(world.ServiceLimits{Timeout: time.Hour})

	stock := func(p *world.Population) error {
		at := func(x float64) ecs.Value {
			return ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: x, Y: 64, Z: 40}})
		}
		mother := p.Spawn(ecs.NewHolder(at(3), ewe.With(5), world.NameType.With("Dolly")))
		kin.Place(p, mother, p.Spawn(ecs.NewHolder(at(60), ewe.With(1))), 0.5)
		p.Spawn(ecs.NewHolder(farmer.With(struct{}{}), trade.WalletType.With(trade.Wallet{Coins: 9})))
		grass.Fill(p, world.Bounds{MinX: 30, MaxX: 34, MaxZ: 2}, func(x, z int) float32 { return float32(x) / float32(2+z) })
		return nil
	}
	retire := func(e world.Entity) {
		season.Put(e, "autumn")
		vet.Call(e, "Dolly")
		shear.Send(e, e.World().RefOf("Dolly"), 3)
		trade.Pay.Send(e, e.World().RefOf("nobody"), trade.Payment{Amount: 9}) // which ends as a dead letter
		e.Despawn()
	}
	return world.Plugin{
		Name: "farm", Needs: []string{"trade"}, Components: []ecs.Component{ewe, farmer},
		Parts: []world.Part{
			grass, season, vet, world.Populate(stock), world.DefineLinkView("Ages", kin, ewe),
			world.DefineRanking("Eldest", ewe, 2, func(age *int) float64 { return float64(*age) }),
			world.System{Name: "retire", Query: ecs.All(farmer), Each: retire},
			shear.Handle(ecs.All(ewe), func(e world.Entity, _ ecs.Ref, n int) { shear.After(e, 1<<40, n) }),
		},
	}
}
