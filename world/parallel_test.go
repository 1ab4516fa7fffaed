package world_test

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/base/cores"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// counting is eager cores that count how often they have run several slices.
type counting struct {
	cores.Eager
	sliced *atomic.Int64
}

func (c counting) Run(n int, slice func(int)) time.Duration {
	if n > 1 {
		c.sliced.Add(1)
	}
	return c.Eager.Run(n, slice)
}

// transcript runs a scene in one durable region, and returns all that comes out of it, in order: messages, faults and
// saved rows. Writes to blocks and world-wide state show in the rows once they have landed.
func transcript(t *testing.T, s scene.Scene, ticks int64, on engine.Cores) []byte {
	s.Spec.Bounds, s.Spec.Wrap = &world.Bounds{MaxX: 64, MaxZ: 64}, true
	w := s.World(t, 2)
	p := engine.NewPatch(w, origin, engine.PatchConfig{Durable: true, Cores: on})
	var out bytes.Buffer
	take := func(parcel wire.Parcel) {
		if parcel.Kind != wire.Write {
			fmt.Fprintf(&out, "parcel %v %q\n", parcel.Target, parcel.Body)
		}
		if parcel.Kind == wire.Tell {
			return
		}
		if ok, err := p.Accept(parcel); err != nil {
			t.Fatal(err)
		} else if !ok {
			p.Bounce(parcel)
		}
	}
	for _, h := range s.Entities {
		take(engine.Arrival(w, h, ecs.Spawn))
	}
	for tick := int64(1); tick <= ticks; tick++ {
		p.Tick(tick)
		for _, parcel := range p.Drain() {
			take(parcel)
		}
		p.Land()
		p.Hear(p.Figures(), p.Shared())
		fmt.Fprintln(&out, "faults", p.Faults(), "undelivered", p.Undelivered())
		p.Changes(true, false, func(row wire.Row) { fmt.Fprintf(&out, "row %q %q\n", row.Key, row.Value) })
	}
	return out.Bytes()
}

// sameWhenSliced returns a scene's transcript, and fails unless slicing happens and leaves that as it is.
func sameWhenSliced(t *testing.T, s scene.Scene, ticks int64) string {
	t.Helper()
	want := transcript(t, s, ticks, nil)
	for _, n := range []cores.Eager{2, 7} {
		on := counting{n, new(atomic.Int64)}
		got, lines := bytes.Split(transcript(t, s, ticks, on), []byte("\n")), bytes.Split(want, []byte("\n"))
		for i := range min(len(got), len(lines)) {
			if !bytes.Equal(got[i], lines[i]) {
				t.Fatalf("in %d slices, line %d is\n%s\nand unsliced it is\n%s", n, i, got[i], lines[i])
			}
		}
		if len(got) != len(lines) || on.sliced.Load() < ticks {
			t.Fatalf("%d lines for %d, with work sliced %d times", len(got), len(lines), on.sliced.Load())
		}
	}
	return string(want)
}

func crowd(n int, components ...ecs.Value) (all []*ecs.Holder) {
	for i := 1; i <= n; i++ {
		all = append(all, actor(i, float64(i*7%64), float64(i*13%61), slices.Clone(components)...))
	}
	return all
}

func TestSlicingDoesNotShowInTheStockGame(t *testing.T) {
	s := stage(crowd(200, moving(1, 2), flock.BoidType.With(flock.BoidType.Default()),
		trade.WalletType.With(trade.Wallet{Coins: 3}), trade.TraderType.With(trade.Trader{Every: 1}),
		combat.HealthType.With(combat.HealthType.Default())))
	for i, h := range s.Entities {
		poison.PoisonType.In(h).Put(poison.Poison{DamagePerTick: float64(1 + i%30), RemainingTicks: int32(i % 9)})
	}
	s.Plugins = append(s.Plugins, flock.Plugin, trade.Plugin, poison.Plugin, combat.Plugin, progress.Plugin)
	wantText(t, sameWhenSliced(t, s, 20), "Pay", "faults []")
}

func TestSlicingDoesNotShowWhateverASystemDoes(t *testing.T) {
	var (
		total  = world.DefineShared("Total", codec.Long)
		add    = world.DefineChange("Add", total, codec.Long, func(sum *int64, n int64) { *sum = *sum*3%1009 + n })
		counts = world.DefineFigure("Counts", countType, func(n *int64) float64 { return float64(*n) })
		placed = world.DefineBlockOutcome("Placed")
	)
	everything := func(e world.Entity) {
		*world.Get(e, diaryType) = nil
		below := world.BlockAt(e.Position())
		write(e, "%d %v %q %d", total.Get(e), counts.Get(e).Sum, e.Block(below).Name, len(counted.Near(e, 9)))
		switch chance := e.Rand().IntN(24); chance {
		case 0:
			e.Despawn()
		case 1:
			e.Spawn(ecs.NewHolder(diaryType.With(nil), ecs.TransformType.With(ecs.Transform{Position: e.Position()})))
		case 2, 3:
			world.Put(e, countType, e.Now())
		case 4:
			world.Remove(e, countType)
		case 5, 6:
			*world.Meta(e, progress.XP)++
			*world.Meta(e, progress.XP) *= 2
		case 7:
			note.After(e, 2, "later")
		case 8:
			add.Send(e, int64(chance))
		case 9:
			e.PlaceBlockIf("Grass", world.Block{At: below, Cell: ecs.Cell{Name: "Dirt"}}, placed)
		case 10:
			teleport(e, float64(e.Rand().IntN(64)))
		case 11:
			e.Announce("hello from %v", e.Ref())
		case 12:
			world.SendDespawn(e, ecs.Ref{})
		case 13:
			panic("on purpose")
		default:
			note.Send(e, id(e.Rand().IntN(120)), "hello")
			note.Send(e, id(1), "again")
		}
	}
	again := world.System{Name: "again", After: []string{"script"}, Query: ecs.All(diaryType),
		Sees: []*world.View{counted, world.Blocks}, Each: everything}
	s := stage(crowd(100), script(everything, counted, world.Blocks), again, add, counts,
		placed.Handle(anyone, func(e world.Entity, _ ecs.Ref, o world.BlockOutcome) { write(e, "%v", o.Done) }),
		world.Terrain(func(_ *world.World, _ ecs.ChunkPos, blocks *ecs.BlockChunk) {
			blocks.FillLayers(0, 1, ecs.Cell{Name: "Grass"})
		}))
	s.Plugins = append(s.Plugins, progress.Plugin)
	wantText(t, sameWhenSliced(t, s, 12), "parallel_test.go", "on purpose (10 times so far)", "Dirt", "xp", "Timers")
}

func TestSlicedBatchReportsOnlyItsFirstPanic(t *testing.T) {
	s := stage(crowd(30), world.System{Name: "fail", Query: ecs.All(diaryType), Batch: func(b world.Batch) {
		panic(number(b.Entity(0).Ref()))
	}})
	wantText(t, sameWhenSliced(t, s, 10), ": 1 (10 times so far)")
}

func TestPluginThatIsNotParallelNeverRunsBesideItself(t *testing.T) {
	var running, calls int // The race detector watches these too.
	alone := func() {
		if running++; running > 1 {
			t.Error("two calls overlap")
		}
		time.Sleep(time.Microsecond) // which lets other slices run
		running, calls = running-1, calls+1
	}
	outer, inner := world.DefineEvent[int]("Outer"), world.DefineEvent[int]("Inner")
	s := stage(crowd(20), script(func(e world.Entity) { outer.Emit(e, 0) }))
	s.Plugins = append(s.Plugins, world.Plugin{Name: "released", Parts: []world.Part{
		world.System{Name: "own", Query: anyone, Each: func(world.Entity) { alone() }},
		outer.Listen(func(e world.Entity, _ *int) { alone(); inner.Emit(e, 0) }),
		inner.Listen(func(world.Entity, *int) { alone() }),
	}})
	if transcript(t, s, 1, cores.Eager(4)); calls != 3*20 {
		t.Errorf("%d calls, want 60", calls)
	}
}
