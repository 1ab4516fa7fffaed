package shard

import "github.com/worldmesh/worldmesh/internal/region"

// SampleEnvelope has something in each of its parts.
var SampleEnvelope = Envelope{first: 1, posts: []byte{1, 0, 1, 'w'}, shown: edition{epoch: 1}, ghosts: []byte{1}}

// Region returns the region that was inspected.
func (c *Contents) Region() region.Key { return c.protocol.key }

// ForgetCursor makes a region take an envelope's posts as new, whether or not it has taken them before.
func ForgetCursor(r *Region, e Envelope) {
	if c := r.channels[e.from]; c != nil && len(e.posts) > 0 {
		c.cursor = min(c.cursor, e.first-1)
	}
}
