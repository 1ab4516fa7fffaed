package actors

import (
	"bytes"
	"context"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// summarizeEvery is how often a region that is ticking is summarized.
	summarizeEvery = 500 * time.Millisecond
	askNewerEvery  = 500 * time.Millisecond
)

// summary is what a region shows the rest of its node, as of a moment ago.
type summary struct {
	shard.Status
	tickTime        time.Duration
	loaded, stopped bool
}

// reporter remembers what an actor has told the rest of its node, and when.
type reporter struct {
	// activity is the region's, and outdated its [shard.Status.Outdated], as of summarized.
	summarized time.Time
	activity   uint64
	outdated   bool
	part       broadcast.Part
	askedNewer time.Time
	// ranked is when a home's standings were last taken.
	ranked time.Time
	told   standings
}

// report passes on what operators and other regions should know.
func (h *host) report(ready *shard.Ready, now time.Time) {
	for _, span := range ready.Spans {
		h.telemetry.recordSpan(span, h.key)
	}
	for _, fault := range ready.Faults {
		h.telemetry.faults.Add(context.Background(), 1)
		h.log.Error("fault in a region", "region", h.key.String(), "error", fault)
	}
	if ready.Migrations > 0 {
		h.telemetry.migrated(h.key.World, ready.Migrations)
	}
	if ready.Undelivered > 0 {
		h.telemetry.undelivered.Add(context.Background(), ready.Undelivered)
	}
	if ready.SkippedByArrivals > 0 {
		h.telemetry.skippedByArrivals.Add(context.Background(), ready.SkippedByArrivals)
	}
	if ready.Skipped > 0 {
		h.telemetry.skipped.Add(context.Background(), ready.Skipped)
		h.watch.findSlowest()
	}
	h.tellStandings(now)
	// A region that ticks tells of each tick, and one that does not whenever something has happened.
	r := &h.reporter
	changed := ready.Ticked == 0 && h.region.Activity() != r.activity && !h.region.Ticking()
	stale := changed || now.Sub(r.summarized) >= summarizeEvery
	if stale || ready.Ticked > 0 {
		h.contribute(h.region.Patch())
	}
	if stale {
		status := h.region.Status()
		r.summarized, r.activity, r.outdated = now, status.Activity, status.Outdated
		h.alert(&h.summary.Swap(&summary{loaded: true, Status: status, tickTime: h.watch.usual}).Status, &status)
		if h.world != nil && ready.Ticked == 0 {
			h.world.clock.update(func(r *pause.Replica) { r.NoteTick(status.Tick, h.time.now()) })
		}
	}
	if r.outdated && now.Sub(r.askedNewer) >= askNewerEvery {
		r.askedNewer = now
		h.peers.members.WantNewer(h.key)
	}
}

// contribute gives the world the region's part of its figures and its world-wide state, which is none without a patch.
func (h *host) contribute(patch engine.Patch) {
	var part broadcast.Part
	if patch != nil {
		if part.Figures = patch.Figures(); h.key == broadcast.Home(h.key.World) {
			part.Region, part.Shared = h.key, patch.Shared()
		} else if part.Figures != nil {
			part.Region = h.key
		}
	}
	last := &h.reporter.part
	if part.Region != last.Region || !bytes.Equal(part.Figures, last.Figures) || !bytes.Equal(part.Shared, last.Shared) {
		if (part.Figures == nil) != (last.Figures == nil) { // It may have just woken, or gone to sleep.
			h.world.tellOfSleepers()
		}
		*last = part
		h.world.setPart(h.key.ID, part)
	}
}

// alert logs what has newly come to need an operator.
func (h *host) alert(before, now *shard.Status) {
	if now.DeadLetters > 0 && before.DeadLetters == 0 {
		h.log.Warn("a world keeps dead letters; GET /v1/dead-letters lists them", "world", h.key.World)
	}
	if now.Outdated && !before.Outdated {
		h.log.Warn("a region asks for a node with a newer build", "region", h.key.String(), "cause", now.Unreadable)
	}
}
