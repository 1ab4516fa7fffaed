package cuts

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/life"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/world"
)

type object = map[string]any

func loader(t *testing.T, file object, more ...world.Plugin) Loader {
	t.Helper()
	game, err := world.NewGame(append(more,
		motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin, trade.Plugin, flock.Plugin, life.Plugin)...)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := json.Marshal(file)
	return func(regionChunks int) (*world.World, lockstep.Population, error) {
		f, err := worldfile.Parse("random.json", text, game, worldfile.Overrides{RegionChunks: regionChunks})
		if err != nil {
			return nil, nil, err
		}
		return f.World, f.Populate, nil
	}
}

func refOf(n int) ecs.Ref { return ecs.Ref{0: 1, 15: byte(n)} }

// named is how many entities of a random world have a UUID that others can know. A few more name nobody.
const named = 24

var (
	weather = world.DefineShared("Weather", codec.Long)
	gust    = world.DefineChange("Gust", weather, codec.Long, func(w *int64, by int64) { *w = (*w*31 + by) % 1000 })
)

// mischief uses the parts of the clock that the stock game leaves alone: riders, spawns, and world-wide state.
var mischief = world.Plugin{Name: "mischief", Parts: []world.Part{weather, gust, world.System{
	Name: "mischief", Query: ecs.All(trade.WalletType, combat.HealthType),
	Each: func(e world.Entity) {
		switch other := refOf(e.Rand().IntN(named + 3)); e.Rand().IntN(30) {
		case 0, 1, 2:
			e.Attach(other)
		case 3:
			e.Detach()
		case 4, 5:
			gust.Send(e, int64(trade.Coins.Get(e).Sum))
		case 6:
			world.Get(e, trade.WalletType).Coins += weather.Get(e)
		case 7, 8:
			combat.Damage.Send(e, other, combat.Hit{Amount: 40, Source: e.Ref()})
		case 9:
			child := &ecs.Holder{}
			ecs.TransformType.In(child).Put(ecs.Transform{Position: ecs.Vec3{X: e.Position().Z, Z: -e.Position().X}})
			trade.WalletType.In(child).Put(trade.Wallet{})
			e.Spawn(child)
		}
	},
}}}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomWorld favours what goes wrong: thin tori, entities on borders and corners, and speeds that skip regions.
func randomWorld(r *rand.Rand) object {
	left, top, width, depth := 32*(r.IntN(9)-6), 32*(r.IntN(9)-6), 32*(1+r.IntN(5)), 32*(1+r.IntN(5))
	area := object{"MinX": left, "MinZ": top, "MaxX": left + width, "MaxZ": top + depth}
	file := object{"Name": "w", "Seed": r.Int32(), "TickRate": pick(r, 2, 8, 30), "Reach": pick(r, 8, 11.5, 16, 32)}
	if shape := r.IntN(4); shape > 0 {
		file["Bounds"], file["Wrap"] = area, shape > 1
	}
	file["Spawns"] = []object{
		{"Count": r.IntN(50), "Area": area, "Speed": 4, "Components": object{
			"Boid": object{}, "Wallet": object{"Coins": 3}, "Trader": object{"Every": 1 + r.IntN(3)}}},
		{"Count": r.IntN(15), "Area": area, "Speed": pick(r, 0, 60, 900), "Components": object{
			"Wallet": object{}, "Health": object{"Value": 12}, "Poison": object{}}},
	}
	var entities, blocks []object
	for n := range named {
		components := object{"Health": object{}, "Wallet": object{"Coins": 9}, "Trader": object{
			"Partners": []string{refOf(r.IntN(named + 3)).String(), refOf(r.IntN(named)).String()}}}
		if n%8 != 0 {
			x, z := left+16*r.IntN(width/16), top+16*r.IntN(depth/16)
			components["Transform"] = object{"Position": object{"X": x, "Z": z}}
			components["Velocity"] = object{"Velocity": object{"X": pick(r, 0, 1, -64, 700), "Z": pick(r, 0, -1, 64)}}
		}
		entities = append(entities, object{"UUID": refOf(n).String(), "Components": components})
	}
	for i := range 100 {
		if x, z := (i%10+width-5)%width, (i/10+27)%depth; r.IntN(5) < 2 {
			blocks = append(blocks, object{"X": left + x, "Y": 3, "Z": top + z, "Name": "Life"})
		}
	}
	file["Entities"], file["Blocks"] = entities, blocks
	return file
}

func TestRandomWorldsAreTheSameOnAnyCutAndAfterAResume(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			cut := func() Cut { return Cut{Nodes: 1 + r.IntN(5), RegionChunks: pick(r, 1, 1, 2, 3)} }
			check := Check{
				Load: loader(t, randomWorld(r), mischief), Ticks: 36,
				Cuts: []Cut{cut(), cut()}, Resumes: map[int64]Cut{r.Int64N(25): cut()},
			}
			if err := check.Run(t.Context()); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestFirstTickEntityAndComponentThatDifferAreNamed(t *testing.T) {
	var visits atomic.Int64
	leaky := world.Plugin{Name: "leaky", Parts: []world.Part{world.System{
		Name: "leaky", Query: ecs.All(trade.WalletType),
		Each: func(e world.Entity) {
			if e.Now() >= 4 && e.Ref() == refOf(2) {
				world.Get(e, trade.WalletType).Coins = visits.Add(1)
			}
		},
	}}}
	file := object{"Name": "w", "Entities": []object{
		{"UUID": refOf(1).String(), "Components": object{"Wallet": object{}}},
		{"UUID": refOf(2).String(), "Components": object{"Wallet": object{}}},
	}}
	err := Check{Load: loader(t, file, leaky), Ticks: 9, Cuts: []Cut{{2, 1}}}.Run(t.Context())
	d, ok := errors.AsType[*Difference](err)
	if !ok || d.Tick != 4 || d.Entity != refOf(2).String() || d.Path != "Components.Wallet.Coins" {
		t.Fatalf("got %v", err)
	}
}
