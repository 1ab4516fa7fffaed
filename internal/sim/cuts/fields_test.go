package cuts

import (
	"math/rand/v2"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/field"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
)

var (
	scent = world.DefineField[float32]("Scent", 0.5)
	total = scent.Figure("Scent").Always()
	sniff = world.DefineTake("Sniff", scent, func(e world.Entity, got float32) {
		world.Get(e, trade.WalletType).Coins += int64(100 * got)
	})
)

// trails has entities that ride, leap, spawn and die read a field, and contest its cells, while it spreads and fades.
var trails = world.Plugin{Name: "trails", Parallel: true, Parts: []world.Part{
	world.RandomOrder, total, sniff, field.Diffuse(scent, field.Fixed(0.7)), field.Decay(scent, field.Fixed(0.5), 0.01),
	world.System{
		Name: "a.trail", Query: ecs.All(trade.WalletType, ecs.TransformType), Sees: []*world.View{scent.View()},
		Each: func(e world.Entity) {
			r, here := e.Rand(), world.BlockAt(e.Position())
			near := here.Add(r.Int32N(17)-8, 0, r.Int32N(17)-8)
			scent.Add(e, here, scent.Get(e, near))
			scent.Set(e, ecs.BlockPos{X: r.Int32N(2) - 1}, float32(int64(total.Get(e).Sum)%7))
			sniff.From(e, pick(r, near, ecs.BlockPos{}), r.Float32())
		},
	},
}}

func TestFieldsAreTheSameOnAnyCutAndAfterAResume(t *testing.T) {
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 1))
		cut := func() Cut { return Cut{Nodes: 1 + r.IntN(4), RegionChunks: pick(r, 1, 1, 2, 3)} }
		check := Check{
			Load: loader(t, randomWorld(r), mischief, trails), Ticks: 14,
			Cuts: []Cut{cut()}, Resumes: map[int64]Cut{r.Int64N(10): cut()},
		}
		if err := check.Run(t.Context()); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
