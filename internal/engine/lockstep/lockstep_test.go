package lockstep

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

func refOf(n int) ecs.Ref { return ecs.Ref{0: 1, 14: byte(n >> 8), 15: byte(n)} }

// mover returns entity n, at x, moving some blocks each tick.
func mover(n int, x, step float64) *ecs.Holder {
	h := &ecs.Holder{Ref: refOf(n)}
	ecs.TransformType.In(h).Put(ecs.Transform{Position: ecs.Vec3{X: x, Z: 16}})
	motion.VelocityType.In(h).Put(motion.Velocity{Velocity: ecs.Vec3{X: step}})
	return h
}

// ring returns a torus of ten regions in a row, on three nodes, with one tick a second.
func ring(t *testing.T, parts []world.Part, holders ...*ecs.Holder) *World {
	t.Helper()
	game, err := world.NewGame(motion.Plugin, world.Plugin{Name: "test", Parts: parts})
	if err != nil {
		t.Fatal(err)
	}
	w, err := game.World(world.Spec{
		Name: "w", TickRate: 1, RegionChunks: 1, Wrap: true, Bounds: &world.Bounds{MaxX: 320, MaxZ: 32},
	})
	if err != nil {
		t.Fatal(err)
	}
	lw, err := NewWorld(w, 3, 0, func(yield func(wire.Parcel)) error {
		for _, h := range holders {
			yield(engine.Arrival(w, h, ecs.Spawn))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return lw
}

func run(t *testing.T, lw *World, ticks int) {
	t.Helper()
	if err := lw.Run(ticks); err != nil {
		t.Fatal(err)
	}
}

func eachMover(each func(world.Entity)) world.System {
	return world.System{Name: "test", Query: ecs.All(motion.VelocityType), Each: each}
}

func TestMessageReachesAFastTargetNextTickOrReturnsATickLater(t *testing.T) {
	ping := world.DefineMessage("Ping", codec.Long)
	var log []string
	note := func(what string) func(world.Entity, ecs.Ref, int64) {
		return func(e world.Entity, _ ecs.Ref, sent int64) { log = append(log, fmt.Sprint(what, e.Now()-sent)) }
	}
	lw := ring(t, []world.Part{
		ping.Handle(ecs.All(), note("handled after ")), ping.Returned(note("returned after ")),
		eachMover(func(e world.Entity) {
			if e.Ref() == refOf(1) && e.Now() <= 8 {
				ping.Send(e, refOf(2), e.Now())
			} else if e.Ref() == refOf(2) && e.Now() == 6 {
				e.Despawn()
			}
		}),
	}, mover(1, 5, 70), mover(2, 150, -110), mover(3, 300, 0))
	run(t, lw, 12)
	want := append(slices.Repeat([]string{"handled after 1"}, 5), slices.Repeat([]string{"returned after 2"}, 3)...)
	if !slices.Equal(log, want) {
		t.Errorf("got %q", log)
	}
}

func TestRiderFindsAFastMountAndCrossesWithIt(t *testing.T) {
	at := map[ecs.Ref]ecs.Vec3{}
	lw := ring(t, []world.Part{world.System{
		Name: "test", Query: ecs.All(ecs.TransformType), Before: []string{motion.System},
		Each: func(e world.Entity) {
			if at[e.Ref()] = e.Position(); e.Now() == 2 && e.Ref() != refOf(2) {
				e.Attach(refOf(int(e.Ref()[15]) + 1))
			}
		},
	}}, mover(1, 5, 0), mover(2, 150, 90), mover(3, 300, 0))
	run(t, lw, 2)
	for range 6 {
		run(t, lw, 1)
		if at[refOf(1)] != at[refOf(2)] || at[refOf(3)].X != 300 || lw.Counts().Entities != 3 {
			t.Fatalf("tick %d: %v, %+v", lw.Tick(), at, lw.Counts())
		}
	}
}

func TestCountsCrossingsAndNotSpawns(t *testing.T) {
	lw := ring(t, []world.Part{eachMover(func(e world.Entity) {
		if e.Now() == 1 {
			e.Spawn(mover(0, 300, 0))
		}
	})}, mover(1, 1, 16))
	run(t, lw, 10)
	if got, want := lw.Counts(), (Counts{Entities: 2, Regions: 7, Migrations: 5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestNetworkIDsAreUniqueAcrossNodes(t *testing.T) {
	var holders []*ecs.Holder
	for n := range 4000 {
		holders = append(holders, mover(n, float64(n%320), 0))
	}
	ids := map[uint64]bool{}
	for _, n := range ring(t, nil, holders...).nodes {
		for _, r := range n.regions.byID {
			r.patch.Residents(func(id wire.Identity) { ids[id.NetworkID] = true })
		}
	}
	if len(ids) != len(holders) || ids[0] {
		t.Errorf("%d entities have %d ids", len(holders), len(ids))
	}
}

func TestSkipsIdleRegionsAndEmptyRounds(t *testing.T) {
	still := mover(2, 200, 0)
	still.RemoveNamed("Velocity")
	lw := ring(t, nil, mover(1, 5, 1), still)
	jobs := map[region.ID]int{}
	for _, n := range lw.nodes {
		n.config.Each = func(regions []*Region) error {
			for _, r := range regions {
				jobs[r.id]++
				r.Work()
			}
			return nil
		}
	}
	run(t, lw, 10)
	if len(jobs) != 1 || jobs[region.Cell(0, 0)] != 10 {
		t.Errorf("ten ticks of one region took the jobs %v", jobs)
	}
}

func TestCountsAndExportsLeaversThatWaitInAnInbox(t *testing.T) {
	lw := ring(t, nil, mover(1, 5, 70), mover(2, 150, -110))
	for range 5 {
		run(t, lw, 2)
		counts := lw.Counts()
		if lines, err := lw.Lines(); err != nil || len(lines) != 2 || counts.Entities != 2 || lw.Counts() != counts {
			t.Fatalf("tick %d: %d lines, %+v and then %+v, %v", lw.Tick(), len(lines), counts, lw.Counts(), err)
		}
	}
}

func TestCrossingsAllocateInBulk(t *testing.T) {
	const crowd = 2000
	var holders []*ecs.Holder
	for n := range crowd {
		holders = append(holders, mover(n, float64(n%320), 32))
	}
	lw := ring(t, nil, holders...)
	run(t, lw, 3)
	// What remains is slabs of bodies and ids, and one list of ids for each of the three in ten that change node.
	if allocations := testing.AllocsPerRun(5, func() { run(t, lw, 1) }); allocations > crowd*0.6 {
		t.Errorf("%d crossings made %v allocations", crowd, allocations)
	}
}

func TestTravellerLeavesNoRegionsBehind(t *testing.T) {
	game, _ := world.NewGame(motion.Plugin, trade.Plugin)
	w, err := game.World(world.Spec{Name: "w", TickRate: 1, RegionChunks: 1})
	if err != nil {
		t.Fatal(err)
	}
	traveller, hermit := mover(1, 5, 50), mover(2, -500, 0)
	hermit.RemoveNamed("Velocity")
	lw, err := NewWorld(w, 2, 0, func(yield func(wire.Parcel)) error {
		for _, h := range []*ecs.Holder{traveller, hermit} {
			trade.WalletType.In(h).Put(trade.Wallet{Coins: 4})
			yield(engine.Arrival(w, h, ecs.Spawn))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	run(t, lw, 2000)
	known := len(lw.nodes[0].regions.byID) + len(lw.nodes[1].regions.byID)
	coins := engine.Summaries(w, lw.Figures())[0].Sum
	if known > 20*restAfter || lw.Counts().Entities != 2 || coins != 8 {
		t.Errorf("%d regions are known, with %+v and %v coins", known, lw.Counts(), coins)
	}
}

func TestPanicFailsTheRun(t *testing.T) {
	lw := ring(t, []world.Part{eachMover(func(e world.Entity) {
		if e.Now() == 3 {
			panic("no hay")
		}
	})}, mover(1, 5, 0))
	err := lw.Run(5)
	if err == nil || !strings.Contains(err.Error(), "tick 3") || !strings.Contains(err.Error(), "no hay") {
		t.Errorf("got %v", err)
	}
}

func TestPlanIsEvenAndKeepsNeighboursTogether(t *testing.T) {
	const side, nodes = 32, 5
	load := func(x int32) int { return 1 + 9*int(max(min(x, 1), 0)) }
	plan, err := NewPlan(nodes, func(yield func(wire.Parcel)) error {
		for i := range int32(side * side) {
			x, z := i%side-7, i/side-20
			yield(wire.Parcel{To: region.Key{ID: region.Cell(x, z)}, Carries: make([]wire.Identity, load(x))})
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	loads, borders := make([]int, nodes), 0
	for id, node := range plan.owners {
		x, z := id.Cell()
		loads[node] += load(x)
		for _, next := range []region.ID{region.Cell(x+1, z), region.Cell(x, z+1)} {
			if other, populated := plan.owners[next]; populated && other != node {
				borders++
			}
		}
		if unlisted := (&Plan{nodes: nodes, starts: plan.starts}); unlisted.owner(id) != node {
			t.Fatalf("%v is not on its own stretch", id)
		}
	}
	if slices.Max(loads)-slices.Min(loads) > 20 || borders > 6*side {
		t.Errorf("the loads are %v, with %d borders between nodes", loads, borders)
	}
}

func TestTruncatedFrameIsRefused(t *testing.T) {
	whole := (&frame{
		parcels: []wire.Parcel{{Kind: wire.Message, Target: refOf(1), Body: []byte("body")}},
		ghosts:  []shown{{from: region.Cell(1, 2), Ghosts: wire.Ghosts{Body: []byte("ghosts")}}},
		sought:  []ecs.Ref{refOf(2)}, found: []place{{refOf(3), region.Cell(3, 4)}},
	}).encode()
	for size := range len(whole) + 1 {
		if err := new(frame).decode(whole[:size]); (err == nil) != (size == len(whole)) {
			t.Errorf("%d of %d bytes gave %v", size, len(whole), err)
		}
	}
}
