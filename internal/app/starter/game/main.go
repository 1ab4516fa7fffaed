// This is a worldmesh game. Its binary has every worldmesh command:
//
//	go test ./...
//	go run . run world.json --ticks 300
//	go run . serve world.json --nodes 3
package main

import (
	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

var plugins = []world.Plugin{world.Players, motion.Plugin, plugin}

func main() { worldmesh.Main(plugins...) }
