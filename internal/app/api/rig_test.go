package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/game/life"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

const (
	ada = "5d1c7a90-3b2e-4f68-8c41-9e0a6b7d2f13"
	bo  = "a8e34f02-77c1-4b59-b3d6-10f2c9e85a47"

	// field opens a world file of four regions.
	field      = `{"Name": "w", "TickRate": 10, "RegionChunks": 1, "Wrap": true, "Bounds": {"MaxX": 64, "MaxZ": 64}`
	emptyField = field + `}`
	adaInField = field + `, "Entities": [{"UUID": "` + ada + `", "Components": {"Transform": {}}}]}`
)

// rig is a server of real nodes, on loopback.
type rig struct {
	t     testing.TB
	url   string
	fleet *fleet.Fleet
	// header is sent with every call.
	header []string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newRig returns a server whose fleet has not started.
func newRig(t testing.TB, config fleet.Config, guard Guard, worlds ...string) *rig {
	t.Helper()
	game := cmp.Or(config.Node.Game, must(world.NewGame(motion.Plugin, progress.Plugin, trade.Plugin, life.Plugin)))
	log, telemetry := slog.New(slog.DiscardHandler), must(cluster.StartTelemetry(t.Context(), "test", "test"))
	config.Node = actors.Config{
		Name: "node", Cluster: "test", Game: game, Log: log, Telemetry: telemetry, Archive: config.Node.Archive,
	}
	config.Data, config.Nodes = cmp.Or(config.Data, t.TempDir()), max(config.Nodes, 1)
	for _, content := range worlds {
		file := must(worldfile.Parse("world.json", []byte(content), game, worldfile.Overrides{}))
		if file.Template != nil {
			config.Node.Templates = map[string]actors.Template{file.World.Spec().Name: file.Template}
			continue
		}
		config.Node.Worlds = append(config.Node.Worlds,
			actors.World{World: file.World, Digest: file.Digest, Populate: file.Populate})
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r := &rig{t: t, url: "http://" + listener.Addr().String(), fleet: fleet.New(config)}
	server := must(NewServer(Config{Fleet: r.fleet, Guard: guard, Telemetry: telemetry, Log: log}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), testrig.Patience)
		defer cancel()
		if err := r.fleet.Stop(ctx); err != nil {
			t.Error(err)
		}
		server.Close()
		telemetry.Close()
	})
	return r
}

func (r *rig) start() *rig {
	r.t.Helper()
	if err := r.fleet.Start(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	return r
}

func serve(t *testing.T, worlds ...string) *rig {
	t.Helper()
	return newRig(t, fleet.Config{}, Guard{}, worlds...).start()
}

// with returns the rig with more headers, as names and values in turn.
func (r *rig) with(header ...string) *rig {
	return &rig{r.t, r.url, r.fleet, append(r.header[:len(r.header):len(r.header)], header...)}
}

type response struct {
	*http.Response
	body string
}

// try makes one request. call is a method, a space and a path.
func (r *rig) try(call, body string) (response, error) {
	method, path, _ := strings.Cut(call, " ")
	request := must(http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body)))
	for i := 0; i < len(r.header); i += 2 {
		request.Header.Set(r.header[i], r.header[i+1])
	}
	request.Host = request.Header.Get("Host")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return response{}, err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	return response{reply, string(content)}, err
}

// call repeats a request under one key, while the server says to try again.
func (r *rig) call(call, body string) (reply response) {
	r.t.Helper()
	keyed := &rig{r.t, r.url, r.fleet, append([]string{keyHeader, uuid.NewString()}, r.header...)}
	testrig.Eventually(r.t, call, func() (err error) {
		if reply, err = keyed.try(call, body); err == nil && reply.StatusCode == http.StatusServiceUnavailable {
			err = fmt.Errorf("503: %s", reply.body)
		}
		return err
	})
	return reply
}

// expect fails the test unless a call gives a status, and a body that holds some text.
func (r *rig) expect(call, body string, status int, text string) response {
	r.t.Helper()
	reply := r.call(call, body)
	if reply.StatusCode != status || !strings.Contains(reply.body, text) {
		r.t.Errorf("%.200s: want %d and %q, got %d and %.500s", call, status, text, reply.StatusCode, reply.body)
	}
	var problem Problem
	if status >= 400 && (reply.Header.Get("Content-Type") != problemType ||
		json.Unmarshal([]byte(reply.body), &problem) != nil || problem.Status != status || problem.Detail == "") {
		r.t.Errorf("%.200s: the refusal is no problem document: %s", call, reply.body)
	}
	return reply
}

func decode[T any](t *testing.T, reply response) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(reply.body), &value); err != nil {
		t.Fatalf("%v in %s", err, reply.body)
	}
	return value
}

// count pauses world w, and returns how many entities it has.
func (r *rig) count() int {
	r.t.Helper()
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	return strings.Count(r.expect("GET /v1/worlds/w/entities", "", 200, "").body, "\n")
}
