package shard

import (
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// route takes every fresh post as far as it can go now.
func (r *Region) route() {
	for len(r.fresh) > 0 {
		posts, wrote, deepest := r.fresh, false, cause{}
		r.fresh = nil
		for _, p := range posts {
			if r.heldOut(p) {
				r.later = append(r.later, p)
				continue
			}
			if p.ofGame() {
				r.activity++
			}
			switch {
			case r.dormant != nil:
				r.routeDormant(p)
			case p.gone:
				r.returnToSender(p)
			case !p.Target.IsZero():
				r.routeToTarget(p)
			case p.To != r.key:
				r.post(p, p.To)
			case p.Kind == wire.Write && r.patch != nil && r.clock.Hold < HoldWrites:
				wrote, deepest.depth = r.accept(p) || wrote, max(deepest.depth, p.depth)
			default:
				r.arrive(p)
			}
		}
		if wrote {
			r.patch.Land()
			r.collect(deepest)
			r.landed = true
		}
	}
}

// heldOut reports whether a post must wait for a hold to lift because other worlds run on, and must not stir this one.
func (r *Region) heldOut(p *post) bool {
	return r.clock.Hold != HoldNothing && p.ofGame() && r.foreign(p)
}

// foreign reports whether a post has come to this world from another.
func (r *Region) foreign(p *post) bool { return r.patch != nil && p.origin != r.key.World }

func (r *Region) routeToTarget(p *post) {
	trail, known := r.trails[p.Target]
	switch {
	case p.Kind == wire.Arrival && r.foreign(p): // A rider cannot board a mount in another world.
		p.gone = true
		r.returnToSender(p)
	case r.lost[p.Target] != nil && !r.givesUp(p): // It must not overtake those before it.
		r.seek(p)
	case r.patch != nil && r.patch.Has(p.Target):
		r.arrive(p)
	case r.vault[p.Target] != nil:
		r.reachOffline(p)
	case r.givesUp(p):
		p.gone = true
		r.returnToSender(p)
	case known && trail.leadsOn(r.now):
		r.post(p, trail.to)
	case p.hops == 0 && p.To != (region.Key{}) && p.To != r.key:
		r.post(p, p.To)
	default:
		r.seek(p)
	}
}

// arrive deals with a post that has reached the region that it is for.
func (r *Region) arrive(p *post) {
	switch {
	case p.Kind == wire.Receipt:
		r.takeReceipt(p)
	case p.Kind == wire.Order && r.clock.Hold == HoldNothing:
		r.obey(p)
	case p.Kind == wire.Arrival && r.patch == nil:
		r.shelve(p)
	case p.boards() && r.holdsRiders():
		r.later = append(r.later, p)
	case p.Kind == wire.Arrival && (p.Tick <= r.tick || r.foreign(p)):
		if r.accept(p) {
			r.collect(p.cause)
		}
	default:
		r.later = append(r.later, p)
	}
}

// returnToSender deals with a post whose target is certainly gone.
func (r *Region) returnToSender(p *post) {
	switch {
	case p.Kind == wire.Order:
		r.conclude(p, nil, wire.Refuse(wire.Absent, "there is no entity %s", p.Target))
	case r.patch == nil && p.Kind == wire.Message:
		r.post(p, region.Key{World: r.standIn(p.origin), ID: region.HomeOf(p.Target[:])})
	case r.patch == nil, p.Kind == wire.Arrival && r.foreign(p):
		r.post(p, region.Key{World: p.origin, ID: region.HomeOf(p.Target[:])})
	case p.Kind == wire.Arrival:
		r.sendBack(p)
	default:
		r.later = append(r.later, p)
	}
}
