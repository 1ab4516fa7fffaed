package player

import (
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/world"
)

// Heading is where a player wants to go and to look. X and Z are shares of their full speed.
type Heading struct {
	X, Z       float64
	Yaw, Pitch float32
}

// Walk is the input that steers a player. It holds for a second, so a client repeats it while a key is down.
var Walk = world.DefineMessage("Walk", codec.Derive(Heading{}))

// stride is the last heading, and the seconds for which it still holds.
type stride struct{ X, Z, Left float64 }

var strideType = ecs.Define("player.Stride", codec.Derive(stride{}), ecs.Transient)

var walking = []world.Part{
	Walk.Input(steer),
	world.System{Name: "walk", Query: connected.All(motion.VelocityType), Before: []string{motion.System}, Each: walk},
}

// steer takes a direction, never a position or a speed, so no input can make a player faster.
func steer(e world.Entity, h Heading) {
	length := max(h.length(), 1)
	world.Put(e, strideType, stride{X: h.X / length, Z: h.Z / length, Left: 1})
	if t := world.Get(e, ecs.TransformType); t != nil {
		t.Rotation.Yaw, t.Rotation.Pitch = h.Yaw, h.Pitch
	}
}

// length is what math.Hypot gives on amd64, where games have run with it, spelt out to give that on every processor.
func (h Heading) length() float64 {
	long, short := max(math.Abs(h.X), math.Abs(h.Z)), min(math.Abs(h.X), math.Abs(h.Z))
	if long == 0 {
		return 0
	}
	ratio := short / long
	return long * math.Sqrt(1+float64(ratio*ratio))
}

func walk(e world.Entity) {
	if physics.Walks(e) {
		return
	}
	var velocity ecs.Vec3
	if s := world.Get(e, strideType); s != nil && s.Left > 0 {
		s.Left -= e.Dt()
		velocity = ecs.Vec3{X: s.X, Z: s.Z}.Scale(Settings.In(e.World()).Speed)
	}
	v := world.Get(e, motion.VelocityType)
	if embodied := world.Has(e, physics.BodyType); embodied && hasPhysics(e.World()) {
		velocity.Y = v.Velocity.Y
	} else if embodied && world.Has(e, motion.DrivenType) {
		// They have brought their body to a world where nothing would move it. Physics marks it again on their return.
		world.Remove(e, motion.DrivenType)
	}
	v.Velocity = velocity
	weigh(e, velocity.X != 0 || velocity.Z != 0)
}
