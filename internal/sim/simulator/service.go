package simulator

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/service"
	"github.com/worldmesh/worldmesh/shard"
)

// This file makes calls to services, as actors/services.go does on a real node.

// callService makes a call, with all its attempts, in no time. So a step has the reply by its next tick, as a run does.
// Among the faults, an answer may be slow, and so outlive its owner.
func (c *Cluster) callService(o *owner, call shard.Call) {
	c.After(0, func() {
		if o.dead {
			return
		}
		reply, _ := (&service.Caller{Hasty: true}).Do(engine.WithHost(context.Background(), host{c}), call.Service, call.Job)
		answer := func() { c.input(o, func() { o.Answer(call, reply) }) }
		switch {
		case reply == nil:
			o.unanswered = append(o.unanswered, call)
		case c.chance(c.Faults.Slow):
			c.After(c.upTo(2*time.Second), answer)
		default:
			answer()
		}
	})
}

// RepeatCalls makes the calls again that had no reply.
func (c *Cluster) RepeatCalls() {
	for _, o := range c.owners {
		for _, call := range o.unanswered {
			c.callService(o, call)
		}
		o.unanswered = nil
	}
}
