package cuts

import (
	"math/rand/v2"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
)

var (
	stallType = ecs.Define("Stall", world.Empty)
	market    = world.DefineLattice("Market", stallType)
	inMarket  = []*world.View{market.View()}
)

// Stalls crowd round the origin, where regions meet. They pay those near them, so messages must follow their moves.
var stalls = world.Plugin{Name: "stalls", Components: []ecs.Component{stallType}, Parts: []world.Part{
	world.RandomOrder,
	world.System{Name: "open", Query: ecs.All(trade.WalletType), Each: func(e world.Entity) {
		if r := e.Rand(); r.IntN(40) == 0 {
			stall := ecs.NewHolder(stallType.With(struct{}{}), trade.WalletType.With(trade.Wallet{Coins: 5}),
				trade.TraderType.With(trade.TraderType.Default()))
			market.Spawn(e, stall, nearOrigin(r), nearOrigin(r), world.BlockAt(e.Position()))
		}
	}},
	world.System{Name: "shift", Query: ecs.All(stallType), Sees: inMarket, Each: func(e world.Entity) {
		market.Claim(e, append(market.Free(e, world.Cross(1)), nearOrigin(e.Rand()))...)
	}},
}}

func nearOrigin(r *rand.Rand) ecs.BlockPos {
	return ecs.BlockPos{X: r.Int32N(6) - 3, Z: r.Int32N(6) - 3}
}

func TestRandomWorldsWithALatticeAreTheSameOnAnyCut(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 1))
		check := Check{
			Load: loader(t, randomWorld(r), stalls), Ticks: 20,
			Cuts: []Cut{{Nodes: 3, RegionChunks: 1}}, Resumes: map[int64]Cut{r.Int64N(15): {Nodes: 2, RegionChunks: 2}},
		}
		if err := check.Run(t.Context()); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
