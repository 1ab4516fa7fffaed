package actors

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/shard"
)

// account is what a region tells its node after each tick.
type account struct {
	shard.Status
	figures, shared []byte
	loaded, stopped bool
}

// report passes on what operators and other regions should know.
func (h *host) report(ready *shard.Ready) {
	n := h.node
	for _, span := range ready.Spans {
		n.recordSpan(span, h.key)
	}
	for _, fault := range ready.Faults {
		n.meters.faults.Add(context.Background(), 1)
		n.log.Error("fault in a region", "region", h.key.String(), "error", fault)
	}
	if ready.Migrations > 0 {
		n.meters.migrated(ready.Migrations)
	}
	if ready.Undelivered > 0 {
		n.meters.undelivered.Add(context.Background(), ready.Undelivered)
	}
	if ready.Skipped > 0 {
		n.meters.skipped.Add(context.Background(), ready.Skipped)
		if time.Since(h.complained) > time.Minute {
			h.complained = time.Now()
			n.log.Warn("a region fell behind and skipped ahead", "region", h.key.String(), "ticks", ready.Skipped)
		}
	}
	// A running region accounts for itself once a tick. One that does not tick does so when something has happened.
	stirred := h.region.Activity() != h.accounted && !h.region.Ticking()
	saves := ready.Check != nil || ready.Commit != nil && h.world == nil
	if ready.Ticked > 0 || saves || stirred || !h.account.Load().loaded {
		status := h.region.Status()
		a := &account{loaded: true, Status: status}
		if patch := h.region.Patch(); patch != nil {
			a.figures, a.shared = patch.Figures(), patch.Shared()
		}
		h.alert(&h.account.Swap(a).Status, &status)
		if h.world != nil && ready.Ticked == 0 {
			h.world.clock.update(func(r *pause.Replica) { r.NoteTick(status.Tick, n.now()) })
		}
		h.accounted = status.Activity
	}
}

// alert logs what has newly come to need an operator, and asks for a node that can read the region.
func (h *host) alert(before, now *shard.Status) {
	n := h.node
	if now.DeadLetters > 0 && before.DeadLetters == 0 {
		n.log.Warn("a world keeps dead letters; GET /v1/dead-letters lists them", "world", h.key.World)
	}
	if now.Outdated && !before.Outdated {
		n.log.Warn("a region asks for a node with a newer build", "region", h.key.String(), "cause", now.Unreadable)
	}
	if now.Outdated && time.Since(h.askedNewer) >= time.Second/2 {
		h.askedNewer = time.Now()
		n.members.WantNewer(h.key)
	}
}
