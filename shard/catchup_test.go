package shard_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// diary is an entity's own record of its ticks: the last that it ran, how many it missed, and a digest of its random
// numbers, hooks and timers. A child goes at tick Until.
type diary struct{ Last, Missed, Digest, Until int64 }

var (
	diaryType = ecs.Define("Diary", codec.Derive(diary{}))
	diarists  = world.DefineView("Diarists", ecs.All(diaryType))
	alarm     = world.DefineMessage("Alarm", world.Empty)
	brisk     = world.Spec{Name: "w", TickRate: 30, RegionChunks: 1, Wrap: true, Bounds: torus.Bounds}
)

// journaling returns a game of diarists, who also do whatever else is given. One that runs a tick twice panics.
func journaling(more func(world.Entity, *diary)) world.Plugin {
	all := ecs.All(diaryType)
	note := func(e world.Entity) {
		d := world.Get(e, diaryType)
		d.Digest = (d.Digest*31 + e.Now() + e.Rand().Int64N(1<<20)) % (1 << 40)
	}
	setAlarm := func(e world.Entity) {
		note(e)
		alarm.After(e, 1+e.Rand().Int64N(4), struct{}{})
	}
	return world.Plugin{Name: "journaling", Components: []ecs.Component{diaryType}, Parts: []world.Part{
		world.Hook{Name: "begin", Query: all, Added: func(e world.Entity, _ ecs.AddReason) { setAlarm(e) }},
		alarm.Handle(all, func(e world.Entity, _ ecs.Ref, _ struct{}) { setAlarm(e) }),
		world.System{Name: "write", Query: all, Sees: []*world.View{diarists}, Each: func(e world.Entity) {
			d := world.Get(e, diaryType)
			if e.Now() <= d.Last {
				panic(fmt.Sprintf("it runs tick %d after tick %d", e.Now(), d.Last))
			}
			d.Last, d.Missed = e.Now(), d.Missed+e.Now()-d.Last-1
			note(e)
			more(e, d)
		}},
	}}
}

// breed now and then spawns a short-lived child anywhere, who may do the same.
func breed(e world.Entity, d *diary) {
	if r := e.Rand(); d.Until == e.Now() {
		e.Despawn()
	} else if r.IntN(12) == 0 {
		at, velocity := ecs.Vec3{X: 96*r.Float64() - 32, Z: 64 * r.Float64()}, ecs.Vec3{X: 300 * r.Float64()}
		e.Spawn(ecs.NewHolder(
			ecs.TransformType.With(ecs.Transform{Position: at}),
			motion.VelocityType.With(motion.Velocity{Velocity: velocity}),
			diaryType.With(diary{Last: e.Now(), Until: e.Now() + 1 + r.Int64N(10)})))
	}
}

const diaristCount = 8

func newDiarists(t *testing.T, seed uint64, more func(world.Entity, *diary)) (*stage, []string) {
	random := rand.New(rand.NewPCG(seed, 5))
	var documents []string
	for n := range diaristCount {
		x, z, speed := random.Float64()*96-32, random.Float64()*64, []float64{0, 60, 200}[n%3]
		documents = append(documents, mover(n, x, z, speed, speed*random.Float64(), `, "Diary": {}`))
	}
	s := newStage(t, seed, brisk, documents, journaling(more))
	s.Unaudited, s.Faults = true, simulator.Faults{Stall: 0.1, Repeat: 0.05, Jitter: 20 * time.Millisecond}
	return s, documents
}

func (s *stage) pause(t *testing.T) {
	t.Helper()
	if err := s.Pause(); err != nil {
		t.Fatal(err)
	}
}

func (s *stage) diaryOf(t *testing.T, n int) diary {
	t.Helper()
	h, _, err := s.world.Game().Components().DecodeDocument([]byte(s.must(t, reading(n))))
	if err != nil {
		t.Fatal(err)
	}
	return *diaryType.In(h).Get()
}

func TestEntitiesThatMeetNobodyEndAsInLockstepWhileStorageStalls(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds/20; seed++ {
		s, documents := newDiarists(t, seed, breed)
		s.Slack = time.Duration(seed%2) * 500 * time.Millisecond // Ticks that are put off change nothing.
		s.run(t, time.Second)
		s.pause(t)
		s.Resume()
		s.run(t, time.Second)
		s.pause(t)
		lockstep, err := shard.NewLockstepWorld(s.world, 1, 0, s.populate(documents))
		if err == nil {
			err = errors.Join(lockstep.Run(int(s.Tick())), s.sameAs(lockstep))
		}
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// mingle has diarists look about them, and the odd ones climb on the even and off again.
func mingle(e world.Entity, _ *diary) {
	for _, n := range diarists.Near(e, 16) {
		if n.Ref() == e.Ref() {
			panic("it sees itself")
		}
	}
	switch r := e.Rand(); {
	case e.Ref()[15]%2 == 1 && r.IntN(10) == 0:
		e.Attach(refOf(2 * r.IntN(diaristCount/2)))
	case r.IntN(5) == 0:
		e.Detach()
	}
}

func TestRidersAndTeleportedEntitiesRunEveryTickOnce(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds/20; seed++ {
		s, _ := newDiarists(t, seed, mingle)
		s.Faults.Stall = 0.03 // A rider may need many commits to catch its mount.
		for range 8 {
			s.run(t, 250*time.Millisecond)
			to := fmt.Appendf(nil, `{"X": %d, "Y": 0, "Z": %d}`, s.Rand.IntN(96)-32, s.Rand.IntN(64))
			edit := wire.Edit{Verb: wire.Teleport, Ref: refOf(s.Rand.IntN(diaristCount)), Body: to}
			s.Submit(s.order(edit), func(shard.Outcome) {})
		}
		s.pause(t)
		for n := range diaristCount {
			if d := s.diaryOf(t, n); d.Missed != 0 || d.Last != s.Tick() {
				t.Fatalf("seed %d: at tick %d, entity %d has %+v", seed, s.Tick(), n, d)
			}
		}
	}
}

func TestNoEntityRunsATickTwiceWhateverFails(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds/20; seed++ {
		s, _ := newDiarists(t, seed, func(e world.Entity, d *diary) {
			if breed(e, d); d.Until == 0 {
				mingle(e, d)
			} else if d.Until < e.Now() { // It has missed its last tick.
				e.Despawn()
			}
		})
		s.Faults.Lose, s.Faults.Slow, s.Faults.Crash, s.Faults.Handover = 0.05, 0.05, 0.003, 0.003
		s.run(t, 2*time.Second)
		s.Faults = simulator.Faults{}
		// A crossing or a rider's search that the faults held up for over a second ends in a skip. If that comes during
		// the pause, its entity runs no tick until the world resumes.
		for try := 1; ; try++ {
			s.run(t, 500*time.Millisecond)
			s.pause(t)
			n := 0
			for n < diaristCount && s.diaryOf(t, n).Last == s.Tick() {
				n++
			}
			if n == diaristCount {
				break
			} else if try == 3 {
				t.Fatalf("seed %d: at tick %d, entity %d has %+v", seed, s.Tick(), n, s.diaryOf(t, n))
			}
			s.Resume()
		}
	}
}

func TestEntityThatOutrunsItsCrossingsCanStillBeReached(t *testing.T) {
	s := newStage(t, 1, brisk, []string{mover(0, 1, 1, 32*30, 0, "")}) // It crosses at every tick.
	s.Unaudited, s.Faults = true, simulator.Faults{Stall: 1}
	s.run(t, time.Second)
	s.must(t, s.message(0, "GainXP", `{"Amount": 5}`))
	s.expect(t, 0, `"xp":5`)
}

func TestLateEntitySeesAllItsNeighbours(t *testing.T) {
	// Posts stand every 8 blocks round the torus, and a runner passes between them.
	documents := []string{mover(0, 1, 0, 60, 0, `, "Diary": {}`)}
	for n := range 12 {
		documents = append(documents, still(1+n, float64(8*n-32), `, "Diary": {}`))
	}
	s := newStage(t, 1, brisk, documents, journaling(func(e world.Entity, _ *diary) {
		if e.Ref() != refOf(0) || e.Now() < 15 { // The first ghosts take a while.
			return
		}
		if seen := len(diarists.Near(e, 16)); seen != 4 {
			panic(fmt.Sprintf("it sees %d posts", seen))
		}
	}))
	s.Unaudited, s.Faults = true, simulator.Faults{Stall: 1}
	s.run(t, 5*time.Second)
}
