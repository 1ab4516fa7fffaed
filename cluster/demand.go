package cluster

import (
	"maps"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// wantLife is how long a node repeats a want, and how long the leader then remembers it.
	wantLife = 3 * time.Second
	// wantRetry is the pause before asking again for a region that the plan still lacks.
	wantRetry = 100 * time.Millisecond
	maxWants  = 1 << 15

	requestWant  = "want"
	requestCosts = "costs"
	requestNewer = "newer"
)

// demand is what a node has to tell the leader.
type demand struct {
	mu    sync.Mutex
	wants map[region.Key]time.Time // when each was last wanted
	costs map[region.Key]time.Duration
}

// Want asks for a region to be planned, and to stay so for at least three seconds; by then it should be among those
// that Awake lists. Wants are coalesced, so calling it for every parcel is fine.
func (m *Membership) Want(key region.Key) {
	d := &m.demand
	d.mu.Lock()
	_, known := d.wants[key]
	if known || len(d.wants) < maxWants {
		if d.wants == nil {
			d.wants = map[region.Key]time.Time{}
		}
		d.wants[key] = time.Now()
	}
	d.mu.Unlock()
	if !known {
		waiting.Nudge(m.wanted)
	}
}

// Report replaces the costs of this node's regions. A cost is the processor time that the region needs in one second,
// and is nothing for one that is left out. Report about once a second.
func (m *Membership) Report(costs map[region.Key]time.Duration) {
	kept := make(map[region.Key]time.Duration, len(costs))
	for key, cost := range costs {
		kept[key] = max(cost, 0)
	}
	m.demand.mu.Lock()
	defer m.demand.mu.Unlock()
	m.demand.costs = kept
}

// WantNewer asks for a region to be given to a node of another [Member.Build], because it holds data that is too new
// for this one. Nothing is acknowledged, so repeat it about once a second while the region stays.
func (m *Membership) WantNewer(key region.Key) {
	var request wire.Writer
	request.Key(key)
	request.Text(m.config.Self.Build)
	view := m.View()
	leader, _ := view.member(view.Leader)
	_ = m.nc.Publish(m.inbox(leader.ID, requestNewer), request)
}

// current returns the wants that stand, less those that a view already plans, and the last costs.
func (d *demand) current(planned *View) (wants map[region.Key]int, costs map[region.Key]time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(d.wants, func(_ region.Key, at time.Time) bool { return now.Sub(at) > wantLife })
	wants = map[region.Key]int{}
	for key := range d.wants {
		if _, ok := planned.index(key); !ok {
			wants[key] = 0
		}
	}
	return wants, d.costs
}

// keepAsking sends the leader new wants at once, and all wants and costs each second. Nothing is acknowledged:
// what is lost, or sent to a former leader, is sent again.
func (m *Membership) keepAsking() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var retry <-chan time.Time
	for {
		periodic := false
		select {
		case <-m.ctx.Done():
			return
		case <-m.wanted:
		case <-retry:
		case <-ticker.C:
			periodic = true
		}
		view := m.View()
		leader, _ := view.member(view.Leader)
		alone := len(view.Members) == 1
		if periodic {
			view = &View{}
		}
		wants, costs := m.demand.current(view)
		if retry = nil; len(wants) > 0 {
			_ = m.nc.Publish(m.inbox(leader.ID, requestWant), regionTable(wants))
			retry = time.After(wantRetry)
		}
		if periodic && len(costs) > 0 && !alone {
			_ = m.nc.Publish(m.inbox(leader.ID, requestCosts), regionTable(costs))
		}
	}
}
