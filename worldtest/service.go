package worldtest

import (
	"context"
	"sync"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/world"
)

// ErrNoReply is for a function given to [Reply]. It leaves the call pending, as if the outside had gone silent. The
// call is made again at the next Reply, or when its region changes node.
var ErrNoReply = engine.ErrNoReply

// Reply has a function take the place of a service's own, which is otherwise called. Calls are made between ticks, one
// at a time, with no wait between attempts. [World.CheckCuts] makes them once in each copy of the world.
func Reply[Request, Response any](
	w *World, service *world.Service[Request, Response], reply func(key string, request Request) (Response, error),
) {
	w.t.Helper()
	var mu sync.Mutex
	do := func(_ context.Context, key string, request Request) (Response, error) {
		mu.Lock()
		defer mu.Unlock()
		return reply(key, request)
	}
	if !engine.StandIn(engine.WholeGame(w.build()), service.Name(), do) {
		w.t.Fatalf("worldtest: the game has no service %q; add it to a plugin's Parts", service.Name())
	}
	for _, build := range w.builds {
		engine.StandIn(build.Game(), service.Name(), do)
	}
	if w.standIns == nil {
		w.standIns = map[string]any{}
	}
	w.standIns[service.Name()] = do
	w.beforeChange()
	w.cluster.RepeatCalls()
}
