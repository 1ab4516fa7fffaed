package actors

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

const broadcastListener = "news"

// worldBoard is a [broadcast.Board] that a node's goroutines share.
type worldBoard struct {
	world *world.World
	mu    sync.Mutex
	board broadcast.Board
	// asleep is the part of the regions that sleep in storage, which the leader speaks for.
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
func (n *Node) announce(w *servedWorld, hosts []*host) {
	var parts []broadcast.Part
	for _, h := range hosts {
		if a := h.account.Load(); a.loaded {
			parts = append(parts, broadcast.Part{Region: h.key, Figures: a.figures, Shared: a.shared})
		}
	}
	view, b := n.members.View(), &w.board
	b.mu.Lock()
	defer b.mu.Unlock()
	if view.Leader == n.config.Name {
		parts = append(parts, broadcast.Part{Figures: b.asleep})
	}
	share, send := b.board.Announce(w.World, w.clock.get().At(n.now()).Hold, parts)
	if !send {
		return
	}
	b.board.Receive(w.World, n.mesh.Address(), share, time.Now())
	payload := share.Encode()
	for _, member := range view.Members {
		if member.ID != n.id {
			n.mesh.Send(member.Address, broadcastListener, payload)
		}
	}
}

func (n *Node) receiveShare(from string, payload []byte) {
	if share, err := broadcast.Decode(payload); err == nil && n.worlds[share.World] != nil {
		n.worlds[share.World].board.receive(from, share)
	}
}

// countSleepers adds up the figures of the regions that are asleep.
func (n *Node) countSleepers(ctx context.Context, stored []cluster.Info) {
	for name, w := range n.worlds {
		asleep := slices.DeleteFunc(slices.Clone(stored), func(info cluster.Info) bool {
			return info.State != shard.Asleep || info.Fence.Region.World != name
		})
		var parts [][]byte
		for _, sleeper := range n.locator.sleepers.read(ctx, n, asleep) {
			if sleeper.Figures != nil {
				parts = append(parts, sleeper.Figures)
			}
		}
		figures := engine.MergeFigures(w.World, parts)
		w.board.mu.Lock()
		w.board.asleep = figures
		w.board.mu.Unlock()
	}
}
