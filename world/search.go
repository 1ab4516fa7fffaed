package world

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/plane"
)

// searches is the memory with which one worker looks through views.
type searches struct {
	// allowed are the views that the running code has declared, and current is the lens that it used last.
	allowed []*View
	current *lens
	lenses  []lens // by the game's views

	// The first used of found are what the entity in slot looker has found, and those of handedOut point at them.
	looker, used int
	found        []Neighbour
	handedOut    []*Neighbour
	hits         []int32
}

// lens is one worker's way into one grid. Workers share the grid, and only read it.
type lens struct {
	worker   *worker
	grid     *grid
	lastRead any // the flat column that Read last used
	// These are for a lattice. Last is the number of the last to look, and around is a *findings of its component.
	last   int32
	around any
	free   findings[ecs.BlockPos]
}

// allow says which views the code that is about to run has declared.
func (w *worker) allow(views []*View) {
	s := &w.searches
	s.allowed, s.current, s.used = views, nil, 0
}

// lens returns the worker's lens for a view, whose grid is then built. It panics if the view is not allowed.
func (w *worker) lens(v *View) *lens {
	s := &w.searches
	if s.current != nil && s.current.grid.view == v {
		return s.current
	}
	if !slices.Contains(s.allowed, v) {
		panic(fmt.Sprintf("world: view %q is not declared here; list it in the system's Sees or the handler's Seeing, "+
			"in a command's Sees, or after an Input's function", v.name))
	}
	i := slices.Index(w.world.game.views, v)
	g := w.patch.snapshot.grids[i]
	if !g.built {
		w.patch.snapshot.complete(g)
	}
	s.current = &resize(&s.lenses, len(w.world.game.views))[i]
	s.current.worker, s.current.grid, s.current.lastRead = w, g, nil
	return s.current
}

// room returns the buffer of hits with its first n kept, and room for so many more and a vector's lanes.
func (s *searches) room(n, more int) []int32 {
	if size := n + more + plane.Lanes; size > len(s.hits) {
		s.hits = append(s.hits, make([]int32, size)...)
	}
	return s.hits
}

// reserve returns room for n more neighbours. What has been handed out stays where it is, in the old memory.
func (s *searches) reserve(n int) ([]Neighbour, []*Neighbour) {
	if s.used+n > len(s.found) {
		size := 2 * (s.used + n)
		s.used, s.found, s.handedOut = 0, make([]Neighbour, size), make([]*Neighbour, size)
	}
	return s.found[s.used:][:n], s.handedOut[s.used:][:n]
}

// directBox returns the positions from which a search meets neither the seam of a torus nor that of the grid's window.
func (g *grid) directBox() plane.Box {
	w, own := g.world, g.box
	if len(g.starts) == 0 || g.x.Size == g.x.Period || g.z.Size == g.z.Period {
		return plane.Box{}
	}
	if !w.spec.Wrap {
		return own
	}
	all := w.edge.box()
	return own.Intersect(all.Shrink(float64((w.margin + 1) << w.cellShift)))
}

// cellsNear returns the cells within a radius of x. Rounding never takes them past the margin.
func (w *World) cellsNear(x, radius float64) (first, end int) {
	own := w.cell(x)
	return max(w.cell(x-radius), own-w.margin), min(w.cell(x+radius), own+w.margin) + 1
}

// searchDirect is search from a position in the grid's direct box, as nearly all are.
func (l *lens) searchDirect(self refWords, from *ecs.Vec3, radius float64) []*Neighbour {
	g, w, x, y, z := l.grid, l.worker.world, from.X, from.Y, from.Z
	left, right := w.cellsNear(x, radius)
	top, bottom := w.cellsNear(z, radius)
	firstX, firstZ := g.x.First+g.left, g.z.First+g.top
	left, right = max(left-firstX, 0), min(right-firstX, g.wide)
	top, bottom = max(top-firstZ, 0), min(bottom-firstZ, g.tall)
	if left >= right || top >= bottom {
		return nil
	}
	var s plane.SweptCells
	s.X, s.Z, s.RadiusSquared = x, z, radius*radius
	s.Starts, s.Columns, s.Rows, s.Stride = g.starts[top*g.wide+left:], right-left, bottom-top, g.wide
	hits := l.worker.searches.room(0, int(s.Starts[(s.Rows-1)*s.Stride+s.Columns]-s.Starts[0]))
	hits = hits[:s.Pick(hits, g.xs, g.zs)]

	n, generation, le := 0, l.worker.generation, binary.LittleEndian
	found, near := l.worker.searches.reserve(len(hits))
	places, refs, head, tail := g.places, g.refs[:len(g.places)], self.head, self.tail
	for _, i := range hits {
		at, ref, next := &places[i], &refs[i], &found[n]
		dx, dz := at.X-x, at.Z-z
		next.Offset.X, next.Offset.Y, next.Offset.Z, next.DistanceSquared = dx, at.Y-y, dz, plane.LengthSquared(dx, dz)
		next.lens, next.index, next.generation, near[n] = l, i, generation, next
		if (le.Uint64(ref[:8])^head)|(le.Uint64(ref[8:])^tail) != 0 { // in a form that takes no branch
			n++
		}
	}
	l.worker.searches.used += n
	return near[:n:n]
}

// span returns the cells within a radius of x, as a place in the window and a count; they may run off its end and on
// from its start. On a narrow torus no cell comes twice.
func (w *World) span(a *plane.Axis, cells *plane.Window, x, radius float64) (first, count int) {
	own := w.cell(x)
	first = max(a.Unrolled(x-radius)>>w.cellShift, own-w.margin)
	end := min(a.Unrolled(x+radius)>>w.cellShift, own+w.margin) + 1
	if count = end - first; cells.Period != 0 {
		count = min(count, cells.Period)
	}
	return cells.Place(first), count
}

// search returns everyone but self within a radius of a position in the region.
func (l *lens) search(self ecs.Ref, from *ecs.Vec3, radius float64) []*Neighbour {
	g, w, generation, n := l.grid, l.worker.world, l.worker.generation, 0
	hits := l.within(from.X, from.Z, radius)
	found, near := l.worker.searches.reserve(len(hits))
	for _, i := range hits {
		at := &g.places[i]
		dx, dz := at.X-from.X, at.Z-from.Z
		distance := plane.LengthSquared(dx, dz)
		if distance >= w.seamSquared {
			dx, dz = plane.Shortest(dx, w.x.Period), plane.Shortest(dz, w.z.Period)
			distance = plane.LengthSquared(dx, dz)
		}
		next := &found[n]
		next.Offset.X, next.Offset.Y, next.Offset.Z, next.DistanceSquared = dx, at.Y-from.Y, dz, distance
		next.lens, next.index, next.generation, near[n] = l, i, generation, next
		if n++; distance == 0 && g.refs[i] == self {
			n--
		}
	}
	l.worker.searches.used += n
	return near[:n:n]
}

// within returns the indexes of all within a radius of a point. They last until the next call.
func (l *lens) within(fromX, fromZ, radius float64) []int32 {
	g, w, s := l.grid, l.worker.world, &l.worker.searches
	x, columns := w.span(&w.x, &g.x, fromX, radius)
	z, rows := w.span(&w.z, &g.z, fromZ, radius)
	// A row of cells is one run, or two where it passes the seam of the window.
	first, end, wrapped := max(x-g.left, 0), min(x+columns-g.left, g.wide), 0
	if g.x.Period != 0 {
		wrapped = min(x+columns-g.x.Period-g.left, g.wide)
	}
	c := plane.Circle{
		X: fromX, Z: fromZ, RadiusSquared: radius * radius,
		PeriodX: w.x.Period, PeriodZ: w.z.Period, SeamSquared: w.seamSquared,
	}
	n := 0
	pick := func(firstKey, endKey int) {
		first, end := g.start(firstKey), g.start(endKey)
		n = c.Pick(s.room(n, end-first), n, g.places[:end], first)
	}
	for ; rows > 0; rows, z = rows-1, z+1 {
		if z == g.z.Period && g.z.Period != 0 {
			z = 0
		}
		if uint(z-g.top) >= uint(g.tall) {
			continue
		}
		row := (z - g.top) * g.wide
		if first < end {
			pick(row+first, row+end)
		}
		if wrapped > 0 {
			pick(row, row+wrapped)
		}
	}
	return s.hits[:n]
}
