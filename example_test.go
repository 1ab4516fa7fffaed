package worldmesh_test

import (
	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/motion"
)

// This is a game's whole main function. Its binary then has run, serve and every other command.
func ExampleMain() {
	worldmesh.Main(motion.Plugin, flock.Plugin)
}
