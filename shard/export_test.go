package shard

import "github.com/worldmesh/worldmesh/internal/region"

// SampleEnvelope has something in each of its parts.
var SampleEnvelope = Envelope{first: 1, parcels: []byte{1, 0, 1, 'w'}, shown: edition{epoch: 1}, ghosts: []byte{1}}

// Region returns the region that was inspected.
func (c *Contents) Region() region.Key { return c.d.key }

// ForgetCursor makes a region take an envelope's parcels as new, whether or not it has taken them before.
func ForgetCursor(r *Region, e Envelope) {
	if c := r.d.outbox.channels[e.from]; c != nil && len(e.parcels) > 0 {
		c.cursor = min(c.cursor, e.first-1)
	}
}
