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

// tally is what the rule needs to know of a cell.
type tally struct {
	alive      bool
	neighbours uint8
}

var around = [...][2]int32{{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}}

func generation(c world.Chunk) {
	cells := make(map[ecs.BlockPos]tally, 4*len(c.Blocks))
	for _, at := range c.Blocks {
		cells[at] = tally{alive: true}
	}
	for _, at := range c.Blocks {
		for _, step := range around {
			next := at.Add(step[0], 0, step[1])
			t := cells[next]
			t.neighbours++
			cells[next] = t
		}
	}
	// Each write is to another cell, so the map's order cannot show.
	for at, t := range cells {
		lives := t.neighbours == 3 || t.neighbours == 2 && t.alive
		switch {
		case lives == t.alive || !c.Holds(at):
		case t.alive:
			c.PlaceBlock(world.Block{At: at, Only: world.SolidPart})
		case c.Block(at).Name == "": // nothing is born inside another block
			c.PlaceBlock(world.Block{At: at, Cell: ecs.Cell{Name: Block}, Only: world.SolidPart})
		}
	}
}
