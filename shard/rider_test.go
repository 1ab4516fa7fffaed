package shard_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/world"
)

// jockey mounts the entity numbered Mount in tick At. It counts its ticks, and the nudges that others send it.
type jockey struct{ Mount, At, Ticks, Nudges int64 }

var (
	jockeyType = ecs.Define("Jockey", codec.Derive(jockey{}))
	jockeys    = world.DefineView("Jockeys", ecs.All(jockeyType))
	nudge      = world.DefineMessage("Nudge", codec.Long)
)

// riding returns a game of jockeys, who also do whatever else is given.
func riding(more func(world.Entity)) world.Plugin {
	ride := func(e world.Entity) {
		j := world.Get(e, jockeyType)
		if j.Ticks++; e.Now() == j.At {
			e.Attach(refOf(int(j.Mount)))
		}
		more(e)
	}
	return world.Plugin{Name: "riding", Components: []ecs.Component{jockeyType}, Parts: []world.Part{
		world.System{Name: "ride", Query: ecs.All(jockeyType), Sees: []*world.View{jockeys}, Each: ride},
		nudge.Handle(ecs.All(jockeyType), func(e world.Entity, _ ecs.Ref, n int64) {
			world.Get(e, jockeyType).Nudges += n * e.Now()
		}),
	}}
}

func jockeyOf(mount, at int) string {
	return fmt.Sprintf(`, "Jockey": {"Mount": %d, "At": %d}`, mount, at)
}

func TestStepSeatsRidersAsLockstepDoes(t *testing.T) {
	const herd = 10 // and one more, who does not exist
	restless := riding(func(e world.Entity) {
		r := e.Rand()
		switch other := refOf(r.IntN(herd + 1)); r.IntN(30) {
		case 0, 1, 2, 3, 4, 5:
			e.Attach(other)
		case 6, 7:
			e.Detach()
		case 8:
			world.Remove(e, ecs.TransformType)
		case 9:
			_ = e.Teleport(e.World(), ecs.Vec3{X: 200 * r.Float64(), Z: 200 * r.Float64()})
		case 10:
			world.SendDespawn(e, refOf(r.IntN(4*herd)))
		case 11:
			e.Attach(e.Spawn(ecs.NewHolder(ecs.TransformType.With(ecs.Transform{}))))
		default:
			nudge.Send(e, other, 1+int64(len(jockeys.Near(e, 16))))
		}
	})
	for seed := *firstSeed; seed < *firstSeed+*seeds/2; seed++ {
		random := rand.New(rand.NewPCG(seed, 3))
		var documents []string
		for n := range herd {
			x, z, speed := random.Float64()*96-32, random.Float64()*64, 150*random.NormFloat64()
			documents = append(documents, mover(n, x, z, speed, 0, jockeyOf(random.IntN(herd+1), 1+random.IntN(2))))
		}
		spec := torus
		spec.Seed, spec.RegionChunks, spec.Wrap = int64(seed), 1+int(seed%3), seed%4 != 0
		s := newStage(t, seed, spec, documents, restless)
		s.Unaudited = true
		if seed%2 == 1 {
			s.Faults = simulator.Faults{Lose: 0.05, Repeat: 0.05, Slow: 0.05}
		}
		if err := s.stepBesideRun(documents, 8); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestCrashesWithinAStepChangeNoSeating(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds/2; seed++ {
		random := rand.New(rand.NewPCG(seed, 4))
		var documents []string
		for n := range 8 {
			at := 1 + random.IntN(2)
			documents = append(documents, still(n, random.Float64()*96-32, jockeyOf(random.IntN(9), at)))
		}
		s := newStage(t, seed, torus, documents, riding(func(world.Entity) {}))
		s.Unaudited, s.Faults = true, simulator.Faults{Slow: 0.01, Crash: 0.004, Handover: 0.002}
		s.After(3*time.Second, func() { s.Faults = simulator.Faults{} })
		if err := s.stepBesideRun(documents, 2); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestRingOfRidersNeverClosesAndTicksOnInRealTime(t *testing.T) {
	for size := 2; size <= 5; size++ {
		for _, apart := range []float64{1, 100} {
			var documents []string
			for n := range size {
				documents = append(documents, still(n, apart*float64(n), jockeyOf((n+1)%size, 3)))
			}
			s := newStage(t, 1, plain, documents, riding(func(world.Entity) {}))
			s.run(t, 950*time.Millisecond)
			if err := s.Pause(); err != nil {
				t.Fatal(err)
			}
			onFoot := 0
			for n := range size {
				got := s.must(t, reading(n))
				h, _, err := s.world.Game().Components().DecodeDocument([]byte(got))
				if err != nil || jockeyType.In(h).Get().Ticks != s.Tick() {
					t.Errorf("in a ring of %d, after %d ticks: %s", size, s.Tick(), got)
				} else if !h.Has(world.Rider) {
					onFoot++
				}
			}
			// A rider whose search is slow may find that its mount has given up, and is back on foot.
			if onFoot == 0 || apart == 1 && onFoot != size {
				t.Errorf("in a ring of %d, %v apart, %d are on foot", size, apart, onFoot)
			}
		}
	}
}
