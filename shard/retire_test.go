package shard_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// ramble is a market whose traders hop about an endless map every few seconds, often enough to come back to regions
// that they have left, and seldom enough for those to have retired.
type ramble struct {
	*market
	history *simulator.History
	revived int
}

const rambleTime = 40 * time.Second

var hopping = world.Plugin{Name: "hopping", Parts: []world.Part{
	world.System{Name: "hop", Query: ecs.All(trade.TraderType), Each: func(e world.Entity) {
		if r := e.Rand(); r.IntN(50) == 0 && e.Now() < int64(rambleTime.Seconds())*int64(plain.TickRate) {
			at := &world.Get(e, ecs.TransformType).Position
			at.X, at.Z = r.Float64()*8*32, r.Float64()*4*32
		}
	}},
}}

func runRamble(t testing.TB, seed uint64, sabotage simulator.Sabotage) (*ramble, error) {
	var documents []string
	for n := range traders {
		documents = append(documents, still(n, float64(n*32), fmt.Sprintf(
			`, "Wallet": {"Coins": %d}, "Trader": {"Partners": ["%s"], "Every": %d}`, startCoins, refOf(n+1), 30+10*n)))
	}
	spec := plain
	spec.Seed = int64(seed)
	r := &ramble{market: &market{stage: newStage(t, seed, spec, documents, hopping)}}
	r.history = r.KeepHistory()
	retired := map[region.Key]bool{}
	r.Check, r.Sabotage, r.Stored = r.check, sabotage, func(c *shard.Commit) {
		if key := c.Fence.Region; retired[key] != (c.State == shard.Retired) {
			if retired[key] = !retired[key]; !retired[key] {
				r.revived++
			}
		}
	}
	// A region retires only after ten seconds under one owner, so faults come in bursts.
	upTo := func(most float64) float64 { return most * r.Rand.Float64() * float64(r.Rand.IntN(3)) / 2 }
	skew := time.Duration(upTo(4e7))
	for range rambleTime / time.Second {
		burst := []float64{1, 0.02, 0.02, 0.02}[r.Rand.IntN(4)]
		r.Faults = simulator.Faults{
			Lose: upTo(0.2), Repeat: upTo(0.2), Slow: upTo(0.05), LoseCommitReply: upTo(0.3), Stall: upTo(0.3),
			Haunt: 0.2, Crash: upTo(0.05 * burst), Usurp: upTo(0.02 * burst), Handover: upTo(0.02 * burst), Skew: skew,
		}
		_ = r.Run(time.Second) // An error stays, and is returned below.
		r.Populate()
	}
	r.Faults = simulator.Faults{Skew: skew}
	return r, r.Pause()
}

// checkForgotten requires storage to come down to the regions that hold traders, with no channel left.
func (r *ramble) checkForgotten() error {
	return r.RunUntil("every empty region retires, and every stream closes", 2*time.Minute, func() bool {
		return !slices.ContainsFunc(r.Contents(), func(c *shard.Contents) bool {
			return c.Channels() > 0 || len(c.Rows) == 0 && c.Region().World != ""
		})
	})
}

func (r *ramble) checkStamps() error { return checkInstants(r.history, r.checkContents) }

func TestRegionsAreForgottenAndRevivedWhateverFails(t *testing.T) {
	t.Parallel()
	revived := 0
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/40, 1); seed++ {
		r, err := runRamble(t, seed, simulator.Sabotage{})
		if err = cmp.Or(err, r.checkForgotten(), r.checkStamps()); err != nil {
			t.Fatalf("%v\nreplay: go test ./shard -run RevivedWhateverFails -seed %d -seeds 1", err, seed)
		}
		revived += r.revived
	}
	if t.Logf("%d regions were revived", revived); revived == 0 && *seeds >= 100 {
		t.Error("that tests nothing")
	}
}

func TestSimulatorNoticesAMissingSafeguardOfForgetting(t *testing.T) {
	for name, sabotage := range map[string]simulator.Sabotage{
		"horizon":               {BeforeReceive: shard.ForgetHorizon},
		"commit before closing": {BeforeReceive: shard.CloseEarly},
		"close before ending":   {BeforeReceive: shard.EndEarly},
		"incarnation":           {NoIncarnation: true},
		"no late create":        {LateCreate: true},
		"stamp":                 {BeforeReceive: shard.IgnoreStamp},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(20) {
				r, err := runRamble(t, seed, sabotage)
				if err = cmp.Or(err, r.checkStamps()); err != nil && !strings.Contains(err.Error(), "not within") {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Error("20 seeds passed without it")
		})
	}
}

func (s *stage) storedCells() (cells []string) {
	for _, c := range s.Contents() {
		if !c.Region().ID.IsHome() {
			cells = append(cells, c.Region().ID.String())
		}
	}
	return cells
}

func TestWandererLeavesNoTrail(t *testing.T) {
	s := newStage(t, 1, plain, []string{mover(0, 1, 1, 8, 0, `, "Boid": {}`)})
	s.Unaudited = true
	most := [2]int{}
	for half := range most {
		for range 120 {
			s.run(t, time.Second)
			most[half] = max(most[half], s.Size())
		}
	}
	if cells := s.storedCells(); len(cells) > 5 || most[1] > most[0]*5/4 {
		t.Errorf("storage has the regions %v, and grew from %d bytes to %d", cells, most[0], most[1])
	}
}

// counting has each entity with a gauge keep the fewest neighbours that it has seen beyond x = 32.
func counting() world.Plugin {
	placed := world.DefineView("Placed", ecs.Query{})
	return world.Plugin{Name: "counting", Components: []ecs.Component{gaugeType}, Parts: []world.Part{world.System{
		Name: "count", Query: ecs.All(gaugeType), Sees: []*world.View{placed}, Each: func(e world.Entity) {
			if g := world.Get(e, gaugeType); e.Position().X >= 32 {
				g.Level = min(g.Level, float64(len(placed.Near(e, 8))))
			}
		},
	}}}
}

func TestGhostsMakeNoRegionAndYetWhoeverEntersItSeesThem(t *testing.T) {
	// The looker reaches the border at 20 s. The other has stood beside it all along.
	s := newStage(t, 1, plain, []string{mover(0, 30, 1, 0.1, 0, `, "Gauge": {"Level": 9}`), still(1, 31, "")}, counting())
	s.run(t, 19*time.Second)
	if cells := s.storedCells(); len(cells) != 1 || s.Envelopes > 60 {
		t.Errorf("%d envelopes were sent, and storage has the regions %v", s.Envelopes, cells)
	}
	s.run(t, 3*time.Second)
	s.expect(t, 0, `"Level":1`)
}

func TestRegionThatIsOnlyShownGhostsRetires(t *testing.T) {
	s := newStage(t, 1, plain, []string{mover(0, 32.5, 1, -0.5, 0, `, "Gauge": {}`)}, counting())
	s.run(t, 15*time.Second)
	if cells := s.storedCells(); !slices.Equal(cells, []string{"0_0"}) {
		t.Errorf("storage has the regions %v", cells)
	}
}

func TestRegionWithOnlyABlockStays(t *testing.T) {
	s := newStage(t, 1, plain, nil)
	order := s.order(wire.Edit{Verb: wire.PutBlock, World: "w", Block: [3]int32{5, 9, 5}, Body: []byte(`{"Name": "Stone"}`)})
	order.Site = s.Site(&order.Edit)
	s.must(t, order)
	s.run(t, time.Minute)
	if cells := s.storedCells(); !slices.Equal(cells, []string{"0_0"}) || s.Asleep() != 1 {
		t.Errorf("%d regions sleep, and storage has %v", s.Asleep(), cells)
	}
}
