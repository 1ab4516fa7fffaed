package world

import (
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// sight is the patch's surroundings as they stood at the start of the tick.
type sight struct {
	grids []*grid // by the game's views
	// origins holds where each entity that may look stood, by its slot in the store. A search starts there, since the
	// ghosts cover no more than what is in reach of the region.
	origins []origin
	// survey numbers the snapshots, so that origins need no clearing.
	survey uint32
	taken  bool
	// allowed are the views of the code that is running.
	allowed []*View

	looker ecs.Entity
	found  []Neighbour // by the looker
}

type origin struct {
	at     ecs.Vec3
	row    ecs.Entity
	survey uint32
}

func (s *sight) allow(views []*View) { s.allowed, s.found = views, s.found[:0] }

func (s *sight) origin(row ecs.Entity) (ecs.Vec3, bool) {
	if row.Slot() >= len(s.origins) {
		return ecs.Vec3{}, false
	}
	o := &s.origins[row.Slot()]
	return o.at, o.row == row && o.survey == s.survey
}

func (p *Patch) newGrids() []*grid {
	grids := make([]*grid, len(p.world.game.views))
	for i, v := range p.world.game.views {
		g := &grid{patch: p, view: v}
		g.x, g.z = p.world.sight(p.id)
		for _, shown := range v.shown {
			g.columns = append(g.columns, shown.column())
		}
		grids[i] = g
	}
	return grids
}

func (p *Patch) gridFor(v *View) *grid {
	if !slices.Contains(p.sight.allowed, v) {
		panic(fmt.Sprintf("world: view %q is not declared here; "+
			"list it in the system's Sees or the handler's Seeing", v.name))
	}
	if !p.sight.taken {
		p.survey() // outside a tick, only code that does look pays for it
	}
	return p.sight.grids[slices.Index(p.world.game.views, v)]
}

// survey copies what anybody here may look at. Where nobody looks, it copies nothing.
func (p *Patch) survey() {
	s := &p.sight
	s.survey++
	s.taken = true
	for _, g := range s.grids {
		g.built = false
	}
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

// noteOrigins reports whether any entity matches.
func (p *Patch) noteOrigins(lookers ecs.Query) (any bool) {
	s := &p.sight
	for rows := range p.store.Batches(lookers) {
		transforms := ecs.TransformType.View(rows)
		for i := range transforms {
			row := rows.Entity(i)
			if missing := row.Slot() + 1 - len(s.origins); missing > 0 {
				s.origins = append(s.origins, make([]origin, missing)...)
			}
			s.origins[row.Slot()], any = origin{transforms[i].Position, row, s.survey}, true
		}
	}
	return any
}

func (g *grid) gatherResidents() {
	g.gathered = g.gathered[:0]
	for _, c := range g.columns {
		c.reset()
	}
	for rows := range g.patch.store.Batches(g.view.query) {
		transforms := ecs.TransformType.View(rows)
		for i, ref := range rows.Refs() {
			g.gathered = append(g.gathered, sighting{ref, transforms[i].Position})
		}
		for _, c := range g.columns {
			c.copyFrom(rows)
		}
	}
}
