package worldtest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/pouch"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

const strip = `{"Name": "w", "RegionChunks": 1}`

// onEachNode returns an X in a region of each node.
func onEachNode(w *worldtest.World) (xs [worldtest.Nodes]float64) {
	for x := 1.0; xs[0] == 0 || xs[1] == 0 || xs[2] == 0; x += 32 {
		probe := w.Spawn(worldtest.At(x, 0, 1))
		xs[w.NodeOf(probe)] = x
		w.Despawn(probe)
	}
	return xs
}

func moveTo(w *worldtest.World, ref ecs.Ref, x float64) {
	worldtest.Put(w, ref, ecs.TransformType, ecs.Transform{Position: ecs.Vec3{X: x, Z: 1}})
}

func TestARollingUpgradeLosesNoWrite(t *testing.T) {
	for _, old := range []*pouch.Build{pouch.Old, pouch.Unversioned} {
		w, next := worldtest.New(t, strip, old.Plugin), pouch.New
		xs := onEachNode(w)
		miner := w.Spawn(worldtest.At(xs[0], 0, 1), old.Pouch.With(pouch.Pouch{Gems: 1}))
		friend := w.Spawn(worldtest.At(xs[2], 0, 1), old.Pouch.With(pouch.Pouch{}))

		w.UpgradeNode(0, next.Plugin)
		worldtest.Send(w, miner, next.Gather, struct{}{})
		moveTo(w, miner, xs[1])
		worldtest.Send(w, miner, next.Gather, struct{}{})
		if node := w.NodeOf(miner); node != 0 {
			t.Errorf("a new pouch is on node %d, which has the old build", node)
		}
		worldtest.Send(w, miner, next.Pass, friend)
		worldtest.Send(w, miner, next.Tithe, struct{}{})
		w.Run(time.Second)

		w.UpgradeNode(1, next.Plugin)
		w.UpgradeNode(2, next.Plugin)
		got := [...]pouch.Pouch{
			worldtest.Get(w, miner, next.Pouch), worldtest.Get(w, friend, next.Pouch), worldtest.Shared(w, next.Hoard),
		}
		if want := (pouch.Pouch{Shards: 10}); got != [...]pouch.Pouch{want, want, want} {
			t.Errorf("three gems became %+v", got)
		}
	}
}

func TestAWriteInTheNewFormWaitsForTheNewBuild(t *testing.T) {
	w := worldtest.New(t, strip, pouch.Old.Plugin)
	xs := onEachNode(w)
	put := w.Spawn(worldtest.At(xs[1], 0, 1), pouch.Old.Pouch.With(pouch.Pouch{}))
	given := w.Spawn(worldtest.At(xs[2], 0, 1), pouch.Old.Pouch.With(pouch.Pouch{}))
	w.UpgradeNode(0, pouch.New.Plugin)
	worldtest.Put(w, put, pouch.New.Pouch, pouch.Pouch{Shards: 25})
	worldtest.Send(w, given, pouch.New.Give, pouch.Pouch{Shards: 25})
	for _, ref := range []ecs.Ref{put, given} {
		if got := worldtest.Get(w, ref, pouch.New.Pouch); got.Worth() != 25 {
			t.Errorf("25 shards became %+v", got)
		}
	}
}

func TestNewerDataStaysWholeThroughARollback(t *testing.T) {
	old, next, at := pouch.Old, pouch.New, ecs.BlockPos{X: 1, Z: 1}
	w := worldtest.New(t, strip, next.Plugin)
	miner := w.Spawn(worldtest.At(1, 0, 1), next.Pouch.With(pouch.Pouch{Shards: 35}))
	worldtest.Send(w, miner, next.Tithe, struct{}{})
	w.PutBlock(world.Block{At: at, Cell: ecs.Cell{Name: "Geode"}, Data: ecs.NewBlockHolder(next.Pouch.With(pouch.Pouch{}))})
	w.Step(2)

	w.Upgrade(old.Plugin)
	giver := w.Spawn(worldtest.At(99, 0, 1), old.Pouch.With(pouch.Pouch{Gems: 2}))
	worldtest.Send(w, giver, old.Pass, miner)
	worldtest.Send(w, giver, old.Tithe, struct{}{})
	w.Run(15 * time.Second) // It would have slept by now, and no later build would wake it.
	w.Crash(0)
	if text := w.Export(); !strings.Contains(text, "Components.Pouch.Version: is 2, and this build reads up to 1") {
		t.Errorf("nothing says why the miner waits:\n%s", text)
	}

	w.Upgrade(next.Plugin)
	w.Step(1)
	got := [...]int64{
		worldtest.Get(w, miner, next.Pouch).Worth(), worldtest.Shared(w, next.Hoard).Worth(),
		next.Pouch.In(&w.Block(at).Data.Components).Get().Worth(),
	}
	if got != [...]int64{35, 20, 30} || strings.Contains(w.Export(), "SetAside") {
		t.Errorf("the miner, the hoard and the geode hold %v in\n%s", got, w.Export())
	}
}

func TestADowngradeLetsARollbackRun(t *testing.T) {
	w := worldtest.New(t, strip, pouch.New.Plugin)
	miner := w.Spawn(worldtest.At(1, 0, 1), pouch.New.Pouch.With(pouch.Pouch{Shards: 30}))
	w.Upgrade(pouch.RolledBack.Plugin)
	worldtest.Send(w, miner, pouch.RolledBack.Gather, struct{}{})
	w.Upgrade(pouch.Old.Plugin)
	if got := worldtest.Get(w, miner, pouch.Old.Pouch); got.Gems != 4 {
		t.Errorf("30 shards and a gem became %+v", got)
	}
}

func TestAPlayerWithNewerDataLogsInThroughANewerNode(t *testing.T) {
	for node := range worldtest.Nodes {
		w := worldtest.New(t, strip, world.Players, pouch.New.Plugin)
		ann := w.Join("ann")
		worldtest.Put(w, ann.Ref, pouch.New.Pouch, pouch.Pouch{Shards: 5})
		ann.Leave()
		w.Upgrade(world.Players, pouch.Old.Plugin)
		w.UpgradeNode(node, world.Players, pouch.New.Plugin)
		if got := worldtest.Get(w, w.Join("ann").Ref, pouch.New.Pouch); got.Shards != 5 {
			t.Errorf("5 shards became %+v", got)
		}
	}
}

// recorder is a test that notes its failure, and runs its own clean-ups.
type recorder struct {
	testing.TB
	failure  string
	cleanups []func()
}

func (r *recorder) Cleanup(f func()) { r.cleanups = append(r.cleanups, f) }
func (r *recorder) Failed() bool     { return r.failure != "" }

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	panic(r)
}

func failureOf(t *testing.T, test func(testing.TB)) (failure string) {
	r := &recorder{TB: t}
	defer func() {
		if cause := recover(); cause != nil && cause != any(r) {
			panic(cause)
		}
		failure = r.failure
	}()
	test(r)
	for _, cleanup := range r.cleanups {
		cleanup()
	}
	return ""
}

func TestAWriteThatNoBuildCanTakeSaysWhy(t *testing.T) {
	failure := failureOf(t, func(t testing.TB) {
		w := worldtest.New(t, strip, pouch.New.Plugin)
		miner := w.Spawn(pouch.New.Pouch.With(pouch.Pouch{}))
		w.Upgrade(pouch.Old.Plugin)
		w.Despawn(miner)
	})
	if !strings.Contains(failure, "waits for a node with a newer build") {
		t.Errorf("the test failed with %q", failure)
	}
}

var (
	loot  = world.DefineMessage("Loot", codec.Long)
	shout = world.DefineMessage("Shout", codec.Long)
	leave = world.DefineMessage("Leave", ecs.RefCodec)

	lastWords = world.Plugin{Name: "will", Parts: []world.Part{
		shout, loot.Returned(func(world.Entity, ecs.Ref, int64) {}),
		leave.Handle(ecs.Query{}, func(e world.Entity, _, heir ecs.Ref) {
			loot.Send(e, heir, 12)
			shout.Send(e, heir, 1)
			world.Where.Ask(e, heir)
			e.Despawn()
		}),
	}}
)

func TestGoodsThatNobodyCanTakeBecomeADeadLetter(t *testing.T) {
	w := worldtest.New(t, strip, lastWords)
	var want []worldtest.DeadLetter
	for _, heir := range []func(self ecs.Ref) ecs.Ref{
		func(ecs.Ref) ecs.Ref { return ecs.Ref{1} },                       // who does not exist
		func(ecs.Ref) ecs.Ref { return ecs.Ref{} },                        // who is nobody
		func(ecs.Ref) ecs.Ref { return w.Spawn(worldtest.At(500, 0, 0)) }, // who has no handler
		func(self ecs.Ref) ecs.Ref { return self },
	} {
		from := w.Spawn(worldtest.At(1, 0, 0))
		to := heir(from)
		worldtest.Send(w, from, leave, to)
		w.Step(1)
		want = append(want, worldtest.DeadLetter{Message: "Loot", From: from, To: to, Value: "12"})
	}
	for node := range worldtest.Nodes {
		w.Crash(node)
		w.Restart(node)
	}
	w.CheckCuts(3)
	if got := w.TakeDeadLetters(); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADeadLetterThatIsNotTakenFailsTheTest(t *testing.T) {
	failure := failureOf(t, func(t testing.TB) {
		w := worldtest.New(t, strip, lastWords)
		worldtest.Send(w, w.Spawn(), leave, ecs.Ref{1})
	})
	if !strings.Contains(failure, "leaves 1 dead letters, such as Loot 12 from") {
		t.Errorf("the test failed with %q", failure)
	}
}
