package gateway_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/client"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/app/gateway"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	secret     = "thirty-two bytes that sign tokens"
	adminToken = "the-admin-token"

	// torus opens a world file of four by four chunks, each a region. A player sees all of it.
	torus = `{"Name": "w", "TickRate": 20, "RegionChunks": 1, "Wrap": true, "Bounds": {"MaxX": 128, "MaxZ": 128},
		"SpawnPoint": {"X": 16, "Y": 64, "Z": 16}, "Settings": {"player": {"Speed": 40}}`
	// plain opens one with no edge.
	plain = `{"Name": "plain", "TickRate": 20, "RegionChunks": 1, "SpawnPoint": {"X": 16, "Y": 64, "Z": 16}`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rig is a cluster of real nodes on real NATS and Redis, each with a server of its own.
type rig struct {
	t       testing.TB
	fleet   fleet.Config
	gateway gateway.Config
}

type server struct {
	*actors.Node
	url     string
	gateway *gateway.Gateway
	fleet   *fleet.Fleet
}

func newRig(t testing.TB, extra []world.Part, worlds ...string) *rig {
	game := must(world.NewGame(motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin, trade.Plugin,
		world.Players, player.Plugin, interaction.Plugin, item.Plugin, world.Plugin{Name: "test", Parts: extra}))
	log := slog.New(slog.DiscardHandler)
	r := &rig{
		t:     t,
		fleet: fleet.Config{NATS: testrig.StartNATS(t).URL, Redis: testrig.StartRedis(t).URL},
		gateway: gateway.Config{
			IsAdmin: api.Guard{AdminToken: adminToken}.IsAdmin, Secret: secret, Guests: true,
			MaxConnections: 2000, ViewChunks: 2, Log: log,
		},
	}
	r.fleet.Node = actors.Config{Cluster: "test", Game: game, Log: log, Mesh: mesh.Config{Listen: "127.0.0.1:0"}}
	for _, content := range worlds {
		file := must(worldfile.Parse("world.json", []byte(content), game, worldfile.Overrides{}))
		if file.Template != nil {
			r.fleet.Node.Templates = map[string]actors.Template{file.World.Spec().Name: file.Template}
			continue
		}
		r.fleet.Node.Worlds = append(r.fleet.Node.Worlds,
			actors.World{World: file.World, Digest: file.Digest, Populate: file.Populate})
	}
	return r
}

func (r *rig) start(name string, areas ...cluster.Area) *server {
	r.t.Helper()
	config, sockets := r.fleet, r.gateway
	telemetry := must(cluster.StartTelemetry(r.t.Context(), name, "test"))
	config.Node.Name, config.Node.Telemetry, config.Node.Areas = name, telemetry, areas
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s := &server{url: "http://" + listener.Addr().String(), fleet: fleet.New(config)}
	sockets.Node, sockets.Meter = s.fleet.Node, telemetry.Meter()
	s.gateway = must(gateway.New(sockets))
	web := must(api.NewServer(api.Config{
		Fleet: s.fleet, Gateway: s.gateway, Guard: api.Guard{AdminToken: adminToken},
		Telemetry: telemetry, Log: sockets.Log,
	}))
	go func() { _ = web.Serve(listener) }()
	r.t.Cleanup(func() {
		s.gateway.Close()
		web.Close()
		expired, cancel := context.WithCancel(context.Background())
		cancel()
		_ = s.fleet.Stop(expired) // Nothing needs saving.
		telemetry.Close()
	})
	if err := s.fleet.Start(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	s.Node = must(s.fleet.Node())
	return s
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	t.Cleanup(cancel)
	return ctx
}

func (s *server) write(t testing.TB, id uint64, edit wire.Edit) {
	t.Helper()
	if _, err := s.Write(patient(t), actors.Once{}, wire.Identity{NetworkID: id}, edit); err != nil {
		t.Fatal(err)
	}
}

// guest is a client, and all that it has been told.
type guest struct {
	*client.Client
	t  testing.TB
	id uint64

	mu    sync.Mutex
	lines []string
	// check, if set, is given every frame. Its first complaint fails the test.
	check func(*client.View) error
}

func join(t testing.TB, config client.Config, servers ...*server) *guest {
	t.Helper()
	return joinChecking(t, config, nil, servers...)
}

// joinChecking is join with a check that is given even the first frame.
func joinChecking(t testing.TB, config client.Config, check func(*client.View) error, servers ...*server) *guest {
	t.Helper()
	g := &guest{t: t, check: check}
	for _, s := range servers {
		config.Servers = append(config.Servers, s.url)
	}
	config.OnLine = func(line client.Line) {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.lines = append(g.lines, line.From+": "+line.Text)
	}
	config.OnFrame = g.see
	var err error
	if g.Client, err = client.Dial(patient(t), config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		g.Close()
		g.View(func(v *client.View) {
			if v.Doubles+v.Strays > 0 {
				t.Errorf("%s saw %d doubles and %d strays", v.Name, v.Doubles, v.Strays)
			}
		})
	})
	g.await("the player in view", func(v *client.View) bool { g.id = v.Self; return v.Player() != nil })
	return g
}

func (g *guest) see(v *client.View) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.check == nil {
		return
	}
	if err := g.check(v); err != nil {
		g.t.Error(err)
		g.check = nil
	}
}

func (g *guest) always(check func(*client.View) error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.check = check
}

func (g *guest) await(what string, holds func(*client.View) bool) {
	g.t.Helper()
	testrig.Until(g.t, what, func() (done bool) {
		g.View(func(v *client.View) { done = holds(v) })
		return done
	})
}

func (g *guest) hear(text string) {
	g.t.Helper()
	testrig.Eventually(g.t, "a line", func() error {
		g.mu.Lock()
		defer g.mu.Unlock()
		if !strings.Contains(strings.Join(g.lines, "\n"), text) {
			return fmt.Errorf("no %q in %q", text, g.lines)
		}
		return nil
	})
}

// walkInto walks towards higher X until the player has been in a column of chunks.
func (g *guest) walkInto(column int) {
	g.t.Helper()
	testrig.Until(g.t, fmt.Sprint("the player in column ", column), func() (there bool) {
		_, _ = g.Input("Walk", player.Heading{X: 1}) // One that is lost is repeated.
		g.View(func(v *client.View) { there = v.Player() != nil && int(v.Player().X)/ecs.ChunkSize == column })
		time.Sleep(50 * time.Millisecond)
		return there
	})
}
