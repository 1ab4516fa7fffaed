package lockstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/worldmesh/worldmesh/internal/engine"
)

// makeCalls makes the calls to services that have just landed, one at a time and in the order of their senders. They
// all come to the world's first home, so the outside sees the same on any cut. The replies are handled in the next
// tick.
func (r *Region) makeCalls() {
	config := &r.node.config
	for _, call := range r.patch.TakeCalls() {
		job, err := engine.JobOf(config.World.Game(), call)
		var reply []byte
		if err == nil {
			reply, err = r.node.caller.Do(cmp.Or(config.Context, context.Background()), call.Service, job)
		}
		switch {
		case errors.Is(err, engine.ErrNoReply):
		case reply == nil, err != nil && !call.Replies: // Nobody else would hear of it.
			r.fault = cmp.Or(r.fault, fmt.Errorf("tick %d: a call to service %q failed: %w", r.tick, call.Service, err))
			return
		default:
			r.patch.Answer(call.Key, reply)
		}
	}
}
