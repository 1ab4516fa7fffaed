package shard

import (
	"cmp"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// home is the role of the cluster's own homes, which are in no world and run no ticks. A home is the one place that
// decides about the names in its share: whether an order's key has been used, and who may have a UUID.
//
// Orders that need a UUID to themselves, such as spawns and logins, claim it here one at a time. Each that is granted
// leaves its entity in the player store or the outbox, where the lookup for the next will find it.
type home struct {
	d       *delivery
	share   region.Share
	players playerStore
}

func newHome(d *delivery) *home {
	h := &home{d, region.FirstShare(d.key.ID), playerStore{d: d, holders: map[ecs.Ref][]byte{}}}
	d.router.holds, d.router.decideClaim = h.players.has, h.decideClaim
	d.holdings.residents = refsIn(h.players.holders)
	return h
}

func loadHome(d *delivery, stored *image) (*home, error) {
	h := newHome(d)
	return h, d.restore(stored, nil, h.restoreRow)
}

func (h *home) restoreRow(key, value []byte) error {
	name, row := wire.Reader{Rest: key[1:]}, wire.Reader{Rest: value}
	if key[0] == rowShare {
		h.share.Of = int(min(row.Uint(), region.MaxHomes))
	} else {
		ref := name.Ref()
		h.players.holders[ref] = row.Bytes()
		h.players.rerank(ref)
	}
	return cmp.Or(name.Err, row.Err)
}

func (h *home) save(c *Commit) {
	if !c.Snapshot { // Changes are in the journal already.
		return
	}
	if h.players.saveAll(); h.share.Of > region.Homes {
		saveShare(&h.d.saver.journal, h.share)
	}
}

func (h *home) tidy() {
	if h.d.imported.frozen { // The import has listed the homes.
		return
	}
	if wanted := h.d.config.Homes; wanted != nil && h.share.Of != 0 && h.share.Of < min(wanted(), region.MaxHomes) {
		h.split()
	}
}

func (h *home) receive(e Envelope) { h.d.receive(e) }
func (h *home) describe(*Status)   {}

func (h *home) work() {
	d := h.d
	for d.ackNow = true; len(d.inbox.fresh) > 0; {
		for _, p := range d.inbox.takeFresh() {
			switch {
			case !d.router.route(p):
			case p.gone:
				d.router.bounce(p)
			case !p.Target.IsZero():
				h.reachOffline(p)
			case p.Kind == wire.Receipt:
				h.takeReceipt(p)
			case p.Kind == wire.Order:
				h.claim(p)
			case p.Kind == wire.Handover:
				h.takeHandover(p)
			case p.Kind == wire.Arrival:
				if len(p.Carries) == 0 || !h.passedOn(p, p.Carries[0].Ref) {
					h.players.takeLeaver(p)
				}
			default:
				d.inbox.postpone(p)
			}
		}
	}
}

func (h *home) takeReceipt(p *queued) {
	if key, _ := readReceipt(p); h.d.requests.byKey[key] != nil || !h.passedOn(p, key) {
		h.d.requests.takeReceipt(p)
	}
}

// claim starts on an order that needs a UUID to itself.
func (h *home) claim(p *queued) {
	order, err := DecodeOrder(p.Body)
	switch ref := order.Edit.Ref; {
	case err != nil:
		h.d.unread.keep(p, err)
	case h.passedOn(p, ref), h.heldBack(p):
	case !h.players.has(ref):
		p.claim = ref
		h.d.router.lookUp(p)
	case order.Task == taskLogin || order.Task == TaskReplacePlayer:
		h.grant(p, &order)
	default:
		h.d.finishOrder(p, nil, wire.Refuse(wire.Exists, "%s exists already, as an offline player", ref))
	}
}

// decideClaim goes on with a claim, now that it is known whether any entity has its UUID.
func (h *home) decideClaim(p *queued, found Finding) {
	switch order, _ := DecodeOrder(p.Body); { // claim has read it.
	case h.passedOn(p, p.claim), h.heldBack(p): // The home has split since, or been frozen.
	case found.Verdict == Absent:
		h.grant(p, &order)
	case order.Task == taskLogin:
		// It takes the player over. Should they log out first, it follows them home and starts again.
		h.passOn(p, wire.Parcel{Kind: wire.Order, To: found.Region, Target: p.claim, Body: p.Body})
	default:
		h.d.finishOrder(p, nil,
			wire.Refuse(wire.Exists, "entity %s exists already, in world %q", p.claim, found.Region.World))
	}
}

func (h *home) grant(p *queued, order *Order) {
	switch order.Task {
	case TaskClaim:
		if order.Task = TaskEdit; order.Parcel.Kind != 0 {
			order.Task = TaskInject
		}
		h.passOn(p, order.parcel())
	case taskLogin:
		h.logIn(p, order)
	default:
		h.d.finishOrder(p, nil, h.players.saveDocument(order.Edit.Body))
	}
}

// passOn ends a claim by sending its order on in another form.
func (h *home) passOn(p *queued, order wire.Parcel) {
	p.Parcel, p.claim = order, ecs.Ref{}
	h.d.forwarding.carry(p, region.Key{})
	h.d.forward(p, p.To)
}

// logIn sends a player who is in no world to theirs, inside the login itself. Their mail follows.
func (h *home) logIn(p *queued, order *Order) {
	player, err := readLogin(order)
	if err == nil {
		order.Parcel, err = engine.AddPlayer(h.d.config.Universe, &h.players, player, order.Edit.World, h.d.now)
	}
	if err != nil {
		if isUnreadable(err) && !h.d.unread.noteNewer(err) {
			h.d.ready.Faults = append(h.d.ready.Faults, fmt.Errorf("a login was refused: %w", err))
		}
		h.d.finishOrder(p, nil, err)
		return
	}
	order.Site = order.Parcel.To
	h.passOn(p, wire.Parcel{Kind: wire.Order, To: order.Site, Carries: order.Parcel.Carries, Body: order.Encode()})
}

// reachOffline deals with a parcel for an offline player.
func (h *home) reachOffline(p *queued) {
	if p.Kind != wire.Order {
		h.players.takeMail(p)
	} else if order, _ := DecodeOrder(p.Body); order.Task == taskLogin {
		if !h.heldBack(p) {
			h.logIn(p, &order)
		}
	} else if order.Task == TaskEdit {
		h.d.finishOrder(p, nil, h.players.edit(&order.Edit, p.cause))
	} else {
		h.d.finishOrder(p, nil, errOffline(p.Target))
	}
}

func (h *home) read(ticket Ticket, edit *wire.Edit) {
	if h.players.has(edit.Ref) {
		h.d.saver.reply(ticket, nil, errOffline(edit.Ref))
	} else {
		h.d.router.redirect(ticket, edit.Ref)
	}
}

func (h *home) input(in wire.Input) {
	if h.players.has(in.Player) {
		h.d.saver.notify(wire.Notice{Kind: wire.LoggedOut, To: in.Session, Text: "the player is offline"})
	}
}

func (h *home) list(ticket Ticket) {
	h.replyListing(ticket, func() ([]byte, error) {
		var reply listing
		err := h.players.documents(reply.add)
		return reply, err
	})
}

// mailFrom returns the lines of the messages from a world that wait for offline players.
func (h *home) mailFrom(origin string) []byte {
	var reply lines
	d, w := h.d, h.d.config.Universe.World(origin)
	add := func(p *queued) {
		if p.Kind == wire.Message && d.config.standIn(p.origin) == origin && w != nil {
			reply.add(engine.ExportParcel(w, p.Parcel))
		}
	}
	d.eachWaiting(add)
	for _, p := range d.outbox.parcels() {
		if d.forwarding.notes[p.Target].carrier != nil { // It follows a player who is logging in.
			add(p)
		}
	}
	return reply.body
}
