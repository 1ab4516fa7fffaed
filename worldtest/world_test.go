package worldtest_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/life"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

const (
	empty = `{"Name": "test", "RegionChunks": 1}`
	busy  = `{"Name": "busy", "RegionChunks": 1, "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 96, "MaxZ": 64}, "Wrap": true,
		"Spawns": [{"Count": 40, "Speed": 20, "Components": {"Boid": {"Speed": 20}, "Wallet": {"Coins": 5}, "Trader": {}}}],
		"Blocks": [{"X": 31, "Y": 0, "Z": 9, "Name": "Life"}, {"X": 32, "Y": 0, "Z": 9, "Name": "Life"},
			{"X": 33, "Y": 0, "Z": 9, "Name": "Life"}]}`
)

var (
	total   = world.DefineShared("Total", codec.Long)
	add     = world.DefineChange("Add", total, codec.Long, func(sum *int64, n int64) { *sum += n })
	heard   = meta.RegisterPersistent(ecs.EntityMeta, "heard", codec.Long, func(ecs.Ref) int64 { return 0 })
	gossip  = plugin("gossip", ecs.All(trade.WalletType), repeatTheNews, add)
	stock   = []world.Plugin{motion.Plugin, flock.Plugin, trade.Plugin, life.Plugin, gossip}
	fighter = []world.Plugin{combat.Plugin, progress.Plugin}
)

func repeatTheNews(e world.Entity) {
	*world.Meta(e, heard) += total.Get(e)
	add.Send(e, int64(trade.Coins.Get(e).Sum))
}

func plugin(name string, query ecs.Query, each func(world.Entity), parts ...world.Part) world.Plugin {
	return world.Plugin{Name: name, Parts: append(parts, world.System{Name: name, Query: query, Each: each})}
}

func lockstep(t *testing.T, ticks int) (text string) {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	game, err := world.NewGame(stock...)
	check(err)
	file, err := worldfile.Parse("busy", []byte(busy), game, worldfile.Overrides{})
	check(err)
	run, err := shard.NewLockstepWorld(file.World, 1, 0, file.Populate)
	check(err)
	check(run.Run(ticks))
	lines, err := run.Lines()
	check(err)
	for _, line := range lines {
		text += string(line.JSON) + "\n"
	}
	return text
}

func TestStepGivesWhatRunGivesThroughCrashes(t *testing.T) {
	w := worldtest.New(t, busy, stock...)
	for round := range 6 {
		if got, want := w.Export(), lockstep(t, 5*round); got != want {
			t.Fatalf("at tick %d:\n%s\nwant\n%s", w.Tick(), got, want)
		}
		w.Step(2)
		w.Crash(round % worldtest.Nodes)
		w.Step(2)
		w.Restart(round % worldtest.Nodes)
		w.Step(1)
	}
	if sum := worldtest.Shared(w, total); sum < 40*200 {
		t.Errorf("the world-wide total is only %d", sum)
	}
}

func TestCoinsAddUpWhenRunningNodesCrash(t *testing.T) {
	w := worldtest.New(t, busy, stock...)
	for round := range 4 {
		w.Run(700 * time.Millisecond)
		w.Crash(round % worldtest.Nodes)
		w.Run(300 * time.Millisecond)
		w.Restart(round % worldtest.Nodes)
	}
	if coins := w.Figure(trade.Coins); coins.Sum != 200 || coins.Count != 40 || coins.Max == 5 || w.Tick() < 120 {
		t.Errorf("at tick %d: %+v", w.Tick(), coins)
	}
}

func TestCrashOfARunningNodeLosesOnlyWhatWasNotSaved(t *testing.T) {
	counter := plugin("count", ecs.All(ecs.TransformType), func(e world.Entity) { *world.Meta(e, heard)++ })
	w := worldtest.New(t, empty, counter)
	ref := w.Spawn(worldtest.At(0, 0, 0))
	node := w.NodeOf(ref)
	w.Run(2500 * time.Millisecond)
	w.Crash(node)
	if count := worldtest.Meta(w, ref, heard); count < 45 || count > 74 {
		t.Errorf("counted to %d in 75 ticks, of which the last second's at most should be lost", count)
	}
}

func TestCrashTouchesOnlyItsOwnNode(t *testing.T) {
	w := worldtest.New(t, empty, fighter...)
	var refs []ecs.Ref
	var nodes []int
	for i := range 12 {
		ref := w.Spawn(worldtest.At(float64(32*i), 0, 0))
		worldtest.PutMeta(w, ref, combat.LastAttacker, ref)
		worldtest.PutMeta(w, ref, progress.XP, 7)
		refs, nodes = append(refs, ref), append(nodes, w.NodeOf(ref))
	}
	w.Crash(nodes[0])
	w.Restart(nodes[0])
	for i, ref := range refs {
		kept := worldtest.Meta(w, ref, combat.LastAttacker) == ref
		if kept == (nodes[i] == nodes[0]) || worldtest.Meta(w, ref, progress.XP) != 7 || w.NodeOf(ref) != nodes[i] {
			t.Errorf("node %d crashed, and on node %d is %s", nodes[0], nodes[i], w.Entity(ref).AppendDocument(nil))
		}
	}
	if slices.Min(nodes) == slices.Max(nodes) {
		t.Error("one node has everything")
	}
}

func TestWorldOutlivesAllItsNodes(t *testing.T) {
	w := worldtest.New(t, busy, stock...)
	w.Step(3)
	before := w.Export()
	for node := range worldtest.Nodes {
		w.Crash(node)
	}
	if w.Restart(1); w.Export() != before {
		t.Errorf("got\n%s\nwant\n%s", w.Export(), before)
	}
}

func TestChangesSettleBeforeTheyReturn(t *testing.T) {
	w := worldtest.New(t, empty, fighter...)
	hunter, prey := w.Spawn(worldtest.At(0, 0, 0)), w.Spawn(worldtest.At(500, 0, 0))
	worldtest.Put(w, prey, combat.HealthType, combat.Health{Value: 5, Max: 5})
	worldtest.Put(w, hunter, combat.HealthType, combat.Health{Value: 5, Max: 5})
	worldtest.Remove(w, hunter, combat.HealthType)
	if got := w.Refs(combat.HealthType); !slices.Equal(got, []ecs.Ref{prey}) {
		t.Fatalf("those with health are %v", got)
	}
	worldtest.Send(w, prey, combat.Damage, combat.Hit{Amount: 5, Source: hunter})
	if w.Entity(prey) != nil || worldtest.Meta(w, hunter, progress.XP) != 10 || w.Tick() != 0 {
		t.Errorf("at tick %d:\n%s", w.Tick(), w.Export())
	}
	if w.Despawn(hunter); len(w.Refs()) != 0 {
		t.Error(w.Export())
	}
}

func TestBlocksAreReadAndWritten(t *testing.T) {
	w := worldtest.New(t, empty, life.Plugin)
	for x := range int32(3) {
		w.PutBlock(world.Block{At: ecs.BlockPos{X: x - 1}, Cell: ecs.Cell{Name: "Life"}})
	}
	w.Step(1)
	born, died := w.Block(ecs.BlockPos{Z: -1}), w.Block(ecs.BlockPos{X: -1})
	if born.Name != "Life" || died.Name != "" {
		t.Errorf("the blinker did not turn:\n%s", w.Export())
	}
}

func TestPlayersAreHeardAndSaved(t *testing.T) {
	learn := world.DefineMessage("Learn", codec.Long)
	school := world.Plugin{Name: "school", Parts: []world.Part{
		learn.Input(progress.Grant),
		world.Command{Name: "who", Role: "teacher", Run: func(call world.Call) error {
			call.Tell("%d", len(call.Universe().Players()))
			return nil
		}},
	}}
	w := worldtest.New(t, empty, world.Players, progress.Plugin, school)
	pupil, teacher := w.Join("pupil"), w.Join("head", "teacher")
	worldtest.Input(pupil, learn, 40)
	pupil.Chat("hello")
	w.Run(time.Minute)
	w.Crash(w.NodeOf(pupil.Ref))
	if got := teacher.Command("/who"); !slices.Equal(got, []string{"pupil: hello", "2"}) {
		t.Errorf("the teacher was told %q", got)
	}
	pupil.Leave()
	if got := teacher.Command("/who"); !slices.Equal(got, []string{"1"}) || w.Entity(pupil.Ref) != nil {
		t.Errorf("the teacher was told %q, in\n%s", got, w.Export())
	}
	if xp := worldtest.Meta(w, w.Join("pupil").Ref, progress.XP); xp != 40 {
		t.Errorf("the pupil came back with %d xp", xp)
	}
}

func TestUpgradeAndRollbackKeepTheData(t *testing.T) {
	type before struct{ Age int32 }
	type after struct{ Age, Rings int32 }
	old, next := ecs.Define("Tree", codec.Derive(before{})), ecs.Define("Tree", codec.Derive(after{Rings: 3}))
	build := func(tree ecs.Component) world.Plugin {
		return world.Plugin{Name: "trees", Components: []ecs.Component{tree}}
	}
	w := worldtest.New(t, empty, build(old))
	tree := w.Spawn(worldtest.At(0, 0, 0), old.With(before{Age: 9}))
	w.Upgrade(build(next))
	if got := worldtest.Get(w, tree, next); got != (after{9, 3}) {
		t.Fatalf("upgraded to %+v", got)
	}
	worldtest.Put(w, tree, next, after{9, 4})
	w.Upgrade(build(old))
	w.Step(1)
	w.Upgrade(build(next))
	if got := worldtest.Get(w, tree, next); got != (after{9, 4}) {
		t.Errorf("after a rollback, %+v", got)
	}
}

func TestCheckCutsPassesASoundGameAndLeavesItBe(t *testing.T) {
	w := worldtest.New(t, busy, stock...)
	w.Step(2)
	if w.CheckCuts(10); w.Export() != lockstep(t, 2) {
		t.Error("the world has moved")
	}
}

// failing records why a test would have failed.
type failing struct {
	testing.TB
	why string
}

func (f *failing) Fatalf(format string, args ...any) {
	f.why = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestMistakesFailTheTestWithTheirCause(t *testing.T) {
	var calls atomic.Int64
	anybody := ecs.All(ecs.TransformType)
	leaky := plugin("leaky", anybody, func(e world.Entity) { *world.Meta(e, heard) = calls.Add(1) })
	broken := plugin("broken", anybody, func(world.Entity) { panic("oh no") })
	one := func(t testing.TB, plugins ...world.Plugin) (*worldtest.World, ecs.Ref) {
		w := worldtest.New(t, empty, plugins...)
		return w, w.Spawn(worldtest.At(0, 0, 0))
	}
	tip := func(t testing.TB) {
		w, _ := one(t, world.Players, world.Plugin{Name: "tips", Parts: []world.Part{
			world.Command{Name: "tip", Run: func(call world.Call) error {
				trade.Pay.Send(call.Entity, call.Ref(), trade.Payment{})
				return nil
			}},
		}})
		w.Join("ann").Command("/tip")
	}
	for want, mistake := range map[string]func(t testing.TB){
		`needs plugin "progress"`: func(t testing.TB) { one(t, combat.Plugin) },
		`did you mean "TickRate"`: func(t testing.TB) { worldtest.New(t, `{"Name": "w", "TickRat": 1}`) },
		"nowhere.json":            func(t testing.TB) { worldtest.Load(t, "nowhere.json") },
		"Meta.heard differs":      func(t testing.TB) { w, _ := one(t, leaky); w.CheckCuts(3) },
		`plugin "broken"`:         func(t testing.TB) { w, _ := one(t, broken); w.Step(1) },
		"add world.Players":       func(t testing.TB) { w, _ := one(t); w.Join("ann") },
		"there is no node 3":      func(t testing.TB) { w, _ := one(t); w.Crash(3) },
		"Crash it first":          func(t testing.TB) { w, _ := one(t); w.Restart(0) },
		"every node is down":      func(t testing.TB) { w, _ := one(t); w.Crash(0); w.Crash(1); w.Crash(2); w.Step(1) },
		"there is no entity":      func(t testing.TB) { w, _ := one(t); w.Despawn(ecs.Ref{1}) },
		`"Wallet" is not regist`: func(t testing.TB) {
			w, _ := one(t)
			w.Spawn(trade.WalletType.With(trade.Wallet{}))
		},
		"give it to Load":    func(t testing.TB) { worldtest.New(t, "world.json") },
		"give it to AddFile": func(t testing.TB) { w, _ := one(t); w.Add("crypt.json") },
		`"crypt" is a template`: func(t testing.TB) {
			w, _ := one(t)
			w.Add(`{"Name": "crypt", "Template": true}`)
			w.In("crypt")
		},
		`player "ann" is in no world`: func(t testing.TB) {
			w, _ := one(t, world.Players)
			ann := w.Join("ann")
			ann.Leave()
			worldtest.Get(w, ann.Ref, ecs.TransformType)
		},
		"list its Input": func(t testing.TB) {
			w, _ := one(t, world.Players, trade.Plugin)
			worldtest.Input(w.Join("ann"), trade.Pay, trade.Payment{})
		},
		`worldtest: at tick 0: command "tip" of plugin "tips" panicked`: tip,
		`at world_test.go:`:                       tip,
		"or give the game the plugin that has it": tip,
		"has no Wallet": func(t testing.TB) {
			w, ref := one(t, trade.Plugin)
			worldtest.Get(w, ref, trade.WalletType)
		},
		"Pay: Amount: must be": func(t testing.TB) {
			w, ref := one(t, trade.Plugin)
			worldtest.Send(w, ref, trade.Pay, trade.Payment{Amount: -1})
		},
	} {
		f, done := &failing{TB: t}, make(chan struct{})
		go func() { defer close(done); mistake(f) }()
		if <-done; !strings.Contains(f.why, want) {
			t.Errorf("got %q, want %q in it", f.why, want)
		}
	}
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		worldtest.New(b, busy, stock...)
	}
}
