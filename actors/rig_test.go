package actors_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/verify"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

const (
	traders    = 40
	startCoins = 50
)

func refOf(n int) ecs.Ref { return ecs.Ref{0: 1, 14: byte(n >> 8), 15: byte(n)} }

func id(n int) wire.Identity { return wire.Identity{Ref: refOf(n)} }

// marketFile is a torus of nine regions, with traders who cross it and pay each other.
func marketFile() string {
	random := rand.New(rand.NewPCG(1, 1))
	var entities []string
	for n := range traders {
		entities = append(entities, fmt.Sprintf(`{"UUID": "%s", "Components": {"Health": {}, "Wallet": {"Coins": %d},
			"Transform": {"Position": {"X": %d, "Z": %d}}, "Velocity": {"Velocity": {"X": 11, "Z": %d}},
			"Trader": {"Every": 5, "Partners": ["%s"]}}}`,
			refOf(n), startCoins, random.IntN(96), random.IntN(96), n%7, refOf(random.IntN(traders))))
	}
	return `{"Name": "w", "TickRate": 10, "RegionChunks": 1, "Wrap": true,
		"Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 96, "MaxZ": 96}, "Entities": [` + strings.Join(entities, ",") + `]}`
}

// rig starts nodes in this process, on real NATS and real Redis.
type rig struct {
	t           testing.TB
	nats, redis string
	files       []string
	plugins     []world.Plugin
	replicas    int
	grace       time.Duration
	// storage, if set, is used instead of Redis.
	storage cluster.Storage
	// wrap, if set, stands between each new node and its storage.
	wrap func(cluster.Storage) cluster.Storage
	// configure, if set, has the last word on each new node.
	configure func(*actors.Config)

	mu    sync.Mutex
	nodes []*actors.Node
	// granted counts the xp that each trader was acknowledged to have gained.
	granted [traders]int
}

func newRig(t testing.TB, nats, redis string) *rig {
	return &rig{t: t, nats: nats, redis: redis, files: []string{marketFile()}}
}

// plainRig is a rig on one NATS server and one Redis.
func plainRig(t testing.TB) *rig {
	return newRig(t, testrig.StartNATS(t).URL, testrig.StartRedis(t).URL)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (r *rig) game() *world.Game {
	return must(world.NewGame(append(r.plugins, motion.Plugin, progress.Plugin, trade.Plugin, combat.Plugin)...))
}

func (r *rig) tryStart(ctx context.Context, name string) (*actors.Node, error) {
	log := slog.New(slog.NewTextHandler(r.t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	config := actors.Config{
		Name: name, Cluster: "test", Game: r.game(), Log: log,
		Storage:   r.storage,
		NATS:      must(cluster.ConnectNATS(ctx, r.nats, log)),
		Telemetry: must(cluster.StartTelemetry(ctx, name, "test")),
	}
	config.SetPlayerGrace(r.grace)
	if config.Storage == nil {
		options := cluster.RedisOptions{Cluster: "test", WaitReplicas: r.replicas, Log: log}
		config.Storage = must(cluster.OpenRedis(ctx, r.redis, options))
	}
	r.t.Cleanup(func() {
		config.Telemetry.Close()
		config.NATS.Close()
		config.Storage.Close()
	})
	if r.wrap != nil {
		config.Storage = r.wrap(config.Storage)
	}
	for _, content := range r.files {
		file := must(worldfile.Parse("world.json", []byte(content), config.Game, worldfile.Overrides{}))
		config.Worlds = append(config.Worlds, actors.World{
			World: file.World, Digest: file.Digest, Populate: file.Populate,
		})
	}
	if r.configure != nil {
		r.configure(&config)
	}
	node, err := actors.Start(ctx, config)
	if err == nil {
		r.t.Cleanup(node.Kill)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.nodes = append(r.nodes, node)
	}
	return node, err
}

// start starts nodes, and waits until each runs a region.
func (r *rig) start(names ...string) []*actors.Node {
	r.t.Helper()
	var nodes []*actors.Node
	for _, name := range names {
		nodes = append(nodes, must(r.tryStart(r.t.Context(), name)))
	}
	testrig.Until(r.t, "regions on every node", func() bool {
		for _, node := range nodes[0].Status(r.t.Context()).Nodes {
			if node.Regions == 0 {
				return false
			}
		}
		return true
	})
	return nodes
}

// any returns a node that has not stopped.
func (r *rig) any() *actors.Node {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, i := range rand.Perm(len(r.nodes)) {
		if r.nodes[i].Ready() == nil {
			return r.nodes[i]
		}
	}
	return r.nodes[0]
}

func causeOf(err error) wire.Cause { return shard.NewOutcome(region.Key{}, nil, err).Cause }

// insist repeats a request, on any node, for as long as it is told to try again.
func insist[T any](r *rig, request func(context.Context, *actors.Node) (T, error)) (result T, err error) {
	for deadline := time.Now().Add(testrig.Patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		result, err = request(ctx, r.any())
		if cancel(); causeOf(err) != wire.Unavailable {
			break
		}
	}
	return result, err
}

func (r *rig) write(id wire.Identity, edit wire.Edit) (actors.Result, error) {
	once := actors.Once{Key: fmt.Sprint(rand.Uint64())}
	return insist(r, func(ctx context.Context, n *actors.Node) (actors.Result, error) {
		return n.Write(ctx, once, id, edit)
	})
}

func (r *rig) read(id wire.Identity) (actors.Result, error) {
	return insist(r, func(ctx context.Context, n *actors.Node) (actors.Result, error) {
		return n.Read(ctx, id, wire.Edit{Verb: wire.GetEntity})
	})
}

func (r *rig) grant(n int) error {
	_, err := r.write(id(n), wire.Edit{Verb: wire.Deliver, Name: "GainXP", Body: []byte(`{"Amount": 1}`)})
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.granted[n]++
	}
	return err
}

// busy grants xp to traders before, during and after a fault.
func (r *rig) busy(fault func()) {
	r.t.Helper()
	grant := func(n int) {
		if err := r.grant(n % traders); err != nil {
			r.t.Errorf("a write to a living entity: %v", err)
		}
	}
	grant(0)
	done := make(chan struct{})
	var client sync.WaitGroup
	client.Go(func() {
		for n := 0; ; n++ {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
				grant(n)
			}
		}
	})
	defer client.Wait()
	defer close(done)
	fault()
	for n := range 10 {
		grant(n)
	}
}

type document struct {
	UUID       ecs.Ref
	NetworkID  uint64 `json:"NetworkId"`
	Components struct{ Wallet trade.Wallet }
	Meta       struct{ XP int }
}

// everyone pauses the world and returns its entities, each of which must be there once.
func (r *rig) everyone() map[ecs.Ref]document {
	r.t.Helper()
	must(insist(r, func(ctx context.Context, n *actors.Node) (int64, error) { return n.Pause(ctx, "w") }))
	found, networkIDs := map[ecs.Ref]document{}, map[uint64]bool{}
	for _, result := range must(insist(r, func(ctx context.Context, n *actors.Node) ([]actors.Result, error) {
		return n.Entities(ctx, "w")
	})) {
		var d document
		if err := json.Unmarshal(result.JSON, &d); err != nil {
			r.t.Fatal(err)
		}
		if _, doubled := found[d.UUID]; doubled || networkIDs[d.NetworkID] {
			r.t.Errorf("%s, or its network id %d, is there twice", d.UUID, d.NetworkID)
		}
		found[d.UUID], networkIDs[d.NetworkID] = d, true
	}
	return found
}

// audit checks that the market has every trader, every coin and every acknowledged write.
func (r *rig) audit() {
	r.t.Helper()
	found, coins := r.everyone(), int64(0)
	for n, granted := range r.granted {
		d, ok := found[refOf(n)]
		if coins += d.Components.Wallet.Coins; !ok || d.Meta.XP != granted {
			r.t.Errorf("trader %d: present %t, with %d xp for %d granted", n, ok, d.Meta.XP, granted)
		}
	}
	if coins != traders*startCoins || len(found) != traders {
		r.t.Errorf("%d traders hold %d coins", len(found), coins)
	}
}

// verify stops every node, and audits their storage.
func (r *rig) verify() {
	r.t.Helper()
	for _, node := range r.nodes {
		node.Kill()
	}
	storage := must(cluster.InspectRedis(r.t.Context(), r.redis, cluster.RedisOptions{Cluster: "test"}))
	defer storage.Close()
	if report := must(verify.Storage(r.t.Context(), storage, r.game())); len(report.Problems) > 0 {
		r.t.Errorf("storage has problems: %v", report.Problems)
	}
}
