package worldmesh_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/worldtest"
)

// This is a game's whole main function. Its binary then has run, serve and every other command.
func ExampleMain() {
	worldmesh.Main(motion.Plugin, flock.Plugin)
}

// Main ends the process, so a test gives the same plugins, and a world file, to package worldtest.
func Example() {
	w := worldtest.New(nil, `{"Name": "sky", "Bounds": {"MaxX": 64, "MaxZ": 64}, "Wrap": true,
		"Spawns": [{"Count": 50, "Components": {"Boid": {}, "Velocity": {}}}]}`, motion.Plugin, flock.Plugin)
	w.Step(30)
	fmt.Println(len(w.Refs(flock.BoidType)), "boids at tick", w.Tick())
	// Output: 50 boids at tick 30
}
