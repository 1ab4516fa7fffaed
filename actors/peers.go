package actors

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	callListener  = "calls"
	replyListener = "replies"

	// firstPatience is how long a call to a region waits before it is repeated. Each repeat waits twice as long.
	firstPatience = 400 * time.Millisecond
)

// method is what one node asks of another. The numbers are part of the wire format.
type method uint8

const (
	// Of a region:
	methodSubmit method = iota + 1
	methodRead
	methodReadPlayer
	methodList
	methodSaveAll
	// Of a node:
	methodSurvey
	methodStatus
	methodExporting
	methodContact
	methodTime
	// Of a region:
	methodProbe
	methodImport
	methodQuery
	// Of a node:
	methodWorld
)

// peers is how a node reaches the cluster's members, itself included.
type peers struct {
	life     *lifetime
	name, id string
	outage   *Outage
	mesh     *mesh.Mesh
	// members is nil until joined is set. The leader's listing of regions may start before that.
	members *cluster.Membership
	joined  atomic.Bool
	// pending holds a channel for each call that awaits its reply, by id.
	pending sync.Map
}

// planned reports whether the plan gives a region to this node.
func (p *peers) planned(key region.Key) bool {
	owner, ok := p.members.View().Owner(key)
	return ok && owner.ID == p.id
}

// homes returns how many homes the cluster should have, and so probably has.
func (p *peers) homes() int { return region.HomesFor(len(p.members.View().Members)) }

func (p *peers) leading() bool { return p.members.View().Leader == p.name }

// tellOthers sends a payload to every other member.
func (p *peers) tellOthers(listener string, payload []byte) {
	for _, member := range p.members.View().Members {
		if member.ID != p.id {
			p.mesh.Send(member.Address, listener, payload)
		}
	}
}

// serve starts to take calls and replies. The handler must not block, and calls respond at most once.
func (p *peers) serve(handle func(m method, key region.Key, body []byte, respond func(shard.Outcome))) {
	p.mesh.Listen(replyListener, p.receiveReply)
	p.mesh.Listen(callListener, func(from string, payload []byte) {
		r := wire.Reader{Rest: payload}
		id, m, key := r.Fixed(), method(r.Byte()), r.Key()
		handle(m, key, r.Rest, func(outcome shard.Outcome) {
			var w wire.Writer
			w.Fixed(id)
			outcome.Encode(&w)
			p.mesh.Send(from, replyListener, w)
		})
	})
}

// call asks one member something, once. It fails as [wire.Unavailable] when ctx ends first.
func (p *peers) call(ctx context.Context, to cluster.Member, m method, key region.Key, body []byte) shard.Outcome {
	id, reply := rand.Uint64(), make(chan shard.Outcome, 1)
	p.pending.Store(id, reply)
	defer p.pending.Delete(id)
	w := make(wire.Writer, 0, len(body)+64)
	w.Fixed(id)
	w.Byte(byte(m))
	w.Key(key)
	p.mesh.Send(to.Address, callListener, append(w, body...))
	select {
	case outcome := <-reply:
		return outcome
	case <-ctx.Done():
	case <-p.life.Done():
	}
	if cause := p.outage.Err(); cause != nil {
		return unavailable("%v", cause)
	}
	return unavailable("node %q did not answer in time; it may be stopped, or waiting for storage", to.Name)
}

func (p *peers) receiveReply(_ string, payload []byte) {
	r := wire.Reader{Rest: payload}
	id, outcome := r.Fixed(), shard.DecodeOutcome(&r)
	if reply, ok := p.pending.LoadAndDelete(id); ok && r.Err == nil {
		reply.(chan shard.Outcome) <- outcome
	}
}

// tryRegion asks a region's owner something, once, and wakes the region if it has none.
func (p *peers) tryRegion(
	ctx context.Context, patience time.Duration, m method, key region.Key, body []byte,
) shard.Outcome {
	owner, ok := p.members.View().Owner(key)
	if !ok {
		p.members.Want(key)
		return unavailable("region %s has no node yet", key)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return p.call(ctx, owner, m, key, body)
}

// callRegion asks a region something that is safe to repeat, until it answers or ctx ends.
func (p *peers) callRegion(ctx context.Context, m method, key region.Key, body []byte) shard.Outcome {
	return p.insist(ctx, m, key, body, false)
}

// callHome is callRegion for the home that keeps a name, starting from a guess at which one that is.
func (p *peers) callHome(ctx context.Context, m method, guess region.Key, body []byte) shard.Outcome {
	return p.insist(ctx, m, guess, body, true)
}

func (p *peers) insist(ctx context.Context, m method, key region.Key, body []byte, guessed bool) shard.Outcome {
	for r := (retry{}); ; {
		outcome := p.tryRegion(ctx, r.patience(m), m, key, body)
		if outcome.Cause != wire.Unavailable || !r.again(ctx, p.life) {
			return outcome
		}
		if next := outcome.Region; guessed && next.World == "" && next.ID.IsHome() {
			key = next
		}
	}
}

// result turns an outcome into what a caller is given.
func (p *peers) result(outcome shard.Outcome) (Result, error) {
	if err := outcome.Err(); err != nil {
		return Result{}, err
	}
	owner, _ := p.members.View().Owner(outcome.Region)
	return Result{outcome.Body, outcome.Region, owner.Name}, nil
}
