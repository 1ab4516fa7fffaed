package world

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// grid is what one view shows in and around one region: residents and ghosts alike, copied and sorted by cell and then
// by UUID. Cells are aligned to the world, so a search finds the same entities in the same order in any cut.
type grid struct {
	patch *Patch
	view  *View
	built bool

	// gathered is in the order of gathering; the rest are sorted.
	gathered []sighting
	columns  []column
	lastRead any // the flat column that Read last used
	order    []slot
	places   []ecs.Vec3
	refs     []ecs.Ref

	// x and z are the cells that the region can see. Those of them that hold anything lie in a box, and a cell's key
	// is its number in that box, row by row.
	x, z                  window
	left, top, wide, tall int
	// starts holds where each key begins in order. It is empty when the box is mostly empty, and order is searched.
	starts []int32
	spare  []slot
	hits   []int32
}

// sighting is a resident or a ghost.
type sighting struct {
	ref ecs.Ref
	at  ecs.Vec3
}

// slot places one sighting in the grid's order.
type slot struct {
	key    int
	rank   uint32 // the start of its UUID, which settles nearly every comparison
	source int32  // in the order of gathering
}

// build sorts what has been gathered.
func (g *grid) build() {
	g.number()
	if cells := g.wide * g.tall; cells <= 32*len(g.spare) {
		g.countingSort(cells)
	} else {
		g.starts, g.order = g.starts[:0], append(g.order[:0], g.spare...)
		slices.SortFunc(g.order, g.compare)
	}
	g.places, g.refs = g.places[:0], g.refs[:0]
	for _, s := range g.order {
		seen := &g.gathered[s.source]
		g.places, g.refs = append(g.places, seen.at), append(g.refs, seen.ref)
	}
	for _, c := range g.columns {
		c.arrange(g.order)
	}
	g.hits = slices.Grow(g.hits[:0], len(g.order))[:len(g.order)]
	g.built = true
}

// number finds the box, and fills spare with a slot for each sighting that the region can see.
func (g *grid) number() {
	w := g.patch.world
	left, top, right, bottom := g.x.size, g.z.size, 0, 0
	g.spare = g.spare[:0]
	for i := range g.gathered {
		seen := &g.gathered[i]
		x, z := g.x.place(w.cell(seen.at.X)), g.z.place(w.cell(seen.at.Z))
		if uint(x) < uint(g.x.size) && uint(z) < uint(g.z.size) {
			left, top, right, bottom = min(left, x), min(top, z), max(right, x+1), max(bottom, z+1)
			g.spare = append(g.spare, slot{z<<32 | x, binary.BigEndian.Uint32(seen.ref[:]), int32(i)})
		}
	}
	g.left, g.top, g.wide, g.tall = left, top, max(right-left, 0), max(bottom-top, 0)
	for i := range g.spare {
		key := &g.spare[i].key
		*key = (*key>>32-top)*g.wide + int(uint32(*key)) - left
	}
}

func (g *grid) compare(a, b slot) int {
	if a.key != b.key {
		return cmp.Compare(a.key, b.key)
	}
	if a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	return g.gathered[a.source].ref.Compare(g.gathered[b.source].ref)
}

func (g *grid) countingSort(cells int) {
	// Each count goes two ahead, so that placing the slots moves every start to where it belongs.
	starts := slices.Grow(g.starts[:0], cells+2)[:cells+2]
	clear(starts)
	for _, s := range g.spare {
		starts[s.key+2]++
	}
	var total int32
	for i, count := range starts {
		total += count
		starts[i] = total
	}
	order := slices.Grow(g.order[:0], len(g.spare))[:len(g.spare)]
	for _, s := range g.spare {
		order[starts[s.key+1]] = s
		starts[s.key+1]++
	}
	for i := 0; i < len(order); {
		end := int(starts[order[i].key+1])
		g.sortCell(order[i:end])
		i = end
	}
	g.starts, g.order = starts, order
}

// sortCell does by insertion the small cells that most are.
func (g *grid) sortCell(slots []slot) {
	if len(slots) > 16 {
		slices.SortFunc(slots, g.compare)
		return
	}
	for i := 1; i < len(slots); i++ {
		s, j := slots[i], i
		for ; j > 0 && (slots[j-1].rank > s.rank || slots[j-1].rank == s.rank && g.compare(slots[j-1], s) > 0); j-- {
			slots[j] = slots[j-1]
		}
		slots[j] = s
	}
}

// start returns where a key begins in order.
func (g *grid) start(key int) int {
	if len(g.starts) > 0 {
		return int(g.starts[key])
	}
	return g.findStart(key)
}

func (g *grid) findStart(key int) int {
	i, _ := slices.BinarySearchFunc(g.order, key, func(s slot, key int) int { return cmp.Compare(s.key, key) })
	return i
}

// span returns the cells within a radius of x, as a place in the window and a count; they may run off its end and on
// from its start. Rounding never takes them past the margin, and on a narrow torus no cell comes twice.
func (w *World) span(cells *window, x, radius float64) (first, count int) {
	own := w.cell(x)
	first = max(w.cell(x-radius), own-w.margin)
	count = min(w.cell(x+radius), own+w.margin) - first + 1
	if cells.period != 0 {
		count = min(count, cells.period)
	}
	return cells.place(first), count
}

// search appends everyone but self within a radius of a position in the region.
func (g *grid) search(found []Neighbour, self *ecs.Ref, from *ecs.Vec3, radius float64) []Neighbour {
	w, lease, n := g.patch.world, uint32(g.patch.lease), len(found)
	hits := g.within(from.X, from.Z, radius)
	found = slices.Grow(found, len(hits))[:n+len(hits)]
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
		next.grid, next.index, next.lease = g, i, lease
		if n++; distance == 0 && g.refs[i] == *self {
			n--
		}
	}
	return found[:n]
}

// within returns the indexes of all within a radius of a point. They last until the next call.
func (g *grid) within(fromX, fromZ, radius float64) []int32 {
	w := g.patch.world
	x, columns := w.span(&g.x, fromX, radius)
	z, rows := w.span(&g.z, fromZ, radius)
	// A row of cells is one run, or two where it passes the seam of the window.
	first, end, wrapped := max(x-g.left, 0), min(x+columns-g.left, g.wide), 0
	if g.x.period != 0 {
		wrapped = min(x+columns-g.x.period-g.left, g.wide)
	}
	c := circle{fromX, fromZ, radius * radius, w.x.period, w.z.period, w.seamSquared}
	n := 0
	for ; rows > 0; rows, z = rows-1, z+1 {
		if z == g.z.period && g.z.period != 0 {
			z = 0
		}
		if uint(z-g.top) >= uint(g.tall) {
			continue
		}
		row := (z - g.top) * g.wide
		if first < end {
			n = c.pick(g.hits, n, g.places[:g.start(row+end)], g.start(row+first))
		}
		if wrapped > 0 {
			n = c.pick(g.hits, n, g.places[:g.start(row+wrapped)], g.start(row))
		}
	}
	return g.hits[:n]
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
