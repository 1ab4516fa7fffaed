// Package steady decides what time it is for a cluster, whatever is done to its machines' wall clocks.
//
// Worlds take their tick from this time, so it never goes back and a wall clock's jump does not move it. It passes as
// the monotonic clock does, and leans towards the wall clock by a thousandth. The package reads no clock itself.
package steady

import "time"

const (
	// lean is how much time must pass for a Clock to gain or lose one unit on the monotonic clock.
	lean = 1000
	// MinJump is the least change of a wall clock, against the monotonic one, that counts as a jump.
	MinJump = 250 * time.Millisecond
	// MarkEvery is how often a running cluster must store a [Mark].
	MarkEvery = 2 * time.Second
	// MarkRecord is the name under which it does.
	MarkRecord = "time"
)

// Reading is a machine's two clocks at one moment.
type Reading struct {
	Wall time.Time
	// Uptime is the monotonic clock, from any start. It never falls from one reading to the next.
	Uptime time.Duration
}

// Clock is one node's copy of the cluster's time.
type Clock struct {
	// now was the time at last.
	now  time.Time
	last Reading
}

// New returns a clock that shows now at a reading.
func New(now time.Time, at Reading) Clock {
	at.Wall = at.Wall.Round(0)
	return Clock{now.Round(0), at}
}

// At returns the time at an uptime that is not before the last reading's.
func (c *Clock) At(uptime time.Duration) time.Time {
	passed := uptime - c.last.Uptime
	return c.now.Add(passed + min(max(c.last.Wall.Sub(c.now), -passed/lean), passed/lean))
}

// Observe takes a new reading, and returns how far the wall clock has jumped since the last, or 0.
func (c *Clock) Observe(r Reading) (jump time.Duration) {
	jump = r.Wall.Round(0).Sub(c.last.Wall) - (r.Uptime - c.last.Uptime)
	if *c = New(c.At(r.Uptime), r); jump.Abs() < MinJump {
		return 0
	}
	return jump
}

// CatchUp takes the time that another node showed at some moment before the last reading. If that is later than this
// clock's, it moves forward to it, and returns by how much. So nodes agree on the latest of their times, and none has
// to take a tick back.
func (c *Clock) CatchUp(other time.Time) (step time.Duration) {
	step = max(other.Sub(c.now), 0)
	c.now = c.now.Add(step)
	return step
}

// Mark is a cluster's time as it is stored, for the first node of the next run.
type Mark struct {
	Time time.Time
	// Lead is how far Time was ahead of the wall clock.
	Lead time.Duration
}

// Mark returns the mark of the last reading.
func (c *Clock) Mark() Mark { return Mark{c.now.UTC(), c.now.Sub(c.last.Wall)} }

// Resume returns the time for a node that has no running peer to ask.
//
// The wall clock may still be as wrong as it was, or may have been put right. Of those two readings of it, the earlier
// one that is not before the mark is taken. If both are, it was set back, and time goes on from the last moment that
// the former run can have reached. A wall clock that was set forward between runs looks just like a long stop.
func (m Mark) Resume(wall time.Time) time.Time {
	wall = wall.Round(0)
	for _, now := range []time.Time{wall.Add(min(m.Lead, 0)), wall.Add(max(m.Lead, 0))} {
		if !now.Before(m.Time) {
			return now
		}
	}
	return m.Time.Add(MarkEvery)
}
