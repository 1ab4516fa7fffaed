package shard

import (
	"bytes"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
)

// This file is a region's part in an import. Whichever node drives that may repeat any batch, however late: a region
// commits each together with its place in the import, and refuses those of an import that is over.

// Import takes one batch of an import, and replies once its effect is durable. A batch that comes too early or too
// late is refused as [wire.Absent]: its sender must read again how far the import has come.
func (r *Region) Import(ticket Ticket, batch wire.Batch) {
	if r.d.saver.stopped() {
		r.d.saver.turnAway(ticket, "the region is moving")
		return
	}
	r.d.saver.stamps.hear(batch.Stamp)
	r.d.lastActive = r.d.now
	switch role := r.role.(type) {
	case *mapRegion:
		role.takeBatch(ticket, batch)
	case *home:
		role.takeBatch(ticket, batch)
	default:
		r.d.saver.turnAway(ticket, wrongNode)
	}
}

var errOutOfStep = wire.Refuse(wire.Absent, "the region is at another step of the import")

// importCursor is a region's place in the last import that reached it.
type importCursor struct {
	id uint64
	// number is that of the last batch that it took.
	number uint64
	// These are for the cluster's homes. One that is frozen decides no claim, and does not split.
	frozen, cleared bool
}

func (c *importCursor) save(journal *rows) {
	if c.id != 0 {
		journal.put([]byte{rowImport}, func(w *wire.Writer) {
			w.Uint(c.id)
			w.Uint(c.number)
			w.Bool(c.frozen)
			w.Bool(c.cleared)
		})
	}
}

func (c *importCursor) restore(r *wire.Reader) error {
	*c = importCursor{r.Uint(), r.Uint(), r.Bool(), r.Bool()}
	return r.Err
}

// follow forgets an import that a world's clock shows to be over, so that the region may retire.
func (c *importCursor) follow(last wire.Import) {
	if last.ID > c.id || last.ID == c.id && !last.Active() {
		*c = importCursor{}
	}
}

// putOnce has put carry out a batch if that is the next, and replies.
func (d *delivery) putOnce(ticket Ticket, batch wire.Batch, put func(*wire.Reader)) {
	body := wire.Reader{Rest: batch.Body}
	if d.imported.id != batch.Import {
		d.imported = importCursor{}
	}
	if batch.Number > d.imported.number+1 { // Storage has gone back.
		d.saver.reply(ticket, nil, errOutOfStep)
		return
	}
	if batch.Number == d.imported.number+1 {
		d.imported.id, d.imported.number = batch.Import, batch.Number
		d.imported.save(&d.saver.journal)
		put(&body)
	}
	d.saver.reply(ticket, nil, body.Err)
}

func (m *mapRegion) takeBatch(ticket Ticket, batch wire.Batch) {
	d, stage := m.d, wire.Writing
	if batch.Step == wire.Clear {
		stage = wire.Clearing
	}
	switch known := d.clock.Import; {
	case known.ID > batch.Import || known.ID == batch.Import && known.Stage > stage:
		d.saver.reply(ticket, nil, errOutOfStep)
	case known.ID < batch.Import || known.Stage < stage || d.clock.Paused && !d.clock.resting():
		d.saver.turnAway(ticket, "the region is not ready for the import")
	case batch.Step == wire.Clear:
		m.clear()
		d.saver.reply(ticket, nil, nil)
	default:
		d.putOnce(ticket, batch, m.put)
	}
}

// put gives the patch some parcels. One for an entity is routed like any other, and one that the patch cannot read
// waits for a build that can.
func (m *mapRegion) put(body *wire.Reader) {
	d := m.d
	for len(body.Rest) > 0 {
		parcel := body.ParcelFor(d.key.World)
		if body.Err != nil {
			break
		}
		if parcel.Target.IsZero() {
			if _, err := m.patch.Accept(parcel); err == nil {
				for _, id := range parcel.Carries {
					d.holdings.admit(wire.Identity{Ref: id.Ref})
					d.router.arrived(id.Ref)
				}
				continue
			}
		}
		parcel.Body = bytes.Clone(parcel.Body)
		d.enqueue(&queued{Parcel: parcel, origin: d.key.World})
	}
	m.patch.Land()
	m.collect(cause{})
	m.ghosts.blocksChanged = true
	d.activity++
}

// clear sends the region's players home, and ends it with a commit that has nothing of the patch. Its next owner so
// starts from an empty one, as after a crash, and tells neighbours and watchers.
func (m *mapRegion) clear() {
	d := m.d
	if m.route(); m.saver.empty() && !m.saver.unsaved && d.inbox.count == 0 {
		return
	}
	for _, ref := range sortedRefs(d.router.lookups) { // Their targets are in parcels that the hold keeps waiting.
		l := d.router.lookups[ref]
		if l.parcels = slices.DeleteFunc(l.parcels, m.discard); len(l.parcels) == 0 {
			delete(d.router.lookups, ref)
		}
	}
	d.inbox.later = slices.DeleteFunc(d.inbox.later, m.discard)
	d.unread.parcels = slices.DeleteFunc(d.unread.parcels, m.discard)
	if m.patch.HasPlayers() {
		m.patch.Save(false, m.evict)
	}
	m.saver.discarded = true
	d.saver.stop(Released, false)
}

// evict logs out the entity in a row, if it is a player.
func (m *mapRegion) evict(row wire.Row) {
	if _, connected := m.patch.Whereabouts(row.Entity.Ref); !connected {
		return
	}
	d := m.d
	parcel, player, err := engine.EvictPlayer(d.config.Game, d.key.World, d.clock.last, row.Value)
	if err != nil {
		d.ready.Faults = append(d.ready.Faults, err)
	} else if player {
		d.enqueue(&queued{Parcel: parcel, origin: d.key.World})
	}
}

// discard drops a waiting parcel, and reports that it has, if that is a part of the world or would add an entity to it.
// Players in it go home.
func (m *mapRegion) discard(p *queued) bool {
	if len(p.Carries) == 0 && (m.foreign(p) || !p.ofGame()) {
		return false
	}
	d, arrival := m.d, p.Parcel
	if player, ok := p.joining(); ok {
		arrival = player
	}
	if arrival.Kind == wire.Arrival {
		parcels, err := engine.EvictArriving(d.config.Game, d.key, arrival)
		if err != nil {
			d.ready.Faults = append(d.ready.Faults, err)
		}
		for _, parcel := range parcels {
			if parcel.To != d.key {
				d.enqueue(&queued{Parcel: parcel, origin: d.key.World})
			}
		}
	}
	if p.Kind == wire.Order {
		d.finishOrder(p, nil, wire.Refuse(wire.Unavailable, "the world was replaced by an import"))
	} else {
		d.inbox.remove(p)
	}
	return true
}

func (h *home) takeBatch(ticket Ticket, batch wire.Batch) {
	d, cursor := h.d, &h.d.imported
	switch {
	case batch.Step == wire.Freeze || batch.Step == wire.Thaw:
		h.setFrozen(ticket, batch)
	case batch.Import != cursor.id:
		d.saver.reply(ticket, nil, errOutOfStep)
	case !cursor.frozen: // It has had all of this import.
		d.saver.reply(ticket, nil, nil)
	case batch.Step == wire.Compare:
		d.saver.reply(ticket, h.players.compare(&wire.Reader{Rest: batch.Body}), nil)
	case batch.Step == wire.Put:
		d.putOnce(ticket, batch, h.players.put)
	default:
		if !cursor.cleared {
			h.dropMail(string(batch.Body))
			cursor.cleared = true
			cursor.save(&d.saver.journal)
		}
		d.saver.reply(ticket, nil, nil)
	}
}

// setFrozen replies as a listing does. A freeze first waits for the entities that the home has sent to reach their
// regions, where the import will look for them.
func (h *home) setFrozen(ticket Ticket, batch wire.Batch) {
	d, cursor, freeze := h.d, &h.d.imported, batch.Step == wire.Freeze
	if batch.Import < cursor.id {
		d.saver.reply(ticket, nil, errOutOfStep)
		return
	}
	if batch.Import > cursor.id || cursor.frozen && !freeze {
		*cursor = importCursor{id: batch.Import, frozen: freeze}
		cursor.save(&d.saver.journal)
		d.inbox.retryPostponed()
		for _, ref := range sortedRefs(d.router.lookups) { // What was absent before the import may not be after it.
			d.router.endLookup(ref)
		}
	}
	carries := func(p *queued) bool { return len(p.Carries) > 0 }
	if cursor.frozen && slices.ContainsFunc(d.outbox.parcels(), carries) {
		d.saver.turnAway(ticket, "a login or a spawn has yet to reach its region")
		return
	}
	h.replyListing(ticket, func() ([]byte, error) { return nil, nil })
}

// heldBack has an order that claims a UUID wait, if the home is frozen, and reports whether it did.
func (h *home) heldBack(p *queued) bool {
	if h.d.imported.frozen {
		p.claim = ecs.Ref{}
		h.d.inbox.postpone(p)
	}
	return h.d.imported.frozen
}

// dropMail drops the messages from a world that wait for offline players. They are a part of that world.
func (h *home) dropMail(origin string) {
	inbox := &h.d.inbox
	for _, ref := range sortedRefs(inbox.mail) {
		inbox.mail[ref] = slices.DeleteFunc(inbox.mail[ref], func(p *queued) bool {
			if h.d.config.standIn(p.origin) != origin {
				return false
			}
			inbox.remove(p)
			inbox.mailCount--
			return true
		})
		if len(inbox.mail[ref]) == 0 {
			delete(inbox.mail, ref)
		}
	}
}

// put stores some players, each given as a UUID and a binary form.
func (s *playerStore) put(body *wire.Reader) {
	for len(body.Rest) > 0 {
		if ref, holder := body.Ref(), body.Bytes(); body.Err == nil {
			s.keep(ref, bytes.Clone(holder))
		}
	}
}

// compare returns a [wire.Likeness] for each of some players, given as to put.
func (s *playerStore) compare(body *wire.Reader) (reply []byte) {
	for len(body.Rest) > 0 {
		reply = append(reply, s.likeness(body.Ref(), body.Bytes()))
	}
	return reply
}

func (s *playerStore) likeness(ref ecs.Ref, holder []byte) wire.Likeness {
	switch {
	case !s.has(ref):
		return wire.NoSuchPlayer
	case bytes.Equal(s.holders[ref], holder):
		return wire.SamePlayer
	}
	components := s.d.config.Game.Components()
	stored, _ := s.document(ref) // One who cannot be read is like no other.
	if h, err := components.DecodeBinary(holder, false); err == nil && bytes.Equal(stored, verbatim.Player(components, h)) {
		return wire.SamePlayer
	}
	return wire.OtherPlayer
}
