package physics

import (
	"fmt"
	"math"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// maxFall is the deepest drop that a route goes down.
	maxFall = 3
	// These bound how far a body looks for its route.
	minSight, maxSight = 3, 32
)

// walker knows from which cells to which a body can walk. A cell stands for the body with its base in the middle of it.
type walker struct {
	ground
	body *Body
	// spread is how many more cells the body covers to each side, and tall how many it covers upward.
	spread, tall int32
}

func walkerOf(e world.Entity) walker {
	body := world.Get(e, BodyType)
	body.check()
	w := walker{groundOf(e), body, floor(0.5 + body.Width/2 - skin), floor(body.Height-skin) + 1}
	if w.sight() < minSight {
		panic(fmt.Sprintf("physics: a route needs a Reach of %d; raise it in the world file", minSight+w.spread+1))
	}
	return w
}

func base(cell ecs.BlockPos) ecs.Vec3 {
	return ecs.Vec3{X: float64(cell.X) + 0.5, Y: float64(cell.Y), Z: float64(cell.Z) + 0.5}
}

func difference(a, b ecs.BlockPos) ecs.BlockPos { return a.Add(-b.X, -b.Y, -b.Z) }

// sight returns how many cells away, along X or Z, the body can tell whether it could walk on.
func (w walker) sight() int32 { return min(int32(math.Ceil(w.e.World().Reach()))-w.spread-1, maxSight) }

// free reports whether the layers from one height above a cell up to another are clear.
func (w walker) free(at ecs.BlockPos, from, to int32) bool {
	return !w.anySolid(at.Add(-w.spread, from, -w.spread), at.Add(w.spread, to-1, w.spread))
}

func (w walker) fits(at ecs.BlockPos) bool   { return w.free(at, 0, w.tall) }
func (w walker) wet(at ecs.BlockPos) bool    { return w.rules.wet(w.e.BlockNames(at)) }
func (w walker) held(at ecs.BlockPos) bool   { return !w.free(at, -1, 0) || w.wet(at) }
func (w walker) stands(at ecs.BlockPos) bool { return w.held(at) && w.fits(at) }

// sides are the ways to a next cell. Each of the corners lies between the side of its index and the next.
var (
	sides   = [4]ecs.BlockPos{{X: 1}, {Z: 1}, {X: -1}, {Z: -1}}
	corners = [4]ecs.BlockPos{{X: 1, Z: 1}, {X: -1, Z: 1}, {X: -1, Z: -1}, {X: 1, Z: -1}}
)

// sideways returns where a step to one side ends.
func (w walker) sideways(from, side ecs.BlockPos) (to ecs.BlockPos, ok bool) {
	if to = from.Add(side.X, 0, side.Z); !w.fits(to) {
		to.Y++
		return to, w.fits(to) && w.held(to) && w.free(from, w.tall, w.tall+1)
	}
	for ; !w.held(to); to.Y-- {
		if to.Y == from.Y-maxFall {
			return to, false
		}
	}
	return to, true
}

// Costs are in tenths of a block.
const straight, diagonal = 10, 14

// moves visits each cell that the body can go to next.
func (w walker) moves(from ecs.BlockPos, visit func(to ecs.BlockPos, cost int64)) {
	swims, effort := w.wet(from), int64(1)
	if swims {
		effort = 2
	}
	var level [4]bool
	for i, side := range sides {
		if to, ok := w.sideways(from, side); ok {
			level[i] = to.Y == from.Y
			visit(to, effort*straight)
		}
	}
	for i, corner := range corners {
		if to := from.Add(corner.X, 0, corner.Z); level[i] && level[(i+1)%4] && w.stands(to) {
			visit(to, effort*diagonal)
		}
	}
	for _, to := range [2]ecs.BlockPos{from.Add(0, 1, 0), from.Add(0, -1, 0)} {
		if swims && w.wet(to) && w.fits(to) {
			visit(to, effort*straight)
		}
	}
}

// leadsTo reports whether a move that was planned can still be made.
func (w walker) leadsTo(from, to ecs.BlockPos) bool {
	switch way := difference(to, from); {
	case way.X == 0 && way.Z == 0:
		return w.stands(to)
	case way.X != 0 && way.Z != 0:
		return w.stands(to) && w.stands(from.Add(way.X, 0, 0)) && w.stands(from.Add(0, 0, way.Z))
	default:
		end, ok := w.sideways(from, way)
		return ok && end == to
	}
}
