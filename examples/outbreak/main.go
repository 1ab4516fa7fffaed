// Outbreak is the model of docs/study/tutorial.md:
//
//	go run ./examples/outbreak run examples/outbreak/world.json --ticks 100 --watch 127.0.0.1:8080 --paused
package main

import (
	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/game/motion"
	_ "github.com/worldmesh/worldmesh/with/parquet"
	"github.com/worldmesh/worldmesh/world"
)

var plugins = []world.Plugin{world.Players, motion.Plugin, plugin}

func main() { worldmesh.Main(plugins...) }
