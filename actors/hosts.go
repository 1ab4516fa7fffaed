package actors

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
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

// hosting is the set of region actors on a node.
type hosting struct {
	mu    sync.Mutex
	hosts map[region.Key]*host
	// slept holds when regions went to sleep here, so that a plan which still lists them does not wake them.
	slept map[region.Key]time.Time
	// closed is set once the node starts no more regions.
	closed bool
	// parked holds envelopes that the plan gave no place to go. They would be resent anyway, but later.
	parked     []shard.Envelope
	parkedSize int
	// generation is storage's, as this node last saw it.
	generation atomic.Uint64
}

// hosted returns the node's regions.
func (n *Node) hosted() []*host {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.AppendSeq(make([]*host, 0, len(n.hosts)), maps.Values(n.hosts))
}

// hostedIn returns the node's regions of one world.
func (n *Node) hostedIn(world string) []*host {
	return slices.DeleteFunc(n.hosted(), func(h *host) bool { return h.key.World != world })
}

func (n *Node) planned(key region.Key) bool {
	owner, ok := n.members.View().Owner(key)
	return ok && owner.ID == n.id
}

// wants reports whether the node should be running a region.
func (n *Node) wants(key region.Key) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return !n.closed && n.life.Err() == nil && n.planned(key)
}

// host returns a region's actor, starting it if the plan gives the region to this node. Otherwise it returns nil.
func (n *Node) host(key region.Key) *host {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.hosts[key] == nil && !n.closed && n.planned(key) && n.time.isAgreed() {
		delete(n.slept, key)
		n.hosts[key] = spawnHost(n, key)
	}
	return n.hosts[key]
}

// forget removes an actor that has stopped.
func (n *Node) forget(h *host, asleep bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.hosts, h.key)
	if asleep {
		n.slept[h.key] = time.Now()
	}
}

// followPlan starts and releases regions as the plan says, and reports what they cost.
func (n *Node) followPlan() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for reported := time.Now(); ; {
		n.reconcile()
		select {
		case <-n.life.Done():
			return
		case <-n.members.Changed():
			n.reconcile()
			n.unpark()
		case now := <-ticker.C:
			costs := map[region.Key]time.Duration{}
			for _, h := range n.hosted() {
				costs[h.key] = time.Duration(float64(h.spent.Swap(0)) / now.Sub(reported).Seconds())
			}
			n.members.Report(costs)
			n.meters.sample(costs, now.Sub(reported))
			reported = now
		}
	}
}

func (n *Node) reconcile() {
	n.mu.Lock()
	maps.DeleteFunc(n.slept, func(_ region.Key, when time.Time) bool { return time.Since(when) > planLag })
	slept := maps.Clone(n.slept)
	n.mu.Unlock()
	for _, key := range n.members.View().Regions(n.config.Name) {
		if _, asleep := slept[key]; !asleep {
			n.host(key)
		}
	}
	for _, h := range n.hosted() {
		if !n.planned(h.key) {
			h.tell(release{handover: true})
		}
	}
}

// releaseAll has every region save itself and stop.
func (n *Node) releaseAll() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	for _, h := range n.hosted() {
		h.tell(release{handover: !n.planned(h.key)})
	}
}

func (n *Node) stopHosts() {
	n.mu.Lock()
	n.closed = true
	n.mu.Unlock()
	for _, h := range n.hosted() {
		_ = n.mesh.System().Root.StopFuture(h.pid).Wait() // It can only time out, and the node has ended either way.
	}
}

// awake lists the regions that must run: the cluster's homes, and those that are not asleep or have a timer coming.
func (n *Node) awake(ctx context.Context) ([]region.Key, error) {
	stored, err := n.config.Storage.List(ctx)
	if err != nil {
		return nil, err
	}
	var keys []region.Key
	for home := range region.Homes {
		keys = append(keys, region.Key{ID: region.Home(home)})
	}
	for _, w := range n.worlds {
		if engine.Shares(w.World) {
			keys = append(keys, broadcast.Home(w.name))
		}
	}
	soon, err := n.dueTicks(ctx, stored, n.now().Add(2*time.Second))
	if err != nil {
		return nil, err
	}
	for _, info := range stored {
		tick, hosted := soon[info.Fence.Region.World]
		if restless(info) || hosted && info.State.NeedsOwner(info.WakeAt, tick) {
			keys = append(keys, info.Fence.Region)
		}
	}
	n.countSleepers(ctx, stored)
	slices.SortFunc(keys, region.Key.Compare)
	return slices.Compact(keys), nil
}

func (n *Node) regionWidth(name string) int {
	if w := n.World(name); w != nil {
		return w.Spec().RegionChunks * ecs.ChunkSize
	}
	return 0
}

// pulse tells a world's regions the time, at each tick. With no world it tells the cluster's own homes, and
// the dormant regions.
func (n *Node) pulse(w *servedWorld) {
	for wait := time.Duration(0); sleep(n.life, wait); {
		hosts := slices.DeleteFunc(n.hosted(), func(h *host) bool { return h.world != w })
		if wait = idlePulse; w != nil {
			n.announce(w, hosts)
			now := n.now()
			if clock := w.clock.get().At(now); !clock.Paused {
				wait = min(wait, clock.Time(clock.Due(now)+1).Sub(now))
			}
		}
		for _, h := range hosts {
			h.pulse()
		}
	}
}
