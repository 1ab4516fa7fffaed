package shard

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/query"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// scanSlice is the [query.Matcher.Spent] after which a scan gives way: about 2 ms.
	scanSlice = 200_000
	// scanMargin allows for nodes that disagree about when a query began.
	scanMargin = 250 * time.Millisecond
)

// Scan is a query's way through one region, which is made in slices so that ticks can run between them.
//
// It misses no entity that moves meanwhile. When a query begins each is in some region, or in a parcel that some region
// answers for. When that region comes to look at it, it either still is, or it has a forwarding note, and is then
// reported as a [query.Leaver].
type Scan struct {
	request query.Request
	needs   ecs.Query
	matcher *query.Matcher
	// region is the one that has made the first slice. That lists the entities in refs, and in rows those of them that
	// are resident. next is the first that has not been looked at.
	region  *Region
	refs    []ecs.Ref
	rows    []ecs.Entity
	next    int
	leavers []query.Leaver
}

// NewScan returns a scan that has not begun. The query is the request's, compiled.
func NewScan(q *query.Query, request query.Request) *Scan {
	return &Scan{request: request, needs: q.Needs(), matcher: q.NewMatcher(request.Cutoff)}
}

// Scan makes one slice of a scan, and reports whether that was the last. [Region.FinishScan] comes next.
func (r *Region) Scan(s *Scan) (done bool) {
	if s.region == nil {
		s.begin(r)
	}
	if s.region != r {
		return true
	}
	for end := s.matcher.Spent + scanSlice; s.next < len(s.refs) && s.matcher.Spent < end; s.next++ {
		s.look(s.next)
	}
	return s.next == len(s.refs) || s.matcher.Failed()
}

// FinishScan replies with a [query.Reply]. If a home has split, the reply's Region is its newest child.
func (r *Region) FinishScan(ticket Ticket, s *Scan) {
	reply := func() ([]byte, error) {
		matches, err := s.matcher.Matches()
		return (&query.Reply{Matches: matches, Leavers: s.leavers}).Encode(), err
	}
	switch h, isHome := r.role.(*home); {
	case s.region != r:
		r.d.saver.turnAway(ticket, "the region is moving")
	case isHome:
		h.replyListing(ticket, reply)
	case r.Patch() == nil:
		r.d.saver.turnAway(ticket, wrongNode)
	default:
		body, err := reply()
		r.d.saver.reply(ticket, body, err)
	}
}

func (s *Scan) begin(r *Region) {
	if s.region, s.refs = r, s.request.Only; len(s.refs) > 0 {
		return
	}
	switch role := r.role.(type) {
	case *mapRegion:
		store := role.patch.Store()
		count := store.Count(s.needs)
		s.refs, s.rows = make([]ecs.Ref, 0, count), make([]ecs.Entity, 0, count)
		for batch := range store.Batches(s.needs) {
			s.refs = append(s.refs, batch.Refs()...)
			for i := range batch.Len() {
				s.rows = append(s.rows, batch.Entity(i))
			}
		}
	case *home:
		s.refs = slices.AppendSeq(s.refs, maps.Keys(role.players.holders))
	}
	since := r.d.now.Add(s.request.Began.Sub(r.d.date()) - scanMargin)
	for ref, n := range r.d.forwarding.notes {
		if n.carrier != nil || n.left.After(since) {
			s.refs = append(s.refs, ref)
		}
	}
}

// look finds one entity of the list, wherever it has got to.
func (s *Scan) look(i int) {
	d, ref := s.region.d, s.refs[i]
	switch role := s.region.role.(type) {
	case *mapRegion:
		store := role.patch.Store()
		if i < len(s.rows) && store.Alive(s.rows[i]) {
			s.matcher.Resident(store, s.rows[i], d.key)
			return
		}
		if row, ok := store.ByRef(ref); ok {
			s.matcher.Resident(store, row, d.key)
			return
		}
	case *home:
		if role.players.has(ref) {
			s.matcher.Stored(role.players.holders[ref], false, d.key)
			return
		}
	}
	s.matcher.Spent += 10
	switch n, noted := d.forwarding.notes[ref]; {
	case !noted:
	case n.carrier != nil && n.carrier.Kind != wire.Handover:
		s.lookInParcel(ref, n.carrier)
	case n.to != region.Key{}:
		s.leavers = append(s.leavers, query.Leaver{Ref: ref, To: n.to})
	}
}

// lookInParcel counts an entity as being where it is going.
func (s *Scan) lookInParcel(ref ecs.Ref, carrier *queued) {
	arrival := carrier.Parcel
	if player, ok := carrier.joining(); ok {
		arrival = player
	}
	for _, entity := range engine.Carried(arrival) {
		if carried, _, _, _ := ecs.BinaryIdentity(entity); carried == ref {
			s.matcher.Stored(entity, !carrier.Recovered, cmp.Or(arrival.To, s.region.d.key))
		}
	}
}

// ScanSleeper shows a matcher the entities in the log of a sleeping region, whose last commit is seq.
func ScanSleeper(matcher *query.Matcher, key region.Key, seq uint64, records [][]byte) error {
	stored, err := fold(key, seq, records)
	if err != nil {
		return err
	}
	for name, value := range stored.rows {
		if name[0] == wire.EntityKey && len(name) == 1+len(ecs.Ref{}) {
			matcher.Stored(value, stored.transient(), key)
		}
	}
	return nil
}
