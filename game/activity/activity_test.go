package activity_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/activity"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var ambient = activity.AmbientType.With(activity.Ambient{})

// plugins make a plain, on which mobs stand in a square of some side, 8 blocks apart, each bound for somewhere far off.
func plugins(side int, more ...ecs.Value) []world.Plugin {
	return []world.Plugin{activity.Plugin, world.Players, motion.Plugin, physics.Plugin, {Name: "test", Parts: []world.Part{
		world.Terrain(func(_ *world.World, _ ecs.ChunkPos, blocks *ecs.BlockChunk) {
			blocks.FillLayers(-32, 0, ecs.Cell{Name: "Stone"})
		}),
		world.Populate(func(p *world.Population) error {
			for i := range side * side {
				x, z := float64(8*(i%side)), float64(8*(i/side))
				p.Spawn(ecs.NewHolder(append(more, worldtest.At(x, 0, z), ambient, physics.BodyType.With(physics.Person),
					physics.RouteType.With(physics.Route{To: ecs.Vec3{X: x + 1000, Z: z}, Speed: 1}))...))
			}
			return nil
		}),
	}}}
}

func keeper(distance float64) ecs.Value {
	return activity.KeeperType.With(activity.Keeper{Distance: distance})
}

func TestBodiesRunOnlyNearAKeeper(t *testing.T) {
	w := worldtest.New(t, `{"Name": "w", "TickRate": 4, "RegionChunks": 1, "Reach": 8}`, plugins(0)...)
	falling := func(x float64) ecs.Ref {
		return w.Spawn(worldtest.At(x, 1e6, 0), ambient, physics.BodyType.With(physics.Person))
	}
	near, far, lamp := falling(120), falling(130), w.Spawn(worldtest.At(0, 0, 0), keeper(100))
	falls := func(ref ecs.Ref) bool {
		w.Step(4 * 5)
		before := worldtest.Get(w, ref, ecs.TransformType)
		w.Step(4 * 5)
		return worldtest.Get(w, ref, ecs.TransformType) != before
	}
	if !falls(near) || falls(far) {
		t.Error("only the body in a chunk within 100 blocks should fall")
	}
	if w.Despawn(lamp); falls(near) {
		t.Error("it falls with the keeper gone")
	}
	if worldtest.Remove(w, far, activity.AmbientType); !falls(far) {
		t.Error("a body that is no longer ambient stands still")
	}
}

func TestActivityIsTheSameOnAnyCut(t *testing.T) {
	w := worldtest.New(t, `{"Name": "w", "TickRate": 4, "RegionChunks": 2, "Reach": 8,
		"Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 200, "MaxZ": 200}, "Wrap": true}`, plugins(12)...)
	for _, v := range []ecs.Vec3{{X: 9, Z: 2}, {X: -3, Z: -11}} {
		w.Spawn(worldtest.At(0, 0, 0), keeper(20), motion.VelocityType.With(motion.Velocity{Velocity: v}))
	}
	w.CheckCuts(60)
	if w.Step(30); len(w.Refs(world.InactiveType)) == 0 || len(w.Refs(world.InactiveType)) == 144 {
		t.Errorf("%d of 144 are inactive, so the test shows little", len(w.Refs(world.InactiveType)))
	}
}

func newWorld(t testing.TB, spec world.Spec, plugins []world.Plugin) (*world.World, func(func(wire.Parcel)) error) {
	t.Helper()
	game, err := world.NewGame(plugins...)
	check(t, err)
	w, err := game.World(spec)
	check(t, err)
	return w, func(emit func(wire.Parcel)) error { return engine.Populate(w, emit) }
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRegionsSleepWithTheirMobsButRoundAPlayer(t *testing.T) {
	w, populate := newWorld(t, world.Spec{Name: "w", TickRate: 4, RegionChunks: 1, Reach: 8,
		Settings: map[string][]byte{"activity": []byte(`{"Distance": 0}`)}}, plugins(24))
	c, err := simulator.New(w, 1, populate)
	check(t, err)
	c.Resume()
	check(t, c.RunUntil("every region to sleep", time.Minute, func() bool {
		return c.Asleep() >= 36 && c.Asleep() == len(c.Contents())
	}))
	c.Join(world.PlayerRef{UUID: ecs.Ref{1}, Username: "ada"}, func(shard.Outcome) {})
	check(t, c.Run(13*time.Second))
	// The regions beside those whose mobs run are woken too, to show what they have near the border.
	if asleep := c.Asleep(); asleep < 36-9 || asleep >= 36 {
		t.Errorf("with one player in a corner, %d of 36 regions are asleep", asleep)
	}
}

// BenchmarkStoredMobs times a tick of a world with one keeper, which should not depend on how many mobs are elsewhere.
func BenchmarkStoredMobs(b *testing.B) {
	for _, side := range []int{100, 1000} {
		b.Run(fmt.Sprint(side*side), func(b *testing.B) {
			lamp := world.Plugin{Name: "lamp", Parts: []world.Part{world.Populate(func(p *world.Population) error {
				p.Spawn(ecs.NewHolder(worldtest.At(400, 0, 400), keeper(64)))
				return nil
			})}}
			w, populate := newWorld(b, world.Spec{Name: "w"},
				append(plugins(side, world.InactiveType.With(struct{}{})), lamp))
			run, err := lockstep.NewWorld(w, 1, 0, populate)
			check(b, err)
			check(b, run.Run(60))
			for b.Loop() {
				check(b, run.Run(1))
			}
		})
	}
}
