package actors

import (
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
