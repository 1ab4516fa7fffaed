package events_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/events"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

type cheer struct{ Who string }

// cheering returns a game whose /cheer publishes an event, and tells how that went.
func cheering(stream *events.Stream) world.Plugin {
	cheered := events.Define(stream, "Cheered", codec.Derive(cheer{}))
	return world.Plugin{Name: "cheer", Parts: []world.Part{
		world.Command{Name: "cheer", Run: func(call world.Call) error {
			cheered.Call(call.Entity, cheer{call.Player.Username})
			return nil
		}},
		cheered.Replied(ecs.Query{}, func(e world.Entity, r world.Reply[cheer, struct{}]) { e.Tell("%v", r.Err) }),
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnEventThatIsPublishedAgainIsStoredOnce(t *testing.T) {
	server := testrig.StartNATS(t)
	stream := &events.Stream{Name: "GAME", URL: server.URL}
	defer stream.Close()
	w := worldtest.New(t, `{"Name": "w"}`, world.Players, cheering(stream))
	ada := w.Join("ada")
	if told := ada.Command("/cheer"); fmt.Sprint(told) != "[<nil>]" {
		t.Fatalf("the first event, which makes the stream, gave %q", told)
	}

	conn := must(nats.Connect(server.URL))
	defer conn.Close()
	published := must(conn.SubscribeSync("GAME.Cheered"))
	if err := conn.Flush(); err != nil {
		t.Fatal(err)
	}
	// Each copy of the world makes the same calls, with the same keys.
	w = worldtest.New(t, `{"Name": "w"}`, world.Plugin{Name: "clock", Parts: ticking(stream)})
	w.Spawn(worldtest.At(0, 0, 0))
	w.CheckCuts(3)
	for range 6 {
		must(published.NextMsg(testrig.Patience))
	}
	stored := must(must(jetstream.New(conn)).Stream(t.Context(), "GAME"))
	first := must(stored.GetMsg(t.Context(), 1))
	if count := stored.CachedInfo().State.Msgs; count != 4 || string(first.Data) != `{"Who":"ada"}` {
		t.Errorf("the stream has %d messages, and the first is %s", count, first.Data)
	}
}

func ticking(stream *events.Stream) []world.Part {
	cheered := events.Define(stream, "Cheered", codec.Derive(cheer{}))
	return []world.Part{cheered, world.System{Name: "cheer", Query: ecs.Query{}, Each: func(e world.Entity) {
		cheered.Call(e, cheer{"the crowd"})
	}}}
}

func TestAStreamThatIsSetUpWronglySaysWhy(t *testing.T) {
	t.Setenv("WORLDMESH_EVENTS_NATS", "")
	for want, stream := range map[string]*events.Stream{
		"WORLDMESH_EVENTS_NATS": {Name: "GAME"},
		"one word":              {Name: "my.game"},
		"is malformed":          {Name: "GAME", URL: "nats://user:secret@[::1"},
	} {
		w := worldtest.New(t, `{"Name": "w"}`, world.Players, cheering(stream))
		if told := fmt.Sprint(w.Join("ada").Command("/cheer")); !strings.Contains(told, want) ||
			strings.Contains(told, "secret") {
			t.Errorf("want %q, got %s", want, told)
		}
	}
}

func Example() {
	stream := &events.Stream{Name: "GAME"}
	cheered := events.Define(stream, "Cheered", codec.Derive(cheer{}))
	w := worldtest.New(nil, `{"Name": "w"}`, world.Players, world.Plugin{Name: "cheer", Parts: []world.Part{
		cheered,
		world.Command{Name: "cheer", Run: func(call world.Call) error {
			cheered.Call(call.Entity, cheer{call.Player.Username})
			return nil
		}},
	}})
	worldtest.Reply(w, cheered, func(_ string, event cheer) (struct{}, error) { // in place of NATS
		fmt.Println(event.Who, "cheered")
		return struct{}{}, nil
	})
	w.Join("ada").Command("/cheer")
	// Output: ada cheered
}
