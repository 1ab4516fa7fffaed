// Package life plays Conway's Game of Life with blocks: in each horizontal layer, one generation a tick.
package life

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Block is the name of a live cell.
const Block = "Life"

// Plugin runs only for the chunks in or beside which something lives.
var Plugin = world.Plugin{
	Name:  "life",
	Parts: []world.Part{world.ChunkSystem{Name: "life", Block: Block, Margin: 1, Each: generation}},
}

var around = [...][2]int32{{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}}

// alive is added to a live cell's count of neighbours, which is at most 8.
const alive = 16

func generation(c world.Chunk) {
	counts := make(map[ecs.BlockPos]uint8, 4*len(c.Blocks))
	for _, at := range c.Blocks {
		counts[at] += alive
		for _, step := range around {
			counts[at.Add(step[0], 0, step[1])]++
		}
	}
	// Each write is to a different cell, so the map's order cannot show.
	for at, n := range counts {
		switch {
		case !c.Holds(at):
		case n == 3 && c.Block(at).Name == "": // nothing is born inside another block
			c.PlaceBlock(world.Block{At: at, Cell: ecs.Cell{Name: Block}, Only: world.SolidPart})
		case n >= alive && n != alive+2 && n != alive+3:
			c.PlaceBlock(world.Block{At: at, Only: world.SolidPart})
		}
	}
}
