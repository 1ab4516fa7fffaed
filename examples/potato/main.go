// Potato is the game of docs/game/tutorial.md, as it stands at the end:
//
//	go run ./examples/potato serve examples/potato/world.json --nodes 3
package main

import (
	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

var plugins = []world.Plugin{world.Players, motion.Plugin, plugin}

func main() { worldmesh.Main(plugins...) }
