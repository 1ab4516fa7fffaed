package actors

import (
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	envelopeListener = "envelopes"
	// maxParked bounds the bytes of envelopes that wait for a newer plan.
	maxParked = 16 << 20
)

// send takes an envelope to the node that the plan names. It may be lost.
func (n *Node) send(e shard.Envelope) {
	switch owner, ok := n.members.View().Owner(e.To); {
	case !ok:
		n.members.Want(e.To)
		n.park(e)
	case owner.ID == n.id:
		n.deliver(e)
	default:
		n.mesh.Send(owner.Address, envelopeListener, e.Encode())
	}
}

func (n *Node) receiveEnvelope(from string, payload []byte) {
	e, err := shard.DecodeEnvelope(payload)
	if err != nil {
		n.log.Warn("dropped an envelope", "from", from, "error", err)
		return
	}
	n.deliver(e)
}

func (n *Node) deliver(e shard.Envelope) {
	if h := n.host(e.To); h != nil {
		h.offer(&e, e.Size())
	} else {
		n.park(e)
	}
}

func (n *Node) park(e shard.Envelope) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.parkedSize < maxParked {
		n.parked, n.parkedSize = append(n.parked, e), n.parkedSize+e.Size()+messageSize
	}
}

// unpark sends on what was waiting for a new plan, and what may have gone to a region's former owner.
func (n *Node) unpark() {
	n.mu.Lock()
	parked := n.parked
	n.parked, n.parkedSize = nil, 0
	n.mu.Unlock()
	for _, e := range parked {
		n.send(e)
	}
	for _, h := range n.hosted() {
		h.offer(errand(func(r *shard.Region) { r.Resend() }), 0)
	}
}

func (n *Node) sendInput(in *wire.Input) {
	switch owner, ok := n.members.View().Owner(in.To); {
	case !ok:
		n.members.Want(in.To)
	case owner.ID == n.id:
		n.deliverInput(*in)
	default:
		payload := make(wire.Writer, 0, 128+len(in.Value))
		payload.Input(in)
		n.mesh.Send(owner.Address, inputListener, payload)
	}
}

func (n *Node) receiveInput(_ string, payload []byte) {
	r := wire.Reader{Rest: payload}
	if in := r.Input(); r.Err == nil {
		n.deliverInput(in)
	}
}

func (n *Node) deliverInput(in wire.Input) {
	if h := n.host(in.To); h != nil {
		h.offer(errand(func(r *shard.Region) { r.Input(in) }), len(in.Value))
	}
}

// relay sends on what a region has for players' sessions, and the inputs of players who have left it.
func (n *Node) relay(ready *shard.Ready) {
	for i := range ready.Inputs {
		n.sendInput(&ready.Inputs[i])
	}
	for i := range ready.Notices {
		notice := &ready.Notices[i]
		var payload wire.Writer
		payload.Notice(notice)
		for _, member := range n.members.View().Members {
			if notice.Kind == wire.Chat || member.ID == notice.To.Node {
				n.mesh.Send(member.Address, noticeListener, payload)
			}
		}
	}
}
