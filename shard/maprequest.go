package shard

import (
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// mapRequests carries out callers' reads and orders on a patch.
type mapRequests struct {
	d     *delivery
	world *world.World
	patch engine.Patch
}

// execute carries out an order, and sends its outcome home. It reports whether the order reached the patch.
func (q *mapRequests) execute(p *queued) bool {
	order, err := DecodeOrder(p.Body)
	if err == nil && order.Task == taskLogin && order.Parcel.Kind == wire.Arrival {
		_, err = q.patch.Accept(order.Parcel) // The login carries its player.
	}
	if err != nil {
		q.d.unread.keep(p, err)
		return false
	}
	var reply []byte
	switch order.Task {
	case TaskInject:
		err = q.inject(order.Parcel)
	case taskLogin:
		reply, err = q.connect(&order)
	case taskLogout, taskAct:
		err = q.play(&order)
	default:
		reply, err = q.apply(&order.Edit)
	}
	q.d.finishOrder(p, reply, err)
	return order.Task != TaskInject || order.Parcel.Target.IsZero()
}

func (q *mapRequests) apply(edit *wire.Edit) ([]byte, error) {
	if edit.NetworkID != 0 && q.d.router.identify(edit.NetworkID) != edit.Ref {
		return nil, wire.Refuse(wire.Absent, "there is no entity with network id %d", edit.NetworkID)
	}
	return q.patch.Apply(edit)
}

// inject puts an imported parcel into the world. One that is for an entity is routed like any other. So is a write
// that was exported while it waited for another build: it goes on waiting.
func (q *mapRequests) inject(parcel wire.Parcel) error {
	if parcel.Target.IsZero() {
		_, err := q.patch.Accept(parcel)
		if q.patch.Land(); !isUnreadable(err) || parcel.Kind != wire.Write {
			return err
		}
	}
	q.d.enqueue(&queued{Parcel: parcel, origin: q.d.key.World})
	return nil
}

func (q *mapRequests) connect(login *Order) ([]byte, error) {
	player, err := readLogin(login)
	if err != nil {
		return nil, err
	}
	presence, networkID, err := q.patch.Connect(player)
	var reply wire.Writer
	reply.Uint(networkID)
	reply.Text(presence.Username)
	return reply, err
}

func (q *mapRequests) play(order *Order) error {
	body := wire.Reader{Rest: order.Edit.Body}
	switch in := body.Input(); {
	case body.Err != nil:
		return body.Err
	case order.Task == taskAct:
		return q.patch.Act(&in)
	default:
		q.patch.Disconnect(in.Player, in.Session)
		return nil
	}
}

func (q *mapRequests) read(ticket Ticket, edit *wire.Edit) {
	if edit.Verb.OnEntity() && !q.patch.Has(edit.Ref) {
		q.d.router.redirect(ticket, edit.Ref)
		return
	}
	q.d.lastActive = q.d.now
	body, err := q.apply(edit)
	q.d.saver.reply(ticket, body, err)
}

func (q *mapRequests) list(ticket Ticket) {
	var reply listing
	q.patch.Documents(reply.add)
	for _, ref := range sortedRefs(q.d.forwarding.notes) {
		reply.add([]byte(ref.String()))
	}
	q.d.saver.reply(ticket, reply, nil)
}
