package shard

import (
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// router finds where each parcel belongs: in this region, at the end of a forwarding note, or wherever a lookup says.
type router struct {
	d *delivery
	// holds reports whether an entity is in the region. The role sets it.
	holds func(ecs.Ref) bool
	// resident returns the entity in the region that has a network id. It is nil unless the role is a map region.
	resident func(networkID uint64) (ecs.Ref, bool)
	// decideClaim is told whether an entity has the UUID that an order claims. It is nil unless the role is a home.
	decideClaim func(*queued, Finding)

	lookups    map[ecs.Ref]*lookup
	lastTicket Ticket
	// loaded is when this owner took the region. It has no notes of who left before that.
	loaded time.Time
}

// route forwards a parcel, or has it wait for a lookup. Otherwise it returns true, and the role must deal with the
// parcel: either it is for this region, or it is marked as gone.
func (r *router) route(p *queued) (stops bool) {
	d, n := r.d, r.d.forwarding.notes[p.Target]
	switch {
	case p.Kind == wire.Receipt && p.To == d.key && d.key.World != "": // A home may have passed its key on.
		d.requests.takeReceipt(p)
	case p.gone, p.Target.IsZero() && p.To == d.key:
		return true
	case p.Target.IsZero():
		d.forward(p, p.To)
	case r.lookups[p.Target] != nil && !d.riderGivesUp(p): // It must not overtake those before it.
		r.lookUp(p)
	case r.holds(p.Target):
		return true
	case d.riderGivesUp(p):
		p.gone = true
		return true
	case n.leadsOn(d.now):
		d.forward(p, n.to)
	case p.hops == 0 && p.To != (region.Key{}) && p.To != d.key: // The sender saw its target's ghost there.
		d.forward(p, p.To)
	default:
		r.lookUp(p)
	}
	return false
}

// bounce deals with a parcel whose target is gone, for a role that cannot do so itself. An order is refused. Anything
// else goes to the world that it came from, whose game knows how to return it.
func (r *router) bounce(p *queued) {
	p.gone = true
	switch home := region.HomeOf(p.Target[:]); p.Kind {
	case wire.Order:
		r.d.finishOrder(p, nil, wire.Refuse(wire.Absent, "there is no entity %s", p.Target))
	case wire.Message:
		r.d.forward(p, region.Key{World: r.d.config.standIn(p.origin), ID: home})
	default:
		r.d.forward(p, region.Key{World: p.origin, ID: home})
	}
}

// redirect tells the reader of an entity that is not here to try again, and where if that is known.
func (r *router) redirect(ticket Ticket, ref ecs.Ref) {
	outcome := Outcome{Cause: wire.Unavailable, Body: []byte("the entity is moving")}
	if n := r.d.forwarding.notes[ref]; n.leadsOn(r.d.now) {
		outcome.Region = n.to
	}
	r.d.ready.Replies = append(r.d.ready.Replies, Reply{ticket, outcome})
}

// arrived is called when an entity has come to stay in the region.
func (r *router) arrived(ref ecs.Ref) {
	delete(r.d.forwarding.notes, ref)
	r.endLookup(ref)
}

// identify returns the entity with a network id, if it is resident or has a forwarding note.
func (r *router) identify(networkID uint64) ecs.Ref {
	if r.resident != nil {
		if ref, ok := r.resident(networkID); ok {
			return ref
		}
	}
	for ref, n := range r.d.forwarding.notes {
		if n.networkID == networkID && networkID != 0 {
			return ref
		}
	}
	return ecs.Ref{}
}

// answer is the region's part in an [Inquiry].
func (r *router) answer(subjects []wire.Identity) Answer {
	d := r.d
	answer := Answer{Region: d.key, Age: d.now.Sub(r.loaded), Stamp: d.saver.stamps.last}
	for i, id := range subjects {
		if id.Ref.IsZero() {
			id.Ref = r.identify(id.NetworkID)
		}
		n, noted := d.forwarding.notes[id.Ref]
		sighting := Sighting{Subject: i, Identity: id}
		switch {
		case id.Ref.IsZero():
			continue
		case r.holds(id.Ref):
			sighting.Verdict = Resident
			d.forwarding.followed[id.Ref] = d.now.Add(followFor)
		case !noted:
			continue
		case n.carrier != nil:
			sighting.Verdict = Carried
		default:
			sighting.Ago = d.now.Sub(n.left)
		}
		answer.Sightings = append(answer.Sightings, sighting)
	}
	return answer
}
