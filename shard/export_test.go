package shard

import (
	"maps"

	"github.com/worldmesh/worldmesh/internal/region"
)

// SampleEnvelope has something in each of its parts.
var SampleEnvelope = Envelope{stamp: 1, stream: 1, first: 1, parcels: []byte{1, 0, 1, 'w'}, shown: edition{epoch: 1}, ghosts: []byte{1}}

// Region returns the region that was inspected.
func (c *Contents) Region() region.Key { return c.d.key }

// Tick returns the last that the region had run.
func (c *Contents) Tick() int64 { return c.d.clock.last }

// ForgetCursor makes a region take an envelope's parcels as new, whether or not it has taken them before.
func ForgetCursor(r *Region, e *Envelope) {
	if c := r.d.outbox.channels[e.from]; c != nil && len(e.parcels) > 0 && c.taken.stream == e.stream {
		c.taken.number = min(c.taken.number, e.first-1)
	}
}

// ForgetOrders makes a map region take a repeated order as new.
func ForgetOrders(r *Region, _ *Envelope) {
	if r.Patch() != nil {
		maps.DeleteFunc(r.d.requests.byKey, func(_ OrderKey, q *request) bool { return q.expires != 0 })
	}
}

// ForgetHandover makes a home drop the keys that its parent has handed to it.
func ForgetHandover(r *Region, _ *Envelope) {
	if h, ok := r.role.(*home); ok && h.share.Number >= region.Homes {
		maps.DeleteFunc(r.d.requests.byKey, func(_ OrderKey, q *request) bool { return q.deadline.IsZero() })
	}
}

// ForgetHorizon makes a region take any stream that it does not know.
func ForgetHorizon(r *Region, _ *Envelope) { r.d.outbox.horizon = 0 }

// CloseEarly makes a region close a stream as soon as all of it is acknowledged, before it has committed that.
func CloseEarly(r *Region, e *Envelope) {
	if c := r.d.outbox.channels[e.from]; c != nil && c.stream != 0 && e.ack == (cursor{c.stream, c.last()}) {
		c.spent, c.closing = true, true
	}
}

// EndEarly makes a region forget a stream that its sender has not closed.
func EndEarly(r *Region, e *Envelope) {
	if c := r.d.outbox.channels[e.from]; c != nil && c.taken == c.saved && !e.closes {
		r.d.outbox.horizon = max(r.d.outbox.horizon, c.taken.stream)
		c.taken = cursor{}
	}
}

// IgnoreStamp takes the stamp off an envelope.
func IgnoreStamp(_ *Region, e *Envelope) { e.stamp = 0 }

// IgnoreTimeline makes a region take an envelope from any timeline.
func IgnoreTimeline(r *Region, e *Envelope) { e.timeline = r.d.saver.fence.Timeline }

// Channels returns how many the region has stored.
func (c *Contents) Channels() (count int) {
	for _, channel := range c.d.outbox.channels {
		if channel.hasStream() {
			count++
		}
	}
	return count
}
