package actors

import (
	"context"
	"time"

	"github.com/worldmesh/worldmesh/shard"
)

// account is what a region tells its node after each tick.
type account struct {
	entities, outbox int
	figures, shared  []byte
	loaded, stopped  bool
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
	if ready.Skipped > 0 {
		n.meters.skipped.Add(context.Background(), ready.Skipped)
		if time.Since(h.complained) > time.Minute {
			h.complained = time.Now()
			n.log.Warn("a region fell behind and skipped ahead", "region", h.key.String(), "ticks", ready.Skipped)
		}
	}
	// A running region accounts for itself once a tick. One that does not tick does so when something has happened.
	stirred := h.region.Activity() != h.accounted && !h.region.Ticking()
	if ready.Ticked > 0 || ready.Check != nil || stirred || !h.account.Load().loaded {
		status := h.region.Status()
		a := &account{loaded: true, entities: status.Entities, outbox: status.Outbox}
		if patch := h.region.Patch(); patch != nil {
			a.figures, a.shared = patch.Figures(), patch.Shared()
		}
		h.account.Store(a)
		h.accounted = status.Activity
	}
}
