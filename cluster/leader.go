package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	roundInterval = time.Second
	awakeTimeout  = 5 * time.Second
	// restAfterMove is how long a region that was moved for balance stays put, unless the members change.
	restAfterMove = 10 * time.Second
	// costSmoothing is the weight of a new report in a region's running cost.
	costSmoothing = 0.25
)

// office is what a node knows only while it leads. A successor starts afresh, and hears it all again within a second.
type office struct {
	listings chan listing
	close    context.CancelFunc

	regions map[region.Key]time.Time // those to plan, and when each was last wanted
	costs   map[region.Key]time.Duration
	moved   map[region.Key]time.Time
	stale   bool // regions differ from the plan's
	// tooOld lists, for each region that has met newer data, the builds that could not read it.
	tooOld map[region.Key][]string

	balanced, written time.Time
}

// listing is one answer from [JoinConfig.Awake].
type listing struct {
	asked time.Time
	keys  []region.Key
}

func (r *roster) takeOffice() {
	ctx, cancel := context.WithCancel(r.ctx)
	o := &office{
		listings: make(chan listing), close: cancel,
		regions: map[region.Key]time.Time{}, costs: map[region.Key]time.Duration{}, moved: map[region.Key]time.Time{},
		tooOld: map[region.Key][]string{},
	}
	for key := range r.View().owners {
		o.regions[key] = time.Now() // somebody may want it, and has not said so to this node yet
	}
	r.office = o
	r.running.Go(func() { r.keepListing(ctx, o.listings) })
}

func (r *roster) resign() {
	if r.office != nil {
		r.office.close()
		r.office = nil
	}
}

// keepListing calls Awake apart from the roster's goroutine, so that slow storage never delays a plan.
func (m *Membership) keepListing(ctx context.Context, listings chan<- listing) {
	for failing := false; ; {
		l, err := m.listAwake(ctx)
		if err == nil {
			select {
			case listings <- l:
			case <-ctx.Done():
			}
		} else if !failing && ctx.Err() == nil {
			m.log.Warn("cannot list the regions that are awake; keeping the plan", "cause", err)
		}
		if failing = err != nil; !sleepFor(ctx, roundInterval) {
			return
		}
	}
}

func (m *Membership) listAwake(ctx context.Context) (l listing, err error) {
	ctx, cancel := context.WithTimeout(ctx, awakeTimeout)
	defer cancel()
	if l.asked = time.Now(); m.config.Awake != nil {
		l.keys, err = m.config.Awake(ctx)
	}
	return l, err
}

// list adds the regions that are awake, and drops the others unless they were wanted shortly before the question.
func (o *office) list(l listing) {
	for _, key := range l.keys {
		if wanted, ok := o.regions[key]; !ok || wanted.Before(l.asked.Add(-wantLife)) {
			o.keep(key, l.asked.Add(-wantLife))
		}
	}
	for key, wanted := range o.regions {
		if l.asked.Sub(wanted) > wantLife {
			delete(o.regions, key)
			delete(o.costs, key)
			delete(o.tooOld, key)
			o.stale = true
		}
	}
}

func (o *office) keep(key region.Key, wanted time.Time) {
	if _, ok := o.regions[key]; !ok {
		o.stale = true
	}
	o.regions[key] = wanted
}

// hear takes a node's request. A node that does not lead ignores it.
func (o *office) hear(request *nats.Msg) {
	if o == nil {
		return
	}
	if strings.HasSuffix(request.Subject, requestNewer) {
		o.hearTooOld(wire.Reader{Rest: request.Data})
		return
	}
	now, wants := time.Now(), strings.HasSuffix(request.Subject, requestWant)
	_ = readRegionTable(request.Data, func(key region.Key, n uint64) {
		if wants {
			o.keep(key, now)
		} else if old, ok := o.costs[key]; ok {
			o.costs[key] = old + time.Duration(costSmoothing*float64(time.Duration(n)-old))
		} else if _, planned := o.regions[key]; planned {
			o.costs[key] = time.Duration(n)
		}
	})
}

func (o *office) hearTooOld(request wire.Reader) {
	key, build := request.Key(), request.Text()
	if _, planned := o.regions[key]; planned && request.Err == nil && !slices.Contains(o.tooOld[key], build) {
		o.tooOld[key], o.stale = append(o.tooOld[key], build), true
	}
}

// lead writes a new plan if one is called for.
func (r *roster) lead() {
	if r.office == nil {
		r.takeOffice()
	}
	o, view, members, now := r.office, r.View(), r.members(), time.Now()
	regrouped := r.plan.ID != r.id() || !slices.EqualFunc(members, view.Members, Member.placesLike)
	balance := regrouped || now.Sub(o.balanced) >= roundInterval
	if !balance && !o.stale {
		return
	}
	maps.DeleteFunc(o.moved, func(_ region.Key, at time.Time) bool { return regrouped || now.Sub(at) > restAfterMove })
	regions := o.placements(view)
	moved := place(regions, members, r.config.RegionWidth, balance)
	if balance {
		o.balanced = now
	}
	// The plan is written again well before the bucket would expire it.
	if !regrouped && !o.stale && len(moved) == 0 && now.Sub(o.written) < memberTTL/3 {
		return
	}
	if !r.publish(members, ownerTable(regions, members)) {
		return
	}
	o.stale, o.written = false, now
	for _, key := range moved {
		o.moved[key] = now
	}
	r.logMembers(view, r.View())
}

func (o *office) placements(view *View) []placement {
	regions := make([]placement, 0, len(o.regions))
	for key := range o.regions {
		owner, _ := view.Owner(key)
		_, resting := o.moved[key]
		regions = append(regions, placement{
			key: key, owner: owner.Name, cost: o.costs[key], resting: resting, tooOld: o.tooOld[key],
		})
	}
	return regions
}

func ownerTable(regions []placement, members []Member) []byte {
	listed := View{Members: members}
	owners := make(map[region.Key]int, len(regions))
	for _, p := range regions {
		owners[p.key], _ = listed.find(p.owner)
	}
	return regionTable(owners)
}

func (r *roster) logMembers(before, after *View) {
	for _, member := range before.Members {
		if _, ok := after.member(member.Name); ok {
			continue
		}
		if p := r.peers[member.Name]; p != nil && p.left {
			r.log.Info("a node left", "peer", member.Name)
		} else {
			r.log.Warn("a node fell silent; others take its regions",
				"peer", member.Name, "regions", len(before.Regions(member.Name)))
		}
	}
	for _, member := range after.Members {
		if !before.Alive(member.ID) && member.ID != r.id() {
			r.log.Info("a node joined", "peer", member.Name, "address", member.Address)
		}
	}
}
