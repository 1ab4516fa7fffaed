package motion_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "track", "TickRate": 8}`, motion.Plugin)
	runner := w.Spawn(worldtest.At(0, 64, 0), motion.VelocityType.With(motion.Velocity{Velocity: ecs.Vec3{X: -4}}))
	w.Step(16)
	fmt.Println(worldtest.Get(w, runner, ecs.TransformType).Position)
	// Output: {-8 64 0}
}
