package api

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/client"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/app/gateway"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

// rewindRig is a server with an archive and a gateway, wired as the serve command does it.
type rewindRig struct {
	*rig
	archive string
}

func newRewindRig(t *testing.T, plugins ...world.Plugin) rewindRig {
	game := must(world.NewGame(append(plugins, world.Players, progress.Plugin, trade.Plugin)...))
	log := slog.New(slog.DiscardHandler)
	file := must(worldfile.Parse("world.json", []byte(adaInField), game, worldfile.Overrides{}))
	telemetry, folder := must(cluster.StartTelemetry(t.Context(), "test", "test")), t.TempDir()
	kept := &archive.Config{
		Archive: archive.Archive{Objects: objects.Folder(folder)}, Keep: archive.Retention{Instants: time.Hour},
		Round: 100 * time.Millisecond,
	}
	var sockets *gateway.Gateway
	nodes := fleet.New(fleet.Config{
		Data: t.TempDir(), Nodes: 2, Rewinding: func() { sockets.Dismiss("rewinding") },
		Node: actors.Config{
			Name: "node", Cluster: "test", Game: game, Log: log, Telemetry: telemetry, Archive: kept,
			Worlds: []actors.World{{World: file.World, Digest: file.Digest, Populate: file.Populate}},
		},
	})
	sockets = must(gateway.New(gateway.Config{
		Node: nodes.Node, IsAdmin: func(string) bool { return true }, Guests: true, MaxConnections: 8, ViewChunks: 1,
		Meter: telemetry.Meter(), Log: log,
	}))
	server := must(NewServer(Config{Fleet: nodes, Gateway: sockets, Telemetry: telemetry, Log: log}))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() {
		sockets.Close()
		ctx, cancel := context.WithTimeout(context.Background(), testrig.Patience)
		defer cancel()
		if err := nodes.Stop(ctx); err != nil {
			t.Error(err)
		}
		server.Close()
		telemetry.Close()
	})
	return rewindRig{(&rig{t: t, url: "http://" + listener.Addr().String(), fleet: nodes}).start(), folder}
}

// instant returns the present, once the archive keeps it.
func (r rewindRig) instant() (at time.Time) {
	testrig.Eventually(r.t, "history to begin", func() error {
		node, err := r.fleet.Node()
		if err == nil {
			at = node.Now().Add(20 * time.Millisecond) // The nodes' times differ by far less.
			time.Sleep(40 * time.Millisecond)
			_, err = node.At(r.t.Context(), at)
		}
		return err
	})
	return at
}

func to(at time.Time) string { return fmt.Sprintf(`{"To": %q}`, at.Format(time.RFC3339Nano)) }

func preview(at time.Time) string { return strings.Replace(to(at), "{", `{"Preview": true, `, 1) }

type placed struct {
	NetworkID uint64 `json:"NetworkId"`
	UUID      string
}

func TestRewindTakesBackEverythingAndCanBeUndone(t *testing.T) {
	t.Parallel()
	r, xp := newRewindRig(t), "/v1/entities/"+ada+"/meta/xp"
	r.expect("PUT "+xp, "1", 204, "")
	r.expect("POST /v1/players", boOffline, 201, "")
	paused := r.expect("POST /v1/worlds/w/pause", "", 200, "Tick").body
	before := r.instant()
	r.expect("POST /v1/worlds/w/step", `{"Ticks": 5}`, 200, "")
	r.expect("POST /v1/worlds/w/resume", "", 200, "")
	r.expect("PUT "+xp, "2", 204, "")
	r.expect("PUT /v1/entities/"+bo+"/components/Wallet", `{"Coins": 999}`, 204, "")
	first := decode[placed](t, r.expect("POST /v1/worlds/w/entities", "{}", 201, ""))

	r.expect("POST /v1/rewind", preview(before), 200, `"Entities":1}],"Players":1}`)
	r.expect("GET "+xp, "", 200, "2")
	keyed := r.with(keyHeader, "back")
	done := decode[Rewound](t, keyed.expect("POST /v1/rewind", to(before), 200, "Undo"))
	r.expect("GET "+xp, "", 200, "1")
	r.expect("GET /v1/entities/"+first.UUID, "", 404, "")
	r.expect("POST /v1/worlds/w/pause", "", 200, paused)
	if player := r.expect("GET /v1/players/"+bo, "", 200, "").body; strings.Contains(player, "999") {
		t.Errorf("the offline player is %s", player)
	}
	second := decode[placed](t, r.expect("POST /v1/worlds/w/entities", "{}", 201, ""))
	if second.NetworkID <= first.NetworkID {
		t.Errorf("network id %d came after %d", second.NetworkID, first.NetworkID)
	}

	// A repeat takes nothing more back.
	keyed.expect("POST /v1/rewind", to(before), 200, done.Undo.Format(time.RFC3339Nano))
	keyed.expect("POST /v1/rewind", to(done.Undo), 422, "another request")
	r.expect("GET /v1/entities/"+second.UUID, "", 200, "")

	r.expect("POST /v1/rewind", to(done.Undo), 200, "")
	r.expect("GET "+xp, "", 200, "2")
	r.expect("GET /v1/entities/"+first.UUID, "", 200, fmt.Sprint(first.NetworkID))
	r.expect("GET /v1/entities/"+second.UUID, "", 404, "")
	r.expect("GET /v1/players/"+bo, "", 200, "999")
	r.expect("GET /v1/cluster", "", 200, `"node-2"`)
}

func TestRewoundWorldGoesOnFromItsTickAndPlayersReconnect(t *testing.T) {
	t.Parallel()
	r := newRewindRig(t)
	tick := func() int64 { return decode[Worlds](t, r.expect("GET /v1/worlds", "", 200, "")).Worlds[0].Tick }
	player := must(client.Dial(t.Context(), client.Config{Servers: []string{r.url}, Name: "ann"}))
	defer player.Close()
	least, before, most := tick(), r.instant(), tick()
	const skipped = 100_000
	must(must(r.fleet.Node()).SkipTo(t.Context(), "w", skipped))
	r.expect("POST /v1/rewind", to(before), 200, "")
	if now := tick(); now < least || now >= skipped {
		t.Errorf("the world was between ticks %d and %d, and goes on from %d", least, most, now)
	}
	testrig.Until(t, "the world to run on", func() bool { return tick() > most })
	if err := player.Chat(t.Context(), "still here"); err != nil {
		t.Errorf("the player did not come back: %v", err)
	}
}

// The message Order sets a timer, which calls a service that never answers.
func TestTimersAndServiceCallsKeepTheirMeaningThroughARewind(t *testing.T) {
	t.Parallel()
	keys := make(chan string, 16)
	charge := world.DefineService("Charge", world.Empty, world.Empty,
		func(ctx context.Context, key string, _ struct{}) (struct{}, error) {
			keys <- key
			<-ctx.Done()
			return struct{}{}, ctx.Err()
		}).With(world.ServiceLimits{Timeout: time.Hour})
	due := world.DefineMessage("Due", world.Empty)
	r := newRewindRig(t, world.Plugin{Name: "shop", Parts: []world.Part{
		charge.Replied(ecs.Query{}, func(world.Entity, world.Reply[struct{}, struct{}]) {}),
		due.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ struct{}) { charge.Call(e, struct{}{}) }),
		world.DefineMessage("Order", codec.Long).Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, ticks int64) {
			due.After(e, ticks, struct{}{})
		}),
	}})
	step := func(ticks int) { r.expect("POST /v1/worlds/w/step", fmt.Sprintf(`{"Ticks": %d}`, ticks), 200, "") }
	calls := func() int { return strings.Count(r.expect("GET /v1/worlds/w/export", "", 200, "").body, `{"Call":`) }
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	r.expect("POST /v1/entities/"+ada+"/messages/Order", "1", 204, "")
	r.expect("POST /v1/entities/"+ada+"/messages/Order", "5", 204, "")
	step(2)
	pending, before := <-keys, r.instant()
	step(3)
	abandoned := <-keys

	r.expect("POST /v1/rewind", to(before), 200, "")
	if again := <-keys; again != pending {
		t.Errorf("the call with the key %s was made again with %s", pending, again)
	}
	if step(2); calls() != 1 {
		t.Error("the timer fired early")
	}
	step(1)
	if fresh := <-keys; fresh == abandoned || fresh == pending {
		t.Errorf("a new call has the key %s, after %s and %s", fresh, pending, abandoned)
	}
}

func TestRewindTakesBackBansMailAndWhoIsOnline(t *testing.T) {
	t.Parallel()
	r := newRewindRig(t)
	join := func(name string) (*client.Client, string) {
		player := must(client.Dial(t.Context(), client.Config{Servers: []string{r.url}, Guest: "the secret of guest " + name}))
		var self uint64
		player.View(func(v *client.View) { self = v.Self })
		return player, decode[placed](t, r.expect(fmt.Sprint("GET /v1/entities/", self), "", 200, "")).UUID
	}
	leave := func(player *client.Client, uuid string) {
		defer player.Close()
		r.expect("POST /v1/players/"+uuid+"/kick", "", 204, "")
		testrig.Until(t, "a logout", func() bool { return strings.Contains(r.call("GET /v1/players", "").body, uuid) })
	}
	player, ann := join("ann")
	r.expect("PUT /v1/entities/"+ann+"/components/Wallet", `{"Coins": 0}`, 204, "")
	leave(player, ann)
	r.expect("POST /v1/entities/"+ann+"/messages/Pay", `{"Amount": 7}`, 202, "")
	other, cy := join("cy")
	before := r.instant()
	leave(other, cy)
	player, _ = join("ann")
	r.expect("POST /v1/entities/"+ann+"/messages/Pay", `{"Amount": 100}`, 204, "")
	leave(player, ann)
	r.expect("PUT /v1/players/"+ann+"/ban", `{"Reason": "cheating"}`, 204, "")

	r.expect("POST /v1/rewind", to(before), 200, "")
	r.expect("GET /v1/players/"+cy, "", 200, `"World":"w"`) // They have the grace period in which to reconnect.
	player, _ = join("ann")
	defer player.Close()
	testrig.Until(t, "the payment that was waiting", func() bool {
		return strings.Contains(r.call("GET /v1/entities/"+ann+"/components/Wallet", "").body, `"Coins":7}`)
	})
}

func TestRewindThatCannotBeDoneChangesNothing(t *testing.T) {
	t.Parallel()
	serve(t, adaInField).expect("POST /v1/rewind", to(time.Now()), 404, "--archive")
	r := newRewindRig(t)
	before, node := r.instant(), must(r.fleet.Node())
	r.expect("PUT /v1/entities/"+ada+"/meta/xp", "2", 204, "")
	r.expect("POST /v1/rewind", "", 400, "body")
	r.expect("POST /v1/rewind", "{}", 422, "To: must be a time")
	r.expect("POST /v1/rewind", `{"To": "10m"}`, 422, "To: must be a time")
	r.expect("POST /v1/rewind", strings.Replace(preview(before), "Preview", "Preveiw", 1), 422, "Preview")
	r.expect("POST /v1/rewind", to(before.Add(-time.Hour)), 404, "not kept")
	r.expect("POST /v1/rewind", to(time.Time{}), 404, "not kept")
	r.expect("POST /v1/rewind", to(before.Add(time.Hour)), 422, "future")
	for _, name := range must(filepath.Glob(filepath.Join(r.archive, "history", "*", "*"))) {
		must(0, os.Truncate(name, 20))
	}
	r.expect("POST /v1/rewind", to(before), 500, "damaged")
	if r.expect("GET /v1/entities/"+ada+"/meta/xp", "", 200, "2"); must(r.fleet.Node()) != node {
		t.Error("the nodes were started again")
	}
}

func TestOnePlayerIsPutBackAlone(t *testing.T) {
	t.Parallel()
	r := newRewindRig(t)
	early := r.instant()
	player := must(client.Dial(t.Context(), client.Config{Servers: []string{r.url}, Name: "ann"}))
	defer player.Close()
	var self uint64
	player.View(func(v *client.View) { self = v.Self })
	ann := decode[placed](t, r.expect(fmt.Sprint("GET /v1/entities/", self), "", 200, "")).UUID
	wallet, back := "/v1/entities/"+ann+"/components/Wallet", "POST /v1/players/"+ann+"/rewind"
	r.expect("PUT "+wallet, `{"Coins": 5}`, 204, "")
	before := r.instant()
	r.expect("PUT "+wallet, `{"Coins": 999}`, 204, "")
	r.expect("PUT /v1/entities/"+ada+"/meta/xp", "2", 204, "")

	r.expect(back, to(early), 404, ann)
	r.expect("POST /v1/players/"+ada+"/rewind", to(before), 404, ada)
	shown := decode[Rewound](t, r.expect(back, preview(before), 200, "exist twice"))
	if r.expect("GET "+wallet, "", 200, "999"); !slices.Equal(shown.Changes, []string{"Wallet"}) {
		t.Errorf("the preview has the changes %q", shown.Changes)
	}
	done := decode[Rewound](t, r.expect(back, to(before), 200, "exist twice"))
	if <-player.Done(); !strings.Contains(player.Err().Error(), "put back") {
		t.Errorf("the player was told: %v", player.Err())
	}
	r.expect("GET /v1/players/"+ann, "", 200, `"Coins":5}`)
	r.expect("GET /v1/entities/"+ada+"/meta/xp", "", 200, "2")

	// A ban is not a part of what goes back.
	r.expect("PUT /v1/players/"+ann+"/ban", `{"Reason": "cheating"}`, 204, "")
	r.expect(back, to(done.Undo), 200, "")
	if now := r.expect("GET /v1/players/"+ann, "", 200, `"Coins":999}`).body; !strings.Contains(now, "cheating") {
		t.Errorf("the ban has gone from %s", now)
	}
}
