package world

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// lanes is how many places a search may test at once, and so how far it may read or write past the end of a run.
const lanes = 8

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
		panic(fmt.Sprintf("world: view %q is not declared here; "+
			"list it in the system's Sees or the handler's Seeing", v.name))
	}
	i := slices.Index(w.world.game.views, v)
	g := w.patch.snapshot.grids[i]
	if !g.built {
		g.complete()
	}
	s.current = &resize(&s.lenses, len(w.world.game.views))[i]
	*s.current = lens{worker: w, grid: g}
	return s.current
}

// room returns the buffer of hits with its first n kept, and room for so many more and a vector's lanes.
func (s *searches) room(n, more int) []int32 {
	if size := n + more + lanes; size > len(s.hits) {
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
func (g *grid) directBox() box {
	w, own := g.patch.world, g.patch.box
	if len(g.starts) == 0 || g.x.size == g.x.period || g.z.size == g.z.period {
		return box{}
	}
	if !w.spec.Wrap {
		return own
	}
	all := boxOf(w.edge)
	all = all.shrink(float64((w.margin + 1) << w.cellShift))
	return box{max(own.minX, all.minX), max(own.minZ, all.minZ), min(own.maxX, all.maxX), min(own.maxZ, all.maxZ)}
}

// cellsNear returns the cells within a radius of x. Rounding never takes them past the margin.
func (w *World) cellsNear(x, radius float64) (first, end int) {
	own := w.cell(x)
	return max(w.cell(x-radius), own-w.margin), min(w.cell(x+radius), own+w.margin) + 1
}

// sweptCells is a search that needs no wrapping: a circle, and the rectangle of cells around it.
type sweptCells struct {
	x, z, radiusSquared float64
	// starts is the grid's, from the rectangle's first cell on. A row of the grid has stride cells.
	starts                []int32
	columns, rows, stride int
}

// scan is pick for any processor.
func (s *sweptCells) scan(hits []int32, xs, zs []float64) (n int) {
	for row := range s.rows {
		for i, end := s.starts[row*s.stride], s.starts[row*s.stride+s.columns]; i < end; i++ {
			hits[n] = i
			if lengthSquared(xs[i]-s.x, zs[i]-s.z) <= s.radiusSquared {
				n++
			}
		}
	}
	return n
}

// searchDirect is search from a position in the grid's direct box, as nearly all are.
func (l *lens) searchDirect(self refWords, from *ecs.Vec3, radius float64) []*Neighbour {
	g, w, x, y, z := l.grid, l.worker.world, from.X, from.Y, from.Z
	left, right := w.cellsNear(x, radius)
	top, bottom := w.cellsNear(z, radius)
	firstX, firstZ := g.x.first+g.left, g.z.first+g.top
	left, right = max(left-firstX, 0), min(right-firstX, g.wide)
	top, bottom = max(top-firstZ, 0), min(bottom-firstZ, g.tall)
	if left >= right || top >= bottom {
		return nil
	}
	var s sweptCells
	s.x, s.z, s.radiusSquared = x, z, radius*radius
	s.starts, s.columns, s.rows, s.stride = g.starts[top*g.wide+left:], right-left, bottom-top, g.wide
	hits := l.worker.searches.room(0, int(s.starts[(s.rows-1)*s.stride+s.columns]-s.starts[0]))
	hits = hits[:s.pick(hits, g.xs, g.zs)]

	n, generation, le := 0, l.worker.generation, binary.LittleEndian
	found, near := l.worker.searches.reserve(len(hits))
	places, refs, head, tail := g.places, g.refs[:len(g.places)], self.head, self.tail
	for _, i := range hits {
		at, ref, next := &places[i], &refs[i], &found[n]
		dx, dz := at.X-x, at.Z-z
		next.Offset.X, next.Offset.Y, next.Offset.Z, next.DistanceSquared = dx, at.Y-y, dz, lengthSquared(dx, dz)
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
func (w *World) span(cells *window, x, radius float64) (first, count int) {
	first, end := w.cellsNear(x, radius)
	if count = end - first; cells.period != 0 {
		count = min(count, cells.period)
	}
	return cells.place(first), count
}

// search returns everyone but self within a radius of a position in the region.
func (l *lens) search(self ecs.Ref, from *ecs.Vec3, radius float64) []*Neighbour {
	g, w, generation, n := l.grid, l.worker.world, l.worker.generation, 0
	hits := l.within(from.X, from.Z, radius)
	found, near := l.worker.searches.reserve(len(hits))
	for _, i := range hits {
		at := &g.places[i]
		dx, dz := at.X-from.X, at.Z-from.Z
		distance := lengthSquared(dx, dz)
		if distance >= w.seamSquared {
			dx, dz = shortest(dx, w.x.period), shortest(dz, w.z.period)
			distance = lengthSquared(dx, dz)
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
	x, columns := w.span(&g.x, fromX, radius)
	z, rows := w.span(&g.z, fromZ, radius)
	// A row of cells is one run, or two where it passes the seam of the window.
	first, end, wrapped := max(x-g.left, 0), min(x+columns-g.left, g.wide), 0
	if g.x.period != 0 {
		wrapped = min(x+columns-g.x.period-g.left, g.wide)
	}
	c := circle{fromX, fromZ, radius * radius, w.x.period, w.z.period, w.seamSquared}
	n := 0
	pick := func(firstKey, endKey int) {
		first, end := g.start(firstKey), g.start(endKey)
		n = c.pick(s.room(n, end-first), n, g.places[:end], first)
	}
	for ; rows > 0; rows, z = rows-1, z+1 {
		if z == g.z.period && g.z.period != 0 {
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

// lengthSquared rounds each product, so that every processor gives the same bits.
func lengthSquared(x, z float64) float64 { return float64(x*x) + float64(z*z) }

// circle is the range of a search, on a map with the given periods.
type circle struct {
	x, z, radiusSquared float64
	periodX, periodZ    float64
	// seamSquared is the least distance at which the other way round may be shorter.
	seamSquared float64
}

// pick puts the indexes of the places in range, from first on, after the n hits that there are, and returns the new n.
// It writes every index and keeps those in range by counting, which spares a branch that cannot be predicted.
func (c *circle) pick(hits []int32, n int, places []ecs.Vec3, first int) int {
	for i := first; i < len(places); i++ {
		dx, dz := places[i].X-c.x, places[i].Z-c.z
		distance := lengthSquared(dx, dz)
		if distance >= c.seamSquared {
			distance = lengthSquared(shortest(dx, c.periodX), shortest(dz, c.periodZ))
		}
		hits[n] = int32(i)
		if distance <= c.radiusSquared {
			n++
		}
	}
	return n
}
