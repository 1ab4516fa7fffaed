package shard

import (
	"fmt"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// An envelope that is not acknowledged is resent after firstResend, and then ever less often, up to lastResend.
	firstResend = 200 * time.Millisecond
	lastResend  = time.Second
	// maxEnvelope is the size at which an envelope takes no more posts.
	maxEnvelope = 1 << 20
	// maxEarly bounds the envelopes that wait for a tick. Any more are resent.
	maxEarly = 64
)

// channel is a region's end of its exchange with one other region.
type channel struct {
	peer region.Key

	// unacked holds the posts numbered from acked+1, in order. One leaves only when the receiver has committed its
	// effect, so a crash on either side ends in a resend.
	unacked []*post
	acked   uint64
	// Posts up to durable are committed here, and only those may be sent. Those up to sent have been.
	durable, sent uint64

	// cursor is the number of the last post taken from the peer. kept is its committed value, which alone may be
	// acknowledged.
	cursor, kept uint64
	// dirty is set when the numbers differ from those in the last commit.
	dirty bool

	ghostLink

	// owed is set when the peer should be told kept and seen again.
	owed     bool
	listed   bool // in Region.busy
	resendAt time.Time
	backoff  time.Duration
}

func (c *channel) last() uint64 { return c.acked + uint64(len(c.unacked)) }

// settled reports whether the peer has everything of the game's that was meant for it.
func (c *channel) settled() bool {
	return !c.showing && !slices.ContainsFunc(c.unacked, (*post).ofGame)
}

// channel returns the channel to a peer, and lists it as busy.
func (r *Region) channel(peer region.Key) *channel {
	c := r.channels[peer]
	if c == nil {
		c = &channel{peer: peer}
		r.channels[peer] = c
	}
	if !c.listed {
		c.listed, r.busy = true, append(r.busy, c)
	}
	return c
}

// post moves a post from the mailroom to the outbox. Its destination never changes after this.
func (r *Region) post(p *post, to region.Key) {
	r.dismiss(p)
	p.To, p.hops = to, min(p.hops+1, 100)
	c := r.channel(to)
	c.unacked, c.dirty = append(c.unacked, p), true
	r.backlog += p.size()
	r.journal.put(outboxKey(to, c.last()), p.encode)
	r.wantCommit = true
	r.updateTrails(p, func(t *trail) { t.to = to })
	for _, id := range p.Carries {
		if s := r.lost[id.Ref]; s != nil && s.posts[0].claim.IsZero() {
			r.endSearch(id.Ref)
		}
	}
	if p.Kind == wire.Arrival && p.trace != "" {
		r.traces = append(r.traces, p.trace)
	}
}

// Receive takes an envelope from another region.
func (r *Region) Receive(e Envelope) {
	if r.closing != 0 {
		return
	}
	if e.generation != r.fence.Generation {
		r.wantCheck = true // One of the two is out of date, and storage knows which.
		return
	}
	if r.premature(&e) {
		if len(r.early) < maxEarly {
			r.early = append(r.early, e)
		}
		return
	}
	c := r.channel(e.from)
	switch {
	case e.ack > c.last():
		r.suspect(fmt.Sprintf("%s acknowledges parcel %d from %s, which has sent %d", e.from, e.ack, r.key, c.last()))
	case e.floor > c.cursor:
		r.suspect(fmt.Sprintf("%s acknowledged parcel %d from %s, and now has %d", r.key, e.floor, e.from, c.cursor))
	default:
		r.takeAck(c, e.ack)
		r.takePosts(c, e)
		r.takeGhosts(c, e)
	}
}

// premature reports whether an envelope tells of a tick that this region is about to run. A running region that is
// further behind than that takes what comes, since it may be waiting for an acknowledgement to go on.
func (r *Region) premature(e *Envelope) bool {
	return r.patch != nil && e.from.World == r.key.World && (e.tick == r.tick+1 || e.tick > r.tick && r.clock.Paused)
}

// receiveEarly takes the envelopes that came before the tick that they followed.
func (r *Region) receiveEarly() {
	early := r.early
	r.early = nil
	for _, e := range early {
		r.Receive(e)
	}
}

// suspect notes numbers that cannot both be right. They prove that storage went back, unless this owner is out of date.
func (r *Region) suspect(proof string) { r.suspicion, r.wantCheck = proof, true }

func (r *Region) takeAck(c *channel, ack uint64) {
	if ack <= c.acked {
		return
	}
	done := c.unacked[:ack-c.acked]
	for _, p := range done {
		r.backlog -= p.size()
		r.updateTrails(p, func(t *trail) { t.carrier, t.left = nil, r.now })
		if p.Kind == wire.Arrival && p.trace != "" {
			r.ready.Spans = append(r.ready.Spans, Span{"migration", p.trace, p.since})
		}
	}
	clear(done)
	c.unacked, c.acked, c.dirty = c.unacked[len(done):], ack, true
	c.durable, c.sent = max(c.durable, ack), max(c.sent, ack)
	c.backoff, c.resendAt = firstResend, r.now.Add(firstResend)
	r.stirred = r.now
}

func (r *Region) takePosts(c *channel, e Envelope) {
	reader := wire.Reader{Rest: e.posts}
	for number := e.first; len(reader.Rest) > 0 && number <= c.cursor+1; number++ {
		p := decodePost(&reader)
		switch {
		case reader.Err != nil || r.unacknowledged > maxBacklog || r.crowded():
			return
		case number <= c.cursor:
			c.owed = true
		default:
			c.cursor, c.dirty = number, true
			r.unacknowledged += p.size()
			r.admit(p)
			// A running region has a commit coming at its next tick. Any other acknowledges at once.
			r.wantCommit = r.wantCommit || r.patch == nil || r.clock.Paused
		}
	}
}

// Resend repeats everything that is not acknowledged at the next [Region.Ready]. Call it when regions have moved.
func (r *Region) Resend() {
	for _, c := range r.busy {
		c.resendAt, c.backoff = time.Time{}, 0
	}
}

// send makes an envelope for each peer that has something to hear.
func (r *Region) send() {
	// In a running world an acknowledgement waits for the next tick, when it can usually share an envelope.
	prompt := r.advanced || r.patch == nil || r.clock.Paused || r.closing != 0
	r.advanced = false
	r.busy = slices.DeleteFunc(r.busy, func(c *channel) bool {
		awaited := c.sent > c.acked || c.showing && c.shownSent
		if awaited && !r.now.Before(c.resendAt) {
			c.sent, c.shownSent = c.acked, false
			c.backoff = min(max(2*c.backoff, firstResend), lastResend)
			awaited = false
		}
		for c.sent < c.durable || c.showing && !c.shownSent || c.owed && prompt {
			r.ready.Envelopes = append(r.ready.Envelopes, r.envelope(c))
		}
		if !awaited {
			c.resendAt = r.now.Add(max(c.backoff, firstResend))
		}
		c.listed = len(c.unacked) > 0 || c.showing || c.owed || c.dirty || c.kept < c.cursor
		return !c.listed
	})
}

func (r *Region) envelope(c *channel) Envelope {
	e := Envelope{
		from: r.key, To: c.peer, generation: r.fence.Generation, tick: r.tick,
		first: c.sent + 1, floor: c.acked, ack: c.kept, seen: c.seen,
	}
	var posts wire.Writer
	for ; c.sent < c.durable && len(posts) < maxEnvelope; c.sent++ {
		c.unacked[c.sent-c.acked].encode(&posts)
	}
	if c.showing && !c.shownSent {
		e.shown, e.ghosts, e.wantsGhosts, c.shownSent = c.shown, c.ghosts, c.wants, true
	}
	e.posts, c.owed = posts, false
	return e
}

func (r *Region) unacknowledgedPosts() (posts []*post) {
	for _, c := range r.busy {
		posts = append(posts, c.unacked...)
	}
	return posts
}
