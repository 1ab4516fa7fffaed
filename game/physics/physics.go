// Package physics makes entities solid. A [Body] falls, stops at blocks, climbs steps and swims. A [Route] walks one
// round obstacles. A [Projectile], or a ray from [Cast], hits the first block or body on its line. Plugin [Walking]
// gives players bodies, which their clients predict.
//
// All of it reads blocks and other bodies as they stood at the start of the tick, so it is the same on any cut.
package physics

import (
	"math"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Rules are the plugin's settings.
type Rules struct {
	// Gravity is in blocks a second squared.
	Gravity float64 `codec:",min=0,max=10000"`
	// Drag is how fast a fluid slows a body: after a second, about e to the minus Drag of its speed is left.
	Drag float64 `codec:",min=0,max=1000"`
	// Passable names the blocks that stop nothing, and Fluid those that are swum in, as any cell's own fluid is. All
	// other blocks are solid. A name may begin or end with "*", as in "Plant_*".
	Passable, Fluid []string
	// Except names, in the same way, blocks that are solid although Passable has them.
	Except []string
	// RouteBudget is how many cells a body may search for its route in a tick, on average.
	RouteBudget int `codec:",min=8,max=1024"`
}

// Settings are found under "physics" in a world file.
var Settings = world.DefineSettings(codec.Derive(Rules{Gravity: 32, Drag: 4, RouteBudget: 64}))

// System names the system that moves bodies. It runs after the one that moves all else, so whatever steers before
// motion.System steers bodies too.
const System = "physics"

// Plugin adds bodies, routes and projectiles to a game.
var Plugin = world.Plugin{
	Name:       "physics",
	Parallel:   true,
	Needs:      []string{"motion"},
	Components: []ecs.Component{BodyType, RouteType, planType, ProjectileType},
	Parts:      slices.Concat(bodyParts, routeParts, projectileParts, []world.Part{Settings}),
}

// Solid reports whether a cell stops bodies and rays.
func (r *Rules) Solid(cell ecs.Cell) bool { return r.solid(cell.Name) }

func (r *Rules) solid(block string) bool {
	return block != "" && (!matches(r.Passable, block) || matches(r.Except, block)) && !matches(r.Fluid, block)
}

// Wet reports whether a cell is swum in.
func (r *Rules) Wet(cell ecs.Cell) bool { return r.wet(cell.Name, cell.Fluid.Name) }

func (r *Rules) wet(block, fluid string) bool {
	return fluid != "" || block != "" && matches(r.Fluid, block)
}

func matches(patterns []string, name string) bool {
	for _, pattern := range patterns {
		text, anyStart := strings.CutPrefix(pattern, "*")
		text, anyEnd := strings.CutSuffix(text, "*")
		if name == text || anyEnd && strings.HasPrefix(name, text) || anyStart && strings.HasSuffix(name, text) ||
			anyStart && anyEnd && strings.Contains(name, text) {
			return true
		}
	}
	return false
}

// ground is the blocks that one entity can see.
type ground struct {
	e     world.Entity
	rules *Rules
}

func groundOf(e world.Entity) ground { return ground{e, Settings.In(e.World())} }

// maxHeight is where a floor and a ceiling keep whatever falls or rises for ever inside the world's limits.
const maxHeight = world.MaxCoordinate - 1000

func (g *ground) solid(at ecs.BlockPos) bool { return g.anySolid(at, at) }

// anySolid takes the lowest and the highest corner of some cells.
func (g *ground) anySolid(low, high ecs.BlockPos) bool {
	if low.Y < -maxHeight || high.Y > maxHeight {
		return true
	}
	for y := low.Y; y <= high.Y; y++ {
		for z := low.Z; z <= high.Z; z++ {
			for x := low.X; x <= high.X; x++ {
				if block, _ := g.e.BlockNames(ecs.BlockPos{X: x, Y: y, Z: z}); block != "" && g.rules.solid(block) {
					return true
				}
			}
		}
	}
	return false
}

func floor(x float64) int32 { return int32(math.Floor(x)) }

// between is [world.World.Offset] for points that may lie past the edge of a world that does not wrap, and are not to
// be brought back to it.
func between(w *world.World, from, to ecs.Vec3) ecs.Vec3 {
	if w.Spec().Wrap {
		return w.Offset(from, to)
	}
	return to.Sub(from)
}

func length(v ecs.Vec3) float64 { return math.Sqrt(v.Dot(v)) }

func finite(v ecs.Vec3) bool {
	return max(math.Abs(v.X), math.Abs(v.Y), math.Abs(v.Z)) <= math.MaxFloat64
}

// maxDrop is the furthest that anything moves up or down in a tick.
const maxDrop = 64

// travel returns how far a velocity takes something in a tick, in a straight line of which no more than reach lies
// along X or Z.
func travel(velocity ecs.Vec3, dt, reach float64) ecs.Vec3 {
	way := velocity.Scale(dt)
	if over := max(math.Abs(way.X)/reach, math.Abs(way.Z)/reach, math.Abs(way.Y)/maxDrop); over > 1 {
		return ecs.Vec3{X: way.X / over, Y: way.Y / over, Z: way.Z / over}
	}
	return way
}
