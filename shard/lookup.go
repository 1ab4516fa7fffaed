package shard

import (
	"cmp"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// searchAgain is the wait before a search that proved nothing is repeated.
const searchAgain = 20 * time.Millisecond

// Search asks a region's caller where an entity is.
type Search struct {
	ticket Ticket
	Ref    ecs.Ref
	// Fresh forbids an answer from a cache or the directory.
	Fresh bool
	Trace string
}

// lookup holds, in order, the parcels that wait until one entity is found or proved absent.
type lookup struct {
	parcels []*queued
	// ticket names the search in progress. It speaks only for the first asked parcels, since the entity may have been
	// spawned between its start and the later ones.
	ticket Ticket
	asked  int
	again  time.Time
}

// forClaim reports whether the first parcel is an order that wants the UUID, and not one that wants the entity.
func (l *lookup) forClaim() bool { return !l.parcels[0].claim.IsZero() }

// lookUp makes a parcel wait for the lookup of its target, or of the UUID that it claims.
func (r *router) lookUp(p *queued) {
	ref := cmp.Or(p.claim, p.Target)
	if l := r.lookups[ref]; l != nil {
		l.parcels = append(l.parcels, p)
		return
	}
	l := &lookup{parcels: []*queued{p}}
	r.lookups[ref] = l
	r.search(ref, l, p.hops > 0 || l.forClaim())
}

func (r *router) search(ref ecs.Ref, l *lookup, fresh bool) {
	r.lastTicket++
	l.ticket, l.asked, l.again = r.lastTicket, len(l.parcels), r.d.now.Add(2*InquiryLimit)
	r.d.ready.Searches = append(r.d.ready.Searches, Search{l.ticket, ref, fresh, l.parcels[0].trace})
}

func (r *router) repeatSearches() {
	for _, ref := range sortedRefs(r.lookups) {
		switch l := r.lookups[ref]; {
		case r.d.now.Before(l.again):
		case slices.ContainsFunc(l.parcels, r.d.riderGivesUp):
			r.endLookup(ref)
		default:
			r.search(ref, l, true)
		}
	}
}

// endLookup has the parcels that waited for an entity routed again.
func (r *router) endLookup(ref ecs.Ref) {
	if l := r.lookups[ref]; l != nil {
		delete(r.lookups, ref)
		r.d.inbox.rerouteFirst(l.parcels)
	}
}

// located takes the answer to a search. What the region has itself seen of the entity comes first.
func (r *router) located(question Search, found Finding) {
	d, ref := r.d, question.Ref
	l, n := r.lookups[ref], d.forwarding.notes[ref]
	switch d.saver.stamps.hear(found.Stamp); {
	case l == nil || l.ticket != question.ticket || d.saver.stopped():
	case r.holds(ref), n.leadsOn(d.now) && !l.forClaim():
		r.endLookup(ref)
	case found.Verdict == Absent && n.carrier == nil:
		delete(r.lookups, ref)
		r.foundAbsent(l, found)
	case found.Region != d.key && (found.Verdict == Resident || found.Verdict == Carried && !l.forClaim()):
		delete(r.lookups, ref)
		r.foundElsewhere(l, found)
	default:
		l.again = d.now.Add(searchAgain)
	}
}

func (r *router) foundAbsent(l *lookup, found Finding) {
	granted := false
	for i, p := range l.parcels {
		switch {
		case i >= l.asked || granted:
			r.d.inbox.reroute(p)
		case !p.claim.IsZero():
			granted = true
			r.decideClaim(p, found)
		default:
			p.gone = true
			r.d.inbox.reroute(p)
		}
	}
}

func (r *router) foundElsewhere(l *lookup, found Finding) {
	for i, p := range l.parcels {
		switch {
		case p.claim.IsZero():
			r.d.forward(p, found.Region)
		case i == 0:
			r.decideClaim(p, found)
		default: // The finding may be older than this claim, or from a cache.
			r.d.inbox.reroute(p)
		}
	}
}

// searchingForGame reports whether a parcel of the game is waiting for its target to be found.
func (r *router) searchingForGame() bool {
	ofGame := func(p *queued) bool { return p.Kind == wire.Arrival || p.Kind == wire.Message }
	// Outside a step, a rider who waits will give up by itself in a moment, and go back to where it stood.
	willMove := func(p *queued) bool { return p.boards() && !r.d.clock.holdsRiders() || r.d.riderGivesUp(p) }
	for ref, l := range r.lookups {
		n := r.d.forwarding.notes[ref]
		held := n.carrier != nil && n.to == region.Key{} && r.d.clock.Hold != HoldNothing
		if held && !slices.ContainsFunc(l.parcels, willMove) {
			continue // The target is here, in a parcel that the hold keeps waiting.
		}
		if slices.ContainsFunc(l.parcels, ofGame) {
			return true
		}
	}
	return false
}
