package lockstep

import (
	"bytes"
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// restAfter is for how many ticks a region stays awake with nothing to do, and how often that is looked at.
const restAfter = 8

// region returns a region that is about to be given something, and so is awake.
func (n *Node) region(id region.ID) *Region {
	r := n.byID[id]
	if r == nil {
		r = &Region{id: id, node: n, idle: true}
		n.byID[id] = r
	}
	r.wake()
	return r
}

func (r *Region) wake() {
	if n := r.node; !r.awake {
		r.awake, n.awake = true, append(n.awake, r)
		n.restingStale = n.restingStale || r.figures != nil
	}
}

func (r *Region) drowsy() bool {
	return r.idle && !r.mustTick() && r.wakeAt == 0 && r.node.tick-r.landedAt >= restAfter
}

// rest takes regions that have long been idle off the list that each tick goes through, and stops those that are
// empty, so that a traveller in an unbounded world leaves nothing behind. It comes just before a tick, when no
// region holds a stray.
func (n *Node) rest() error {
	if n.tick%restAfter != 0 {
		return nil
	}
	mayStop := func(r *Region) bool {
		return r.drowsy() && r.patch != nil && r.residents == 0 && !r.id.IsHome()
	}
	if err := n.work(mayStop, (*Region).stopIfEmpty); err != nil {
		return err
	}
	for _, r := range n.chosen {
		if r.patch == nil && n.config.Stopped != nil {
			n.config.Stopped(r)
		}
	}
	n.awake = slices.DeleteFunc(n.awake, func(r *Region) bool {
		if r.drowsy() {
			r.rest()
		}
		return !r.awake
	})
	return nil
}

func (r *Region) stopIfEmpty() {
	empty := true
	r.patch.Save(true, func(wire.Row) { empty = false })
	if empty {
		r.patch, r.tick, r.edition = nil, 0, 0
		for i := range r.shown {
			r.shown[i].seen = false
		}
	}
}

func (r *Region) rest() {
	n := r.node
	r.awake, n.restingStale = false, n.restingStale || r.figures != nil
	r.shown = slices.DeleteFunc(r.shown, func(s shown) bool {
		return len(s.Body) == 0 && (s.seen || r.patch == nil)
	})
	for i := range r.shown {
		r.shown[i].Body = bytes.Clone(r.shown[i].Body) // It may be a part of a large frame.
	}
	if r.patch == nil && len(r.shown) == 0 {
		delete(n.byID, r.id)
	}
}

func (n *Node) restingFigures() []byte {
	if n.restingStale {
		var parts [][]byte
		for _, r := range n.byID {
			if !r.awake {
				parts = append(parts, r.figures)
			}
		}
		n.resting, n.restingStale = n.merge(parts), false
	}
	return n.resting
}
