package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// coastRows is how many rows run all their ticks before the next begin: few enough to stay in the first-level cache.
const coastRows = 256

// Coasts reports whether the patch's ticks, until it next accepts something, can only change its own columns, in ways
// that nobody sees. They may then be put off, and run by Coast.
func (p *patch) Coasts() bool {
	g := p.world.game
	acts := func(s *system) bool { return s.columns == nil && p.runs(s) }
	looks := func(w watcher) bool { return p.store.Contains(w.query) }
	return !slices.ContainsFunc(g.systems, acts) && !p.owesWork() && len(p.seating.riders) == 0 &&
		!p.store.Contains(withTimers) && !p.watched() && !slices.ContainsFunc(g.watchers, looks)
}

// Coast runs the ticks up to n of a patch that [patch.Coasts], and leaves every entity as Tick would. It takes a few
// rows through all those ticks at a time, so memory is read once and not once a tick. Whoever has crossed the border
// stays resident until the next Tick or Sweep.
func (p *patch) Coast(n int64) {
	first := p.tick + 1
	for rows := range p.store.Batches(ecs.None(asideType)) {
		p.coasting = p.coasting[:0]
		for _, s := range p.world.game.systems {
			if s.columns != nil && rows.Matches(*s.query) {
				p.coasting = append(p.coasting, s)
			}
		}
		for i := 0; i < rows.Len() && len(p.coasting) > 0; i += coastRows {
			p.coast(rows.Slice(i, min(i+coastRows, rows.Len())), first, n)
		}
	}
	p.tick = first - 1
	p.SetTick(n)
}

// coast stops at a fault, since that ends a lockstep run.
func (p *patch) coast(rows ecs.Batch, first, last int64) {
	transforms, inside := ecs.TransformType.Column(rows), boxOf(p.world.edge)
	for p.tick = first; p.tick <= last && len(p.faults.reported) == 0; p.tick++ {
		for _, s := range p.coasting {
			s.columns(p, rows)
		}
		p.indexes = inside.outside(p.indexes[:0], transforms)
		for _, i := range p.indexes {
			at := &transforms[i].Position
			*at = p.world.confine(*at)
			if err := checkPosition(*at); err != nil {
				p.report(errSetAside(rows.Refs()[i], errPosition(err)))
			}
		}
	}
}
