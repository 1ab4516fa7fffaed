package physics

import (
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

// walkingName is that of the plugin, of its settings and of its system.
const walkingName = "walking"

// Walking gives each connected player a [Body], which moves by the [Steps] that their client sends and predicts. The
// game may still teleport it, or change its velocity. The stock input Walk then moves nobody.
var Walking = world.Plugin{
	Name:       walkingName,
	Parallel:   true,
	Needs:      []string{"world.Players", "physics"},
	Components: []ecs.Component{GaitType, stanceType, paceType},
	Parts: []world.Part{
		walkingSettings,
		world.Private(stanceType),
		StepsInput.Input(queueSteps),
		world.System{
			Name: "physics.Stance", Query: players.None(stanceType), Before: []string{motion.System}, Each: standUp,
		},
		world.Hook{Name: walkingName, Query: ecs.All(BodyType, stanceType), Lost: func(e world.Entity) {
			world.Remove(e, stanceType)
		}},
		world.System{
			Name: walkingName, Query: players.All(BodyType, motion.VelocityType, stanceType, paceType),
			After: []string{System}, Sees: []*world.View{world.Blocks}, Each: takeSteps,
		},
	},
}

var players = ecs.All(world.PlayerRefType, ecs.TransformType)

// Gait is how players walk. It is found under "walking" in a world file.
type Gait struct {
	// Speed is in blocks a second, and JumpHeight in blocks.
	Speed      float64 `codec:",min=0,max=10000"`
	JumpHeight float64 `codec:",min=0,max=10000"`
	// Acceleration is how fast they start, turn and stop on the ground or in a fluid, in blocks a second squared.
	Acceleration    float64 `codec:",min=0,max=10000"`
	AirAcceleration float64 `codec:",min=0,max=10000"`
}

// maxGait repeats the bound on a [Gait].
const maxGait = 10000

var (
	gaitCodec       = codec.Derive(Gait{Speed: 6, JumpHeight: 1.25, Acceleration: 60, AirAcceleration: 20})
	walkingSettings = world.DefineSettings(gaitCodec)
)

// GaitType is the component of a player who walks otherwise than the world's settings say.
var GaitType = ecs.Define("physics.Gait", gaitCodec)

// Move is what a player asks of one step. X and Z are along the world's axes, in thousandths of their full speed.
type Move struct {
	X, Z int32 `codec:",min=-1000,max=1000"`
	Jump bool
}

// fullSpeed repeats the bound on a [Move].
const fullSpeed = 1000

// Steps is what a walking player's client sends. It holds no position and no time, so neither can be forged.
type Steps struct {
	// First is the number of the first move. They count up from 1. Any input may be lost, so a client repeats each move
	// until it sees that the step was taken.
	First int64 `codec:",min=1,max=1000000000000000"`
	Moves []Move
	// Yaw and Pitch are where the player looks now.
	Yaw   float32 `codec:",min=-7,max=7"`
	Pitch float32 `codec:",min=-2,max=2"`
}

// StepsInput is the input that moves a walking player.
var StepsInput = world.DefineMessage("physics.Steps", codec.Derive(Steps{First: 1}))

const (
	// maxWaiting is how many moves may wait for their ticks. A client predicts no further ahead.
	maxWaiting = 64
	// maxCatchUp is how many steps a player whose moves were late takes in one tick.
	maxCatchUp = 4
)

// pace holds a player to one step for each tick, however fast or slowly their moves come.
type pace struct {
	// Waiting holds the moves that follow the stance's Done.
	Waiting []Move
	// Owed is how many ticks have passed without their steps. It is at most a second's worth: past that, the player
	// falls or slides on without their client. At rest it is zero, so that no speed can be saved up.
	Owed int
}

var paceType = ecs.Define("physics.Pace", codec.Derive(pace{}), ecs.Transient)

// Walks reports whether an entity is a player whom plugin [Walking] moves. Any other way of steering leaves them alone.
func Walks(e world.Entity) bool {
	// A traveller brings their stance to worlds in which the plugin does not run.
	return world.Has(e, stanceType.Untyped()) && slices.Contains(e.World().Game().Plugins(), walkingName)
}

// standUp equips a player who has joined, or whose region has recovered from a crash.
func standUp(e world.Entity) {
	if !world.Has(e, BodyType) {
		body := Person
		body.Step = 1
		world.Put(e, BodyType, body)
	}
	drive(e)
	world.Put(e, paceType, pace{})
	world.Put(e, stanceType, stance{Body: Person})
}

func queueSteps(e world.Entity, steps Steps) {
	s, p, t := world.Get(e, stanceType), world.Get(e, paceType), world.Get(e, ecs.TransformType)
	if s == nil || p == nil || t == nil {
		return
	}
	t.Rotation.Yaw, t.Rotation.Pitch = steps.Yaw, steps.Pitch
	repeated := s.Done + int64(len(p.Waiting)) + 1 - steps.First
	if repeated < 0 { // The count was lost in a crash, so the client's is taken up.
		s.Done, repeated = s.Done-repeated, 0
	}
	fresh := steps.Moves[min(repeated, int64(len(steps.Moves))):]
	p.Waiting = append(p.Waiting, fresh[:min(len(fresh), max(maxWaiting-len(p.Waiting), 0))]...)
}

func takeSteps(e world.Entity) {
	s, p, g := world.Get(e, stanceType), world.Get(e, paceType), groundOf(e)
	defer func() { s.Waiting = len(p.Waiting) }()
	s.readWorld(e.World())
	if s.read(e); !e.Mount().IsZero() {
		s.Done, *p = s.Done+int64(len(p.Waiting)), pace{}
		return
	}
	if p.Owed++; len(p.Waiting) == 0 && s.atRest(g) {
		p.Owed = 0
	}
	began := s.Position
	for range min(p.Owed, maxCatchUp) {
		var m Move
		if len(p.Waiting) > 0 {
			m, s.Done = p.Waiting[0], s.Done+1
			p.Waiting = slices.Delete(p.Waiting, 0, 1)
		} else if p.Owed <= s.TickRate {
			return
		}
		p.Owed--
		landing, landed := s.step(g, m)
		if s.write(e); landed {
			Landed.Emit(e, landing)
			s.read(e)
		}
		if !s.staysInSight(e.World(), began) {
			return
		}
	}
}
