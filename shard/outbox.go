package shard

import (
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// An envelope that is not acknowledged is resent after firstResend, and then ever less often, up to lastResend.
	firstResend = 200 * time.Millisecond
	lastResend  = time.Second
	// maxEnvelope is the size at which an envelope takes no more parcels.
	maxEnvelope = 1 << 20
)

// outbox numbers the parcels for other regions, sends them once they are committed, and resends them until they are
// acknowledged.
type outbox struct {
	journal  *rows
	channels map[region.Key]*channel
	// busy holds the channels that have something to send, to commit or to hear back about.
	busy []*channel
	// count and size are the number of unacknowledged parcels, and their bytes.
	count, size int
}

// channel is a region's end of its exchange with one other region.
type channel struct {
	peer region.Key

	// unacked holds the parcels numbered from acked+1, in order. One leaves only when the receiver has committed its
	// effect, so a crash on either side ends in a resend.
	unacked []*queued
	acked   uint64
	// Parcels up to durable are committed here, and only those may be sent. Those up to sent have been.
	durable, sent uint64

	// cursor is the number of the last parcel taken from the peer. savedCursor is its committed value, which alone may
	// be acknowledged.
	cursor, savedCursor uint64
	// dirty is set when the numbers differ from those in the last commit.
	dirty bool

	ghosts ghostLink

	// owesAck is set when the peer should be told again which of its parcels and ghosts have come.
	owesAck  bool
	listed   bool // in outbox.busy
	resendAt time.Time
	backoff  time.Duration
}

// mark is how far a commit takes a channel.
type mark struct {
	peer         region.Key
	last, cursor uint64
}

// channel returns the channel to a peer, and lists it as busy.
func (o *outbox) channel(peer region.Key) *channel {
	c := o.channels[peer]
	if c == nil {
		c = &channel{peer: peer}
		o.channels[peer] = c
	}
	if !c.listed {
		c.listed, o.busy = true, append(o.busy, c)
	}
	return c
}

func (o *outbox) add(p *queued) {
	c := o.channel(p.To)
	o.push(c, p)
	c.dirty = true
	o.journal.put(outboxKey(p.To, c.last()), p.encode)
}

func (o *outbox) push(c *channel, p *queued) {
	c.unacked, o.count, o.size = append(c.unacked, p), o.count+1, o.size+p.size()
}

// acknowledge drops a channel's parcels up to a number, and calls delivered for each.
func (o *outbox) acknowledge(c *channel, ack uint64, now time.Time, delivered func(*queued)) {
	if ack <= c.acked {
		return
	}
	done := c.unacked[:ack-c.acked]
	for _, p := range done {
		o.count, o.size = o.count-1, o.size-p.size()
		delivered(p)
	}
	clear(done)
	c.unacked, c.acked, c.dirty = c.unacked[len(done):], ack, true
	c.durable, c.sent = max(c.durable, ack), max(c.sent, ack)
	c.backoff, c.resendAt = firstResend, now.Add(firstResend)
}

// save adds the channels that have changed to the journal, or for a snapshot all of them with their parcels. It returns
// the marks to give to committed.
func (o *outbox) save(snapshot bool) (marks []mark) {
	if snapshot {
		for _, peer := range slices.SortedFunc(maps.Keys(o.channels), region.Key.Compare) {
			c := o.channels[peer]
			c.save(o.journal)
			for i, p := range c.unacked {
				o.journal.put(outboxKey(peer, c.acked+1+uint64(i)), p.encode)
			}
		}
	}
	for _, c := range o.busy {
		if !c.dirty {
			continue
		}
		if marks, c.dirty = append(marks, mark{c.peer, c.last(), c.cursor}), false; !snapshot {
			c.save(o.journal)
		}
	}
	return marks
}

// committed lets the channels send and acknowledge up to their marks.
func (o *outbox) committed(marks []mark) {
	for _, m := range marks {
		c := o.channel(m.peer)
		c.owesAck = c.owesAck || m.cursor > c.savedCursor
		c.durable, c.savedCursor = max(c.durable, m.last), m.cursor
	}
}

// send fills a copy of header for each peer that has something to hear. A bare acknowledgement goes only if ackNow.
func (o *outbox) send(header Envelope, now time.Time, ackNow bool) (envelopes []Envelope) {
	o.busy = slices.DeleteFunc(o.busy, func(c *channel) bool {
		g := &c.ghosts
		awaited := c.sent > c.acked || g.unacked && g.sent
		if awaited && !now.Before(c.resendAt) {
			c.sent, g.sent = c.acked, false
			c.backoff = min(max(2*c.backoff, firstResend), lastResend)
			awaited = false
		}
		for c.sent < c.durable || g.unacked && !g.sent || c.owesAck && ackNow {
			envelopes = append(envelopes, c.fill(header))
		}
		if !awaited {
			c.resendAt = now.Add(max(c.backoff, firstResend))
		}
		c.listed = len(c.unacked) > 0 || g.unacked || c.owesAck || c.dirty || c.savedCursor < c.cursor
		return !c.listed
	})
	return envelopes
}

func (o *outbox) resendAll() {
	for _, c := range o.busy {
		c.resendAt, c.backoff = time.Time{}, 0
	}
}

// parcels returns those that are not acknowledged.
func (o *outbox) parcels() (all []*queued) {
	for _, c := range o.busy {
		all = append(all, c.unacked...)
	}
	return all
}

func (c *channel) last() uint64 { return c.acked + uint64(len(c.unacked)) }

// owesGame reports whether the peer may still lack ghosts or a parcel of the game.
func (c *channel) owesGame() bool {
	return c.ghosts.unacked || slices.ContainsFunc(c.unacked, (*queued).ofGame)
}

func (c *channel) save(journal *rows) {
	if c.last() > 0 || c.cursor > 0 {
		journal.put(channelKey(c.peer), func(w *wire.Writer) {
			w.Uint(c.acked)
			w.Uint(c.last())
			w.Uint(c.cursor)
		})
	}
}

// fill adds to an envelope what the channel has yet to send.
func (c *channel) fill(e Envelope) Envelope {
	e.To, e.first, e.floor, e.ack, e.seen = c.peer, c.sent+1, c.acked, c.savedCursor, c.ghosts.seen
	var parcels wire.Writer
	for ; c.sent < c.durable && len(parcels) < maxEnvelope; c.sent++ {
		c.unacked[c.sent-c.acked].encode(&parcels)
	}
	if g := &c.ghosts; g.unacked && !g.sent {
		e.shown, e.ghosts, e.wantsGhosts, g.sent = g.shown, g.body, g.wants, true
	}
	e.parcels, c.owesAck = parcels, false
	return e
}
