package shard

import (
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// maxLag is how many ticks a region catches up on, if it has put none off.
	maxLag = 5
	// maxEarly bounds the envelopes that wait for a tick. Any more are resent.
	maxEarly = 64
)

// mapRegion is the role that runs a patch of a world on the clock: a square of its map, or one of the world's homes for
// entities with no position. This file has its ticks, and maproute.go its parcels.
type mapRegion struct {
	d     *delivery
	world *world.World
	patch engine.Patch

	saver    patchSaver
	ghosts   ghostExchange
	sessions sessions
	requests mapRequests
	calls    calls

	// early holds envelopes from regions that have run a tick which this one has not.
	early []Envelope
	// arrivals holds those that the patch has accepted, until finishArrivals. It is empty outside route.
	arrivals []*queued
	// lastSkipped is the last tick that the region's entities missed because it was too far behind.
	lastSkipped int64
}

func newMapRegion(d *delivery) *mapRegion {
	w := d.config.Universe.World(d.key.World)
	patch := engine.NewPatch(w, d.key.ID, engine.PatchConfig{
		NetworkID: d.holdings.admitting(d.config.NetworkID), Durable: true,
		Finished: d.config.Finished, Cores: d.config.Cores,
	})
	patch.SetUniverse(d.config.Universe)
	d.router.holds, d.router.resident, d.holdings.residents = patch.Has, patch.Identify, patch.Residents
	m := &mapRegion{d: d, world: w, patch: patch}
	m.saver = patchSaver{d: d, patch: patch, metaSums: map[ecs.Ref]uint64{}}
	m.ghosts = ghostExchange{
		d: d, world: w, patch: patch, empty: m.saver.empty, enabled: engine.Looks(w) && !d.key.ID.IsHome(),
	}
	m.sessions = sessions{d: d, patch: patch, collect: m.collect, ahead: map[ecs.Ref]heldInputs{}}
	m.requests = mapRequests{d: d, world: w, patch: patch}
	m.calls = calls{d: d, patch: patch, collect: m.collect}
	return m
}

func loadMapRegion(d *delivery, stored *image, clock Clock) (*mapRegion, error) {
	m := newMapRegion(d)
	d.clock.Clock = clock.At(d.date())
	d.saver.stamps.hear(clock.Stamp)
	restoreRow := func(key, value []byte) error { return m.patch.Restore(key, value, stored.transient()) }
	if err := d.restore(stored, restoreRow, nil); err != nil {
		return nil, err
	}
	// Ticks that passed while the region had no owner are not made up for, short of a brief handover.
	tick, due := stored.tick, d.clock.Due(d.date())
	if stored.seq == 0 || due-tick > maxLag {
		tick = max(tick, due)
	}
	m.setTick(tick)
	m.patch.SetPaused(d.clock.Paused)
	m.saver.loaded()
	m.ghosts.loaded(stored)
	return m, nil
}

// advance follows the world's clock, by one tick at most unless some were put off.
func (m *mapRegion) advance(clock Clock) {
	own, due := &m.d.clock, m.follow(clock)
	for more := true; more; {
		before := own.last
		m.runDueTick(due)
		m.receiveEarly()
		more = own.slack > 0 && before < own.last && own.last < due
	}
	own.slack = m.slack()
}

// follow adopts the world's clock, and returns the tick that is due.
func (m *mapRegion) follow(clock Clock) (due int64) {
	d, date := m.d, m.d.date()
	if clock = clock.At(date); clock.Version != d.clock.Version || clock.Hold != d.clock.Hold {
		d.inbox.retryPostponed()
		m.ghosts.stale = true
	}
	d.clock.Clock = clock
	d.imported.follow(clock.Import)
	d.saver.stamps.hear(clock.Stamp)
	m.patch.SetPaused(clock.Paused)
	return clock.Due(date)
}

func (m *mapRegion) receiveEarly() {
	early := m.early
	m.early = nil
	for _, e := range early {
		m.receive(e)
	}
}

// passIdleTicks moves on towards a tick, for as long as the ticks would do nothing.
func (m *mapRegion) passIdleTicks(due int64) {
	if due <= m.d.clock.last || len(m.d.inbox.fresh)+len(m.d.inbox.later) > 0 {
		return
	}
	if idle, wakeAt := m.patch.Idle(); idle && (wakeAt == 0 || wakeAt > due) {
		m.setTick(due)
	} else if idle {
		m.setTick(max(wakeAt-1, m.d.clock.last))
	}
}

// backlogged reports whether the region must run no tick until others have taken some of its parcels.
func (m *mapRegion) backlogged() bool { return m.d.outbox.size > maxBacklog || m.d.inbox.full() }

func (m *mapRegion) runDueTick(due int64) {
	d := m.d
	if due <= d.clock.last {
		return
	}
	m.route()
	if m.passIdleTicks(due); due == d.clock.last {
		return
	}
	d.lastActive = d.now
	if m.backlogged() {
		// Messages are still handled, or two full regions would wait for each other for ever.
		m.handleMessages()
		return
	}
	if lag := due - d.clock.last; lag > d.clock.maxLag() {
		if !m.idleUntil(due - 1) {
			m.lastSkipped = due - 1
		}
		d.ready.Skipped += lag - 1
		m.setTick(due - 1)
	}
	m.deliverMessages()
	d.clock.last++
	m.patch.Tick(d.clock.last)
	m.collect(cause{})
	d.noteBoarders()
	d.inbox.retryPostponed()
	d.ready.Ticked++
	d.ready.Behind = due > d.clock.last
}

func (m *mapRegion) setTick(tick int64) {
	m.d.clock.last = tick
	m.patch.SetTick(tick)
}

// idleUntil reports whether the ticks up to and including one would do nothing, if no parcel came.
func (m *mapRegion) idleUntil(tick int64) bool {
	idle, wakeAt := m.patch.Idle()
	return idle && (wakeAt == 0 || wakeAt > tick)
}

func (m *mapRegion) ticking() bool { return !m.d.clock.Paused && !m.idleUntil(0) }

// receive keeps an envelope that follows a tick which this region is about to run, or it would see the future. A
// running region that is further behind takes what comes, since it may need an acknowledgement in order to go on.
func (m *mapRegion) receive(e Envelope) {
	clock := &m.d.clock
	if e.from.World == m.d.key.World && (e.tick == clock.last+1 || e.tick > clock.last && clock.Paused) {
		if len(m.early) < maxEarly {
			m.early = append(m.early, e)
		}
	} else if c := m.d.receive(e); c != nil {
		m.ghosts.receive(c, e)
	}
}

func (m *mapRegion) work() {
	d := m.d
	m.calls.finish()
	m.route()
	for d.clock.resting() && d.clock.Hold < HoldMessages && m.handleMessages() {
		m.route()
	}
	m.calls.start()
	m.ghosts.publish()
	m.saver.requestCommit()
	d.ackNow = d.ackNow || d.clock.Paused
}

func (m *mapRegion) tidy() {
	m.sessions.tidy()
	m.ghosts.tidy()
	if drowsy := m.d.config.Drowsy; m.maySleep() && m.d.exports() == 0 && (drowsy == nil || drowsy()) {
		m.d.saver.stop(Asleep, true)
	}
}

func (m *mapRegion) maySleep() bool { return m.d.quiet() && m.hasNothingToDo() }

func (m *mapRegion) hasNothingToDo() bool {
	switch d := m.d; {
	case d.inbox.count > 0:
		return false
	case engine.Shares(m.world) && d.key.ID == region.Home(0): // Nodes that join must be told the world-wide state.
		return false
	case m.patch.HasPlayers(): // Their silence must be counted.
		return false
	case m.patch.DeadLetters() > 0 || m.patch.Unreadable() != nil || d.unread.cause != nil:
		return false // Operators hear of these only from a region that is awake.
	default:
		return m.idleUntil(d.clock.last + int64(d.clock.Rate)*int64(sleepAfter/time.Second))
	}
}

func (m *mapRegion) describe(status *Status) {
	d := m.d
	status.Entities, status.DeadLetters = m.patch.Len(), m.patch.DeadLetters()
	if !status.Outdated {
		status.noteUnreadable(m.patch.Unreadable())
	}
	owed := func(c *channel) bool { return c.owesGame() && d.config.hosts(c.peer.World) }
	status.Settled = d.clock.resting() && !d.saver.stopped() && m.saver.durable() &&
		!d.router.searchingForGame() && !slices.ContainsFunc(d.outbox.busy, owed)
}

func (m *mapRegion) save(c *Commit) {
	m.saver.save(c)
	m.sessions.regroup()
}

func (m *mapRegion) read(ticket Ticket, edit *wire.Edit) { m.requests.read(ticket, edit) }
func (m *mapRegion) list(ticket Ticket)                  { m.requests.list(ticket) }
func (m *mapRegion) input(in wire.Input)                 { m.sessions.input(in) }
