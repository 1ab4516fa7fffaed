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
	// keepNamed is how long an outcome is kept if the caller chose the key. Any other is kept until its order's
	// deadline, and then for clockMargin, which is far more than two nodes' times differ by.
	keepNamed   = 10 * time.Minute
	clockMargin = 5 * time.Second
	// maxRequests bounds the orders that one region remembers.
	maxRequests = 500_000
	// maxCallers bounds those who wait for one order. The earliest have given up.
	maxCallers = 16
)

// idempotencyTable sends on the first order with each key, and gives its outcome to all that repeat the key. An order
// that its region carries out itself takes one commit, which holds both its effect and its outcome.
type idempotencyTable struct {
	d     *delivery
	byKey map[OrderKey]*request
	// changed lists the keys whose rows the next commit must write or drop.
	changed []OrderKey
}

// request is what is remembered of one order.
type request struct {
	digest uint64
	named  bool
	// expires is a Unix time, or 0 until the outcome is in.
	expires int64
	outcome Outcome

	// The rest is not stored. deadline is the order's, if this owner was given it.
	deadline time.Time
	callers  []Ticket
	changed  bool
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

// empty reports whether no order can be repeated here. Until then the region must stay loaded.
func (t *idempotencyTable) empty() bool { return len(t.byKey) == 0 }

func (t *idempotencyTable) submit(ticket Ticket, order *Order, deadline time.Time) {
	s, r := &t.d.saver, t.byKey[order.Key]
	switch {
	case s.stopped():
		s.turnAway(ticket, "the region is moving")
	case r == nil && t.d.date().After(deadline):
		s.turnAway(ticket, "the write arrived too late, or the nodes' clocks are far apart")
	case r == nil && t.full():
		s.turnAway(ticket, "too many writes are in progress or remembered")
	case r == nil:
		t.open(order, &request{digest: order.Print, named: order.Named, deadline: deadline, callers: []Ticket{ticket}})
	case r.digest != order.Print:
		s.reply(ticket, nil, wire.Refuse(wire.Invalid, "this Idempotency-Key was used for another request"))
	case r.expires != 0:
		s.replyWith(ticket, r.outcome)
	default:
		r.callers = append(r.callers[max(len(r.callers)-maxCallers, 0):], ticket)
	}
}

func (t *idempotencyTable) full() bool {
	d := t.d
	return len(t.byKey) >= maxRequests || d.inbox.full() || max(d.outbox.size, d.saver.received) > maxBacklog
}

func (t *idempotencyTable) open(order *Order, r *request) {
	t.byKey[order.Key] = r
	t.change(order.Key, r)
	switch order.Task {
	case TaskRemember:
		t.recordOutcome(order.Key, Outcome{Body: order.Edit.Body})
	case TaskRefuse:
		t.recordOutcome(order.Key, Outcome{Cause: wire.Absent, Body: order.Edit.Body})
	default:
		order.keeper = t.d.key
		p := &queued{Parcel: order.parcel(), cause: cause{trace: order.Trace}}
		t.d.enqueue(p)
		t.d.saver.received += p.size()
		t.d.saver.trace(order.Trace)
	}
}

func (t *idempotencyTable) change(key OrderKey, r *request) {
	if !r.changed {
		r.changed, t.changed = true, append(t.changed, key)
	}
}

// takeReceipt takes the parcel in which an order's outcome comes back.
func (t *idempotencyTable) takeReceipt(p *queued) {
	t.d.inbox.remove(p)
	t.recordOutcome(readReceipt(p))
}

func readReceipt(p *queued) (OrderKey, Outcome) {
	body := wire.Reader{Rest: p.Body}
	return OrderKey(body.Ref()), DecodeOutcome(&body)
}

// recordOutcome stores an order's outcome, and gives it to those who wait once that is durable.
func (t *idempotencyTable) recordOutcome(key OrderKey, outcome Outcome) {
	r := t.byKey[key]
	if r == nil {
		return
	}
	until := r.deadline.Add(clockMargin)
	if r.named {
		until = t.d.date().Add(keepNamed)
	} else if r.deadline.IsZero() {
		until = t.d.date().Add(OrderLife + clockMargin)
	}
	outcome.Body = bytes.Clone(outcome.Body)
	r.outcome, r.expires = outcome, until.Unix()+1
	for _, ticket := range r.callers {
		t.d.saver.replyWith(ticket, outcome)
	}
	r.callers = nil
	// After these nothing has happened, and a repeat should try again. It may come from the player's new session.
	if t.change(key, r); outcome.Cause == wire.Unavailable || wire.FromFormerSession(outcome.Err()) {
		delete(t.byKey, key)
	}
}

// giveUp forgets a key that another home now keeps.
func (t *idempotencyTable) giveUp(key OrderKey) {
	r := t.byKey[key]
	for _, ticket := range r.callers {
		t.d.saver.turnAway(ticket, "the home is being split")
	}
	t.change(key, r)
	delete(t.byKey, key)
}

// forgetExpired leaves their rows to go with the next snapshot.
func (t *idempotencyTable) forgetExpired() {
	if t.empty() {
		return
	}
	now := t.d.date().Unix()
	maps.DeleteFunc(t.byKey, func(_ OrderKey, r *request) bool { return r.expires != 0 && r.expires < now })
	if t.empty() {
		t.byKey = map[OrderKey]*request{} // A map never shrinks.
	}
}

// save adds the rows that have changed to the journal, or for a snapshot all of them.
func (t *idempotencyTable) save(snapshot bool) {
	keys := t.changed
	if t.changed = nil; snapshot {
		keys = t.sortedKeys()
	}
	for _, key := range keys {
		if r := t.byKey[key]; r == nil {
			t.d.saver.journal.drop(requestKey(key))
		} else {
			t.d.saver.journal.put(requestKey(key), r.encode)
			r.changed = false
		}
	}
}

func (t *idempotencyTable) sortedKeys() []OrderKey {
	if t.empty() {
		return nil
	}
	return slices.SortedFunc(maps.Keys(t.byKey), func(a, b OrderKey) int { return bytes.Compare(a[:], b[:]) })
}
