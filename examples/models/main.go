// Models holds some well-known models, each a plugin in a file of its own. A world file chooses one in "Plugins":
//
//	go run ./examples/models run examples/models/sir.json --ticks 120 --stats sir.csv
package main

import (
	"github.com/worldmesh/worldmesh"
	_ "github.com/worldmesh/worldmesh/with/parquet"
	"github.com/worldmesh/worldmesh/world"
)

var models = []world.Plugin{
	// One to a line, by name.
	forestModel,
	heatModel,
	schelling,
	sir,
	sugarscape,
	vicsek,
	wolves,
}

func main() { worldmesh.Main(models...) }
