package world

import (
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// sight is the patch's surroundings as they stood at the start of the tick.
type sight struct {
	grids []*grid // by the game's views
	lookerMemory
	// loan holds the patch's own memory while it uses borrowed memory instead.
	loan  *sightMemory
	taken bool
	// allowed are the views of the code that is running.
	allowed []*View

	looker ecs.Entity
}

type lookerMemory struct {
	// origins holds where each entity that may look stood, by its slot in the store. A search starts there, since the
	// ghosts cover no more than what is in reach of the region.
	origins []origin
	// survey numbers the snapshots, so that origins need no clearing.
	survey uint32
	// found is by the looker, and handedOut points into it.
	found     []Neighbour
	handedOut []*Neighbour
}

// sightMemory is all that a survey fills. Regions pass it on from tick to tick, so that it stays in the processor's
// cache, and a node needs it once for each core and not for each region.
type sightMemory struct {
	lookers lookerMemory
	grids   []gridMemory
}

func (p *patch) borrowSight() {
	loan, ok := p.world.sightMemory.Get().(*sightMemory)
	if !ok {
		loan = new(sightMemory)
		for _, v := range p.world.game.views {
			loan.grids = append(loan.grids, gridMemory{columns: v.columns()})
		}
	}
	p.sight.loan = loan
	p.sight.swap()
}

func (p *patch) returnSight() {
	if s := &p.sight; s.loan != nil {
		s.swap()
		p.world.sightMemory.Put(s.loan)
		s.loan, s.taken = nil, false
	}
}

func (s *sight) swap() {
	s.lookerMemory, s.loan.lookers = s.loan.lookers, s.lookerMemory
	for i, g := range s.grids {
		g.gridMemory, s.loan.grids[i] = s.loan.grids[i], g.gridMemory
	}
}

type origin struct {
	at     ecs.Vec3
	row    ecs.Entity
	survey uint32
}

func (s *sight) allow(views []*View) {
	s.allowed, s.found, s.handedOut = views, s.found[:0], s.handedOut[:0]
}

// origin returns nil for an entity that the survey did not count as a looker.
func (s *sight) origin(row ecs.Entity) *ecs.Vec3 {
	if row.Slot() < len(s.origins) {
		if o := &s.origins[row.Slot()]; o.row == row && o.survey == s.survey {
			return &o.at
		}
	}
	return nil
}

func (p *patch) newGrids() []*grid {
	grids := make([]*grid, len(p.world.game.views))
	for i, v := range p.world.game.views {
		g := &grid{patch: p, view: v, gridMemory: gridMemory{columns: v.columns()}}
		g.x, g.z = p.world.sight(p.id)
		grids[i] = g
	}
	return grids
}

func (p *patch) gridFor(v *View) *grid {
	if !slices.Contains(p.sight.allowed, v) {
		panic(fmt.Sprintf("world: view %q is not declared here; "+
			"list it in the system's Sees or the handler's Seeing", v.name))
	}
	if !p.sight.taken {
		p.survey() // outside a tick, only code that does look pays for it
	}
	return p.sight.grids[slices.Index(p.world.game.views, v)]
}

// hasLookers reports whether some system or handler that looks matches a resident.
func (p *patch) hasLookers() bool {
	return slices.ContainsFunc(p.world.game.watchers, func(w watcher) bool { return p.store.Contains(w.query) })
}

// survey copies what anybody here may look at. Where nobody looks, it copies nothing.
func (p *patch) survey() {
	s := &p.sight
	s.taken = true
	for _, g := range s.grids {
		g.built = false
	}
	if p.ticking && p.hasLookers() {
		p.borrowSight()
	}
	s.survey++
	for _, w := range p.world.game.watchers {
		if !p.noteOrigins(w.query) {
			continue
		}
		for _, g := range s.grids {
			if !g.built && slices.Contains(w.views, g.view) {
				g.gatherResidents()
				g.gatherGhosts()
				g.build()
			}
		}
	}
}

// arrangeEvery is how many ticks pass between two arrangings of a region's rows.
const arrangeEvery = 16

// arrange now and then puts the rows in the order of the first grid that was built. Lookers then follow one another
// through the same cells, which suits the processor's cache and its guesses at branches. No result depends on it.
func (p *patch) arrange() {
	i := slices.IndexFunc(p.sight.grids, func(g *grid) bool { return g.built })
	if i < 0 || (p.tick+int64(p.id%arrangeEvery))%arrangeEvery != 0 {
		return
	}
	g := p.sight.grids[i]
	p.strays, p.party = slices.AppendSeq(p.strays[:0], p.store.Entities(g.view.query)), p.party[:0]
	for _, s := range g.order {
		if int(s.source) < len(p.strays) { // the rest are ghosts
			p.party = append(p.party, p.strays[s.source])
		}
	}
	p.store.Arrange(p.party)
}

// noteOrigins reports whether any entity matches.
func (p *patch) noteOrigins(lookers ecs.Query) (any bool) {
	s := &p.sight
	for rows := range p.store.Batches(lookers) {
		transforms := ecs.TransformType.PeekColumn(rows)
		for i := range transforms {
			row := rows.Entity(i)
			if missing := row.Slot() + 1 - len(s.origins); missing > 0 {
				s.origins = append(s.origins, make([]origin, missing)...)
			}
			o := &s.origins[row.Slot()]
			o.at, o.row, o.survey = transforms[i].Position, row, s.survey
		}
		any = true
	}
	return any
}

func (g *grid) gatherResidents() {
	g.gathered = g.gathered[:0]
	for _, c := range g.columns {
		c.reset()
	}
	for rows := range g.patch.store.Batches(g.view.query) {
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
}
