package actors

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// drainLimit is how long a stopping node waits for the plan to take its regions away.
	drainLimit = 10 * time.Second
	// planLag is how long a region that has gone to sleep may still be in the plan.
	planLag = 5 * time.Second
	// reviewEvery is how often a node compares all its regions with the plan, and not only those that have changed.
	reviewEvery = 10 * time.Second
)

// hosts is the set of region actors on a node. It starts and releases them as the plan says.
type hosts struct {
	*parts
	// draining is set from when the node begins to stop, and closed once it starts no more regions.
	draining, closed atomic.Bool
	// count is the length of running.
	count atomic.Int64

	// loading has a place for each region that is being loaded. Thousands at once would crowd out the node's heartbeat.
	loading chan struct{}

	mu      sync.Mutex
	running map[region.Key]*host
	// byWorld holds the same actors, by the name of their world.
	byWorld map[string]map[region.ID]*host
	// stopped holds the regions whose actors have ended, and when to start each again if the plan still lists it.
	stopped map[region.Key]time.Time
}

func newHosts(p *parts) *hosts {
	return &hosts{
		parts: p, loading: make(chan struct{}, 2*runtime.GOMAXPROCS(0)), running: map[region.Key]*host{},
		byWorld: map[string]map[region.ID]*host{}, stopped: map[region.Key]time.Time{},
	}
}

// all returns the node's regions.
func (set *hosts) all() []*host {
	set.mu.Lock()
	defer set.mu.Unlock()
	return slices.AppendSeq(make([]*host, 0, len(set.running)), maps.Values(set.running))
}

// in returns the node's regions of one world.
func (set *hosts) in(world string) []*host {
	set.mu.Lock()
	defer set.mu.Unlock()
	return slices.Collect(maps.Values(set.byWorld[world]))
}

// runs reports whether a region has an actor here.
func (set *hosts) runs(key region.Key) bool {
	set.mu.Lock()
	defer set.mu.Unlock()
	return set.running[key] != nil
}

// get returns a region's actor, starting it if the plan gives the region to this node. Otherwise it returns nil.
func (set *hosts) get(key region.Key) *host {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.running[key] == nil && !set.closed.Load() && set.peers.planned(key) && set.time.isAgreed() {
		delete(set.stopped, key)
		set.running[key] = spawnHost(set.parts, key)
		set.count.Add(1)
		if set.byWorld[key.World] == nil {
			set.byWorld[key.World] = map[region.ID]*host{}
		}
		set.byWorld[key.World][key.ID] = set.running[key]
	}
	return set.running[key]
}

// forget removes an actor that has stopped.
func (set *hosts) forget(h *host, asleep bool) {
	set.mu.Lock()
	defer set.mu.Unlock()
	delete(set.running, h.key)
	set.count.Add(-1)
	if delete(set.byWorld[h.key.World], h.key.ID); len(set.byWorld[h.key.World]) == 0 {
		delete(set.byWorld, h.key.World)
	}
	if set.stopped[h.key] = time.Now(); asleep {
		set.stopped[h.key] = time.Now().Add(planLag)
	}
}

// followPlan starts and releases regions as the plan says.
func (set *hosts) followPlan() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var reviewed time.Time
	var worlds *registered
	for followed := set.peers.members.View(); ; {
		// Worlds may come and go far more often than every region could be looked at.
		latest, since := set.worlds.snapshot.Load(), time.Since(reviewed)
		if latest != worlds && since > time.Second/2 || since > reviewEvery {
			worlds, reviewed = latest, time.Now()
			set.review()
		}
		select {
		case <-set.life.Done():
			return
		case <-set.peers.members.Changed():
			view, moved := set.peers.members.View(), false
			for _, key := range view.Changes(followed) {
				_, was := followed.Owner(key)
				_, is := view.Owner(key)
				moved = moved || was && is
				set.reconcile(key)
			}
			followed = view
			set.router.unpark(moved)
		case <-ticker.C:
			set.restart()
		}
	}
}

// reconcile starts or releases one region.
func (set *hosts) reconcile(key region.Key) {
	if h := set.get(key); h != nil && !h.belongs() {
		h.tell(release{handover: true})
	}
}

// review reconciles every region that the node runs or should, except those that have just stopped.
func (set *hosts) review() {
	set.mu.Lock()
	keys := slices.AppendSeq(slices.Clone(set.peers.members.View().Regions(set.peers.name)), maps.Keys(set.running))
	keys = slices.DeleteFunc(keys, func(key region.Key) bool { return !set.stopped[key].IsZero() })
	set.mu.Unlock()
	for _, key := range keys {
		set.reconcile(key)
	}
}

// restart starts the regions that have stopped, if it is time to and the plan still gives them to this node.
func (set *hosts) restart() {
	var keys []region.Key
	now := time.Now()
	set.mu.Lock()
	for key, at := range set.stopped {
		if now.After(at) {
			keys = append(keys, key)
			delete(set.stopped, key)
		}
	}
	set.mu.Unlock()
	for _, key := range keys {
		set.get(key)
	}
}

// dropUnplanned lets go of the regions that the plan has moved, unsaved, as a crash would. They cannot be handed over,
// and would go on telling surveys of entities that have since left.
func (set *hosts) dropUnplanned() {
	for _, h := range set.all() {
		if !set.peers.planned(h.key) {
			h.tell(visit(func(*shard.Region) { h.reload(0) }))
		}
	}
}

// close has no more regions start, and returns those that have.
func (set *hosts) close() []*host {
	set.closed.Store(true)
	return set.all()
}

// save has every region save itself and stop. With handover it first has the plan move them, if there is another node.
func (set *hosts) save(ctx context.Context, handover bool) error {
	set.draining.Store(true)
	if members, name := set.peers.members, set.peers.name; handover {
		members.Drain()
		patience, cancel := context.WithTimeout(ctx, drainLimit)
		defer cancel()
		for len(members.View().Regions(name)) > 0 && members.Fresh() && !members.View().Last(name) &&
			waiting.Sleep(patience, 5*time.Millisecond) {
		}
	}
	for _, h := range set.close() {
		h.tell(release{handover: !set.peers.planned(h.key)})
	}
	for len(set.all()) > 0 {
		if !waiting.Sleep(ctx, 5*time.Millisecond) {
			return fmt.Errorf("%d regions could not be saved, and will recover from their last commits", len(set.all()))
		}
	}
	return nil
}

// checkFences has every region ask storage whether it is still this node's.
func (set *hosts) checkFences() {
	for _, h := range set.all() {
		h.offer(request{(*shard.Region).Confirm, func(shard.Outcome) {}}, 0)
	}
}
