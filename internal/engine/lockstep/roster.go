package lockstep

import (
	"bytes"
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// restAfter is for how many ticks a region stays awake with nothing to do, and how often that is looked at.
const restAfter = 8

// roster is a node's regions, of which each is either awake or resting. A tick costs nothing for those that rest.
type roster struct {
	byID map[region.ID]*Region
	// awake lists the regions that have had work lately, or have a timer.
	awake  []*Region
	chosen []*Region // reused by each choice
	// restingFigures is the sum of the figures of the other regions, unless it is stale.
	restingFigures []byte
	stale          bool
}

// region returns a region that is about to be given something, and so is awake.
func (n *Node) region(id region.ID) *Region {
	r := n.regions.byID[id]
	if r == nil {
		r = &Region{id: id, node: n, idle: true}
		n.regions.byID[id] = r
	}
	n.regions.wake(r)
	return r
}

func (rs *roster) wake(r *Region) {
	if !r.awake {
		r.awake, rs.awake, rs.stale = true, append(rs.awake, r), rs.stale || r.figures != nil
	}
}

func (rs *roster) chooseAwake(needs func(*Region) bool) []*Region {
	rs.chosen = rs.chosen[:0]
	for _, r := range rs.awake {
		if needs(r) {
			rs.chosen = append(rs.chosen, r)
		}
	}
	return rs.chosen
}

// chooseAny is for a job that only reads, since it leaves resting regions at rest.
func (rs *roster) chooseAny(needs func(*Region) bool) []*Region {
	rs.chosen = rs.chosen[:0]
	for _, r := range rs.byID {
		if needs(r) {
			rs.chosen = append(rs.chosen, r)
		}
	}
	return rs.chosen
}

// figures sums those of all the regions.
func (rs *roster) figures(w *world.World) []byte {
	sum := func(regions []*Region, parts ...[]byte) []byte {
		for _, r := range regions {
			parts = append(parts, r.figures)
		}
		return mergeFigures(w, parts)
	}
	if rs.stale {
		rs.restingFigures, rs.stale = sum(rs.chooseAny(func(r *Region) bool { return !r.awake })), false
	}
	return sum(rs.chooseAwake(func(r *Region) bool { return r.figures != nil }), rs.restingFigures)
}

// rest puts regions that have long been idle to rest, and stops those that are empty, so that a traveller in an
// unbounded world leaves nothing behind. It comes just before a tick, when no region holds an unrouted parcel.
func (n *Node) rest() {
	if n.tick%restAfter != 0 {
		return
	}
	mayStop := func(r *Region) bool { return r.longIdle() && r.patch != nil && r.residents == 0 && !r.id.IsHome() }
	for _, r := range n.work(mayStop, (*Region).stopIfEmpty) {
		if r.patch == nil && n.config.Stopped != nil {
			n.config.Stopped(r)
		}
	}
	if n.err == nil {
		n.regions.awake = slices.DeleteFunc(n.regions.awake, n.regions.tryToRest)
	}
}

func (r *Region) longIdle() bool {
	return r.idle && !r.mustTick() && r.wakeAt == 0 && r.node.tick-r.landedAt >= restAfter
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

// tryToRest reports whether a region now rests. One that has stopped and is shown no ghosts is forgotten.
func (rs *roster) tryToRest(r *Region) bool {
	if !r.longIdle() {
		return false
	}
	r.awake, rs.stale = false, rs.stale || r.figures != nil
	r.shown = slices.DeleteFunc(r.shown, func(s shown) bool { return len(s.Body) == 0 && (s.seen || r.patch == nil) })
	for i := range r.shown {
		r.shown[i].Body = bytes.Clone(r.shown[i].Body) // It may be a part of a large frame.
	}
	if r.patch == nil && len(r.shown) == 0 {
		delete(rs.byID, r.id)
	}
	return true
}
