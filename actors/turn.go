package actors

import (
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/turns"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// maxVisits is how many may wait for one region to reach a pause before they are made all the same.
	maxVisits = 16
	// On a node with more than manyRegions, fetching a small one's memory takes longer than its tick. Those that nobody
	// is watching then run their ticks in batches, every batchEvery. That must stay well under the second by which an
	// entity that crosses may be late.
	manyRegions = 400
	smallTick   = 100 * time.Microsecond
	batchEvery  = 500 * time.Millisecond
	// Their commits wait for the next multiple of gatherEvery, so that many share one write to storage.
	gatherEvery = 20 * time.Millisecond
)

// The messages of a turn.
type (
	turnBegins struct{}
	turnEnds   struct{}
)

// schedule is a region's place in the node's [ticker].
type schedule struct {
	entry      turnEntry
	dispatcher dispatcher
	// alarm is the earliest moment that the actor has asked for since its last turn.
	alarm turns.Moment
	// visits wait for the region to reach a pause.
	visits []visit
}

func (s *schedule) init(h *host) {
	s.entry.Owner, s.entry.Group, s.alarm = h, &h.ticker.worldless, turns.Never
	if h.world != nil {
		s.entry.Group = &h.world.group
	}
	s.dispatcher.mailbox = make(chan func(), 1)
}

// wake has the region look at the clock as soon as it can be given a turn.
func (h *host) wake() { h.ticker.set(&h.schedule.entry, 0) }

// takeTurn implements [turnTaker]. The turn comes after whatever is in the mailbox, so requests are answered between
// ticks however late those are.
func (h *host) takeTurn() (took time.Duration, over bool) {
	if over = h.schedule.dispatcher.lend(func() { h.tell(turnBegins{}) }); !over {
		h.tell(turnEnds{})
	}
	return h.cost.lastTurn(), over
}

// advance runs a tick if one is due, and whatever else goes by the time.
func (h *host) advance(now time.Time) {
	if h.schedule.alarm = turns.Never; h.region == nil {
		return
	}
	if h.world != nil {
		h.world.clock.markUsed()
	}
	h.watch.reset(now)
	h.region.Advance(now, h.clock())
	if len(h.callers) > 0 {
		maps.DeleteFunc(h.callers, func(_ shard.Ticket, c caller) bool { return now.Sub(c.since) > callerLife })
	}
}

// slack is the region's [shard.Config.Slack].
func (h *host) slack() time.Duration {
	if h.audience != nil || h.cost.tick > smallTick || h.hosts.count.Load() <= manyRegions {
		return 0
	}
	return batchEvery
}

// unhurried reports whether the region is one of many small ones that run, and nobody is waiting for it.
func (h *host) unhurried() bool {
	return h.world != nil && h.slack() > 0 && len(h.callers) == 0 && !h.hosts.draining.Load() &&
		!h.clock().Paused && !h.key.ID.IsHome() && !h.region.Patch().HasPlayers()
}

// setAlarm asks for the region's next turn.
func (h *host) setAlarm() {
	next := h.region.NextAdvance()
	if rest := h.rest(); rest != 0 {
		next = slices.MinFunc([]time.Time{next, h.time.now().Add(rest)}, time.Time.Compare)
	}
	if s, at := &h.schedule, momentOf(next); at < s.alarm {
		s.alarm = at
		h.ticker.set(&s.entry, at)
	}
}

// rest returns the longest that the actor's own work can wait for a turn, or 0 if it has none.
func (h *host) rest() time.Duration {
	switch {
	case h.audience != nil:
		return steadyPace
	case h.reporter.outdated:
		return askNewerEvery
	}
	return 0
}

// whenLevel has a visit made once the region has run the ticks up to its world's pause, if there is one, and has done
// what the pause calls for.
func (h *host) whenLevel(v visit) { h.schedule.visits = append(h.schedule.visits, v) }

func (h *host) makeVisits() {
	visits := h.schedule.visits
	if len(visits) == 0 {
		return
	}
	if h.region != nil && h.world != nil && len(visits) < maxVisits {
		if clock := h.clock().At(h.time.now()); clock.Paused && h.region.Status().Tick < clock.Tick {
			return
		}
	}
	h.schedule.visits = nil
	for _, v := range visits {
		v(h.region)
	}
}
