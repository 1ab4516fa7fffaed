package actors

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

// This file reads a world's sleeping regions without waking them.

const (
	// sleepersListener is how the leader hears that a region with a part in the figures has woken or gone to sleep.
	sleepersListener = "sleepers"
	// sleeperReads is how many sleepers' logs one job reads at once.
	sleeperReads = 64
)

// sleeperTotals is a [catalog.Totals] that a node's goroutines share.
type sleeperTotals struct {
	mu     sync.Mutex
	totals catalog.Totals
	// asked is set from when a count is asked for until it begins.
	asked atomic.Bool
	// settled is set if the leader's last listing found the world's map all asleep.
	settled atomic.Bool
}

// countSleepers returns what the world's sleepers add up to now or, with an error, what they last did.
func (w *hostedWorld) countSleepers(ctx context.Context) (catalog.Sum, error) {
	s := &w.sleepers
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked.Store(false)
	err := s.totals.Refresh(ctx, w.store.catalog, w.World)

	w.board.mu.Lock()
	changed := !bytes.Equal(w.board.asleep, s.totals.Figures)
	w.board.asleep = s.totals.Figures
	w.board.mu.Unlock()
	if changed {
		w.announceSoon()
	}
	return s.totals.Sum, err
}

// countFigures is countSleepers for the leader, who announces their part of the figures.
func (w *hostedWorld) countFigures(ctx context.Context) error {
	if len(engine.Summaries(w.World, nil)) == 0 && !engine.Ranks(w.Game()) {
		return nil
	}
	_, err := w.countSleepers(ctx)
	return err
}

// tellOfSleepers has the leader count a world's figures again. It does that once a second anyway.
func (w *hostedWorld) tellOfSleepers() {
	view := w.peers.members.View()
	for _, member := range view.Members {
		if member.Name == view.Leader {
			w.peers.mesh.Send(member.Address, sleepersListener, []byte(w.ID()))
		}
	}
}

func (r *registry) receiveSleepers(_ string, name []byte) {
	if w := r.get(string(name)); w != nil && !w.sleepers.asked.Swap(true) {
		go func() { _ = w.countFigures(w.life) }()
	}
}

// readSleeper returns a copy of the contents of a region that is asleep. It returns nil if only an owner can answer for
// the region: it has woken, or is due to, or this build cannot read all of it.
func (w *hostedWorld) readSleeper(ctx context.Context, key region.Key) engine.Patch {
	log, err := w.store.Read(ctx, key)
	clock := w.clock.get()
	if err != nil || log.State.NeedsOwner(log.WakeAt, clock.Due(w.clock.now())) {
		return nil
	}
	r, err := shard.Load(w.shard, log.Fence, log.Seq, log.Records, time.Now(), clock)
	if err != nil || r.Patch() == nil || r.Status().Unreadable != "" {
		return nil
	}
	return r.Patch()
}
