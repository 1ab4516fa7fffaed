package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// snapshot is the patch's surroundings as they stood at the start of the tick.
//
// A looker is an entity that matches a system or handler with a view. Game code changes rows in place, and can turn any
// entity into a looker. Copying everything first would slow every game, so only the grids that known lookers need are
// built at once. For the other grids, a row is "kept" just before it may change: its position and shown components are
// copied. The rows that never changed are added only if somebody does look.
type snapshot struct {
	*contents
	ghosts *ghosts

	grids []*grid // by the game's views
	lookerMemory
	// loan holds the snapshot's own memory during a tick, when it uses memory from the world's pool instead.
	loan *snapshotMemory
	// keeping is set once any row has been kept.
	keeping bool
	// late holds the only entities that can look, during a tick that they run alone. See [patch.CatchUp].
	late []ecs.Entity

	// These are reused by arrange.
	shown, sorted []ecs.Entity
}

type lookerMemory struct {
	// origins holds where each entity that has been kept stood, by its slot in the store. A search starts there, since
	// the ghosts cover no more than what is in reach of the region.
	origins []origin
	// serial numbers the snapshots, so that origins need no clearing.
	serial uint32
}

// snapshotMemory is all that taking a snapshot fills. Regions pass it on from tick to tick, so that it stays in the
// processor's cache, and a node needs it once for each core and not for each region.
type snapshotMemory struct {
	lookers lookerMemory
	grids   []gridMemory
}

// borrow takes memory from the world's pool until release. It must come before anything is kept.
func (s *snapshot) borrow() {
	loan, ok := s.world.snapshotMemory.Get().(*snapshotMemory)
	if !ok {
		loan = new(snapshotMemory)
		for _, v := range s.world.game.views {
			loan.grids = append(loan.grids, gridMemory{columns: v.columns()})
		}
	}
	s.loan = loan
	s.swap()
	s.begin()
}

// begin forgets the last snapshot. It copies nothing.
func (s *snapshot) begin() {
	if s.serial++; s.serial == 0 { // It has come round, and old origins could pass for new.
		clear(s.origins)
		s.serial++
	}
	s.keeping = false
	for _, g := range s.grids {
		g.built, g.gathered = false, g.gathered[:0]
		for _, c := range g.columns {
			c.truncate(0)
		}
	}
}

func (s *snapshot) release() {
	if s.loan != nil {
		s.swap()
		s.world.snapshotMemory.Put(s.loan)
		s.loan = nil
	}
}

func (s *snapshot) swap() {
	s.lookerMemory, s.loan.lookers = s.loan.lookers, s.lookerMemory
	for i, g := range s.grids {
		g.gridMemory, s.loan.grids[i] = s.loan.grids[i], g.gridMemory
	}
}

// origin is where an entity stood when it was kept.
type origin struct {
	at     ecs.Vec3
	serial uint32
	placed bool // it had a Transform
}

// kept returns nil unless the entity in a slot has been kept. No slot changes hands while game code can look.
func (s *snapshot) kept(slot int) *origin {
	if slot < len(s.origins) && s.origins[slot].serial == s.serial {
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

// hasLookers reports whether some system or handler that looks matches a resident.
func (s *snapshot) hasLookers() bool {
	return slices.ContainsFunc(s.world.game.watchers, func(w watcher) bool { return s.store.Contains(w.query) })
}

// fewResidents is how many a region can keep in memory of its own, which costs less than borrowing.
const fewResidents = 32

// take begins a tick's snapshot. It builds the grids that residents are known to need, and keeps those residents.
func (s *snapshot) take() {
	g := s.world.game
	if len(g.watchers) == 0 || s.store.Len() <= fewResidents && !s.hasLookers() {
		return
	}
	s.borrow()
	s.completeWatched()
	for _, w := range g.watchers {
		for rows := range s.store.Batches(w.query) {
			// A lattice knows where its own entities stood, and in a game with no other view nothing else asks.
			if only := g.views[0]; len(g.views) > 1 || !only.onLattice || !rows.Matches(only.query) {
				s.keep(rows)
			}
		}
	}
}

// completeWatched builds the grids that some resident will look through.
func (s *snapshot) completeWatched() {
	for _, w := range s.world.game.watchers {
		for _, g := range s.grids {
			if !g.built && slices.Contains(w.views, g.view) && s.store.Contains(w.query) {
				s.complete(g)
			}
		}
	}
}

// keepForSystems comes between the handlers and the systems. It builds the grids for the lookers that handlers
// have made. If a system could make more lookers, it also keeps the rows that systems may change.
func (s *snapshot) keepForSystems() {
	if s.keeping {
		s.completeWatched()
	}
	leading := s.world.game.leadingSystems()
	if !slices.ContainsFunc(leading, func(sys *system) bool { return !sys.columnsOnly && s.runs(sys) }) {
		return
	}
	for rows := range s.store.Batches(ecs.All(ecs.TransformType)) {
		if s.mustKeep(rows, leading) {
			s.keep(rows)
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
func (s *snapshot) mustKeep(rows ecs.Batch, systems []*system) bool {
	if slices.ContainsFunc(s.world.game.watchers, func(w watcher) bool { return rows.Matches(w.query) }) {
		return false // They are kept already.
	}
	shown := slices.ContainsFunc(s.grids, func(g *grid) bool { return g.awaits(rows) })
	changes := func(sys *system) bool {
		return sys.query != nil && rows.Matches(*sys.query) && (!sys.columnsOnly || shown)
	}
	return rows.Has(attachedType) || slices.ContainsFunc(systems, changes) // A rider changes when its mount goes.
}

// arrangeEvery is how many ticks pass between two arrangings of a region's rows.
const arrangeEvery = 16

// arrange now and then puts the rows in the order of the first grid that was built. Lookers then follow one another
// through the same cells, which suits the processor's cache and its guesses at branches. No result depends on it.
func (s *snapshot) arrange() {
	i := slices.IndexFunc(s.grids, func(g *grid) bool { return g.built })
	if i < 0 || (s.tick+int64(s.id%arrangeEvery))%arrangeEvery != 0 {
		return
	}
	g := s.grids[i]
	if g.lattice != nil && !g.orderLattice() {
		return
	}
	s.shown, s.sorted = slices.AppendSeq(s.shown[:0], s.store.Entities(g.view.query)), s.sorted[:0]
	for _, next := range g.order {
		if int(next.source) < len(s.shown) { // the rest are ghosts
			s.sorted = append(s.sorted, s.shown[next.source])
		}
	}
	s.store.Arrange(s.sorted)
}

// keepRow is called before a handler or a hook runs for an entity.
func (s *snapshot) keepRow(row ecs.Entity) {
	if len(s.world.game.watchers) > 0 && s.kept(row.Slot()) == nil {
		s.keep(s.store.BatchOf(row))
	}
}

// keep notes where some entities stand, and copies them into the grids that are not built. Only its first call for an
// entity counts.
func (s *snapshot) keep(rows ecs.Batch) {
	for _, g := range s.grids {
		if g.awaits(rows) {
			s.gatherUnkept(g, rows)
		}
	}
	transforms := ecs.TransformType.PeekColumn(rows)
	if missing := s.store.Slots() - len(s.origins); missing > 0 {
		s.origins = append(s.origins, make([]origin, missing)...)
	}
	for i := range rows.Len() {
		if o := &s.origins[rows.Slot(i)]; o.serial != s.serial {
			if o.serial, o.placed = s.serial, transforms != nil; o.placed {
				o.at = transforms[i].Position
			}
		}
	}
	s.keeping = true
}

// complete adds to what was kept the residents that nothing has changed, and the ghosts, and sorts them.
func (s *snapshot) complete(g *grid) {
	if len(s.late) > 0 && len(s.late) <= maxFocus {
		s.completeAroundLate(g)
		return
	}
	for rows := range s.store.Batches(g.view.query) {
		s.gatherUnkept(g, rows)
	}
	s.ghosts.gather(g)
	g.build()
}

func (s *snapshot) gatherUnkept(g *grid, rows ecs.Batch) {
	first := 0
	if s.keeping {
		for i := range rows.Len() {
			if s.kept(rows.Slot(i)) != nil {
				g.gather(rows.Slice(first, i))
				first = i + 1
			}
		}
	}
	g.gather(rows.Slice(first, rows.Len()))
}
