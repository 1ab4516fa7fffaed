package shard

import "time"

// maxStamp keeps stamps exact in a double, which is all that a Redis script has.
const maxStamp = 1<<53 - 1

// stampClock is a region's hybrid logical clock. Each stamp that it gives is above all that it has given or heard, and
// no lower than the cluster's time in microseconds. Envelopes carry it, and a region commits before it sends, so the
// commits up to any one stamp are a state that a crash could have left.
type stampClock struct {
	date func() time.Time
	last uint64
}

func (c *stampClock) hear(stamp uint64) { c.last = max(c.last, stamp) }

func (c *stampClock) next() uint64 {
	c.last = max(c.last+1, uint64(max(c.date().UnixMicro(), 0)))
	return c.last
}

// Stamp returns one that is at least that of every commit that the region has made ready or heard of.
func (r *Region) Stamp() uint64 { return r.d.saver.stamps.last }

// Hear has the region stamp its commits and envelopes above a stamp. Call it after [Load] with that which storage has
// for the last commit, if storage may have raised it.
func (r *Region) Hear(stamp uint64) { r.d.saver.stamps.hear(stamp) }
