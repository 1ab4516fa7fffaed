package actors_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// playerRig has two worlds. In "w", the first, players appear beside a border, among 20 bystanders.
func playerRig(t testing.TB) *rig {
	r := plainRig(t)
	r.plugins = []world.Plugin{world.Players, player.Plugin, interaction.Plugin, item.Plugin, poison.Plugin}
	r.files = []string{
		`{"Name": "w", "TickRate": 10, "RegionChunks": 1, "SpawnPoint": {"X": 31, "Y": 0, "Z": 5},
			"Spawns": [{"Count": 20, "Area": {"MinX": 0, "MinZ": 0, "MaxX": 96, "MaxZ": 96}}]}`,
		`{"Name": "moon", "TickRate": 5, "SpawnPoint": {"X": -7, "Y": 1, "Z": 9}}`,
	}
	return r
}

// client is a session, and what it has heard.
type client struct {
	*actors.Session
	t     testing.TB
	mu    sync.Mutex
	heard []wire.Notice
}

func (r *rig) join(node *actors.Node, n int, name string) *client {
	c := &client{t: r.t}
	ctx, cancel := context.WithTimeout(r.t.Context(), testrig.Patience)
	defer cancel()
	login := actors.Login{UUID: refOf(n), Username: name, Roles: []string{world.Admin}}
	c.Session = must(node.Join(ctx, login, func(notice wire.Notice) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.heard = append(c.heard, notice)
	}))
	return c
}

func (c *client) hasHeard(kind wire.NoticeKind, part string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(c.heard, func(n wire.Notice) bool {
		return n.Kind == kind && strings.Contains(n.Text, part)
	})
}

func (c *client) await(kind wire.NoticeKind, part string) {
	c.t.Helper()
	testrig.Until(c.t, fmt.Sprintf("a notice: %v %q", kind, part), func() bool { return c.hasHeard(kind, part) })
}

func (c *client) run(line string) {
	must(0, c.Command(c.t.Context(), actors.Once{}, line))
}

func (r *rig) awaitEntity(n int, part string) {
	r.t.Helper()
	testrig.Eventually(r.t, "an entity with "+part, func() error {
		result, err := r.read(id(n))
		if err == nil && !bytes.Contains(result.JSON, []byte(part)) {
			return fmt.Errorf("it is %s", result.JSON)
		}
		return err
	})
}

func TestSessionFollowsItsPlayerAcrossBordersWorldsAndACrash(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	nodes := r.start("a", "b")
	ann, bob := r.join(nodes[0], 1, "Ann"), r.join(nodes[1], 2, "Bob")
	start, sequence := ann.Region(), int64(0)
	testrig.Until(t, "a crossing", func() bool {
		sequence++
		must(0, ann.Input(sequence, "Walk", []byte(`{"X": 1}`)))
		return ann.Region() != start
	})
	must(0, ann.Input(1_000_000, "Walk", []byte("{}")))
	r.awaitEntity(1, `"Sequence":1000000`)
	must(0, ann.Chat(t.Context(), actors.Once{}, "hello"))
	bob.await(wire.Chat, "hello")

	testrig.Until(t, "both in the universe", func() bool { return len(nodes[0].Universe().Players()) == 2 })
	testrig.Until(t, "both in the universe", func() bool { return len(nodes[1].Universe().Players()) == 2 })
	bob.run("/world moon")
	testrig.Until(t, "the other world", func() bool { return bob.Region().World == "moon" })
	for range 2 {
		must(0, ann.Command(t.Context(), actors.Once{Key: "once"}, "/pay bob 30"))
	}
	bob.await(wire.Said, "received 30")
	ann.run("/tp bob")
	testrig.Until(t, "the visit", func() bool { return ann.Region() == bob.Region() })

	survivor, n := ann, 1
	if must(r.read(id(1))).Node == "a" {
		survivor, n = bob, 2
	}
	nodes[2-n].Kill()
	survivor.run("/xp 100")
	r.awaitEntity(n, `"level":2`)
	r.awaitEntity(1, `"Coins":70`)
	r.awaitEntity(2, `"Coins":130`)
	must(0, survivor.Leave(t.Context()))
	if back := r.join(nodes[n-1], n, ""); back.Region().World != "moon" || back.NetworkID != survivor.NetworkID {
		t.Errorf("the player came back in %v with id %d", back.Region(), back.NetworkID)
	}
	r.verify()
}

func TestLoginsOnTwoNodesAtOnceLeaveOneSessionAndOneCopy(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	nodes := r.start("a", "b")
	for range 3 {
		var pair [2]*client
		var logins sync.WaitGroup
		for i := range pair {
			logins.Go(func() { pair[i] = r.join(nodes[i], 1, "Ann") })
		}
		logins.Wait()
		lost := func(c *client) bool { return c.hasHeard(wire.TakenOver, "") }
		testrig.Until(t, "one session's end", func() bool { return slices.ContainsFunc(pair[:], lost) })
		loser := slices.IndexFunc(pair[:], lost)
		if err := pair[loser].Command(t.Context(), actors.Once{}, "/xp 100"); causeOf(err) != wire.Absent {
			t.Errorf("a command of the former session: %v", err)
		}
		must(0, pair[loser].Leave(t.Context()))
		pair[1-loser].run("/xp 1")
		must(0, pair[1-loser].Leave(t.Context()))
	}
	r.join(nodes[0], 1, "Ann")
	if found := r.everyone(); len(found) != 21 || found[refOf(1)].Meta.XP != 3 {
		t.Errorf("the world holds %+v", found)
	}
	r.verify()
}

func TestSendThatAFormerSessionWasRefusedIsDoneOnceForTheNext(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	node := r.start("a")[0]
	former, next, once := r.join(node, 1, "Ann"), r.join(node, 1, "Ann"), actors.Once{Key: "once"}
	if err := former.Command(t.Context(), once, "/xp 1"); causeOf(err) != wire.Absent {
		t.Errorf("a command of the former session: %v", err)
	}
	for range 2 {
		must(0, next.Command(t.Context(), once, "/xp 1"))
	}
	if xp := r.everyone()[refOf(1)].Meta.XP; xp != 1 {
		t.Errorf("the player has %d xp", xp)
	}
}

func TestPlayerIsLoggedOutAfterTheWholeClusterRestarts(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	r.plugins = []world.Plugin{world.Players} // With no system for players, their region is idle.
	first := r.start("a")[0]
	ann := r.join(first, 1, "Ann")
	first.Kill()
	testrig.Until(t, "the session's end", ann.Ended)
	r.grace = time.Second
	second := r.start("b")[0]
	testrig.Eventually(t, "an offline player", func() error {
		result, err := second.OfflinePlayer(t.Context(), refOf(1))
		if bytes.Contains(result.JSON, []byte("PlayerRef")) {
			t.Errorf("the connection was stored: %s", result.JSON)
		}
		return err
	})
}

func TestImportedPlayerJoinsWhereTheyStoodAndKeepsWhatIsUnknown(t *testing.T) {
	t.Parallel()
	const components = `{"Nameplate": {"Text": "Wanderer"}, "Memories": {"Seen": [1, null, {}]},
		"Transform": {"Position": {"X": -242.5, "Y": 121, "Z": 588}, "Rotation": {"Pitch": 0, "Yaw": 2, "Roll": 0}},
		"Player": {"Version": 5, "Bags": {"0": {"Id": "Moss", "Wear": 4.76837158203125E-7}},
			"PlayerData": {"World": "moon"}}}`
	kept := func(document []byte) {
		t.Helper()
		var want map[string]any
		var got struct{ Components map[string]any }
		must(0, json.Unmarshal([]byte(components), &want))
		must(0, json.Unmarshal(document, &got))
		for name, value := range want {
			if !reflect.DeepEqual(got.Components[name], value) {
				t.Errorf("%s has become %v", name, got.Components[name])
			}
		}
		if got.Components["PlayerRef"] != nil || got.Components["PlayerInput"] != nil {
			t.Errorf("the connection is in %s", document)
		}
	}
	r := playerRig(t)
	node := r.start("a")[0]
	must(0, node.StorePlayer(t.Context(), actors.Once{}, fmt.Appendf(nil, `{"UUID": "%v", "Components": %s}`,
		refOf(1), components), false))
	c := r.join(node, 1, "")
	c.run("/whoami")
	c.await(wire.Said, fmt.Sprintf("Wanderer (%v), at -242.5 121.0 588.0 in moon", refOf(1)))

	_, lines, err := node.Export(t.Context(), "moon")
	if err != nil || len(lines) != 1 {
		t.Fatalf("the export has %d lines: %v", len(lines), err)
	}
	var line struct{ Player json.RawMessage }
	must(0, json.Unmarshal(lines[0].JSON, &line))
	kept(line.Player)

	must(0, c.Leave(t.Context()))
	testrig.Eventually(t, "an offline player", func() error {
		result, err := node.OfflinePlayer(t.Context(), refOf(1))
		if err == nil {
			kept(result.JSON)
		}
		return err
	})
}

func TestExportHoldsThePaymentThatWaitsForAnOfflinePlayer(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	node := r.start("a")[0]
	must(0, r.join(node, 2, "Bob").Leave(t.Context()))
	r.join(node, 1, "Ann").run(fmt.Sprintf("/pay %v 30", refOf(2)))
	for name, want := range map[string]int{"w": 1, "moon": 0} {
		_, lines, err := node.Export(t.Context(), name)
		lines = slices.DeleteFunc(lines, func(line wire.Line) bool {
			return !bytes.Contains(line.JSON, []byte(`"Amount":30`))
		})
		if err != nil || len(lines) != want {
			t.Errorf("the export of %s has the payment %d times: %v", name, len(lines), err)
		}
	}
}

func TestRemovingAPlayerEndsTheirSession(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	c := r.join(r.start("a")[0], 1, "Ann")
	must(r.write(id(1), wire.Edit{Verb: wire.Remove}))
	c.await(wire.LoggedOut, "removed")
	testrig.Until(t, "the session's end", c.Ended)
}

// BenchmarkPlayerInput has 1,000 players on two nodes send input each way. It ends when the last has been applied.
func BenchmarkPlayerInput(b *testing.B) {
	r := playerRig(b)
	nodes, clients := r.start("a", "b"), make([]*client, 1000)
	each := func(do func(i int)) {
		var all sync.WaitGroup
		for i := range clients {
			all.Go(func() { do(i) })
		}
		all.Wait()
	}
	each(func(i int) { clients[i] = r.join(nodes[i%2], i, "") })
	heading, sequence := []byte(`{"X": 1, "Z": 0.5}`), int64(0)
	ordered := func(i int) { must(0, clients[i].Send(b.Context(), actors.Once{}, "Walk", heading)) }
	b.Run("direct", func(b *testing.B) {
		for b.Loop() {
			for range 10 {
				sequence++
				for _, c := range clients {
					must(0, c.Input(sequence, "Walk", heading))
				}
			}
			for _, last := range []int{len(clients) - 2, len(clients) - 1} {
				r.awaitEntity(last, fmt.Sprintf(`"Sequence":%d`, sequence))
			}
		}
		b.ReportMetric(float64(b.N*10*len(clients))/b.Elapsed().Seconds(), "inputs/s")
	})
	b.Run("ordered", func(b *testing.B) {
		for b.Loop() {
			each(ordered)
		}
		b.ReportMetric(float64(b.N*len(clients))/b.Elapsed().Seconds(), "inputs/s")
	})
}

func TestExportHasOneCopyOfAPlayerWhoKeepsLoggingInAndOut(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	node := r.start("a")[0]
	const players = 8
	var sessions sync.WaitGroup
	defer sessions.Wait()
	exporting, done := context.WithCancel(t.Context())
	defer done()
	for n := range players {
		must(0, r.join(node, n, fmt.Sprint("P", n)).Leave(t.Context()))
		sessions.Go(func() {
			for exporting.Err() == nil {
				must(0, r.join(node, n, "").Leave(t.Context()))
			}
		})
	}
	for range 25 {
		_, lines, err := node.Export(t.Context(), "w")
		for n := range players {
			copies := 0
			for _, line := range lines {
				copies += bytes.Count(line.JSON, []byte(`"UUID":"`+refOf(n).String()))
			}
			if err != nil || copies != 1 {
				t.Fatalf("an export has %d copies of player %d: %v", copies, n, err)
			}
		}
	}
}
