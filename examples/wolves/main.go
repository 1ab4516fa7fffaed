// Wolves is a predator and prey model: wolves eat sheep, sheep eat grass, and grass grows back. It is a whole game,
// with its own binary:
//
//	go run ./examples/wolves run examples/wolves/meadow.json --ticks 1200 --stats populations.csv
package main

import (
	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/game/motion"
)

func main() { worldmesh.Main(motion.Plugin, meadow) }
