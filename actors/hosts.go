package actors

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	// drainLimit is how long a stopping node waits for the plan to take its regions away.
	drainLimit = 10 * time.Second
	// planLag is how long a region that has gone to sleep may still be in the plan.
	planLag = 5 * time.Second
	// idlePulse is the longest that a region goes without hearing the time.
	idlePulse = 50 * time.Millisecond
)

// hosts is the set of region actors on a node. It starts and releases them as the plan says.
type hosts struct {
	*parts
	// draining is set from when the node begins to stop, and closed once it starts no more regions.
	draining, closed atomic.Bool

	mu      sync.Mutex
	running map[region.Key]*host
	// slept holds when regions went to sleep here, so that a plan which still lists them does not wake them.
	slept map[region.Key]time.Time
}

// all returns the node's regions.
func (set *hosts) all() []*host {
	set.mu.Lock()
	defer set.mu.Unlock()
	return slices.AppendSeq(make([]*host, 0, len(set.running)), maps.Values(set.running))
}

// in returns the node's regions of one world. With nil it returns the cluster's own homes, and the dormant regions.
func (set *hosts) in(w *hostedWorld) []*host {
	return slices.DeleteFunc(set.all(), func(h *host) bool { return h.world != w })
}

// get returns a region's actor, starting it if the plan gives the region to this node. Otherwise it returns nil.
func (set *hosts) get(key region.Key) *host {
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.running[key] == nil && !set.closed.Load() && set.peers.planned(key) && set.time.isAgreed() {
		delete(set.slept, key)
		set.running[key] = spawnHost(set.parts, key)
	}
	return set.running[key]
}

// forget removes an actor that has stopped.
func (set *hosts) forget(h *host, asleep bool) {
	set.mu.Lock()
	defer set.mu.Unlock()
	delete(set.running, h.key)
	if asleep {
		set.slept[h.key] = time.Now()
	}
}

// followPlan starts and releases regions as the plan says, and reports what they cost.
func (set *hosts) followPlan() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for reported := time.Now(); ; {
		set.reconcile()
		select {
		case <-set.life.Done():
			return
		case <-set.peers.members.Changed():
			set.reconcile()
			set.router.unpark()
		case now := <-ticker.C:
			costs := map[region.Key]time.Duration{}
			for _, h := range set.all() {
				costs[h.key] = time.Duration(float64(h.spent.Swap(0)) / now.Sub(reported).Seconds())
			}
			set.peers.members.Report(costs)
			set.telemetry.sample(costs, now.Sub(reported))
			reported = now
		}
	}
}

func (set *hosts) reconcile() {
	set.mu.Lock()
	maps.DeleteFunc(set.slept, func(_ region.Key, when time.Time) bool { return time.Since(when) > planLag })
	slept := maps.Clone(set.slept)
	set.mu.Unlock()
	for _, key := range set.peers.members.View().Regions(set.peers.name) {
		if _, asleep := slept[key]; !asleep {
			set.get(key)
		}
	}
	for _, h := range set.all() {
		if !h.belongs() {
			h.tell(release{handover: true})
		}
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
			sleep(patience, 5*time.Millisecond) {
		}
	}
	for _, h := range set.close() {
		h.tell(release{handover: !set.peers.planned(h.key)})
	}
	for len(set.all()) > 0 {
		if !sleep(ctx, 5*time.Millisecond) {
			return fmt.Errorf("%d regions could not be saved, and will recover from their last commits", len(set.all()))
		}
	}
	return nil
}

// run keeps a registered world's regions ticking, until it is removed.
func (set *hosts) run(w *hostedWorld) {
	set.life.work.Go(w.followClock)
	set.life.work.Go(func() { set.pulse(w.life, w) })
}

// pulse tells the regions that are [hosts.in] a world the time, at each tick, until ctx ends.
func (set *hosts) pulse(ctx context.Context, w *hostedWorld) {
	for wait := time.Duration(0); sleep(ctx, wait); {
		hosts := set.in(w)
		if wait = idlePulse; w != nil {
			w.announce(hosts)
			now := set.time.now()
			if clock := w.clock.get().At(now); !clock.Paused {
				wait = min(wait, clock.Time(clock.Due(now)+1).Sub(now))
			}
		}
		for _, h := range hosts {
			h.pulse()
		}
	}
}
