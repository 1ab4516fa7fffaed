package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
)

// trivialLoad is the share of a core below which differences of cost are noise. No region weighs less than its part of
// this, so lightly loaded nodes are evened out by count.
const trivialLoad = 0.2

const nobody = -1

// placement is a region as the planner sees it.
type placement struct {
	key     region.Key
	owner   string        // a member's name; any other, if it needs one
	cost    time.Duration // a second; 0 if unknown
	resting bool          // moved too recently to move again for balance
	tooOld  []string      // the builds that cannot read it
}

// place gives every region an owner among members, of which there is at least one. A region keeps an owner that may
// still have it, except that with balance a few are moved, and returned. It reorders regions, and its result depends
// on its arguments alone.
func place(regions []placement, members []Member, width func(world string) int, balance bool) (moved []region.Key) {
	cells, homes := sortAlongCurve(regions)
	rules := newEligibility(members, width)
	floor := trivialLoad * float64(len(members)) / float64(max(len(cells), 1))

	// Homes are spread by count on their own, or a node could have its share in homes and no part of the map.
	// What they cost beyond the trivial is then a head start in the sharing of cells.
	homeBoard := newBoard(homes, rules, func(placement) float64 { return 1 })
	moved = homeBoard.settle(balance)
	cellBoard := newBoard(cells, rules, func(p placement) float64 { return max(p.cost.Seconds(), floor) })
	for i, home := range homes {
		cellBoard.load[homeBoard.pieces[i].node] += max(home.cost.Seconds()-floor, 0)
	}
	return append(moved, cellBoard.settle(balance)...)
}

// sortAlongCurve puts cells before homes, and each world's cells along a Hilbert curve, whose stretches are compact.
func sortAlongCurve(regions []placement) (cells, homes []placement) {
	type ranked struct {
		home int
		rank uint64
		placement
	}
	order, homeCount := make([]ranked, len(regions)), 0
	for i, p := range regions {
		if p.key.ID.IsHome() {
			order[i] = ranked{1, uint64(p.key.ID), p}
			homeCount++
		} else {
			order[i] = ranked{0, hilbert(p.key.ID.Cell()), p}
		}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(a.home-b.home, strings.Compare(a.key.World, b.key.World), cmp.Compare(a.rank, b.rank))
	})
	for i := range order {
		regions[i] = order[i].placement
	}
	return regions[:len(regions)-homeCount], regions[len(regions)-homeCount:]
}

func hilbert(column, row int32) (distance uint64) {
	x, z := uint32(column)^1<<31, uint32(row)^1<<31
	for bit := 31; bit >= 0; bit-- {
		right, up := x>>bit&1, z>>bit&1
		distance = distance<<2 | uint64(3*right^up)
		if up == 0 {
			x, z = z^-right, x^-right
		}
	}
	return distance
}

// pool is a set of nodes, by index into the members, that may run some regions.
type pool struct {
	nodes []int
	has   []bool
}

// eligibility finds each region's pool.
type eligibility struct {
	members []Member
	width   func(world string) int
	limited []int // the takers that have areas
	general *pool // for regions in no area
	pools   map[string]*pool
}

func newEligibility(members []Member, width func(world string) int) *eligibility {
	e := &eligibility{members: members, width: width, pools: map[string]*pool{}}
	allDraining := !slices.ContainsFunc(members, func(m Member) bool { return !m.Draining })
	var unlimited []int
	for i, m := range members {
		switch {
		case allDraining, !m.Draining && (len(m.Areas) == 0 || width == nil):
			unlimited = append(unlimited, i)
		case !m.Draining:
			e.limited = append(e.limited, i)
		}
	}
	if len(unlimited) == 0 {
		unlimited = e.limited
	}
	e.general = e.pool(unlimited)
	return e
}

// of returns the nodes that may run a region. Being able to read it counts for more than areas do.
func (e *eligibility) of(p placement) *pool {
	usual := e.byArea(p.key)
	if p.tooOld == nil {
		return usual
	}
	var able []int
	for i, m := range e.members {
		if !m.Draining && !slices.Contains(p.tooOld, m.Build) {
			able = append(able, i)
		}
	}
	if both := slices.DeleteFunc(slices.Clone(able), func(i int) bool { return !usual.has[i] }); len(both) > 0 {
		return e.pool(both)
	}
	if len(able) > 0 {
		return e.pool(able)
	}
	return usual
}

// byArea returns the nodes whose areas overlap a region, or else those with no areas, or else all.
func (e *eligibility) byArea(key region.Key) *pool {
	if len(e.limited) == 0 || key.ID.IsHome() {
		return e.general
	}
	width, nodes := int64(e.width(key.World)), make([]int, 0, 128)
	for _, i := range e.limited {
		if slices.ContainsFunc(e.members[i].Areas, func(a Area) bool { return a.overlaps(key, width) }) {
			nodes = append(nodes, i)
		}
	}
	if len(nodes) == 0 {
		return e.general
	}
	return e.pool(nodes)
}

func (e *eligibility) pool(nodes []int) *pool {
	name := make([]byte, 0, 256)
	for _, i := range nodes {
		name = append(name, byte(i), byte(i>>8))
	}
	p := e.pools[string(name)]
	if p == nil {
		p = &pool{nodes: slices.Clone(nodes), has: make([]bool, len(e.members))}
		for _, i := range nodes {
			p.has[i] = true
		}
		e.pools[string(name)] = p
	}
	return p
}
