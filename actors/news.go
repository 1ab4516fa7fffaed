package actors

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	newsListener = "news"
	// newsLife is how long a silent node's figures still count.
	newsLife = 3 * time.Second
)

// news is what every region of a world hears: its figures and its world-wide state. Each node sends its share to the
// others once a tick, so the cost does not grow with the number of regions.
type news struct {
	mu sync.Mutex
	// shares holds each node's part of the figures, by address.
	shares map[string]share
	// asleep is the part of the regions in storage, which the leader speaks for.
	asleep          []byte
	figures, shared []byte
	// informed is set once the world-wide state has been heard, even if there is none.
	informed bool
	// spoke is set while this node's last share was not empty.
	spoke bool
}

type share struct {
	figures []byte
	heard   time.Time
}

func (s *news) latest() (figures, shared []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.figures, s.shared
}

// sharedHome returns the region where world-wide state lives.
func (w *servedWorld) sharedHome() region.Key { return region.Key{World: w.name, ID: region.Home(0)} }

// awaitsShared reports whether a region must not run yet, because its systems would read defaults for world-wide state.
func (h *host) awaitsShared() bool {
	if h.world == nil || !engine.Shares(h.world.World) || h.key == h.world.sharedHome() {
		return false
	}
	h.world.news.mu.Lock()
	defer h.world.news.mu.Unlock()
	return !h.world.news.informed
}

// hearNews gives the region what its systems will read. The home of world-wide state knows that better than the news.
func (h *host) hearNews() {
	if h.world == nil {
		return
	}
	figures, shared := h.world.news.latest()
	if h.key == h.world.sharedHome() {
		shared = h.region.Patch().Shared()
	}
	h.region.Patch().Hear(figures, shared)
}

// announce sends this node's share of a world's news to every node, itself included.
func (n *Node) announce(w *servedWorld, hosts []*host) {
	var parts [][]byte
	var shared []byte
	hasShared := false
	for _, h := range hosts {
		a := h.account.Load()
		if a.figures != nil {
			parts = append(parts, a.figures)
		}
		if a.loaded && h.key == w.sharedHome() && engine.Shares(w.World) {
			shared, hasShared = a.shared, true
		}
	}
	view := n.members.View()
	w.news.mu.Lock()
	if view.Leader == n.config.Name && w.news.asleep != nil {
		parts = append(parts, w.news.asleep)
	}
	speaks, spoke := parts != nil || hasShared, w.news.spoke
	w.news.spoke = speaks
	w.news.mu.Unlock()
	if !speaks && !spoke {
		return
	}
	var payload wire.Writer
	payload.Text(w.name)
	payload.Bytes(engine.MergeFigures(w.World, parts))
	payload.Bytes(shared)
	payload.Bool(hasShared)
	n.receiveNews(n.mesh.Address(), payload)
	for _, member := range view.Members {
		if member.ID != n.id {
			n.mesh.Send(member.Address, newsListener, payload)
		}
	}
}

func (n *Node) receiveNews(from string, payload []byte) {
	r := wire.Reader{Rest: payload}
	w, figures, shared, hasShared := n.worlds[r.Text()], r.Bytes(), r.Bytes(), r.Bool()
	if w == nil || r.Err != nil {
		return
	}
	s := &w.news
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shares == nil {
		s.shares = map[string]share{}
	}
	s.shares[from] = share{figures, time.Now()}
	maps.DeleteFunc(s.shares, func(_ string, part share) bool {
		return len(part.figures) == 0 || time.Since(part.heard) > newsLife
	})
	var parts [][]byte
	for _, part := range s.shares {
		parts = append(parts, part.figures)
	}
	if s.figures = engine.MergeFigures(w.World, parts); hasShared {
		s.shared, s.informed = shared, true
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
		w.news.mu.Lock()
		w.news.asleep = figures
		w.news.mu.Unlock()
	}
}
