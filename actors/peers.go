package actors

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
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
	methodExport
	// Of a node:
	methodSurvey
	methodStatus
	// Of one of the cluster's homes:
	methodExportMail
	// Of a node:
	methodContact
	methodTime
)

// calls holds the calls that a node has made and not heard back about.
type calls struct{ pending sync.Map }

// call asks one member something, once. It fails as [wire.Unavailable] when ctx ends first.
func (n *Node) call(ctx context.Context, to cluster.Member, m method, key region.Key, body []byte) shard.Outcome {
	id, reply := rand.Uint64(), make(chan shard.Outcome, 1)
	n.calls.pending.Store(id, reply)
	defer n.calls.pending.Delete(id)
	w := make(wire.Writer, 0, len(body)+64)
	w.Fixed(id)
	w.Byte(byte(m))
	w.Key(key)
	n.mesh.Send(to.Address, callListener, append(w, body...))
	select {
	case outcome := <-reply:
		return outcome
	case <-ctx.Done():
	case <-n.life.Done():
	}
	if cause := n.config.Outage.Err(); cause != nil {
		return unavailable("%v", cause)
	}
	return unavailable("node %q did not answer in time; it may be stopped, or waiting for storage", to.Name)
}

func (c *calls) receiveReply(_ string, payload []byte) {
	r := wire.Reader{Rest: payload}
	id, outcome := r.Fixed(), shard.DecodeOutcome(&r)
	if reply, ok := c.pending.LoadAndDelete(id); ok && r.Err == nil {
		reply.(chan shard.Outcome) <- outcome
	}
}

func (n *Node) receiveCall(from string, payload []byte) {
	r := wire.Reader{Rest: payload}
	id, m, key := r.Fixed(), method(r.Byte()), r.Key()
	respond := func(outcome shard.Outcome) {
		var w wire.Writer
		w.Fixed(id)
		outcome.Encode(&w)
		n.mesh.Send(from, replyListener, w)
	}
	switch m {
	case methodSurvey:
		go func() { respond(serveJSON(r.Rest, n.answerSurvey)) }()
	case methodStatus:
		go func() { respond(serveJSON(r.Rest, n.answerStatus)) }()
	case methodTime:
		respond(serveJSON(r.Rest, n.answerTime))
	case methodContact:
		respond(serveJSON(r.Rest, n.answerContact))
	default:
		start, err := regionRequest(m, r.Rest)
		if err != nil {
			respond(shard.NewOutcome(key, nil, err))
		} else if h := n.host(key); h != nil {
			h.offer(request{start, respond}, len(payload))
		} else {
			respond(unavailable("region %s is moving", key))
		}
	}
}

// regionRequest decodes a call into what its region must do.
func regionRequest(m method, body []byte) (func(*shard.Region, shard.Ticket), error) {
	r := wire.Reader{Rest: body}
	switch m {
	case methodSubmit:
		deadline := time.Unix(r.Int(), 0)
		order, err := shard.DecodeOrder(r.Rest)
		return func(to *shard.Region, t shard.Ticket) { to.Submit(t, order, deadline) }, err
	case methodRead:
		edit := r.Edit()
		return func(to *shard.Region, t shard.Ticket) { to.Read(t, &edit) }, r.Err
	case methodReadPlayer:
		ref := r.Ref()
		return func(to *shard.Region, t shard.Ticket) { to.ReadPlayer(t, ref) }, r.Err
	case methodList:
		return (*shard.Region).List, nil
	case methodExportMail:
		return func(to *shard.Region, t shard.Ticket) { to.ExportMail(t, string(body)) }, nil
	case methodExport:
		return (*shard.Region).Export, nil
	}
	return nil, wire.Refuse(wire.Unavailable, "this node's build has no method %d", m)
}

// tryRegion asks a region's owner something, once, and wakes the region if it has none.
func (n *Node) tryRegion(
	ctx context.Context, patience time.Duration, m method, key region.Key, body []byte,
) shard.Outcome {
	owner, ok := n.members.View().Owner(key)
	if !ok {
		n.members.Want(key)
		return unavailable("region %s has no node yet", key)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return n.call(ctx, owner, m, key, body)
}

// callRegion asks a region something that is safe to repeat, until it answers or ctx ends.
func (n *Node) callRegion(ctx context.Context, m method, key region.Key, body []byte) shard.Outcome {
	var r retry
	for {
		outcome := n.tryRegion(ctx, r.patience(m), m, key, body)
		if outcome.Cause != wire.Unavailable || !r.again(ctx, n) {
			return outcome
		}
	}
}

// retry paces the attempts at one request.
type retry struct {
	attempts int
	start    time.Time
}

// patience returns how long the next attempt may take. It grows with the time spent so far, so that a slow answer is
// heard in the end, while an owner that has died costs little.
func (r *retry) patience(m method) time.Duration {
	if r.start.IsZero() {
		r.start = time.Now()
	}
	if m == methodList || m == methodExport {
		return 5*firstPatience + time.Since(r.start)
	}
	return firstPatience + time.Since(r.start)/4
}

// again pauses, and reports whether another attempt is worth making.
func (r *retry) again(ctx context.Context, n *Node) bool {
	r.attempts++
	return sleep(ctx, min(time.Duration(r.attempts)*time.Millisecond, 25*time.Millisecond)) && n.life.Err() == nil
}
