package simulator

import (
	"strconv"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/broadcast"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/world"
)

// This file drives package broadcast, as actors/broadcast.go does on a real node.

// announce has a node send its share of the world to every node. While the world runs, a share may be lost.
func (w *World) announce(node int) {
	c := w.cluster
	for _, o := range c.owners {
		if o.world == w && o.node == node {
			c.notePart(o)
		}
	}
	var parts []broadcast.Part
	for key := range w.reported { // Figures merge exactly, so the order does not matter.
		if l := c.logs[key]; l != nil && l.node == node {
			parts = append(parts, l.part)
		}
	}
	share, send := w.boards[node].Announce(w.build, w.replicas[node].Clock().At(c.now).Hold, parts)
	for to := 0; send && to < nodes; to++ {
		if to == node || w.clock.Paused || !c.chance(c.Faults.Lose) {
			w.boards[to].Receive(w.build, strconv.Itoa(node), share, c.now)
		}
	}
}

// notePart brings a region's part up to date, unless the owner has been replaced.
func (c *Cluster) notePart(o *owner) {
	key := o.fence.Region
	if patch, l := o.Patch(), c.logs[key]; o.changed && patch != nil && l != nil && l.fence == o.fence {
		o.changed, l.part = false, broadcast.Part{Region: key, Figures: patch.Figures(), Shared: patch.Shared()}
		if o.world.reported == nil {
			o.world.reported = map[region.Key]bool{}
		}
		o.world.reported[key] = true
	}
}

// Summaries returns the world's figures, as the first node knows them.
func (w *World) Summaries() []world.Summary {
	return engine.Summaries(w.build, w.boards[0].View().Figures)
}
