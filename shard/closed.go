package shard

import (
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// closedRegion is the role of a region whose world has been deleted.
//
// It sends its visitors back and drops all else, in one commit. From then on it holds nothing: it turns back whatever
// reaches it, finishes its exchanges with other regions, and retires. A parcel that comes later still makes the region
// again, in this same role, so no sender needs to know that the world has gone.
type closedRegion struct {
	d *delivery
	// dropped holds the entities whose rows have gone since the last commit.
	dropped []ecs.Ref
}

func loadClosed(d *delivery, stored *image) (*closedRegion, error) {
	r := &closedRegion{d: d}
	d.clock.last, d.router.holds = stored.tick, func(ecs.Ref) bool { return false }
	d.holdings.residents = func(func(wire.Identity)) {}
	return r, d.restore(stored, func(key, value []byte) error { return r.dropRow(key, value, stored.transient()) }, nil)
}

func (r *closedRegion) dropRow(key, value []byte, transient bool) error {
	d := r.d
	parcels, err := engine.SalvageRow(d.config.Universe, d.config.Game, key, value, d.clock.last, transient)
	if id, ok := engine.RowIdentity(key, value); ok {
		r.dropped = append(r.dropped, id.Ref)
	}
	d.saver.journal.drop(key)
	d.saver.wantCommit = true
	r.send(parcels...)
	return err
}

func (r *closedRegion) send(parcels ...wire.Parcel) {
	for _, parcel := range parcels {
		r.d.enqueue(&queued{Parcel: parcel, origin: r.d.key.World})
	}
}

// replace has some parcels take over all that is kept of another.
func (r *closedRegion) replace(p *queued, with ...wire.Parcel) {
	r.d.inbox.remove(p)
	r.d.forwarding.handedOver(p, r.d.now)
	r.send(with...)
}

func (r *closedRegion) work() {
	for r.d.ackNow = true; len(r.d.inbox.fresh) > 0; {
		for _, p := range r.d.inbox.takeFresh() {
			r.route(p)
		}
	}
}

func (r *closedRegion) route(p *queued) {
	d := r.d
	own, inward := p.origin == d.key.World, p.Target.IsZero() && p.To.World == d.key.World
	switch {
	case p.boards() && own, inward && (p.Kind == wire.Arrival || p.Kind == wire.Write):
		r.salvage(p)
	case p.boards(): // A rider cannot board a mount in another world.
		d.router.bounce(p)
	case !d.router.route(p):
	case p.Kind == wire.Order && !p.gone:
		r.refuse(p)
	case p.Kind == wire.Order || !own:
		d.router.bounce(p)
	default:
		r.turnBack(p)
	}
}

func (r *closedRegion) salvage(p *queued) {
	if parcels, err := engine.Salvage(r.d.config.Universe, r.d.config.Game, p.Parcel); err != nil {
		r.d.unread.keep(p, err)
	} else {
		r.replace(p, parcels...)
	}
}

// turnBack returns one of the world's own messages, since its sender may be a visitor who has left. If both ends have
// gone with the world, so does the message.
func (r *closedRegion) turnBack(p *queued) {
	if back, ok := engine.ReturnMessage(r.d.config.Game, p.Parcel); ok {
		r.replace(p, back)
	} else {
		r.replace(p)
	}
}

// refuse ends an order that needs the region's world. A login that is refused as absent is made again, and then finds
// its player at home.
func (r *closedRegion) refuse(p *queued) {
	var players []wire.Parcel
	_, err := DecodeOrder(p.Body)
	if player, joining := p.joining(); joining {
		players, err = engine.EvictArriving(r.d.config.Game, r.d.key, player)
	}
	if err != nil {
		r.d.unread.keep(p, fmt.Errorf("an order for a world that was deleted: %w", err))
		return
	}
	r.d.forwarding.handedOver(p, r.d.now)
	r.d.finishOrder(p, nil, errDeleted)
	r.send(players...)
}

var errDeleted = wire.Refuse(wire.Absent, "the world has been deleted")

func (r *closedRegion) save(c *Commit) {
	for _, ref := range r.dropped {
		c.Meta = append(c.Meta, MetaChange{Ref: ref})
	}
	r.dropped = nil
	r.d.saver.retireIfEmpty(c)
}

// spent reports whether the region has nothing left to store.
func (r *closedRegion) spent() bool {
	for _, c := range r.d.outbox.channels {
		if c.hasStream() {
			return false
		}
	}
	return r.d.inbox.count == 0 && r.d.requests.empty()
}

func (r *closedRegion) tidy() {
	if r.d.quiet() && r.spent() {
		r.d.saver.stop(Asleep, false)
	}
}

func (r *closedRegion) read(ticket Ticket, edit *wire.Edit) {
	if edit.Verb.OnEntity() {
		r.d.router.redirect(ticket, edit.Ref)
	} else {
		r.d.saver.reply(ticket, nil, errDeleted)
	}
}

func (r *closedRegion) describe(status *Status) {
	status.Settled = len(r.d.inbox.fresh) == 0 && len(r.d.router.lookups) == 0 && r.d.outbox.count == 0
}

func (r *closedRegion) receive(e Envelope) { r.d.receive(e) }
func (r *closedRegion) list(ticket Ticket) { r.d.saver.reply(ticket, nil, errDeleted) }
func (r *closedRegion) input(wire.Input)   {}

// Erase returns the commit that retires a region of a deleted world at once, or nil if it has something to send first.
// It is only for a region that was asleep before this fence, since nothing has lately left such a one. Give it no
// records for a region that has never run. Its stamp is above closed, which is that of the deletion.
func Erase(config Config, fence Fence, seq uint64, records [][]byte, now time.Time, closed uint64) *Commit {
	d := newDelivery(config, fence, now)
	d.saver.stamps.hear(closed)
	r := &closedRegion{d: d}
	if len(records) > 0 {
		stored, err := fold(fence.Region, seq, records)
		if err == nil {
			r, err = loadClosed(d, stored)
		}
		if err != nil || !r.spent() {
			return nil
		}
	}
	d.saver.seq, r.dropped = seq, nil
	d.saver.stop(Asleep, false)
	return d.commit(r)
}
