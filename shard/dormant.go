package shard

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// dormant stands in for the patch of a region whose world this node was not given.
//
// Such a region runs no tick and no handler. It sends its players home, finishes its exchanges with other regions, and
// sleeps. All else it keeps byte for byte, for when the world is hosted again. The players leave through the fence and
// the outbox like any other parcel, so no crash and no later owner can find them in two places.
type dormant struct {
	// rows are the patch's, by key.
	rows map[string][]byte
	// kept holds the entities in rows, and those in the posts that wait for the world.
	kept map[ecs.Ref]bool
	// transient is the last record's flagTransient, which stays true of rows that nothing changes.
	transient byte
	// evicted holds the players whose rows have gone since the last commit.
	evicted []ecs.Ref
}

const wrongNode = "the region is on a node that does not host its world"

// hosts reports whether this node was given a region's world. Storage may hold others.
func (r *Region) hosts(key region.Key) bool {
	return key.World == "" || r.config.Universe.World(key.World) != nil
}

// standIn returns the name of a world if it is hosted, and otherwise that of the first world, which speaks for the
// messages that came from it.
func (r *Region) standIn(world string) string {
	if r.hosts(region.Key{World: world}) {
		return world
	}
	return r.config.Universe.Worlds()[0].Spec().Name
}

// restoreDormant fills an empty region from its rows, and evicts the players among them.
func (r *Region) restoreDormant(stored *image) error {
	d := &dormant{rows: map[string][]byte{}, kept: map[ecs.Ref]bool{}, transient: stored.flags & flagTransient}
	r.dormant, r.tick = d, stored.tick
	for key, value := range stored.rows {
		if ofPatch(key) {
			d.rows[key] = bytes.Clone(value)
			delete(stored.rows, key)
		}
	}
	if err := r.restore(stored); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(d.rows)) {
		id, ok := engine.RowIdentity([]byte(key), d.rows[key])
		if !ok {
			continue
		}
		parcel, player, err := engine.EvictPlayer(r.config.Game, r.key.World, r.tick, d.rows[key])
		if err != nil {
			r.cannotEvict(fmt.Errorf("entity %v: %w", id.Ref, err))
		}
		if !player {
			d.kept[id.Ref] = true
			continue
		}
		delete(d.rows, key)
		r.journal.drop([]byte(key))
		d.evicted = append(d.evicted, id.Ref)
		r.admit(&post{Parcel: parcel, origin: r.key.World})
	}
	return nil
}

func (r *Region) cannotEvict(err error) {
	err = fmt.Errorf("what may be a player stays in a world that is not hosted: %w", err)
	r.ready.Faults = append(r.ready.Faults, err)
}

// routeDormant takes a post as far as it can go without the region's world.
func (r *Region) routeDormant(p *post) {
	here, foreign := p.Target.IsZero() || r.holds(p.Target), p.origin != r.key.World
	switch {
	case p.Target.IsZero() && p.To != r.key:
		r.post(p, p.To)
	case p.Kind == wire.Arrival && !p.Target.IsZero() && foreign: // A rider cannot board a mount in another world.
		p.gone = true
		r.returnToSender(p)
	case p.Kind == wire.Arrival:
		if r.evictArriving(p.Parcel) {
			r.dismiss(p)
		} else {
			r.keep(p)
		}
	case p.gone:
		r.returnToSender(p)
	case !here:
		r.routeToTarget(p)
	case p.Kind == wire.Order:
		r.refuseDormant(p)
	case p.Kind == wire.Message && foreign && !engine.Waits(r.config.Game, p.Parcel, true):
		p.gone = true
		r.returnToSender(p)
	default:
		r.keep(p)
	}
}

// evictArriving reports whether an arrival has players in it. If so, new posts have taken over all that it carried.
func (r *Region) evictArriving(arrival wire.Parcel) bool {
	parcels, err := engine.EvictArriving(r.config.Game, r.key, arrival)
	if err != nil {
		r.cannotEvict(err)
	}
	for _, parcel := range parcels {
		r.admit(&post{Parcel: parcel, origin: r.key.World})
	}
	return len(parcels) > 0
}

// keep has a post wait until the world is hosted.
func (r *Region) keep(p *post) {
	r.later = append(r.later, p)
	for _, id := range p.Carries {
		r.dormant.kept[id.Ref] = true
		r.endSearch(id.Ref)
	}
}

// refuseDormant ends an order that needs the region's world. A login that is refused as absent is made again, and then
// finds its player at home.
func (r *Region) refuseDormant(p *post) {
	order, err := DecodeOrder(p.Body)
	player, joining := p.joining()
	switch {
	case err != nil:
		r.keepUnread(p, err)
	case joining && !r.evictArriving(player):
		r.keep(p)
	case order.Task == taskLogin && !joining:
		r.conclude(p, nil, wire.Refuse(wire.Exists, "%v is an entity of world %q, which is not hosted",
			p.Target, r.key.World))
	default:
		r.updateTrails(p, func(t *trail) { t.carrier, t.left = nil, r.now })
		r.conclude(p, nil, r.errDormant())
	}
}

func (r *Region) errDormant() error {
	return wire.Refuse(wire.Absent, "world %q is not hosted", r.key.World)
}

// writeDormant adds to a commit what the patch would.
func (r *Region) writeDormant(c *Commit, header *recordHeader) {
	d := r.dormant
	header.flags = header.flags&^flagTransient | d.transient
	for _, ref := range d.evicted {
		c.Meta = append(c.Meta, MetaChange{Ref: ref})
	}
	if d.evicted = nil; c.Snapshot {
		for _, key := range slices.Sorted(maps.Keys(d.rows)) {
			r.journal.set([]byte(key), d.rows[key])
		}
	}
	if c.State == Asleep {
		c.WakeAt = 1 // Only its world can tell whether it has work, so it wakes as soon as that is hosted.
	}
}

// drained reports whether a dormant region has sent on, and seen acknowledged, all that it will.
func (r *Region) drained() bool {
	return len(r.fresh) == 0 && len(r.lost) == 0 && len(r.unacknowledgedPosts()) == 0
}
