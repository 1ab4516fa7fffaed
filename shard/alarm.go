package shard

import (
	"slices"
	"time"
)

const (
	// busyRest is the longest that a region goes without [Region.Advance] while it has an exchange or a search open.
	busyRest = 50 * time.Millisecond
	// longRest is the same for one that has nothing to do and yet may not sleep.
	longRest = 30 * time.Second
	// Regions that run their ticks in batches take turns, in this many shifts. With fewer, the node's work would come in
	// long bursts, and with more, few of their commits would share a write.
	shifts = 4
)

// NextAdvance returns when the region next needs [Region.Advance], by [Config.Date]. Ask after each [Region.Ready], and
// keep the earliest answer since the last Advance. A change of the world's clock needs one at once.
func (r *Region) NextAdvance() time.Time {
	d := r.d
	date, exchanging, rest := d.date(), d.exchanging(), busyRest
	if !exchanging {
		rest = max(rest, min(d.lastTidied.Add(time.Second).Sub(d.now), d.saver.saveAt.Sub(d.now)))
	}
	m, onClock := r.role.(*mapRegion)
	if !onClock || d.saver.stopped() {
		return date.Add(rest)
	}
	next, wanted := m.nextOnClock(date, exchanging)
	switch {
	case wanted && (next.Sub(date) <= busyRest || !exchanging && next.Sub(date) <= d.clock.batchTime()):
		// Whatever else is due can wait that long.
		return next
	case len(m.early) > 0:
		rest = busyRest
	case m.inert():
		rest = longRest
	}
	if wanted && next.Sub(date) < rest {
		return next
	}
	return date.Add(rest)
}

// SetClock tells the region its world's clock, and passes over the ticks that are due and would do nothing. It runs
// none. Call it before each input, unless the region is given every tick by [Region.Advance].
func (r *Region) SetClock(clock Clock) {
	if m, ok := r.role.(*mapRegion); ok && !r.d.saver.stopped() {
		m.passIdleTicks(m.follow(clock))
		m.receiveEarly()
	}
}

// exchanging reports whether the region is waiting for another or for a search, or another for it.
func (d *delivery) exchanging() bool {
	open := func(c *channel) bool { return c.owesAck || c.ghosts.unacked || len(c.unacked) > 0 }
	return d.saver.received > 0 || len(d.router.lookups) > 0 || slices.ContainsFunc(d.outbox.busy, open)
}

// nextOnClock returns when the clock next gives the region work, if it will. While an exchange is open every tick does,
// since that is when a running region acknowledges.
func (m *mapRegion) nextOnClock(date time.Time, exchanging bool) (_ time.Time, wanted bool) {
	clock := &m.d.clock
	switch {
	case m.backlogged():
		return date.Add(busyRest), true
	case clock.resting():
		return clock.Until, clock.Hold != HoldNothing && !clock.Import.Active()
	case clock.Paused:
		return date, true
	}
	idle, wakeAt := m.patch.Idle()
	if exchanging || len(m.d.inbox.later)+len(m.early) > 0 {
		return clock.Time(clock.last + 1), true
	} else if !idle {
		phase := int64(uint64(m.d.key.ID)*0x9e3779b97f4a7c15>>48) % shifts * (clock.slack + 1) / shifts
		return clock.Time(clock.last + 1 + clock.slack - (clock.last+phase)%(clock.slack+1)), true
	}
	// The limit keeps a timer that is centuries away from overflowing.
	return clock.Time(max(min(wakeAt, clock.last+3600*int64(clock.Rate)), clock.last+1)), wakeAt != 0
}

// slack returns how many ticks the region may put off.
func (m *mapRegion) slack() int64 {
	d := m.d
	if d.config.Slack == nil || d.clock.Paused || d.key.ID.IsHome() {
		return 0
	}
	ticks := int64(d.config.Slack())*int64(d.clock.Rate)/int64(time.Second) - 1
	if ticks <= 0 || m.patch.HasPlayers() {
		return 0
	}
	return ticks
}

// inert reports whether a region has nothing to tidy or to save, and stays awake all the same.
func (m *mapRegion) inert() bool {
	return m.d.quiet() && m.d.inbox.count == 0 && !m.patch.HasPlayers() && !m.saver.unsaved &&
		!m.saver.unsavedMotion && !m.maySleep()
}
