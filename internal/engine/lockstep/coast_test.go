package lockstep

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// A drift is six regions full of entities that only ColumnsOnly systems touch. A few meddlers, who live in homes, send
// things among them.
const (
	driftWidth, driftDepth = 768, 512
	driftEntities          = 12000
	driftMeddlers          = 40
	// driftWalkers of the entities, the first ones, keep a whole speed and stand just short of a border.
	driftWalkers = 24
)

var (
	meddlerType = ecs.Define("Meddler", world.Empty)
	noteType    = ecs.Define("Note", codec.Double)
	watchType   = ecs.Define("Watch", world.Empty)
	poke        = world.DefineMessage("Poke", codec.Long)
	notes       = world.DefineView("Notes", ecs.All(watchType))
)

type drift struct {
	seed uint64
	wrap bool
	// leaps has two entities cross several borders between two real ticks.
	leaps   bool
	meddles func(e world.Entity)
	// putOff makes the systems ColumnsOnly, and went counts how often one was then run for an earlier tick than before.
	putOff bool
	went   int
}

func walkerAt(n int, tick int64) ecs.Vec3 {
	return ecs.Vec3{X: float64(256 - n + int(tick)), Z: float64(20 * n)}
}

func (d *drift) plugin() world.Plugin {
	var last int64
	sway := func(b world.Batch) {
		if b.Now() < last {
			d.went++
		}
		last = b.Now()
		transforms, velocities := world.Column(b, ecs.TransformType), world.Column(b, motion.VelocityType)
		for i := range transforms {
			at, v := &transforms[i].Position, &velocities[i].Velocity
			if v.X != 1 {
				v.Z += math.Sin(at.X+float64(b.Now())) / 1000
			}
			*at = at.Add(*v)
		}
	}
	watch := func(e world.Entity) {
		for _, other := range notes.Near(e, 16) {
			*world.Get(e, noteType) += other.Offset.X + 1
		}
		if !e.Mount().IsZero() {
			*world.Get(e, noteType) += 100
		}
		if e.Rand().IntN(6) == 0 {
			world.Remove(e, watchType)
		}
	}
	return world.Plugin{
		Name: "drift", Components: []ecs.Component{motion.VelocityType, meddlerType, noteType, watchType},
		Parts: []world.Part{
			world.System{Name: "sway", Query: ecs.All(motion.VelocityType), Batch: sway, ColumnsOnly: d.putOff},
			world.System{Name: "watch", Query: ecs.All(watchType, noteType), Sees: []*world.View{notes}, Each: watch},
			world.System{Name: "meddle", Query: ecs.All(meddlerType), Each: d.meddles},
			poke.Handle(ecs.All(), poked),
		},
	}
}

func poked(e world.Entity, _ ecs.Ref, how int64) {
	world.Put(e, noteType, e.Position().X)
	switch how {
	case 0:
		e.Despawn()
	case 1:
		world.Put(e, watchType, struct{}{})
	case 2:
		poke.After(e, 5, 0)
	case 3:
		poke.Send(e, e.Ref(), 4)
	}
}

func (d *drift) start(t *testing.T) *World {
	t.Helper()
	game, err := world.NewGame(d.plugin())
	if err != nil {
		t.Fatal(err)
	}
	bounds := &world.Bounds{MaxX: driftWidth, MaxZ: driftDepth}
	w, err := game.World(world.Spec{Name: "w", Seed: int64(d.seed), Wrap: d.wrap, Bounds: bounds})
	if err != nil {
		t.Fatal(err)
	}
	lw, err := NewWorld(w, 2, 0, func(yield func(wire.Parcel)) error {
		chance := rand.New(rand.NewPCG(d.seed, 0))
		for n := range driftEntities {
			at := ecs.Vec3{X: chance.Float64() * driftWidth, Z: chance.Float64() * driftDepth}
			v := ecs.Vec3{X: chance.NormFloat64() / 16, Z: chance.NormFloat64() / 16}
			if n < driftWalkers {
				at, v = walkerAt(n, 0), ecs.Vec3{X: 1}
			} else if d.leaps && n < driftWalkers+2 {
				v.X, v.Z = float64(n-driftWalkers)*150, 100
			}
			h := ecs.NewHolder(ecs.TransformType.With(ecs.Transform{Position: at}))
			motion.VelocityType.In(h).Put(motion.Velocity{Velocity: v})
			h.Ref = refOf(n)
			yield(engine.Arrival(w, h, ecs.Spawn))
		}
		for n := range driftMeddlers {
			h := ecs.NewHolder(meddlerType.With(struct{}{}))
			h.Ref = refOf(driftEntities + n)
			yield(engine.Arrival(w, h, ecs.Spawn))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return lw
}

// follower returns one who watches, and rides a walker from a position.
func follower(t *testing.T, e world.Entity, n int, at ecs.Vec3) *ecs.Holder {
	h, _, err := e.World().Game().Components().DecodeDocument([]byte(
		`{"Components": {"Watch": {}, "Note": 0, "Attached": {"Mount": "` + refOf(n).String() + `"}}}`))
	if err != nil {
		t.Error(err)
	}
	ecs.TransformType.In(h).Put(ecs.Transform{Position: at})
	return h
}

func TestCoastingGivesTheSameBytesAsTicking(t *testing.T) {
	now := func(e world.Entity) bool { return e.Rand().IntN(2*driftMeddlers) == 0 }
	once := func(e world.Entity) bool { return e.Ref() == refOf(driftEntities) && e.Now() == 13 }
	for name, meddles := range map[string]func(world.Entity){
		"left alone": func(world.Entity) {},
		"sent messages": func(e world.Entity) {
			if now(e) {
				poke.Send(e, refOf(e.Rand().IntN(driftWalkers)), e.Rand().Int64N(4))
			}
		},
		"joined by spawns": func(e world.Entity) {
			if now(e) {
				e.Spawn(mover(0, e.Rand().Float64()*driftWidth, 0.5))
			}
		},
		"boarded from afar": func(e world.Entity) {
			if once(e) { // The second is just in sight of the walker, and not of the region that this has left.
				e.Spawn(follower(t, e, 10, ecs.Vec3{X: 700, Z: 500}))
				e.Spawn(follower(t, e, driftEntities*2, walkerAt(10, e.Now()+15)))
			}
		},
		"given a rider on the spot": func(e world.Entity) {
			if once(e) {
				e.Spawn(follower(t, e, 11, walkerAt(11, e.Now())))
				poke.Send(e, refOf(11), 0)
			}
		},
	} {
		for seed := range uint64(2) {
			ticking := &drift{seed: seed, wrap: seed == 0, meddles: meddles}
			coasting := &drift{seed: seed, wrap: seed == 0, meddles: meddles, putOff: true}
			a, b := ticking.start(t), coasting.start(t)
			for _, ticks := range []int{15, 22} {
				run(t, a, ticks)
				run(t, b, ticks)
				want, _ := a.Lines()
				got, err := b.Lines()
				same := func(a, b wire.Line) bool { return bytes.Equal(a.JSON, b.JSON) }
				if err != nil || len(got) < driftEntities || !slices.EqualFunc(got, want, same) {
					t.Fatalf("%s, seed %d: the worlds differ at tick %d (%v)", name, seed, a.Tick(), err)
				}
			}
			if ticking.went != 0 || coasting.went == 0 {
				t.Errorf("%s, seed %d: time went back %d and %d times", name, seed, ticking.went, coasting.went)
			}
		}
	}
}

func TestCoastingCountsEveryCrossing(t *testing.T) {
	var counts [2]Counts
	for i := range counts {
		lw := (&drift{wrap: true, meddles: func(world.Entity) {}, putOff: i == 1, leaps: true}).start(t)
		for _, n := range lw.nodes {
			n.config.Last = 29
		}
		run(t, lw, 29)
		counts[i] = lw.Counts()
	}
	if counts[0] != counts[1] || counts[0].Migrations < driftWalkers {
		t.Errorf("ticking counted %+v, and coasting %+v", counts[0], counts[1])
	}
}

func TestAFaultWhileCoastingNamesItsOwnTick(t *testing.T) {
	for want, fault := range map[string]func(world.Batch){
		`tick 5: system "test" of plugin "test" panicked`: func(world.Batch) { panic("no") },
		"cannot call Batch.Entity":                        func(b world.Batch) { b.Entity(0) },
		"tick 5: entity": func(b world.Batch) {
			world.Column(b, ecs.TransformType)[0].Position.Y = math.Inf(1)
		},
	} {
		var crowd []*ecs.Holder
		for n := range 2 * stayersPerLeaver {
			crowd = append(crowd, mover(n, 1, 0))
		}
		system := world.System{Name: "test", Query: ecs.All(motion.VelocityType), ColumnsOnly: true}
		system.Batch = func(b world.Batch) {
			if b.Now() == 5 {
				fault(b)
			}
		}
		lw := ring(t, []world.Part{system}, crowd...)
		run(t, lw, 6)
		if _, err := lw.Lines(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNodesSkipTheRoundsOfTicksThatAllPutOff(t *testing.T) {
	var crowd []*ecs.Holder
	for n := range 2 * stayersPerLeaver {
		crowd = append(crowd, mover(n, 1, 1.0/64))
	}
	lw := ring(t, nil, crowd...)
	run(t, lw, coastTicks)
	for range coastTicks - 1 {
		for _, n := range lw.nodes {
			if frames, err := n.Step(nil); frames != nil || err != nil {
				t.Fatalf("tick %d took a round: %v", n.Tick(), err)
			}
		}
	}
	lines, err := lw.Lines()
	if want := `"X":1.234375,`; err != nil || !bytes.Contains(lines[0].JSON, []byte(want)) {
		t.Errorf("after %d ticks got %s and %v, want %s", lw.Tick(), lines[0].JSON, err, want)
	}
}

func TestNodesSkipNoTickInWhichATimerFiresOrALoneLeaverMoves(t *testing.T) {
	sleeper := mover(1, 5, 0)
	sleeper.RemoveNamed("Velocity")
	lw := ring(t, []world.Part{
		world.Hook{Name: "alarm", Added: func(e world.Entity, _ ecs.AddReason) { poke.After(e, 10, 0) }},
		poke.Handle(ecs.All(), func(e world.Entity, _ ecs.Ref, _ int64) {
			world.Put(e, motion.VelocityType, motion.Velocity{Velocity: ecs.Vec3{X: 32}})
		}),
	}, sleeper)
	run(t, lw, 19) // It wakes in tick 11, and leaves its region empty in that and each of the next eight.
	lines, err := lw.Lines()
	if want := `"X":293,`; err != nil || len(lines) != 1 || !bytes.Contains(lines[0].JSON, []byte(want)) {
		t.Errorf("got %s and %v, want %s", lines, err, want)
	}
}
