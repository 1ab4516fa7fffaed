package flock_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "sky"}`, flock.Plugin, motion.Plugin)
	boid, still := flock.BoidType.With(flock.BoidType.Default()), motion.VelocityType.With(motion.Velocity{})
	west, east := w.Spawn(worldtest.At(-3, 0, 0), boid, still), w.Spawn(worldtest.At(3, 0, 0), boid, still)
	w.Step(1)
	fmt.Println(worldtest.Get(w, west, motion.VelocityType), worldtest.Get(w, east, motion.VelocityType))
	// Output: {{4 0 0}} {{-4 0 0}}
}
