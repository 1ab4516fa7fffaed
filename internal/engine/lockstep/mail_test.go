package lockstep

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/rigs/gifts"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// giving returns a torus of four regions in which entities send each other gifts.
func giving(t *testing.T, entities, nodes, tickRate int) *World {
	t.Helper()
	game, err := world.NewGame(motion.Plugin, gifts.Plugin(entities))
	if err != nil {
		t.Fatal(err)
	}
	w, err := game.World(world.Spec{
		Name: "gifts", TickRate: tickRate, Wrap: true, Bounds: &world.Bounds{MaxX: 512, MaxZ: 512},
	})
	if err != nil {
		t.Fatal(err)
	}
	lw, err := NewWorld(w, nodes, 0, func(yield func(wire.Parcel)) error { return engine.Populate(w, yield) })
	if err != nil {
		t.Fatal(err)
	}
	return lw
}

func TestMessagesOfPlainNumbersAllocateNothing(t *testing.T) {
	const entities = 20_000
	for _, nodes := range []int{1, 2} {
		lw := giving(t, entities, nodes, 100)
		run(t, lw, 3)
		// What remains is for each round, each region and each crossing.
		if allocations := testing.AllocsPerRun(4, func() { run(t, lw, 1) }); allocations > entities/100 {
			t.Errorf("on %d nodes, %d messages made %v allocations", nodes, entities, allocations)
		}
	}
}

// One entity in fifty crosses a border at each tick, so the directory is often wrong, and once it is forgotten.
func TestEveryMessageToAMovingTargetIsHandledOnce(t *testing.T) {
	const entities, ticks = 200, forgetEvery + 10
	lw := giving(t, entities, 3, 1)
	run(t, lw, ticks)
	lines, err := lw.Lines()
	if err != nil {
		t.Fatal(err)
	}
	// All but the two ends of the chain have got as much as they gave, except for the gift that is on its way.
	even, onTheirWay := 0, 0
	for _, line := range lines {
		if !line.IsEntity() {
			onTheirWay++
		} else if bytes.Contains(line.JSON, fmt.Appendf(nil, `{"Coins":-1,"LastGift":%d}`, ticks-1)) {
			even++
		}
	}
	if counts := lw.Counts(); even != entities-2 || onTheirWay != entities-1 || counts.Migrations < ticks {
		t.Errorf("%d are even, and %d gifts are on their way, after %+v", even, onTheirWay, counts)
	}
}

func TestAMessageToAKnownTargetNeedsNoSearch(t *testing.T) {
	lw := ring(t, []world.Part{poke.Handle(ecs.All(), func(world.Entity, ecs.Ref, int64) {}),
		eachMover(func(e world.Entity) { poke.Send(e, refOf(int(e.Ref()[15])%3+1), 0) }),
	}, mover(1, 5, 0), mover(2, 150, 0), mover(3, 300, 0))
	run(t, lw, 2)
	jobs := 0
	for _, n := range lw.nodes {
		n.config.Each = func(regions []*Region) error {
			for _, r := range regions {
				jobs++
				r.Work()
			}
			return nil
		}
	}
	if run(t, lw, 1); jobs != 6 {
		t.Errorf("three regions took %d jobs, want one each to deliver and one each to tick", jobs)
	}
}

func TestMessagesAreHandledInTheOrderOfSendersAndThenOfSending(t *testing.T) {
	type handled struct {
		from ecs.Ref
		nth  int64
	}
	var got, want []handled
	holders, random := []*ecs.Holder{mover(0, 5, 0)}, rand.NewChaCha8([32]byte{})
	for n := range 500 {
		h := mover(0, float64(n%320), 0)
		_, _ = random.Read(h.Ref[n%12:]) // Many UUIDs start alike.
		holders, want = append(holders, h), append(want, handled{h.Ref, 2}, handled{h.Ref, 1})
	}
	slices.SortStableFunc(want, func(a, b handled) int { return a.from.Compare(b.from) })
	lw := ring(t, []world.Part{
		poke.Handle(ecs.All(), func(_ world.Entity, from ecs.Ref, nth int64) { got = append(got, handled{from, nth}) }),
		eachMover(func(e world.Entity) {
			if e.Ref() != refOf(0) {
				poke.Send(e, refOf(0), 2)
				poke.Send(e, refOf(0), 1)
			}
		}),
	}, holders...)
	if run(t, lw, 2); !slices.Equal(got, want) {
		t.Errorf("%d messages were handled, out of order or not %d", len(got), len(want))
	}
}
