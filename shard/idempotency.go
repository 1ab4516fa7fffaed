package shard

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// OrderLife is how long an order may be repeated. A copy that was held up for longer, say in a frozen process, must not
// take effect: its outcome may have been forgotten.
const OrderLife = 30 * time.Second

const (
	// An outcome is kept for keepNamed if the caller chose the key, and otherwise only while a node may retry.
	keepNamed   = 10 * time.Minute
	keepUnnamed = 2 * OrderLife
	// maxRequests bounds the orders that one home remembers.
	maxRequests = 500_000
	// maxCallers bounds those who wait for one order. The earliest have given up.
	maxCallers = 16
)

// idempotencyTable sends on the first order with each key, and gives its outcome to all that repeat the key.
type idempotencyTable struct {
	d     *delivery
	byKey map[OrderKey]*request
}

// request is what is remembered of one order.
type request struct {
	digest uint64
	named  bool
	// expires is a Unix time, or 0 until the outcome is in.
	expires int64
	outcome Outcome
	callers []Ticket
}

func (r *request) encode(w *wire.Writer) {
	w.Fixed(r.digest)
	w.Bool(r.named)
	w.Int(r.expires)
	r.outcome.Encode(w)
}

func decodeRequest(r *wire.Reader) *request {
	return &request{digest: r.Fixed(), named: r.Bool(), expires: r.Int(), outcome: DecodeOutcome(r)}
}

func (t *idempotencyTable) submit(ticket Ticket, order *Order, deadline time.Time) {
	s, r := &t.d.saver, t.byKey[order.Key]
	switch {
	case s.stopped():
		s.turnAway(ticket, "the region is moving")
	case r == nil && t.d.date().After(deadline):
		s.turnAway(ticket, "the write arrived too late, or the nodes' clocks are far apart")
	case r == nil && (len(t.byKey) >= maxRequests || max(t.d.outbox.size, len(s.journal.data)) > maxBacklog):
		s.turnAway(ticket, "too many writes are in progress or remembered")
	case r == nil:
		t.open(ticket, order)
	case r.digest != order.Print:
		s.reply(ticket, nil, wire.Refuse(wire.Invalid, "this Idempotency-Key was used for another request"))
	case r.expires != 0:
		s.replyWith(ticket, r.outcome)
	default:
		r.callers = append(r.callers[max(len(r.callers)-maxCallers, 0):], ticket)
	}
}

func (t *idempotencyTable) open(ticket Ticket, order *Order) {
	r := &request{digest: order.Print, named: order.Named, callers: []Ticket{ticket}}
	t.byKey[order.Key] = r
	switch order.Task {
	case TaskRemember:
		t.recordOutcome(order.Key, r, Outcome{Body: order.Edit.Body})
	case TaskRefuse:
		t.recordOutcome(order.Key, r, Outcome{Cause: wire.Absent, Body: order.Edit.Body})
	default:
		t.d.saver.journal.put(requestKey(order.Key), r.encode)
		t.d.enqueue(&queued{Parcel: order.parcel(), cause: cause{trace: order.Trace}})
		t.d.saver.trace(order.Trace)
	}
}

// takeReceipt takes the parcel in which an order's outcome comes back.
func (t *idempotencyTable) takeReceipt(p *queued) {
	t.d.inbox.remove(p)
	body := wire.Reader{Rest: p.Body}
	key, outcome := OrderKey(body.Ref()), DecodeOutcome(&body)
	if r := t.byKey[key]; r != nil {
		t.recordOutcome(key, r, outcome)
	}
}

// recordOutcome stores an order's outcome, and gives it to those who wait once that is durable.
func (t *idempotencyTable) recordOutcome(key OrderKey, r *request, outcome Outcome) {
	keep := keepUnnamed
	if r.named {
		keep = keepNamed
	}
	outcome.Body = bytes.Clone(outcome.Body)
	r.outcome, r.expires = outcome, t.d.date().Add(keep).Unix()+1
	for _, ticket := range r.callers {
		t.d.saver.replyWith(ticket, outcome)
	}
	r.callers = nil
	if outcome.Cause == wire.Unavailable { // Nothing happened, and a repeat should try again.
		delete(t.byKey, key)
		t.d.saver.journal.drop(requestKey(key))
		return
	}
	t.d.saver.journal.put(requestKey(key), r.encode)
}

// forgetExpired leaves their rows to go with the next snapshot.
func (t *idempotencyTable) forgetExpired() {
	now := t.d.date().Unix()
	maps.DeleteFunc(t.byKey, func(_ OrderKey, r *request) bool { return r.expires != 0 && r.expires < now })
}

func (t *idempotencyTable) saveAll() {
	compare := func(a, b OrderKey) int { return bytes.Compare(a[:], b[:]) }
	for _, key := range slices.SortedFunc(maps.Keys(t.byKey), compare) {
		t.d.saver.journal.put(requestKey(key), t.byKey[key].encode)
	}
}
