package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// snapshot is the patch's surroundings as they stood at the start of the tick.
//
// Game code changes rows in place, and can turn any entity into one that looks. Copying everything first would cost
// every game, so only the grids of known lookers are built up front. For the others, a row is kept just before it may
// change, and the rest are gathered if somebody does look.
type snapshot struct {
	grids []*grid // by the game's views
	lookerMemory
	// loan holds the patch's own memory while it uses borrowed memory instead.
	loan *snapshotMemory
	// keeping is set once any row has been kept.
	keeping bool
}

type lookerMemory struct {
	// origins holds where each entity that has been kept stood, by its slot in the store. A search starts there, since the
	// ghosts cover no more than what is in reach of the region.
	origins []origin
	// survey numbers the snapshots, so that origins need no clearing.
	survey uint32
}

// snapshotMemory is all that a survey fills. Regions pass it on from tick to tick, so that it stays in the processor's
// cache, and a node needs it once for each core and not for each region.
type snapshotMemory struct {
	lookers lookerMemory
	grids   []gridMemory
}

// borrowSnapshot must come before anything is kept.
func (p *patch) borrowSnapshot() {
	loan, ok := p.world.snapshotMemory.Get().(*snapshotMemory)
	if !ok {
		loan = new(snapshotMemory)
		for _, v := range p.world.game.views {
			loan.grids = append(loan.grids, gridMemory{columns: v.columns()})
		}
	}
	p.snapshot.loan = loan
	p.snapshot.swap()
	p.snapshot.begin()
}

// begin forgets the last snapshot. It copies nothing.
func (s *snapshot) begin() {
	if s.survey++; s.survey == 0 { // It has come round, and old origins could pass for new.
		clear(s.origins)
		s.survey++
	}
	s.keeping = false
	for _, g := range s.grids {
		g.built, g.gathered = false, g.gathered[:0]
		for _, c := range g.columns {
			c.truncate(0)
		}
	}
}

func (p *patch) returnSnapshot() {
	if s := &p.snapshot; s.loan != nil {
		s.swap()
		p.world.snapshotMemory.Put(s.loan)
		s.loan = nil
	}
}

func (s *snapshot) swap() {
	s.lookerMemory, s.loan.lookers = s.loan.lookers, s.lookerMemory
	for i, g := range s.grids {
		g.gridMemory, s.loan.grids[i] = s.loan.grids[i], g.gridMemory
	}
}

type origin struct {
	at     ecs.Vec3
	survey uint32
	placed bool // it had a Transform
}

// kept returns nil unless the entity in a slot has been kept. No slot changes hands while game code can look.
func (s *snapshot) kept(slot int) *origin {
	if slot < len(s.origins) && s.origins[slot].survey == s.survey {
		return &s.origins[slot]
	}
	return nil
}

// origin returns where a looker began the tick, or nil if it had no position.
func (s *snapshot) origin(slot int) *ecs.Vec3 {
	if o := s.kept(slot); o != nil && o.placed {
		return &o.at
	}
	return nil
}

func (p *patch) newGrids() []*grid {
	grids := make([]*grid, len(p.world.game.views))
	for i, v := range p.world.game.views {
		g := &grid{patch: p, view: v, gridMemory: gridMemory{columns: v.columns()}}
		g.x, g.z = p.world.visibleCells(p.id)
		grids[i] = g
	}
	return grids
}

// hasLookers reports whether some system or handler that looks matches a resident.
func (p *patch) hasLookers() bool {
	return slices.ContainsFunc(p.world.game.watchers, func(w watcher) bool { return p.store.Contains(w.query) })
}

// survey begins a tick's snapshot. It builds the grids that residents are known to need, and keeps those residents.
func (p *patch) survey() {
	g := p.world.game
	if len(g.watchers) == 0 {
		return
	}
	p.borrowSnapshot()
	p.completeWatched()
	for _, w := range g.watchers {
		for rows := range p.store.Batches(w.query) {
			p.keep(rows)
		}
	}
}

func (p *patch) completeWatched() {
	for _, w := range p.world.game.watchers {
		for _, g := range p.snapshot.grids {
			if !g.built && slices.Contains(w.views, g.view) && p.store.Contains(w.query) {
				g.complete()
			}
		}
	}
}

// foresee comes between the handlers and the systems. It serves the lookers that handlers have made, and keeps what
// systems may change, if one of those could make another.
func (p *patch) foresee() {
	if p.snapshot.keeping {
		p.completeWatched()
	}
	leading := p.world.game.leadingSystems()
	if !slices.ContainsFunc(leading, func(s *system) bool { return !s.columnsOnly && p.runs(s) }) {
		return
	}
	for rows := range p.store.Batches(ecs.All(ecs.TransformType)) {
		if p.mustKeep(rows, leading) {
			p.keep(rows)
		}
	}
}

// leadingSystems returns the systems that run before the last that looks.
func (g *Game) leadingSystems() []*system {
	for i, s := range slices.Backward(g.systems) {
		if len(s.sees) > 0 {
			return g.systems[:i]
		}
	}
	return nil
}

// mustKeep reports whether some systems could make lookers of a batch, or change what a grid has yet to gather from it.
func (p *patch) mustKeep(rows ecs.Batch, systems []*system) bool {
	if slices.ContainsFunc(p.world.game.watchers, func(w watcher) bool { return rows.Matches(w.query) }) {
		return false // They are kept already.
	}
	shown := slices.ContainsFunc(p.snapshot.grids, func(g *grid) bool { return g.awaits(rows) })
	changes := func(s *system) bool { return s.query != nil && rows.Matches(*s.query) && (!s.columnsOnly || shown) }
	return rows.Has(attachedType) || slices.ContainsFunc(systems, changes) // A rider changes when its mount goes.
}

// arrangeEvery is how many ticks pass between two arrangings of a region's rows.
const arrangeEvery = 16

// arrange now and then puts the rows in the order of the first grid that was built. Lookers then follow one another
// through the same cells, which suits the processor's cache and its guesses at branches. No result depends on it.
func (p *patch) arrange() {
	i := slices.IndexFunc(p.snapshot.grids, func(g *grid) bool { return g.built })
	if i < 0 || (p.tick+int64(p.id%arrangeEvery))%arrangeEvery != 0 {
		return
	}
	g := p.snapshot.grids[i]
	p.outside, p.party = slices.AppendSeq(p.outside[:0], p.store.Entities(g.view.query)), p.party[:0]
	for _, s := range g.order {
		if int(s.source) < len(p.outside) { // the rest are ghosts
			p.party = append(p.party, p.outside[s.source])
		}
	}
	p.store.Arrange(p.party)
}

// keepRow is called before a handler or a hook runs for an entity.
func (p *patch) keepRow(row ecs.Entity) {
	if len(p.world.game.watchers) > 0 && p.snapshot.kept(row.Slot()) == nil {
		p.keep(p.store.BatchOf(row))
	}
}

// keep notes where some entities stand, and copies them into the grids that are not built. Only its first call for an
// entity counts.
func (p *patch) keep(rows ecs.Batch) {
	s := &p.snapshot
	for _, g := range s.grids {
		if g.awaits(rows) {
			g.gatherUnkept(rows)
		}
	}
	transforms := ecs.TransformType.PeekColumn(rows)
	if missing := p.store.Slots() - len(s.origins); missing > 0 {
		s.origins = append(s.origins, make([]origin, missing)...)
	}
	for i := range rows.Len() {
		if o := &s.origins[rows.Slot(i)]; o.survey != s.survey {
			if o.survey, o.placed = s.survey, transforms != nil; o.placed {
				o.at = transforms[i].Position
			}
		}
	}
	s.keeping = true
}

func (g *grid) awaits(rows ecs.Batch) bool { return !g.built && rows.Matches(g.view.query) }

// complete adds to what was kept the residents that nothing has changed, and the ghosts, and sorts them.
func (g *grid) complete() {
	for rows := range g.patch.store.Batches(g.view.query) {
		g.gatherUnkept(rows)
	}
	g.gatherGhosts()
	g.build()
}

func (g *grid) gatherUnkept(rows ecs.Batch) {
	first := 0
	if s := &g.patch.snapshot; s.keeping {
		for i := range rows.Len() {
			if s.kept(rows.Slot(i)) != nil {
				g.gather(rows.Slice(first, i))
				first = i + 1
			}
		}
	}
	g.gather(rows.Slice(first, rows.Len()))
}

func (g *grid) gather(rows ecs.Batch) {
	if rows.Len() == 0 {
		return
	}
	transforms := ecs.TransformType.PeekColumn(rows)
	n, refs := len(g.gathered), rows.Refs()
	g.gathered = slices.Grow(g.gathered, len(refs))[:n+len(refs)]
	for i, seen := 0, g.gathered[n:]; i < len(refs); i++ {
		seen[i].ref, seen[i].at = refs[i], transforms[i].Position
	}
	for _, c := range g.columns {
		c.copyFrom(rows)
	}
}
