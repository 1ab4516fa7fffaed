package shard

import (
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// maxDepth bounds a chain of messages that answer each other in a paused world. The rest waits for a tick.
const maxDepth = 64

// mailroom holds the posts that are in no outbox and have not yet taken effect. Each is in exactly one of its lists,
// or in an offline player's mail, and all are saved with the region.
type mailroom struct {
	// fresh posts have yet to be routed.
	fresh []*post
	// later posts are for this region, and wait for a tick or for a hold to lift.
	later []*post
	// lost posts wait for their subject to be found.
	lost map[ecs.Ref]*search
	// stuck posts are those that this build could not take in. The next owner tries them again.
	stuck []*post
	// unread is why, or else why a request could not be carried out by this build.
	unread error

	// waiting counts all the posts, and mail those that wait for offline players.
	waiting, mail int
	nextSerial    uint64
	// unwritten holds the posts admitted since the last commit.
	unwritten []*post
	nextAsk   Ticket
}

// admit takes a post into the region's care.
func (r *Region) admit(p *post) {
	r.nextSerial++
	r.waiting++
	p.serial, p.saved, p.since = r.nextSerial, false, r.now
	r.fresh, r.unwritten = append(r.fresh, p), append(r.unwritten, p)
	r.carry(p)
	r.stirred = r.now
}

// dismiss ends the mailroom's care of a post, because it has taken effect or entered the outbox.
func (r *Region) dismiss(p *post) {
	if p.saved {
		r.journal.drop(waitingKey(p.serial))
	}
	r.waiting--
	p.serial, p.saved = 0, false
}

// forgetHandled lets go of the posts that came and went since the last commit, which may be long ago.
func (r *Region) forgetHandled() {
	r.unwritten = slices.DeleteFunc(r.unwritten, func(p *post) bool { return p.serial == 0 || p.saved })
}

// crowded reports whether the mailroom is full. Offline players' mail has a limit of its own.
func (r *Region) crowded() bool { return r.waiting-r.mail > maxWaiting }

// reconsider routes the posts that were waiting for a tick or a hold again, ahead of newer ones.
func (r *Region) reconsider() {
	if len(r.later) > 0 {
		r.fresh, r.later = append(r.later, r.fresh...), nil
	}
}

// collect admits what the patch has sent. Call it after anything that may have changed the patch.
func (r *Region) collect(why cause) {
	r.changed, r.unsaved, r.unsavedMotion = true, true, true
	r.patch.SendTravellers()
	for _, parcel := range r.patch.Drain() {
		if parcel.Kind == wire.Tell {
			r.tell((&wire.Reader{Rest: parcel.Body}).Notice())
			continue
		}
		p := &post{Parcel: parcel, cause: why, origin: r.key.World}
		if p.Kind == wire.Arrival {
			r.depart(p)
		}
		r.admit(p)
	}
}

// depart readies the post of entities that are leaving the patch.
func (r *Region) depart(p *post) {
	r.ready.Migrations += migrants(&p.Parcel, r.key)
	if p.trace == "" && r.config.Sample != nil {
		p.trace = r.config.Sample()
	}
	for _, id := range p.Carries {
		if until, ok := r.followed[id.Ref]; ok {
			p.follow = r.date().Add(until.Sub(r.now)).Unix()
			delete(r.followed, id.Ref)
		}
	}
}

// accept gives a post to the patch, and reports whether it was taken.
func (r *Region) accept(p *post) bool {
	ok, err := r.patch.Accept(p.Parcel)
	switch {
	case err != nil:
		r.keepUnread(p, err)
		return false
	case !ok: // A message's target has just left, or a rider's mount can carry nobody.
		p.gone = p.Kind == wire.Arrival
		r.fresh = append(r.fresh, p)
		return false
	}
	r.dismiss(p)
	r.settleIn(p)
	return true
}

// settleIn notes that the entities in a post are now resident.
func (r *Region) settleIn(p *post) {
	for _, id := range p.Carries {
		delete(r.trails, id.Ref)
		r.endSearch(id.Ref)
		if p.follow == 0 {
			continue
		}
		if left := time.Unix(p.follow, 0).Sub(r.date()); left > 0 {
			r.followed[id.Ref] = r.now.Add(left)
			r.ready.Arrived = append(r.ready.Arrived, id)
		}
	}
	if p.Kind == wire.Arrival {
		r.span("arrival", p)
		r.receivePlayers(p)
	}
}

// deliver gives the patch the messages that wait, and returns the deepest cause among them, and whether there were any.
// The patch must handle them before anything else happens, since it does not save them.
func (r *Region) deliver() (deepest cause, delivered bool) {
	posts := r.later
	r.later = nil
	for _, p := range posts {
		switch {
		case p.Kind != wire.Message, r.resting() && p.depth >= maxDepth, r.heldOut(p):
			r.later = append(r.later, p)
			continue
		case p.gone:
			r.patch.Bounce(p.Parcel)
			r.dismiss(p)
		case !r.accept(p):
			continue
		}
		if delivered = true; p.depth >= deepest.depth {
			deepest = p.cause
		}
	}
	return deepest, delivered
}

// handleMessages handles the messages that wait without running a tick, and reports whether there was anything to do.
func (r *Region) handleMessages() bool {
	why, delivered := r.deliver()
	if delivered {
		r.activity++
		r.patch.Handle()
		why.depth = min(why.depth+1, maxDepth)
		r.collect(why)
	}
	return delivered || len(r.fresh) > 0
}

// span reports a step of a traced post, which began when the post came into the region's care.
func (r *Region) span(name string, p *post) {
	if p.trace != "" {
		r.ready.Spans = append(r.ready.Spans, Span{name, p.trace, p.since})
		r.traces = append(r.traces, p.trace)
	}
}
