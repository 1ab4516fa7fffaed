package physics

import (
	"fmt"
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

// Body is a box whose position is the middle of its base. It moves by its velocity, falls, and stops at solid blocks.
// There is no friction, and bodies pass through each other.
type Body struct {
	Width  float64 `codec:",min=0.01,max=4"`
	Height float64 `codec:",min=0.01,max=16"`
	// Step is the highest ledge that it walks up.
	Step float64 `codec:",min=0,max=4"`
	// Weight is its share of gravity: 0 for one that flies. Buoyancy is the share of that which a fluid takes away.
	Weight   float64 `codec:",min=-100,max=100"`
	Buoyancy float64 `codec:",min=0,max=100"`

	// OnGround and InFluid say how its last move left it.
	OnGround, InFluid bool
}

// These repeat the bounds on a [Body].
const maxWidth, maxTall, maxStep = 4, 16, 4

// Person is the default body. Start from a copy of it, since the zero Body has no size.
var Person = Body{Width: 0.6, Height: 1.8, Weight: 1, Buoyancy: 0.9}

// BodyType is the component of a body. One that has no velocity is given one.
var BodyType = ecs.Define("physics.Body", codec.Derive(Person))

// Landing is a body's coming down on a block.
type Landing struct {
	// Speed is how fast it was falling.
	Speed float64
}

// Landed happens to a body that was in the air, and is now on the ground.
var Landed = world.DefineEvent[Landing]("physics.Landed")

var bodyParts = append(driving("physics.Body", BodyType),
	world.Visible(BodyType),
	world.System{
		Name: System, Query: ecs.All(ecs.TransformType, BodyType, motion.VelocityType, motion.DrivenType),
		After: []string{motion.System}, Sees: []*world.View{world.Blocks}, Each: move,
	},
)

// driving returns the parts that take the entities with a component out of the hands of plugin motion.
func driving(name string, t ecs.Component) []world.Part {
	return []world.Part{
		world.System{
			Name: name, Query: ecs.All(t).None(motion.DrivenType), Before: []string{motion.System}, Each: drive,
		},
		world.Hook{Name: name, Query: ecs.All(t), Lost: func(e world.Entity) { world.Remove(e, motion.DrivenType) }},
	}
}

func drive(e world.Entity) {
	if world.Put(e, motion.DrivenType, struct{}{}); !world.Has(e, motion.VelocityType) {
		world.Put(e, motion.VelocityType, motion.Velocity{})
	}
}

// swimSpeed is how fast a body rises when it jumps in a fluid.
const swimSpeed = 4

// Jump sends a body up so that it rises by about a height, or has it swim up. In the air it does nothing, and returns
// false.
func Jump(e world.Entity, height float64) bool {
	body, v := world.Get(e, BodyType), world.Get(e, motion.VelocityType)
	return body != nil && v != nil && body.jump(&v.Velocity, Settings.In(e.World()), height)
}

func (b *Body) jump(v *ecs.Vec3, rules *Rules, height float64) bool {
	if b.InFluid {
		v.Y = max(v.Y, swimSpeed)
	} else if b.OnGround {
		v.Y = math.Sqrt(max(2*rules.Gravity*b.Weight*height, 0))
	}
	return b.InFluid || b.OnGround
}

func move(e world.Entity) {
	body, v := world.Get(e, BodyType), &world.Get(e, motion.VelocityType).Velocity
	position := &world.Get(e, ecs.TransformType).Position
	if body.check(); !e.Mount().IsZero() {
		*v = ecs.Vec3{}
		return
	} else if Walks(e) {
		return
	}
	step := body.Step
	if step < 1 && world.Has(e, RouteType.Untyped()) {
		step = 1
	}
	checkVelocity(*v)
	if landing, landed := body.advance(groundOf(e), position, v, e.Dt(), body.reach(e.World()), step); landed {
		Landed.Emit(e, landing)
	}
}

// advance moves a body for a tick, by at most reach along X or Z, and up a ledge of at most step.
func (b *Body) advance(g ground, position, v *ecs.Vec3, dt, reach, step float64) (_ Landing, landed bool) {
	box := box{ground: g, at: *position, half: b.Width / 2, height: b.Height}
	buried, wet := box.probe()
	if b.InFluid = wet; buried {
		box.escape()
		*position, *v = box.at, ecs.Vec3{}
		return Landing{}, false
	}
	inAir := !b.OnGround
	if inAir && !wet {
		step = 0
	}
	mean := b.accelerate(v, g.rules, dt)
	hit := box.move(travel(mean, dt, reach), step)
	falling := -v.Y
	*position, *v, b.OnGround = box.at, hit.stop(*v), hit.y && mean.Y < 0
	return Landing{Speed: falling}, inAir && b.OnGround
}

// reach returns how far a body may go in a tick, along X or Z, and still read the blocks that it touches.
func (b *Body) reach(w *world.World) float64 {
	reach := math.Ceil(w.Reach()) - b.Width/2
	if reach < 1 {
		panic(fmt.Sprintf("physics: a body %g wide needs a Reach of %g; raise it in the world file",
			b.Width, math.Ceil(1+b.Width/2)))
	}
	return reach - skin
}

func checkVelocity(v ecs.Vec3) {
	if !finite(v) {
		panic(fmt.Sprintf("physics: a body's velocity must be finite, got %v", v))
	}
}

// check refuses a body that game code has made, and that would take a tick too long to move.
func (b *Body) check() {
	if !(b.Width > 0 && b.Width <= maxWidth && b.Height > 0 && b.Height <= maxTall && b.Step <= maxStep) {
		panic(fmt.Sprintf("physics: %+v is too small or too large; start from a copy of physics.Person", *b))
	}
}

// accelerate changes a velocity over a tick, and returns its mean, so that a jump is as high at any tick rate.
func (b *Body) accelerate(v *ecs.Vec3, rules *Rules, dt float64) (mean ecs.Vec3) {
	fall := float64(rules.Gravity * b.Weight * dt)
	if b.InFluid {
		fall = float64(fall * (1 - b.Buoyancy))
		*v = v.Scale(1 / (1 + float64(rules.Drag*dt)))
	}
	mean = *v
	mean.Y, v.Y = v.Y-float64(fall/2), v.Y-fall
	return mean
}
