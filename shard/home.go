package shard

import (
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// obey does this region's part of an order.
func (r *Region) obey(p *post) {
	order, err := DecodeOrder(p.Body)
	switch {
	case err != nil:
		r.keepUnread(p, err)
	case r.patch == nil:
		r.claim(p, &order)
	case order.Task == TaskInject:
		r.inject(p, &order)
	case order.Task == taskLogin || order.Task == taskLogout || order.Task == taskAct:
		r.play(p, &order)
	default:
		reply, err := r.apply(&order.Edit)
		r.conclude(p, reply, err)
		r.settleIn(p)
		r.collect(p.cause)
		r.activity++
	}
}

func (r *Region) inject(p *post, order *Order) {
	if !order.Parcel.Target.IsZero() {
		r.conclude(p, nil, nil)
		r.admit(&post{Parcel: order.Parcel, origin: r.key.World})
		return
	}
	_, err := r.patch.Accept(order.Parcel)
	if isUnreadable(err) && order.Parcel.Kind == wire.Write {
		// It was exported while it waited for another build, and goes on waiting.
		r.admit(&post{Parcel: order.Parcel, origin: r.key.World})
		err = nil
	}
	r.patch.Land()
	r.conclude(p, nil, err)
	r.settleIn(p)
	r.collect(p.cause)
	r.activity++
}

// claim starts on an order that needs a UUID to itself, at that UUID's home. Such orders pass here one at a time:
// each that is granted leaves the entity in the vault or the outbox, where the inquiry for the next will find it.
func (r *Region) claim(p *post, order *Order) {
	switch ref := order.Edit.Ref; {
	case r.vault[ref] == nil:
		p.claim = ref
		r.seek(p)
	case order.Task == taskLogin:
		r.addPlayer(p, order)
	case order.Task == TaskReplacePlayer:
		r.storePlayer(p, order)
	default:
		r.conclude(p, nil, wire.Refuse(wire.Exists, "%s exists already, as an offline player", ref))
	}
}

// grant carries on with a claim on a UUID that no entity has.
func (r *Region) grant(p *post) {
	order, _ := DecodeOrder(p.Body) // obey has read it.
	switch order.Task {
	case TaskClaim:
		if order.Task = TaskEdit; order.Parcel.Kind != 0 {
			order.Task = TaskInject
		}
		r.passOn(p, order.parcel())
	case taskLogin:
		r.addPlayer(p, &order)
	default:
		r.storePlayer(p, &order)
	}
}

// passOn ends a claim by sending its order on in another form.
func (r *Region) passOn(p *post, order wire.Parcel) {
	p.Parcel, p.claim = order, [16]byte{}
	r.carry(p)
	r.post(p, p.To)
}

// deny ends a claim on the UUID of an entity that is resident in a region.
func (r *Region) deny(p *post, at region.Key) {
	if order, _ := DecodeOrder(p.Body); order.Task == taskLogin {
		r.takeOver(p, at)
		return
	}
	r.conclude(p, nil, wire.Refuse(wire.Exists, "entity %s exists already, in world %q", p.claim, at.World))
}

// conclude ends an order, and sends its outcome to its key's home.
func (r *Region) conclude(p *post, reply []byte, err error) {
	order, _ := DecodeOrder(p.Body)
	r.noteNewer(err)
	r.dismiss(p)
	r.span("order", p)
	body := append(wire.Writer{}, order.Key[:]...)
	NewOutcome(r.key, reply, err).Encode(&body)
	r.admit(&post{Parcel: wire.Parcel{Kind: wire.Receipt, To: order.Key.Home(), Body: body}, cause: p.cause})
}
