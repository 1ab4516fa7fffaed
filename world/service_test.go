package world_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// till is a game in which an entity that is sent Ring calls a service, and notes the replies.
type till struct {
	world.Plugin
	service *world.Service[string, string]
}

var (
	slipsType = ecs.Define("Slips", codec.Array(codec.String))
	ring      = world.DefineMessage("Ring", codec.String)
)

func newTill(do func(key, request string) (string, error), parts ...world.Part) till {
	response := codec.String.With(codec.Check(func(s string) error {
		if s == "nonsense" {
			return errors.New("that is nonsense")
		}
		return nil
	}))
	service := world.DefineService("Till", codec.String, response,
		func(_ context.Context, key, request string) (string, error) { return do(key, request) },
	).With(world.ServiceLimits{Attempts: 3, Backoff: time.Microsecond})
	return till{world.Plugin{Name: "till", Components: []ecs.Component{slipsType}, Parts: append(parts,
		ring.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, request string) { service.Call(e, request) }),
		service.Replied(ecs.All(slipsType), func(e world.Entity, r world.Reply[string, string]) {
			slips := world.Get(e, slipsType)
			*slips = append(*slips, fmt.Sprintf("%s=%s/%v", r.Request, r.Value, r.Err))
		}),
	)}, service}
}

func silent(string, string) (string, error)  { return "", worldtest.ErrNoReply }
func loud(_, request string) (string, error) { return strings.ToUpper(request), nil }

func wantSlips(t *testing.T, w *worldtest.World, ref ecs.Ref, want ...string) {
	t.Helper()
	if got := worldtest.Get(w, ref, slipsType); !slices.Equal(got, want) {
		t.Errorf("want the replies %q, got %q", want, got)
	}
}

func TestAFailedCallIsRepeatedUnderItsKeyAndRepliedToOnce(t *testing.T) {
	attempts := map[string]int{}
	game := newTill(func(key, request string) (string, error) {
		switch attempts[key]++; {
		case request == "declined":
			return "", world.Final(errors.New("no funds"))
		case request == "nonsense":
			return request, nil
		case request == "down", attempts[key] == 1:
			return "", errors.New("it is down")
		case attempts[key] == 2:
			panic("oops")
		}
		return "ok", nil
	})
	w := worldtest.New(t, `{"Name": "w"}`, game.Plugin)
	ada := w.Spawn(worldtest.At(0, 0, 0), slipsType.With(nil))
	for _, request := range []string{"flaky", "flaky", "declined", "down", "nonsense"} {
		worldtest.Send(w, ada, ring, request)
	}
	wantSlips(t, w, ada, "flaky=ok/<nil>", "flaky=ok/<nil>", "declined=/no funds", "down=/it is down",
		"nonsense=/its response is invalid: that is nonsense")
	if counts := slices.Sorted(maps.Values(attempts)); !slices.Equal(counts, []int{1, 1, 3, 3, 3}) {
		t.Errorf("the keys had %v attempts", counts)
	}
}

func TestAPendingCallOutlivesItsNodeAndFollowsItsCaller(t *testing.T) {
	game := newTill(loud)
	w := worldtest.New(t, `{"Name": "w"}`, world.Players, game.Plugin)
	var keys []string
	worldtest.Reply(w, game.service, func(key, request string) (string, error) {
		keys = append(keys, key)
		return silent(key, request)
	})
	ada := w.Join("ada")
	worldtest.Put(w, ada.Ref, slipsType, nil)
	worldtest.Send(w, ada.Ref, ring, "hello")
	node := w.NodeOf(ada.Ref)
	ada.Leave()
	w.Run(time.Minute) // Its region would be gone by now, but for the call.
	w.Crash(node)
	if w.Settle(); len(keys) != 2 || keys[0] != keys[1] {
		t.Fatalf("two owners should have made the call, under one key: %q", keys)
	}
	worldtest.Reply(w, game.service, loud)
	w.Settle()
	wantSlips(t, w, w.Join("ada").Ref, "hello=HELLO/<nil>")
}

func TestAReplyToACallerThatIsGoneIsADeadLetter(t *testing.T) {
	game := newTill(silent)
	w := worldtest.New(t, `{"Name": "w"}`, game.Plugin)
	ada := w.Spawn(slipsType.With(nil))
	worldtest.Send(w, ada, ring, "hello")
	w.Despawn(ada)
	worldtest.Reply(w, game.service, loud)
	if letters := w.TakeDeadLetters(); len(letters) != 1 || !strings.Contains(letters[0].Value, "HELLO") {
		t.Errorf("the dead letters are %v", letters)
	}
}

func TestAPendingCallIsExportedWithItsKey(t *testing.T) {
	var first string
	w := worldtest.New(t, `{"Name": "scene"}`, newTill(func(key, request string) (string, error) {
		first = key
		return silent(key, request)
	}).Plugin)
	worldtest.Send(w, w.Spawn(slipsType.With(nil)), ring, "hello")
	var lines []wire.Line
	for line := range strings.Lines(w.Export()) {
		if strings.HasPrefix(line, `{"UUID"`) || strings.HasPrefix(line, `{"Call":"Till"`) {
			lines = append(lines, wire.Line{JSON: []byte(line)})
		}
	}
	s := scene.Scene{Plugins: []world.Plugin{newTill(func(key, _ string) (string, error) { return key, nil }).Plugin}}
	resumed := s.World(t, 1)
	run, err := lockstep.NewWorld(resumed, 2, 0, lockstep.Resume(resumed, lines))
	if err == nil {
		err = run.Run(1)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got := string(s.State(t, run).Export); !strings.Contains(got, `["hello=`+first+`/<nil>"]`) {
		t.Errorf("the call %s was resumed as %s", first, got)
	}
}

// ringing has every entity call in each tick.
func ringing(do func(key, request string) (string, error)) scene.Scene {
	var game till
	game = newTill(do, world.System{Name: "ring", Query: ecs.All(slipsType), Each: func(e world.Entity) {
		world.Get(e, ecs.TransformType).Position.X += 20
		game.service.Call(e, fmt.Sprint(e.Ref()[15], "@", e.Now()))
	}})
	s := scene.Scene{Plugins: []world.Plugin{game.Plugin}}
	for n := range 3 {
		s.Entities = append(s.Entities, scene.At(3-n, float64(100*n), 0, slipsType.With(nil)))
	}
	return s
}

func TestCallsAndTheirKeysAreTheSameOnAnyCut(t *testing.T) {
	slips := scene.Get(t, ringing(func(key, _ string) (string, error) { return key, nil }).Run(t, 5), 1, slipsType)
	if len(slips) != 4 || !strings.HasPrefix(slips[3], "1@4=") {
		t.Errorf("each reply should come in the next tick: %q", slips)
	}
	var order []string
	run := ringing(func(_, request string) (string, error) {
		order = append(order, request)
		return "", nil
	}).Start(t, 1, 3)
	if err := run.Run(2); err != nil || fmt.Sprint(order) != "[1@1 2@1 3@1 1@2 2@2 3@2]" {
		t.Errorf("the outside saw %v, and the run ended with %v", order, err)
	}
}

func TestAStepHasRepliesInTheNextTick(t *testing.T) {
	w := worldtest.New(t, `{"Name": "w", "RegionChunks": 1}`, ringing(loud).Plugins...)
	ada := w.Spawn(worldtest.At(0, 0, 0), slipsType.With(nil))
	if w.Step(6); len(worldtest.Get(w, ada, slipsType)) != 5 {
		t.Errorf("after 6 ticks the replies are %q", worldtest.Get(w, ada, slipsType))
	}
	w.CheckCuts(4)
}

func TestMisusedServicesSayWhy(t *testing.T) {
	down := world.DefineService("Down", codec.String, world.Empty,
		func(context.Context, string, string) (struct{}, error) {
			return struct{}{}, world.Final(errors.New("no"))
		})
	calling := func(request string, parts ...world.Part) scene.Scene {
		call := world.System{Name: "call", Query: ecs.Query{}, Each: func(e world.Entity) { down.Call(e, request) }}
		plugin := world.Plugin{Name: "p", Parts: append(parts, call)}
		return scene.Scene{Plugins: []world.Plugin{plugin}, Entities: []*ecs.Holder{scene.At(1, 0, 0)}}
	}
	for want, s := range map[string]scene.Scene{
		"is not registered":                 calling(""),
		"the limit is 262144":               calling(strings.Repeat("x", 1<<18), down),
		`call to service "Down" failed: no`: calling("", down),
	} {
		if err := s.Fault(t, 1); !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	bad := world.DefineService[string, string]("Bad", codec.String, codec.String, nil)
	_, err := world.NewGame(world.Plugin{Name: "p", Parts: []world.Part{bad.With(world.ServiceLimits{Attempts: -1})}})
	if text := fmt.Sprint(err); !strings.Contains(text, "nil for its function") || !strings.Contains(text, "below zero") {
		t.Errorf("a bad service gave %v", err)
	}
}

func ExampleService() {
	lookUp := world.DefineService("LookUp", codec.String, codec.String,
		func(_ context.Context, key, word string) (string, error) {
			return "a small falcon", nil // A real one would ask a server, and pass it the key.
		})
	w := worldtest.New(nil, `{"Name": "w"}`, world.Players, world.Plugin{Name: "dictionary", Parts: []world.Part{
		world.Command{Name: "define", Run: func(call world.Call) error {
			lookUp.Call(call.Entity, call.Text)
			return nil
		}},
		lookUp.Replied(ecs.Query{}, func(e world.Entity, r world.Reply[string, string]) {
			if r.Err == nil {
				e.Tell("%s: %s", r.Request, r.Value)
			}
		}),
	}})
	fmt.Println(w.Join("ada").Command("/define kestrel"))
	// Output: [kestrel: a small falcon]
}
