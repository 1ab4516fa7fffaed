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
	// maxLedger bounds the orders that one home remembers.
	maxLedger = 500_000
	// maxCallers bounds those who wait for one order. The earliest have given up.
	maxCallers = 16
)

// entry is a home's memory of one order.
type entry struct {
	print uint64
	named bool
	// expires is a Unix time, or 0 until the outcome is in.
	expires int64
	outcome Outcome
	callers []Ticket
}

func (e *entry) encode(w *wire.Writer) {
	w.Fixed(e.print)
	w.Bool(e.named)
	w.Int(e.expires)
	e.outcome.Encode(w)
}

func decodeEntry(r *wire.Reader) *entry {
	return &entry{print: r.Fixed(), named: r.Bool(), expires: r.Int(), outcome: DecodeOutcome(r)}
}

// Submit gives an order to its key's home. The reply comes once its effect and its outcome are both durable. If none
// comes, submit the same order again, with the same deadline: at most [OrderLife] after the first try.
func (r *Region) Submit(ticket Ticket, order Order, deadline time.Time) {
	e := r.ledger[order.Key]
	switch {
	case r.closing != 0:
		r.turnAway(ticket, "the region is moving")
	case e == nil && r.date().After(deadline):
		r.turnAway(ticket, "the write arrived too late, or the nodes' clocks are far apart")
	case e == nil && (len(r.ledger) >= maxLedger || r.backlog > maxBacklog || len(r.journal.data) > maxBacklog):
		r.turnAway(ticket, "too many writes are in progress or remembered")
	case e == nil:
		r.open(ticket, &order)
	case e.print != order.Print:
		r.reply(ticket, nil, wire.Refuse(wire.Invalid, "this Idempotency-Key was used for another request"))
	case e.expires != 0:
		r.queueReply(ticket, e.outcome)
	default:
		e.callers = append(e.callers[max(len(e.callers)-maxCallers, 0):], ticket)
	}
}

func (r *Region) open(ticket Ticket, order *Order) {
	e := &entry{print: order.Print, named: order.Named, callers: []Ticket{ticket}}
	r.ledger[order.Key] = e
	switch order.Task {
	case TaskRemember:
		r.settle(order.Key, e, Outcome{Body: order.Edit.Body})
		return
	case TaskRefuse:
		r.settle(order.Key, e, Outcome{Cause: wire.Absent, Body: order.Edit.Body})
		return
	}
	r.journal.put(ledgerKey(order.Key), e.encode)
	r.admit(&post{Parcel: order.parcel(), cause: cause{trace: order.Trace}})
	if order.Trace != "" {
		r.traces = append(r.traces, order.Trace)
	}
}

func (r *Region) takeReceipt(p *post) {
	r.dismiss(p)
	body := wire.Reader{Rest: p.Body}
	key, outcome := OrderKey(body.Ref()), DecodeOutcome(&body)
	if e := r.ledger[key]; e != nil {
		r.settle(key, e, outcome)
	}
}

// settle records an order's outcome, and gives it to those who wait once that is durable.
func (r *Region) settle(key OrderKey, e *entry, outcome Outcome) {
	keep := keepUnnamed
	if e.named {
		keep = keepNamed
	}
	outcome.Body = bytes.Clone(outcome.Body)
	e.outcome, e.expires = outcome, r.date().Add(keep).Unix()+1
	for _, ticket := range e.callers {
		r.queueReply(ticket, outcome)
	}
	e.callers = nil
	if outcome.Cause == wire.Unavailable { // Nothing happened, and a repeat should try again.
		delete(r.ledger, key)
		r.journal.drop(ledgerKey(key))
		return
	}
	r.journal.put(ledgerKey(key), e.encode)
}

// forgetOrders drops expired entries. Their rows go with the next snapshot.
func (r *Region) forgetOrders() {
	now := r.date().Unix()
	maps.DeleteFunc(r.ledger, func(_ OrderKey, e *entry) bool { return e.expires != 0 && e.expires < now })
}

func (r *Region) writeLedger() {
	compare := func(a, b OrderKey) int { return bytes.Compare(a[:], b[:]) }
	for _, key := range slices.SortedFunc(maps.Keys(r.ledger), compare) {
		r.journal.put(ledgerKey(key), r.ledger[key].encode)
	}
}
