package shard_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// stage is a simulated cluster, and the world that it hosts.
type stage struct {
	*simulator.Cluster
	world *world.World
	keys  uint64
}

var torus = world.Spec{
	Name: "w", TickRate: 10, RegionChunks: 1, Wrap: true, Bounds: &world.Bounds{MinX: -32, MaxX: 64, MaxZ: 64},
}

func newStage(t testing.TB, seed uint64, spec world.Spec, documents []string, plugins ...world.Plugin) *stage {
	t.Helper()
	game, err := world.NewGame(append(plugins, motion.Plugin, progress.Plugin, trade.Plugin, flock.Plugin)...)
	if err != nil {
		t.Fatal(err)
	}
	s := &stage{}
	if s.world, err = game.World(spec); err != nil {
		t.Fatal(err)
	}
	if s.Cluster, err = simulator.New(s.world, seed, s.populate(documents)); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *stage) populate(documents []string) func(func(wire.Parcel)) error {
	return func(emit func(wire.Parcel)) error {
		for _, document := range documents {
			holder, _, err := s.world.Game().Components().DecodeDocument([]byte(document))
			if err != nil {
				return err
			}
			emit(engine.Arrival(s.world, holder, ecs.Spawn))
		}
		return nil
	}
}

func refOf(n int) ecs.Ref { return ecs.Ref{0: 1, 14: byte(n >> 8), 15: byte(n)} }

// mover returns the document of entity n. more is further components, each after a comma.
func mover(n int, x, z, vx, vz float64, more string) string {
	return fmt.Sprintf(`{"UUID": "%s", "Components": {"Transform": {"Position": {"X": %v, "Z": %v}},`+
		`"Velocity": {"Velocity": {"X": %v, "Z": %v}}%s}}`, refOf(n), x, z, vx, vz, more)
}

func (s *stage) order(edit wire.Edit) shard.Order {
	s.keys++
	order := shard.Order{Task: shard.TaskEdit, Edit: edit, Named: true}
	copy(order.Key[:], fmt.Sprint(s.keys))
	return order
}

func (s *stage) spawnOrder(n int, x, z float64) shard.Order {
	order := s.order(wire.Edit{Verb: wire.Spawn, World: "w", Ref: refOf(n), Body: []byte(mover(n, x, z, 20, 0, ""))})
	order.Task, order.Site = shard.TaskClaim, region.Key{World: "w", ID: engine.RegionAt(s.world, ecs.Vec3{X: x, Z: z})}
	return order
}

const (
	traders    = 8
	startCoins = 20
)

// market is a stage of traders who cross borders and pay partners, neighbours, and somebody who does not exist.
// They also climb on each other, in chains and in rings, and off again.
type market struct {
	*stage
	// coins caches the coins in each region's rows.
	coins map[*shard.Contents]int64
	// boarding allows a rider away from its mount. One who was exported on the way there is so until its next tick.
	boarding bool
}

var piggyback = world.Plugin{Name: "piggyback", Parts: []world.Part{
	world.System{Name: "piggyback", Query: ecs.All(trade.TraderType), Each: func(e world.Entity) {
		switch r := e.Rand(); r.IntN(12) {
		case 0:
			e.Attach(refOf(r.IntN(traders + 1)))
		case 1, 2:
			e.Detach()
		}
	}},
}}

func newMarket(t testing.TB, seed uint64) *market {
	random := rand.New(rand.NewPCG(seed, 1))
	var documents []string
	for n := range traders {
		partners := fmt.Sprintf(`"%s", "%s"`, refOf((n+1)%traders), refOf(random.IntN(traders+1)))
		if n%4 == 3 {
			partners = ""
		}
		speed := []float64{0, 10, 40, 600}[random.IntN(4)]
		trader := fmt.Sprintf(`, "Wallet": {"Coins": %d}, "Trader": {"Partners": [%s], "Every": %d}`,
			startCoins, partners, 1+n%3)
		x, z := random.Float64()*96-32, random.Float64()*64
		documents = append(documents, mover(n, x, z, speed, speed*random.Float64(), trader))
	}
	spec := torus
	spec.Seed = int64(seed)
	m := &market{stage: newStage(t, seed, spec, documents, piggyback), coins: map[*shard.Contents]int64{}}
	m.Check = m.check
	return m
}

// check holds storage to its invariants: every trader is somewhere, and every coin, and every rider is with its mount.
func (m *market) check(audit *shard.Audit) error { return m.checkContents(m.Contents(), audit) }

func (m *market) checkContents(regions []*shard.Contents, audit *shard.Audit) error {
	for n := range traders {
		if _, ok := audit.Entities[refOf(n)]; !ok {
			return fmt.Errorf("trader %d is lost", n)
		}
	}
	var total int64
	cache := map[*shard.Contents]int64{}
	for _, contents := range regions {
		coins, ok := m.coins[contents]
		if !ok && len(contents.Rows) > 0 {
			patch := engine.NewPatch(m.world, contents.Region().ID, engine.PatchConfig{})
			for key, value := range contents.Rows {
				if err := patch.Restore([]byte(key), value, false); err != nil {
					return err
				}
			}
			stalls := stallsIn(patch)
			if err := checkSeats(stalls); err != nil && !m.boarding {
				return fmt.Errorf("in region %v: %w", contents.Region(), err)
			}
			coins = coinsIn(stalls)
		}
		cache[contents], total = coins, total+coins
	}
	m.coins = cache
	for _, parcel := range audit.Pending {
		switch parcel.Kind {
		case wire.Arrival:
			parcel.Target = ecs.Ref{} // A rider is counted without its mount.
			patch := engine.NewPatch(m.world, region.Cell(0, 0), engine.PatchConfig{})
			if _, err := patch.Accept(parcel); err != nil {
				return err
			}
			total += coinsIn(stallsIn(patch))
		case wire.Message:
			total++ // The market's only message is a payment of one coin.
		}
	}
	if total != traders*startCoins {
		return fmt.Errorf("there are %d coins, not %d", total, traders*startCoins)
	}
	return nil
}

// stall is what the invariants need to know of an entity.
type stall struct {
	Wallet   trade.Wallet
	Attached struct{ Mount string }
}

// stallsIn returns a patch's entities by UUID.
func stallsIn(patch engine.Patch) map[string]stall {
	stalls := map[string]stall{}
	patch.Documents(func(document []byte) {
		var d struct {
			UUID       string
			Components stall
		}
		if err := json.Unmarshal(document, &d); err != nil {
			panic(err)
		}
		stalls[d.UUID] = d.Components
	})
	return stalls
}

func coinsIn(stalls map[string]stall) (total int64) {
	for _, s := range stalls {
		total += s.Wallet.Coins
	}
	return total
}

// checkSeats follows each rider of a region down to somebody there who is on foot.
func checkSeats(stalls map[string]stall) error {
	for rider, s := range stalls {
		for height := 0; s.Attached.Mount != ""; height++ {
			mount, here := stalls[s.Attached.Mount]
			if !here || height == len(stalls) {
				return fmt.Errorf("%s rides on %s, which is elsewhere or in a ring", rider, s.Attached.Mount)
			}
			s = mount
		}
	}
	return nil
}
