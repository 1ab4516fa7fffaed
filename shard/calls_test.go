package shard_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// caller counts the calls that an entity is to make, has made, and has had each kind of reply to.
type caller struct{ Left, Made, Served, Refused int }

var callerType = ecs.Define("Caller", codec.Derive(caller{}))

// callers returns a cluster whose entities walk over borders, and make up to perTick calls in each tick. A request is
// its caller and its number.
func callers(t *testing.T, seed uint64, entities, calls, perTick int, do func(key, request string) error,
) *simulator.Cluster {
	service := world.DefineService("Serve", codec.String, world.Empty,
		func(_ context.Context, key, request string) (struct{}, error) { return struct{}{}, do(key, request) })
	s := scene.Scene{Plugins: []world.Plugin{{Name: "p", Components: []ecs.Component{callerType}, Parts: []world.Part{
		world.System{Name: "call", Query: ecs.All(callerType), Each: func(e world.Entity) {
			c := world.Get(e, callerType)
			for range min(c.Left, perTick) {
				c.Left, c.Made = c.Left-1, c.Made+1
				service.Call(e, fmt.Sprint(e.Ref(), "/", c.Made))
			}
			if perTick == 1 && c.Left > 0 {
				world.Get(e, ecs.TransformType).Position.X += 5
			}
		}},
		service.Replied(ecs.Query{}, func(e world.Entity, r world.Reply[string, struct{}]) {
			if c := world.Get(e, callerType); r.Err == nil {
				c.Served++
			} else {
				c.Refused++
			}
		}),
	}}}}
	w := s.World(t, 1)
	c, err := simulator.New(w, seed, func(emit func(wire.Parcel)) error {
		for n := range entities {
			emit(engine.Arrival(w, scene.At(n+1, float64(20*n), 0, callerType.With(caller{Left: calls})), ecs.Spawn))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	c.Unaudited = true
	return c
}

func wantCaller(t *testing.T, c *simulator.Cluster, n int, want string) {
	t.Helper()
	outcome, err := c.Do(shard.Order{Edit: wire.Edit{Verb: wire.GetEntity, Ref: scene.ID(n)}})
	if err != nil || !strings.Contains(string(outcome.Body), want) {
		t.Fatalf("want %s, got %s and %v", want, outcome.Body, err)
	}
}

func TestEachCallHasOneKeyAndOneReplyThroughFaults(t *testing.T) {
	const entities, calls = 4, 20
	repeats := 0
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/8, 1); seed++ {
		keys, requests := map[string]string{}, map[string]string{}
		c := callers(t, seed, entities, calls, 1, func(key, request string) error {
			if known, again := keys[request]; again {
				if repeats++; known != key {
					t.Errorf("seed %d: call %s had the keys %s and %s", seed, request, known, key)
				}
			}
			keys[request], requests[key] = key, request
			return nil
		})
		c.Faults = simulator.Faults{
			Lose: 0.05, Repeat: 0.1, Slow: 0.05, LoseCommitReply: 0.1, Crash: 0.02, Usurp: 0.005, Handover: 0.01,
		}
		_ = c.Run(2 * time.Second) // An error stays.
		c.Faults = simulator.Faults{}
		if err := c.Run(8 * time.Second); err != nil || len(requests) != entities*calls {
			t.Fatalf("seed %d: the outside saw %d keys; %v", seed, len(requests), err)
		}
		for n := range entities {
			wantCaller(t, c, n+1, `"Made":20,"Served":20,"Refused":0`)
		}
	}
	if repeats == 0 && *seeds >= 40 {
		t.Error("no fault made a call twice")
	}
}

func TestACallPastTheLimitOfThoseThatWaitFailsAtOnce(t *testing.T) {
	c := callers(t, 1, 1, 10_007, 10_000, func(string, string) error { return engine.ErrNoReply })
	var faults error
	c.Fault = func(err error) { faults = errors.Join(faults, err) }
	if err := c.Run(time.Second); err != nil || !strings.Contains(fmt.Sprint(faults), "10000 others are waiting") {
		t.Fatalf("the run ended with %v, and reported %v", err, faults)
	}
	wantCaller(t, c, 1, `"Made":10007,"Served":0,"Refused":7`)
}
