package physics

import (
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

// stance is all that a player's next step depends on, but for their move and the blocks. It is a copy, made at each
// tick, for their client to predict from.
//
// Each SDK has a port of [stance.step] and of all that it calls, which client/testdata/steps.json holds to the same
// bits. A change to the arithmetic here, in [Body.advance] or in [box] is a change to all of them.
type stance struct {
	// Done is the number of the last step that has been taken, and Waiting how many more moves have come.
	Done               int64
	Waiting            int
	Position, Velocity ecs.Vec3
	Body               Body
	Gait               Gait

	// The rest is the world's. Reach is the furthest that one step goes along X or Z.
	TickRate             int
	Gravity, Drag, Reach float64
	Passable, Fluid      []string
	Except               []string
	Bounds               world.Bounds
	Wrap                 bool
}

var stanceType = ecs.Define("physics.Stance", codec.Derive(stance{Body: Person}), ecs.Transient)

var everywhere = world.Bounds{
	MinX: -world.MaxCoordinate, MinZ: -world.MaxCoordinate, MaxX: world.MaxCoordinate, MaxZ: world.MaxCoordinate,
}

// readWorld copies the rules of the world that the player is in.
func (s *stance) readWorld(w *world.World) {
	spec, rules := w.Spec(), Settings.In(w)
	s.TickRate, s.Gravity, s.Drag, s.Bounds, s.Wrap = spec.TickRate, rules.Gravity, rules.Drag, everywhere, spec.Wrap
	if spec.Bounds != nil {
		s.Bounds = *spec.Bounds
	}
	if !slices.Equal(s.Passable, rules.Passable) || !slices.Equal(s.Fluid, rules.Fluid) ||
		!slices.Equal(s.Except, rules.Except) {
		s.Passable, s.Fluid = slices.Clone(rules.Passable), slices.Clone(rules.Fluid)
		s.Except = slices.Clone(rules.Except)
	}
}

// read copies the player's own state, which the game may have changed in any way.
func (s *stance) read(e world.Entity) {
	w := e.World()
	s.Position, s.Velocity = w.Confine(e.Position()), world.Get(e, motion.VelocityType).Velocity
	s.Body, s.Gait = *world.Get(e, BodyType), *walkingSettings.In(w)
	if own := world.Get(e, GaitType); own != nil {
		s.Gait = *own
	}
	s.Body.check()
	s.Gait.check()
	checkVelocity(s.Velocity)
	if s.Reach = s.Body.reach(w); !e.Mount().IsZero() {
		s.Velocity, s.Gait, s.Body.Weight = ecs.Vec3{}, Gait{}, 0 // so that their client predicts no move
	}
}

// write is the reverse of read.
func (s *stance) write(e world.Entity) {
	world.Get(e, ecs.TransformType).Position = s.Position
	world.Get(e, motion.VelocityType).Velocity = s.Velocity
	*world.Get(e, BodyType) = s.Body
}

func (g *Gait) check() {
	values := [...]float64{g.Speed, g.JumpHeight, g.Acceleration, g.AirAcceleration}
	if !(slices.Min(values[:]) >= 0 && slices.Max(values[:]) <= maxGait) {
		panic(fmt.Sprintf("physics: each field of a Gait must be from 0 to %d, got %+v", maxGait, *g))
	}
}

// step takes one step, of one tick's length.
func (s *stance) step(g ground, m Move) (_ Landing, landed bool) {
	dt := 1 / float64(s.TickRate)
	s.steer(m, dt)
	if m.Jump {
		s.Body.jump(&s.Velocity, g.rules, s.Gait.JumpHeight)
	}
	landing, landed := s.Body.advance(g, &s.Position, &s.Velocity, dt, s.Reach, s.Body.Step)
	s.Position.X = s.confine(s.Position.X, float64(s.Bounds.MinX), float64(s.Bounds.MaxX))
	s.Position.Z = s.confine(s.Position.Z, float64(s.Bounds.MinZ), float64(s.Bounds.MaxZ))
	return landing, landed
}

// steer brings the velocity along the ground closer to the one that a move asks for.
func (s *stance) steer(m Move, dt float64) {
	wish := ecs.Vec3{X: float64(m.X), Z: float64(m.Z)}
	wish = wish.Scale(s.Gait.Speed / max(across(wish), fullSpeed))
	most := float64(s.Gait.AirAcceleration * dt)
	if s.Body.OnGround || s.Body.InFluid {
		most = float64(s.Gait.Acceleration * dt)
	}
	change := wish.Sub(s.Velocity)
	if gap := across(change); gap > most {
		wish = s.Velocity.Add(change.Scale(most / gap))
	}
	s.Velocity.X, s.Velocity.Z = wish.X, wish.Z
}

// confine keeps a coordinate in the world, so that the engine need not move it in a way that a client does not know.
func (s *stance) confine(x, low, high float64) float64 {
	if s.Wrap {
		x -= float64(math.Floor((x-low)/(high-low)) * (high - low))
	}
	return min(max(x, low), high-skin)
}

// atRest reports whether a step with no move would change nothing.
func (s *stance) atRest(g ground) bool {
	if s.Velocity != (ecs.Vec3{}) {
		return false
	}
	next := *s
	next.step(g, Move{})
	return next.Position == s.Position && next.Velocity == s.Velocity && next.Body == s.Body
}

// staysInSight reports whether the next step will read only blocks that can be read from where the tick began.
func (s *stance) staysInSight(w *world.World, began ecs.Vec3) bool {
	gone := w.Offset(began, s.Position)
	speed := max(math.Abs(s.Velocity.X), math.Abs(s.Velocity.Z), s.Gait.Speed)
	return max(math.Abs(gone.X), math.Abs(gone.Z))+speed/float64(s.TickRate) < s.Reach
}
