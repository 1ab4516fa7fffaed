// Package flock steers boids by their neighbours: towards them, away from the closest, and along with them.
package flock

import (
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

// Boid makes an entity flock, in the XZ plane.
type Boid struct {
	// Sight is how far it sees other boids: at most the world's Reach.
	Sight float64
	// Separation is how close they may come before it draws away.
	Separation float64
	Speed      float64
}

var notNegative = codec.AtLeast(0.0)

// BoidType is the component of a boid. It needs a velocity too.
var BoidType = ecs.Define("Boid", codec.Builder(Boid{Sight: 8, Separation: 2, Speed: 4},
	codec.Field("Sight", codec.Double, func(b *Boid) *float64 { return &b.Sight }, notNegative),
	codec.Field("Separation", codec.Double, func(b *Boid) *float64 { return &b.Separation }, notNegative),
	codec.Field("Speed", codec.Double, func(b *Boid) *float64 { return &b.Speed }, notNegative),
))

// Weights are the strengths of the three urges.
type Weights struct{ Cohesion, Separation, Alignment float64 }

// Settings are read from "Settings": {"flock": {...}} in a world file.
var Settings = world.DefineSettings(codec.Derive(Weights{Cohesion: 0.03, Separation: 0.015, Alignment: 0.05}))

var boids = world.DefineView("Boids", ecs.All(BoidType), world.Show(motion.VelocityType))

// Plugin adds flocking to a game.
var Plugin = world.Plugin{
	Name:       "flock",
	Parallel:   true,
	Needs:      []string{"motion"},
	Components: []ecs.Component{BoidType},
	Parts: []world.Part{
		Settings,
		world.System{
			Name:   "flock",
			Query:  ecs.All(BoidType, motion.VelocityType),
			Before: []string{motion.System},
			Sees:   []*world.View{boids},
			Each:   steer,
		},
	},
}

// steer rounds each product before it adds. Go would fuse the two on some processors, and give other bits there.
func steer(e world.Entity) {
	weights, boid := Settings.In(e.World()), world.Get(e, BoidType)
	var pullX, pullZ, seen float64
	near, sight, separation := boids.Near(e, boid.Sight), boid.Sight*boid.Sight, boid.Separation*boid.Separation
	for _, other := range near {
		if other.DistanceSquared >= sight {
			continue
		}
		theirs := world.Read(other, motion.VelocityType).Velocity
		weight := weights.Cohesion
		if other.DistanceSquared < separation {
			weight -= weights.Separation
		}
		pullX += float64(weight*other.Offset.X) + float64(weights.Alignment*theirs.X)
		pullZ += float64(weight*other.Offset.Z) + float64(weights.Alignment*theirs.Z)
		seen++
	}
	v := &world.Get(e, motion.VelocityType).Velocity
	v.X += pullX / max(seen, 1)
	v.Z += pullZ / max(seen, 1)
	if speed := math.Sqrt(float64(v.X*v.X) + float64(v.Z*v.Z)); speed > 0 {
		v.X, v.Z = v.X/speed*boid.Speed, v.Z/speed*boid.Speed
	}
}
