package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// Hold is how much of their input the regions of a paused world leave waiting. Each level includes those before it.
type Hold uint8

const (
	HoldNothing  Hold = iota
	HoldOrders        // callers' writes wait, so that the world can come to rest and be read
	HoldMessages      // messages wait for the next tick, as they do in lockstep
	HoldWrites        // block writes wait, so that all of a tick's writes land together
)

// Clock is a world's time. It is stored with the world, and every region follows it.
type Clock struct {
	// Version rises with every change that regions must act on.
	Version uint64
	// Rate is the number of ticks in a second.
	Rate int
	// Tick was due at Since. A paused world stays at Tick.
	Tick   int64
	Since  time.Time
	Paused bool

	// Hold lapses at Until, so that it cannot outlive the node that set it. Brief marks a pause that was made only for
	// the hold, and so ends with it.
	Hold  Hold      `json:",omitzero"`
	Until time.Time `json:",omitzero"`
	Brief bool      `json:",omitzero"`
	// Import is the last import into the world. While that is active, a hold is its own, and does not lapse.
	Import wire.Import `json:",omitzero"`

	// Stamp is that of the stored record which has this clock. A region that follows the clock stamps its commits above.
	Stamp uint64 `json:",omitzero"`
}

// At returns the clock as it stands at now, with a lapsed hold taken off.
func (c Clock) At(now time.Time) Clock {
	if c.Hold == HoldNothing || now.Before(c.Until) || c.Import.Active() {
		return c
	}
	if c.Brief {
		c.Paused, c.Since = false, c.Until
	}
	c.Hold, c.Until, c.Brief = HoldNothing, time.Time{}, false
	return c
}

// Due returns the last tick that should have run by now.
func (c Clock) Due(now time.Time) int64 {
	if c = c.At(now); c.Paused || now.Before(c.Since) {
		return c.Tick
	}
	elapsed, rate := now.Sub(c.Since), int64(c.Rate)
	return c.Tick + int64(elapsed/time.Second)*rate + int64(elapsed%time.Second)*rate/int64(time.Second)
}

// Time returns the moment at which a running clock reaches tick.
func (c Clock) Time(tick int64) time.Time {
	ticks, rate := tick-c.Tick, int64(c.Rate)
	part := (ticks%rate*int64(time.Second) + rate - 1) / rate
	return c.Since.Add(time.Duration(ticks/rate)*time.Second + time.Duration(part))
}

// regionClock is a world's clock, and how far one region has got on it.
type regionClock struct {
	Clock
	// last is the last tick that the region has run.
	last int64
	// slack is how many ticks it may put off. See [Config.Slack].
	slack int64
}

// maxLag returns how many ticks the region catches up on. Further behind, it skips ahead.
func (c *regionClock) maxLag() int64 { return maxLag + 3*c.slack }

// batchTime returns the time between two batches of ticks, or 0 if the region puts none off.
func (c *regionClock) batchTime() time.Duration {
	if c.slack == 0 {
		return 0
	}
	return time.Duration(c.slack+1) * time.Second / time.Duration(c.Rate)
}

// resting reports whether the world is paused and the region has reached the pause.
func (c *regionClock) resting() bool { return c.Paused && c.last >= c.Tick }
