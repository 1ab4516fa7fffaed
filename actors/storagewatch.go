package actors

import (
	"cmp"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
)

const (
	// probeEvery is how often a node tries whether it can reach storage.
	probeEvery = 500 * time.Millisecond
	// cutOffAfter is how long storage must have failed a node, and answered another, for the fault to be the node's.
	// It is longer than nodes take to agree that storage as a whole has gone or come back, which should move nothing.
	cutOffAfter = 5 * time.Second
)

// storageWatch probes storage, and has the node give up its regions while it alone is cut off.
type storageWatch struct {
	store *store
	peers *peers
	hosts *hosts

	// generation is storage's, as of the last probe.
	generation uint64

	mu sync.Mutex
	// Every probe that ended from since to last had the same result, which is reached.
	reached     bool
	since, last time.Time
}

func (w *storageWatch) note(reached bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.last = time.Now(); reached != w.reached || w.since.IsZero() {
		w.reached, w.since = reached, w.last
	}
}

// steadily reports whether the probes have long had one result, and still do.
func (w *storageWatch) steadily(reached bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.reached == reached && w.last.Sub(w.since) >= cutOffAfter && time.Since(w.last) < cutOffAfter/2
}

func (w *storageWatch) run() {
	for waiting.Sleep(w.store.life, probeEvery) {
		if w.probe() || !w.steadily(false) || !w.othersHaveStorage() {
			continue
		}
		w.store.log.Error("this node cannot reach storage and others can, so it gives up its regions")
		undo := w.peers.members.Drain()
		for !w.probe() {
			w.hosts.dropUnplanned()
			if !waiting.Sleep(w.store.life, probeEvery) {
				return
			}
		}
		w.store.log.Info("this node can reach storage again")
		undo()
	}
}

func (w *storageWatch) probe() (reached bool) {
	log, err := w.store.Read(w.store.life, region.Key{}) // Even a region that is not stored has the generation.
	if err == nil && log.Fence.Generation != w.generation {
		w.generation = log.Fence.Generation
		w.hosts.checkFences() // A new one ends them all, and a region with nothing to save would not find out.
	}
	w.note(err == nil)
	if w.store.life.Err() == nil {
		w.store.outage.note(w.store.node, cmp.Or(err, w.store.Halted()))
	}
	return err == nil
}

func (w *storageWatch) othersHaveStorage() bool {
	for member, reaches := range poll[bool](w.store.life, w.peers, statusLimit, methodContact, struct{}{}) {
		if reaches != nil && *reaches && !member.Draining {
			return true
		}
	}
	return false
}

// spreadOutages tells the other nodes of this one's failures. A full Redis still answers reads, so a node with nothing
// to save would not know why the regions that it asks are silent.
func (w *storageWatch) spreadOutages() {
	for since := time.Now(); waiting.Sleep(w.store.life, probeEvery); {
		cause := w.store.outage.metSince(since)
		if since = time.Now(); cause != nil {
			w.peers.tellOthers(outageListener, []byte(cause.Error()))
		}
	}
}
