package simulator_test

import (
	"cmp"
	"testing"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Names, links and lattices each keep something beside their entities, and none of the old world's may survive.
func TestReplacedWorldGoesOnAsTheExportedOneDoes(t *testing.T) {
	for name, build := range map[string]func(seed uint64) *world.World{
		"society": func(seed uint64) *world.World {
			return must(must(world.NewGame(society(1000))).World(world.Spec{
				Name: "w", Seed: int64(seed), TickRate: 20, RegionChunks: 1, Bounds: &world.Bounds{MaxX: 160, MaxZ: 32},
			}))
		},
		"estate": func(seed uint64) *world.World { w, _ := newEstate(seed); return w },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(4) {
				w := build(seed)
				after := func(ticks int) *simulator.Cluster {
					c := must(simulator.New(w, seed, func(emit func(wire.Parcel)) error { return engine.Populate(w, emit) }))
					c.Unaudited = true
					must(0, cmp.Or(c.Step(ticks), c.Pause()))
					return c
				}
				from, to := after(12), after(5)
				draft := &bulk.Draft{Kind: bulk.Export, World: w.Spec().Name, Tick: from.Tick(), Clear: true}
				for n, line := range exported(t, from) {
					for _, parcel := range must(engine.ImportLine(w, line.JSON)) {
						draft.Add(parcel, 0, n)
					}
				}
				must(to.Import(draft, 0, func(region.HomeSet) {}).Conclude())
				draft.Close()
				for round := range 3 {
					if want, got := textOf(exported(t, from)), textOf(exported(t, to)); got != want {
						t.Fatalf("seed %d, round %d: the copy is\n%s\nand not\n%s", seed, round, got, want)
					}
					must(0, cmp.Or(from.Step(3), to.Step(3)))
				}
			}
		})
	}
}
