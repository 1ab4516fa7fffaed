package actors

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/shard"
)

// summary is what a region shows the rest of its node, as of its last tick.
type summary struct {
	shard.Status
	figures, shared []byte
	loaded, stopped bool
}

// report passes on what operators and other regions should know.
func (h *host) report(ready *shard.Ready) {
	for _, span := range ready.Spans {
		h.telemetry.recordSpan(span, h.key)
	}
	for _, fault := range ready.Faults {
		h.telemetry.faults.Add(context.Background(), 1)
		h.log.Error("fault in a region", "region", h.key.String(), "error", fault)
	}
	if ready.Migrations > 0 {
		h.telemetry.migrated(ready.Migrations)
	}
	if ready.Undelivered > 0 {
		h.telemetry.undelivered.Add(context.Background(), ready.Undelivered)
	}
	if ready.Skipped > 0 {
		h.telemetry.skipped.Add(context.Background(), ready.Skipped)
		if time.Since(h.complained) > time.Minute {
			h.complained = time.Now()
			h.log.Warn("a region fell behind and skipped ahead", "region", h.key.String(), "ticks", ready.Skipped)
		}
	}
	// A running region is summarized once a tick, and one that does not tick when something has happened.
	changed := h.region.Activity() != h.summarized && !h.region.Ticking()
	saves := ready.Check != nil || ready.Commit != nil && h.world == nil
	if ready.Ticked > 0 || saves || changed || !h.summary.Load().loaded {
		status := h.region.Status()
		a := &summary{loaded: true, Status: status}
		if patch := h.region.Patch(); patch != nil {
			a.figures, a.shared = patch.Figures(), patch.Shared()
		}
		h.alert(&h.summary.Swap(a).Status, &status)
		if h.world != nil && ready.Ticked == 0 {
			h.world.clock.update(func(r *pause.Replica) { r.NoteTick(status.Tick, h.time.now()) })
		}
		h.summarized = status.Activity
	}
}

// alert logs what has newly come to need an operator, and asks for a node that can read the region.
func (h *host) alert(before, now *shard.Status) {
	if now.DeadLetters > 0 && before.DeadLetters == 0 {
		h.log.Warn("a world keeps dead letters; GET /v1/dead-letters lists them", "world", h.key.World)
	}
	if now.Outdated && !before.Outdated {
		h.log.Warn("a region asks for a node with a newer build", "region", h.key.String(), "cause", now.Unreadable)
	}
	if now.Outdated && time.Since(h.askedNewer) >= time.Second/2 {
		h.askedNewer = time.Now()
		h.peers.members.WantNewer(h.key)
	}
}
