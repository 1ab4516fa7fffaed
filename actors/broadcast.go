package actors

import (
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/world"
)

// Nodes of different builds talk to each other, so this value cannot change.
const broadcastListener = "news"

// worldBoard is a [broadcast.Board] that a node's goroutines share.
type worldBoard struct {
	world *world.World
	mu    sync.Mutex
	board broadcast.Board
	// asleep is the part of the regions that sleep in storage, which only the leader announces.
	asleep []byte
}

func (b *worldBoard) view() broadcast.View {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.board.View()
}

func (b *worldBoard) blocks(key region.Key) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.board.Blocks(b.world, key)
}

func (b *worldBoard) receive(from string, share broadcast.Share) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.board.Receive(b.world, from, share, time.Now())
}

// announce sends this node's share of a world to every node, itself included.
func (w *hostedWorld) announce(hosts []*host) {
	var parts []broadcast.Part
	for _, h := range hosts {
		if a := h.summary.Load(); a.loaded {
			parts = append(parts, broadcast.Part{Region: h.key, Figures: a.figures, Shared: a.shared})
		}
	}
	b := &w.board
	b.mu.Lock()
	defer b.mu.Unlock()
	if w.peers.leading() {
		parts = append(parts, broadcast.Part{Figures: b.asleep})
	}
	share, send := b.board.Announce(w.World, w.clock.get().At(w.clock.now()).Hold, parts)
	if !send {
		return
	}
	b.board.Receive(w.World, w.peers.mesh.Address(), share, time.Now())
	w.peers.tellOthers(broadcastListener, share.Encode())
}

func (r *registry) receiveShare(from string, payload []byte) {
	share, err := broadcast.Decode(payload)
	if w := r.get(share.World); w != nil && err == nil {
		w.board.receive(from, share)
	}
}
