package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// maxBacklog bounds the bytes in a region's outbox, and those that it has received and not committed.
	maxBacklog = 64 << 20
	// sleepAfter is how long an idle region stays loaded. It must outlast [InquiryLimit].
	sleepAfter = 10 * time.Second
)

// delivery moves parcels into and out of a region so that each takes effect once, whatever crashes.
//
// A parcel that the region makes or receives enters the inbox. From there the region's role either applies it or has
// the router forward it to the outbox. The saver commits inbox, outbox and the role's own rows as one record.
type delivery struct {
	config Config
	key    region.Key
	now    time.Time
	// clock stays zero unless the role runs ticks.
	clock regionClock
	ready Ready

	inbox      inbox
	outbox     outbox
	saver      saver
	router     router
	forwarding forwarding
	holdings   holdings
	requests   idempotencyTable
	unread     unreadable
	imported   importCursor

	// ackNow has what was received committed, and what was committed acknowledged, at the next flush. A running map
	// region leaves both for its next tick, when they can usually share a commit and an envelope.
	ackNow bool
	// activity counts the parcels of the game that the region has routed. A pause is complete when no count moves.
	activity uint64
	// lastActive is when anything last reached, left or happened in the region.
	lastActive, lastTidied time.Time
}

func newDelivery(config Config, fence Fence, now time.Time) *delivery {
	d := &delivery{config: config, key: fence.Region, now: now, lastActive: now, lastTidied: now}
	d.saver = saver{fence: fence, ready: &d.ready, saveAt: now.Add(saveEvery)}
	// Storage keeps no stream's name from before a retirement or a rewind, so both count as having forgotten them all.
	start := max(fence.Incarnation, fence.Timeline)
	d.saver.stamps = stampClock{d.date, start}
	d.inbox = inbox{journal: &d.saver.journal, mail: map[ecs.Ref][]*queued{}}
	d.outbox = outbox{
		journal: &d.saver.journal, stamps: &d.saver.stamps, channels: map[region.Key]*channel{},
		horizon: max(start, horizonLag) - horizonLag,
	}
	d.router = router{d: d, loaded: now, lookups: map[ecs.Ref]*lookup{}}
	d.holdings = holdings{d: d, swept: now}
	d.forwarding = forwarding{holdings: &d.holdings, notes: map[ecs.Ref]note{}, followed: map[ecs.Ref]time.Time{}}
	d.requests = idempotencyTable{d: d, byKey: map[OrderKey]*request{}}
	d.unread = unreadable{ready: &d.ready}
	return d
}

// date returns the time for whatever is stored, or is compared with another node's.
func (d *delivery) date() time.Time {
	if d.config.Date == nil {
		return d.now
	}
	return d.config.Date()
}

// enqueue makes the region responsible for a parcel.
func (d *delivery) enqueue(p *queued) {
	p.since, d.lastActive = d.now, d.now
	d.inbox.add(p)
	d.forwarding.carry(p, region.Key{})
}

// forward moves a parcel from the inbox to the outbox. Its destination never changes after this.
func (d *delivery) forward(p *queued, to region.Key) {
	d.inbox.remove(p)
	p.To, p.hops = to, min(p.hops+1, 100)
	d.outbox.add(p, d.now)
	d.saver.wantCommit = true
	d.forwarding.update(p, func(n *note) { n.to = to })
	for _, id := range p.Carries {
		if l := d.router.lookups[id.Ref]; l != nil && !l.forClaim() {
			d.router.endLookup(id.Ref) // What waits for the entity can follow it now.
		}
	}
	if p.Kind == wire.Arrival {
		d.saver.trace(p.trace)
	}
}

// receive takes an envelope's acknowledgement and parcels. It returns the sender's channel, or nil if the envelope's
// numbers contradict that. This proves that storage has lost commits, unless this owner is out of date.
func (d *delivery) receive(e Envelope) *channel {
	o := &d.outbox
	c := o.channel(e.from)
	if proof := o.contradiction(c, &e); proof != "" {
		d.saver.suspect(proof)
		return nil
	}
	if d.saver.stamps.hear(e.stamp); e.ack.stream == c.stream {
		o.acknowledge(c, e.ack.number, d.now, d.delivered)
	}
	refused := e.ended != 0 && e.ended == c.stream && o.takeEnd(c, d.now)
	if o.admit(c, &e) {
		d.takeParcels(c, e)
	}
	d.saver.wantCommit = d.saver.wantCommit || refused || c.ending != 0
	return c
}

// delivered is called for each parcel that its receiver has committed.
func (d *delivery) delivered(p *queued) {
	d.lastActive = d.now
	d.forwarding.handedOver(p, d.now)
	if p.Kind == wire.Arrival && p.trace != "" {
		d.ready.Spans = append(d.ready.Spans, Span{"migration", p.trace, p.since})
	}
}

// takeParcels enqueues those that come next in the sender's stream. Whatever it passes over is resent.
func (d *delivery) takeParcels(c *channel, e Envelope) {
	reader := wire.Reader{Rest: e.parcels}
	taken, _ := d.outbox.place(c, e.stream)
	for number := e.first; len(reader.Rest) > 0 && number <= taken+1; number++ {
		p := decodeQueued(&reader)
		switch {
		case reader.Err != nil || d.saver.received > maxBacklog || d.inbox.full():
			return
		case number <= taken:
			c.owesAck = true
		default:
			taken, c.taken, c.dirty = number, cursor{e.stream, number}, true
			d.saver.received += p.size()
			d.enqueue(p)
		}
	}
}

// finishOrder ends an order, and sends its outcome to its keeper.
func (d *delivery) finishOrder(p *queued, reply []byte, err error) {
	order, _ := DecodeOrder(p.Body)
	d.unread.noteNewer(err)
	d.inbox.remove(p)
	d.span("order", p)
	outcome := NewOutcome(d.key, reply, err)
	if order.keeper == d.key && !order.Named {
		d.requests.recordOutcome(order.Key, outcome)
		return
	}
	body := append(wire.Writer{}, order.Key[:]...)
	outcome.Encode(&body)
	receipt := wire.Parcel{Kind: wire.Receipt, To: cmp.Or(order.keeper, order.Key.Home()), Body: body}
	d.enqueue(&queued{Parcel: receipt, cause: p.cause})
}

// span reports a step of a traced parcel, which began when the parcel was enqueued.
func (d *delivery) span(name string, p *queued) {
	if p.trace != "" {
		d.ready.Spans = append(d.ready.Spans, Span{name, p.trace, p.since})
		d.saver.trace(p.trace)
	}
}

// tidyIfDue forgets what has expired, once a second, and reports whether it did.
func (d *delivery) tidyIfDue() bool {
	if d.now.Sub(d.lastTidied) < time.Second {
		return false
	}
	d.lastTidied = d.now
	d.forwarding.forgetExpired(d.now)
	d.inbox.forgetRemoved()
	d.outbox.closeUnused(d.now)
	d.requests.forgetExpired()
	return true
}

// quiet reports whether nothing has happened, and no exchange has been open, for long enough to sleep.
func (d *delivery) quiet() bool {
	return d.now.Sub(d.lastActive) >= sleepAfter && d.outbox.idle() && d.requests.empty()
}

// flush makes a commit or a check ready if one is due, and then the envelopes that may be sent.
func (d *delivery) flush(r role) {
	s := &d.saver
	if s.wantCommit = s.wantCommit || d.ackNow && s.received > 0; s.due(d.now.Add(d.clock.batchTime())) {
		d.holdings.sweep()
		// A region that may put ticks off has nobody to mislead, so it need not check its fence unasked.
		needless := d.clock.slack > 0 && !s.asked()
		if d.ready.Commit = d.commit(r); d.ready.Commit == nil && needless && len(s.flight.marks) == 0 {
			s.flight = nil
		} else if d.ready.Commit == nil {
			d.ready.Check = &Check{s.fence, s.seq}
		}
	}
	header := Envelope{
		from: d.key, generation: s.fence.Generation, timeline: s.fence.Timeline, stamp: s.stamps.last,
		tick: d.clock.last,
	}
	d.ready.Envelopes = d.outbox.send(header, d.now, d.ackNow || s.stopped())
	d.ackNow = false
}

// commit returns a consistent cut of what has changed, or nil if nothing has.
func (d *delivery) commit(r role) *Commit {
	c := d.saver.begin(d.now, d.exports())
	if c.Snapshot {
		d.eachWaiting(d.inbox.save)
		d.imported.save(&d.saver.journal)
	}
	d.inbox.saveNew()
	d.saver.flight.marks = d.outbox.save(c.Snapshot)
	d.requests.save(c.Snapshot)
	r.save(c)
	return d.saver.seal(c, d.clock.last, d.outbox.horizon)
}

// eachWaiting visits every parcel that has neither taken effect nor entered the outbox.
func (d *delivery) eachWaiting(visit func(*queued)) {
	lists := [][]*queued{d.inbox.fresh, d.inbox.later, d.unread.parcels}
	for _, ref := range sortedRefs(d.router.lookups) {
		lists = append(lists, d.router.lookups[ref].parcels)
	}
	for _, ref := range sortedRefs(d.inbox.mail) {
		lists = append(lists, d.inbox.mail[ref])
	}
	for _, p := range slices.Concat(lists...) {
		visit(p)
	}
}
