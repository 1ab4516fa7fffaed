package lockstep

import (
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Population yields a world's first parcels: the same ones each time that it is called, and on every node.
type Population func(yield func(wire.Parcel)) error

// Plan says which node runs which region, for the whole of a run. It orders the map along a Hilbert curve,
// which keeps neighbours together, and cuts the curve into stretches that start with equal loads.
type Plan struct {
	nodes int
	// starts holds the place on the curve where each node's stretch begins, but for the first.
	starts []uint64
	// owners saves working out the place of a populated region.
	owners map[region.ID]int
}

// NewPlan divides a world among nodes. Nodes that plan apart from the same population agree.
func NewPlan(nodes int, populate Population) (*Plan, error) {
	plan := &Plan{nodes: nodes}
	if nodes == 1 {
		return plan, nil
	}
	const bytesPerEntity = 64 // to weigh blocks against entities
	byRegion, total := map[region.ID]int64{}, int64(0)
	err := populate(func(p wire.Parcel) {
		if p.To.ID != 0 && !p.To.ID.IsHome() {
			load := int64(len(p.Carries))
			if load == 0 {
				load = int64(1 + len(p.Body)/bytesPerEntity)
			}
			byRegion[p.To.ID] += load
			total += load
		}
	})
	byPlace := map[uint64]region.ID{}
	for id := range byRegion {
		byPlace[id.Hilbert()] = id
	}
	plan.owners = make(map[region.ID]int, len(byRegion))
	before := int64(0)
	for _, place := range slices.Sorted(maps.Keys(byPlace)) {
		id := byPlace[place]
		for middle := before + byRegion[id]/2; len(plan.starts) < int(middle*int64(nodes)/total); {
			plan.starts = append(plan.starts, place)
		}
		plan.owners[id] = len(plan.starts)
		before += byRegion[id]
	}
	return plan, err
}

func (p *Plan) owner(id region.ID) int {
	if p.nodes == 1 {
		return 0
	}
	if node, ok := p.owners[id]; ok {
		return node
	}
	if id.IsHome() {
		return int(id-region.Home(0)) % p.nodes
	}
	node, _ := slices.BinarySearch(p.starts, id.Hilbert()+1)
	return node
}
