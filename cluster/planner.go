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
	moved = homeBoard.assign(balance)
	cellBoard := newBoard(cells, rules, func(p placement) float64 { return max(p.cost.Seconds(), floor) })
	for i, home := range homes {
		cellBoard.load[homeBoard.pieces[i].node] += max(home.cost.Seconds()-floor, 0)
	}
	return append(moved, cellBoard.assign(balance)...)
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
			order[i] = ranked{0, p.key.ID.Hilbert(), p}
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

// pool is a set of nodes, by index into the members, that may run some regions.
type pool struct {
	nodes []int
	has   []bool
}

// eligibility finds each region's pool.
type eligibility struct {
	members []Member
	width   func(world string) int
	takers  map[string]takers // by world
	pools   map[string]*pool
}

// takers are the nodes that may run one world's regions.
type takers struct {
	limited []int // those that have areas
	general *pool // for regions in no area
}

func newEligibility(members []Member, width func(world string) int) *eligibility {
	return &eligibility{members: members, width: width, takers: map[string]takers{}, pools: map[string]*pool{}}
}

// hostsOf returns the nodes that are not draining and host a world, or else those that are not draining, or else all.
// The cluster's own homes send players to every world, so they count as hosted by the nodes that have the most.
func (e *eligibility) hostsOf(world string) []int {
	var all, staying, hosts []int
	most := 0
	for i, m := range e.members {
		if all = append(all, i); !m.Draining {
			staying, most = append(staying, i), max(most, len(m.Worlds))
		}
	}
	for _, i := range staying {
		if has := e.members[i].Worlds; len(has) == 0 || slices.Contains(has, world) || world == "" && len(has) == most {
			hosts = append(hosts, i)
		}
	}
	switch {
	case hosts != nil:
		return hosts
	case staying != nil:
		return staying
	}
	return all
}

func (e *eligibility) takersOf(world string) takers {
	t, known := e.takers[world]
	if known {
		return t
	}
	var unlimited []int
	for _, i := range e.hostsOf(world) {
		if m := e.members[i]; m.Draining || len(m.Areas) == 0 || e.width == nil {
			unlimited = append(unlimited, i)
		} else {
			t.limited = append(t.limited, i)
		}
	}
	if len(unlimited) == 0 {
		unlimited = t.limited
	}
	t.general = e.pool(unlimited)
	e.takers[world] = t
	return t
}

// of returns the nodes that may run a region. Being able to read it counts for more than areas do.
func (e *eligibility) of(p placement) *pool {
	usual := e.byArea(p.key)
	if p.tooOld == nil {
		return usual
	}
	var able []int
	for _, i := range e.hostsOf(p.key.World) {
		if m := e.members[i]; !m.Draining && !slices.Contains(p.tooOld, m.Build) {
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

// byArea returns the takers whose areas overlap a region, or else those with no areas, or else all.
func (e *eligibility) byArea(key region.Key) *pool {
	t := e.takersOf(key.World)
	if len(t.limited) == 0 || key.ID.IsHome() {
		return t.general
	}
	width, nodes := int64(e.width(key.World)), make([]int, 0, 128)
	for _, i := range t.limited {
		if slices.ContainsFunc(e.members[i].Areas, func(a Area) bool { return a.overlaps(key, width) }) {
			nodes = append(nodes, i)
		}
	}
	if len(nodes) == 0 {
		return t.general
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
