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

	// gathered and columns are in the order of gathering; order, places and refs are sorted.
	gathered []sighting
	columns  []column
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
	source int32  // in gathered and the columns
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
		if end-i > 1 {
			slices.SortFunc(order[i:end], g.compare)
		}
		i = end
	}
	g.starts, g.order = starts, order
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
func (g *grid) search(found []Neighbour, self ecs.Ref, from ecs.Vec3, radius float64) []Neighbour {
	w := g.patch.world
	x, columns := w.span(&g.x, from.X, radius)
	z, rows := w.span(&g.z, from.Z, radius)
	runs, parts := [2][2]int{{x, x + columns}}, 1
	if over := x + columns - g.x.period; g.x.period != 0 && over > 0 {
		runs, parts = [2][2]int{{x, g.x.period}, {0, over}}, 2
	}
	for ; rows > 0; rows, z = rows-1, z+1 {
		if z == g.z.period && g.z.period != 0 {
			z = 0
		}
		if uint(z-g.top) >= uint(g.tall) {
			continue
		}
		row := (z - g.top) * g.wide
		for _, run := range runs[:parts] {
			if first, end := max(run[0]-g.left, 0), min(run[1]-g.left, g.wide); first < end {
				found = g.scan(found, g.start(row+first), g.start(row+end), &self, &from, radius*radius)
			}
		}
	}
	return found
}

// scan writes out every candidate and keeps those in range by counting, which spares a branch that cannot be predicted.
func (g *grid) scan(found []Neighbour, first, end int, self *ecs.Ref, from *ecs.Vec3, limit float64) []Neighbour {
	w, lease, n := g.patch.world, uint32(g.patch.lease), len(found)
	found = slices.Grow(found, end-first)[:n+end-first]
	for i := first; i < end; i++ {
		at := &g.places[i]
		dx, dz := w.x.shortest(at.X-from.X), w.z.shortest(at.Z-from.Z)
		distance := float64(dx*dx) + float64(dz*dz)
		if distance == 0 && g.refs[i] == *self {
			continue
		}
		next := &found[n]
		next.Offset, next.DistanceSquared = ecs.Vec3{X: dx, Y: at.Y - from.Y, Z: dz}, distance
		next.grid, next.index, next.lease = g, int32(i), lease
		if distance <= limit {
			n++
		}
	}
	return found[:n]
}
