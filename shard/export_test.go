package shard

// ForgetCursor makes a region take an envelope's posts as new, whether or not it has taken them before.
func ForgetCursor(r *Region, e Envelope) {
	if c := r.channels[e.From]; c != nil && len(e.Posts) > 0 {
		c.cursor = min(c.cursor, e.First-1)
	}
}
