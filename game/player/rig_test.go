package player_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/shop"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

var (
	others  = []world.Plugin{motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin, trade.Plugin}
	plugins = []world.Plugin{world.Players, player.Plugin, interaction.Plugin, item.Plugin, shop.Plugin}

	ann, bob, cat, shopRef = ecs.Ref{1}, ecs.Ref{2}, ecs.Ref{3}, ecs.Ref{9}
)

const startCoins, swords = 100, 5

// rig is a simulated cluster with the stock game. Players appear beside a border, and there is a shop just across it.
type rig struct {
	*simulator.Cluster
	t     *testing.T
	world *world.World
}

func newRig(t *testing.T, seed uint64, more ...world.Plugin) *rig {
	t.Helper()
	r := &rig{t: t}
	game, err := world.NewGame(slices.Concat(others, plugins, more)...)
	r.must(err)
	r.world, err = game.World(world.Spec{
		Name: "w", TickRate: 10, RegionChunks: 1, SpawnPoint: ecs.Vec3{X: 31, Z: 5},
		Wrap: true, Bounds: &world.Bounds{MaxX: 96, MaxZ: 32},
	})
	r.must(err)
	stall, _, err := game.Components().DecodeDocument(fmt.Appendf(nil, `{"UUID": "%v", "Components": {
		"Transform": {"Position": {"X": 33, "Z": 5}}, "Wallet": {}, "Shop": {"Prices": {"Sword": 7}},
		"item.Inventory": {"Slots": [{"Id": "Sword", "Quantity": %d, "Meta": {"damage": 40}}]}}}`, shopRef, swords))
	r.must(err)
	r.Cluster, err = simulator.New(r.world, seed, func(emit func(wire.Parcel)) error {
		emit(engine.Arrival(r.world, stall, ecs.Spawn))
		return nil
	})
	r.must(err)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) run(d time.Duration) {
	r.t.Helper()
	r.must(r.Run(d))
}

func (r *rig) join(ref ecs.Ref, roles ...string) (s *simulator.Session) {
	r.t.Helper()
	r.must(r.Await(func(done func(shard.Outcome)) { s = r.Join(world.PlayerRef{UUID: ref, Roles: roles}, done) }))
	return s
}

func (r *rig) try(s *simulator.Session, name, format string, args ...any) error {
	return r.Await(func(done func(shard.Outcome)) { s.Send(name, fmt.Sprintf(format, args...), done) })
}

// send gives what follows from an input a second to happen.
func (r *rig) send(s *simulator.Session, name, format string, args ...any) {
	r.t.Helper()
	r.must(r.try(s, name, format, args...))
	r.run(time.Second)
}

func (r *rig) command(s *simulator.Session, format string, args ...any) {
	r.t.Helper()
	r.send(s, world.CommandInput, "%q", fmt.Sprintf(format, args...))
}

// told checks what a session has heard since the last call.
func (r *rig) told(s *simulator.Session, part string) {
	r.t.Helper()
	if !slices.ContainsFunc(s.Heard, func(n wire.Notice) bool { return strings.Contains(n.Text, part) }) {
		r.t.Errorf("%v was not told %q, but %+v", s.Ref, part, s.Heard)
	}
	s.Heard = nil
}

// entity is what the tests read of a document.
type entity struct {
	NetworkID  uint64
	Components struct {
		Transform   ecs.Transform
		Wallet      trade.Wallet
		Health      combat.Health
		PlayerInput world.PlayerInput
		Poison      *poison.Poison
		Attached    *struct{}
		Inventory   struct {
			Slots []struct {
				ID       string
				Quantity int
			}
		} `json:"item.Inventory"`
	}
	Meta map[string]any
}

func (e entity) count(id string) (n int) {
	for _, stack := range e.Components.Inventory.Slots {
		if stack.ID == id {
			n += stack.Quantity
		}
	}
	return n
}

func (r *rig) read(ref ecs.Ref) shard.Outcome {
	r.t.Helper()
	outcome, err := r.Do(shard.Order{Edit: wire.Edit{Verb: wire.GetEntity, Ref: ref}})
	r.must(err)
	return outcome
}

func (r *rig) newKey() (key shard.OrderKey) {
	binary.BigEndian.PutUint64(key[:], r.Rand.Uint64())
	return key
}

func (r *rig) edit(edit wire.Edit) {
	r.t.Helper()
	outcome, err := r.Do(shard.Order{Key: r.newKey(), Task: shard.TaskEdit, Edit: edit})
	r.must(err)
	r.must(outcome.Err())
}

func (r *rig) get(ref ecs.Ref) (e entity) {
	r.t.Helper()
	outcome := r.read(ref)
	r.must(outcome.Err())
	r.must(json.Unmarshal(outcome.Body, &e))
	return e
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
