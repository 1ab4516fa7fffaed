package cluster

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	roundInterval = time.Second
	// Rounds come less often if they would take over a twentieth of a core, down to one in slowestRound.
	slowestRound = 3 * time.Second
	// patience is for how many rounds in a row the loads must be uneven before a region moves.
	patience = 5
	// costLife is how long a region that is no longer reported keeps its cost.
	costLife     = 3 * time.Second
	awakeTimeout = 5 * time.Second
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
	costs   map[region.Key]runningCost
	moved   map[region.Key]time.Time
	// missing holds the regions that some node needs to hear the place of, without waiting for a round.
	missing map[region.Key]bool
	// stale is set when the stored plan is out of date, and urgent when that cannot wait for a round.
	stale, urgent bool
	// tooOld lists, for each region that has met newer data, the builds that could not read it.
	tooOld map[region.Key][]string

	amender *amender
	// uneven counts the rounds in a row that have found a region to move.
	uneven             int
	nextRound, written time.Time
}

type runningCost struct {
	mean  time.Duration
	heard time.Time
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
		regions: map[region.Key]time.Time{}, costs: map[region.Key]runningCost{}, moved: map[region.Key]time.Time{},
		tooOld: map[region.Key][]string{}, missing: map[region.Key]bool{},
	}
	for key := range r.View().all {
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
		if failing = err != nil; !waiting.Sleep(ctx, roundInterval) {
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
			delete(o.missing, key)
			o.stale = true
		}
	}
}

func (o *office) keep(key region.Key, wanted time.Time) {
	if _, ok := o.regions[key]; !ok {
		o.stale, o.missing[key] = true, true
	}
	o.regions[key] = wanted
}

// hear takes a node's request.
func (o *office) hear(request *nats.Msg, view *View) {
	if strings.HasSuffix(request.Subject, requestNewer) {
		o.hearTooOld(wire.Reader{Rest: request.Data})
		return
	}
	now, wants := time.Now(), strings.HasSuffix(request.Subject, requestWant)
	_ = readRegionTable(request.Data, func(key region.Key, n uint64) {
		if wants {
			if _, amended := view.added[key]; amended { // The asker may have missed that.
				o.missing[key] = true
			}
			o.keep(key, now)
		} else if old, ok := o.costs[key]; ok {
			o.costs[key] = runningCost{old.mean + time.Duration(costSmoothing*float64(time.Duration(n)-old.mean)), now}
		} else if _, planned := o.regions[key]; planned {
			o.costs[key] = runningCost{time.Duration(n), now}
		}
	})
}

func (o *office) hearTooOld(request wire.Reader) {
	key, build := request.Key(), request.Text()
	if _, planned := o.regions[key]; planned && request.Err == nil && !slices.Contains(o.tooOld[key], build) {
		o.tooOld[key], o.urgent = append(o.tooOld[key], build), true
	}
}

// lead writes a new plan if one is called for.
func (r *roster) lead() {
	if r.office == nil {
		r.takeOffice()
	}
	o, view, members, now := r.office, r.View(), r.members(), time.Now()
	regrouped := r.plan.ID != r.id() || !slices.EqualFunc(members, view.Members, Member.placesLike)
	round := regrouped || !now.Before(o.nextRound)
	if !round && !o.urgent && (len(o.missing) == 0 || r.amend()) {
		return
	}
	// The plan is written again well before the bucket would expire it.
	due := regrouped || o.stale || o.urgent || len(o.missing) > 0 || now.Sub(o.written) > memberTTL/3
	if round {
		defer func() { o.nextRound = now.Add(min(max(20*time.Since(now), roundInterval), slowestRound)) }()
	}
	if !due && len(members) == 1 {
		return
	}
	maps.DeleteFunc(o.moved, func(_ region.Key, at time.Time) bool { return regrouped || now.Sub(at) > restAfterMove })
	maps.DeleteFunc(o.costs, func(_ region.Key, c runningCost) bool { return now.Sub(c.heard) > costLife })
	regions := o.placements(view)
	moved := place(regions, members, r.config.RegionWidth, round)
	if round && !o.worthMoving(len(moved) > 0, regrouped) {
		moved = keepInPlace(regions, moved, view)
	}
	if (due || len(moved) > 0) && !r.publish(members, ownerTable(regions, members)) {
		return
	}
	if o.amender = newAmender(regions, members, r.config.RegionWidth); !due && len(moved) == 0 {
		return
	}
	o.stale, o.urgent, o.written = false, false, now
	clear(o.missing)
	for _, key := range moved {
		o.moved[key] = now
	}
	r.logMembers(view, r.View())
}

// worthMoving is called at each round, and reports whether its moves should be made. They are from a change of members
// until the loads are even, and otherwise once they have been uneven for too long for that to be noise.
func (o *office) worthMoving(uneven, regrouped bool) bool {
	switch {
	case regrouped:
		o.uneven = patience
	case uneven:
		o.uneven++
	default:
		o.uneven = 0
	}
	return o.uneven >= patience
}

// keepInPlace undoes moves, and returns those that it cannot: of regions that the view gives no owner.
func keepInPlace(regions []placement, moved []region.Key, view *View) (left []region.Key) {
	for i, p := range regions {
		if !p.resting || !slices.Contains(moved, p.key) {
			continue
		}
		if owner, ok := view.Owner(p.key); ok && p.tooOld == nil {
			regions[i].owner = owner.Name
		} else {
			left = append(left, p.key)
		}
	}
	return left
}

func (o *office) placements(view *View) []placement {
	regions := make([]placement, 0, len(o.regions))
	for key := range o.regions {
		owner, _ := view.Owner(key)
		_, resting := o.moved[key]
		regions = append(regions, placement{
			key: key, owner: owner.Name, cost: o.costs[key].mean, resting: resting, tooOld: o.tooOld[key],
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
