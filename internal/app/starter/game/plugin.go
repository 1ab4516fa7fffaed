package main

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

// Wanderer turns left or right now and then.
type Wanderer struct {
	// Every is the number of ticks between turns.
	Every int64 `codec:",min=1"`
	Turns int64
}

// WandererType gives the component its name in world files and the HTTP API, and its default.
var WandererType = ecs.Define("Wanderer", codec.Derive(Wanderer{Every: 30}))

var plugin = world.Plugin{
	Name:       "wander",
	Parallel:   true,
	Needs:      []string{"motion"},
	Components: []ecs.Component{WandererType},
	Parts: []world.Part{
		world.RandomOrder, // Contests go to a random entity, and not always to the lowest UUID.
		world.System{
			Name:   "wander",
			Query:  ecs.All(WandererType, motion.VelocityType),
			Before: []string{motion.System},
			Each:   wander,
		},
	},
}

// wander is called for each entity that matches the query, at every tick. It takes time and chance from the entity, so
// that the result is the same on any number of nodes.
func wander(e world.Entity) {
	wanderer := world.Get(e, WandererType)
	if e.Now()%wanderer.Every != 0 {
		return
	}
	wanderer.Turns++
	v := &world.Get(e, motion.VelocityType).Velocity
	if e.Rand().IntN(2) == 0 {
		v.X, v.Z = v.Z, -v.X
	} else {
		v.X, v.Z = -v.Z, v.X
	}
}
