// Command million is the game of package gifts with a million entities, which "make bench" times.
package main

import (
	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/rigs/gifts"
)

func main() { worldmesh.Main(motion.Plugin, gifts.Plugin(1_000_000)) }
