package shard

import (
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// searchAgain is the pause before a search that settled nothing is repeated.
const searchAgain = 20 * time.Millisecond

// Search asks a region's caller where an entity is.
type Search struct {
	ticket Ticket
	Ref    ecs.Ref
	// Fresh forbids an answer from a cache or the directory.
	Fresh bool
	Trace string
}

// search holds the posts that wait for one entity, in order.
type search struct {
	posts []*post
	// ticket names the question in progress, which speaks only for the first asked posts: the entity may have been
	// spawned between its start and the later ones.
	ticket Ticket
	asked  int
	again  time.Time
}

// seek makes a post wait until its subject is found, or known to be absent.
func (r *Region) seek(p *post) {
	ref := p.subject()
	if s := r.lost[ref]; s != nil {
		s.posts = append(s.posts, p)
		return
	}
	s := &search{posts: []*post{p}}
	r.lost[ref] = s
	r.ask(ref, s, p.hops > 0 || !p.claim.IsZero())
}

func (r *Region) ask(ref ecs.Ref, s *search, fresh bool) {
	r.nextAsk++
	s.ticket, s.asked, s.again = r.nextAsk, len(s.posts), r.now.Add(2*InquiryLimit)
	r.ready.Searches = append(r.ready.Searches, Search{s.ticket, ref, fresh, s.posts[0].trace})
}

func (r *Region) repeatSearches() {
	for _, ref := range sortedRefs(r.lost) {
		switch s := r.lost[ref]; {
		case r.now.Before(s.again):
		case slices.ContainsFunc(s.posts, r.givesUp):
			r.endSearch(ref)
		default:
			r.ask(ref, s, true)
		}
	}
}

// endSearch routes the posts that waited for an entity again, ahead of newer ones.
func (r *Region) endSearch(ref ecs.Ref) {
	if s := r.lost[ref]; s != nil {
		delete(r.lost, ref)
		r.fresh = append(s.posts, r.fresh...)
	}
}

// Located answers a search. The finding must come from an [Inquiry] that began after the search was made ready,
// or, unless the search is Fresh, from a cache.
func (r *Region) Located(question Search, found Finding) {
	s := r.lost[question.Ref]
	if s == nil || s.ticket != question.ticket || r.closing != 0 {
		return
	}
	trail, claimed := r.trails[question.Ref], !s.posts[0].claim.IsZero()
	switch {
	case r.holds(question.Ref), trail.leadsOn(r.now) && !claimed:
		r.endSearch(question.Ref)
	case found.Verdict == Absent && trail.carrier == nil:
		r.foundAbsent(question.Ref, s)
	case found.Region != r.key && (found.Verdict == Resident || found.Verdict == Carried && !claimed):
		r.foundAt(question.Ref, s, found.Region)
	default:
		s.again = r.now.Add(searchAgain)
	}
}

func (r *Region) foundAbsent(ref ecs.Ref, s *search) {
	delete(r.lost, ref)
	granted := false
	for i, p := range s.posts {
		switch {
		case i >= s.asked || granted:
			r.fresh = append(r.fresh, p)
		case !p.claim.IsZero():
			granted = true
			r.grant(p)
		default:
			p.gone = true
			r.fresh = append(r.fresh, p)
		}
	}
}

func (r *Region) foundAt(ref ecs.Ref, s *search, at region.Key) {
	delete(r.lost, ref)
	for i, p := range s.posts {
		switch {
		case p.claim.IsZero():
			r.post(p, at)
		case i == 0:
			r.deny(p, at)
		default: // The finding may be older than this claim, or from a cache.
			r.fresh = append(r.fresh, p)
		}
	}
}

// searchingForGame reports whether a parcel of the game is waiting for its target to be found.
func (r *Region) searchingForGame() bool {
	for ref, s := range r.lost {
		t := r.trails[ref]
		held := t.carrier != nil && t.to == region.Key{} && r.clock.Hold != HoldNothing
		if held && !slices.ContainsFunc(s.posts, r.givesUp) {
			continue // The target is here, in a post that the hold keeps waiting.
		}
		for _, p := range s.posts {
			if p.Kind == wire.Arrival || p.Kind == wire.Message {
				return true
			}
		}
	}
	return false
}
