package world

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
)

// Blocks is the view that a [System] or a [Handler] lists in order to call [Entity.Block]. It shows no entities.
var Blocks = DefineView("world.Blocks", ecs.All(asideType)) // which no view ever shows

// Block returns a cell as it stood at the start of the tick, across borders and round a torus. Past the world's bounds
// cells are empty.
//
// It panics if the cell is more than Reach blocks, along X or Z, from where the entity stood at the start of the tick,
// or if the running code has not declared that it reads blocks. A [Site] or a [Chunk] reads its own chunk freely. For
// an entity that has just jumped, see [Entity.Teleport].
func (e Entity) Block(at ecs.BlockPos) ecs.Cell {
	w := e.live()
	if !w.cursor.holds(e, at) {
		var inside bool
		if at, inside = e.aim(at); !inside {
			return ecs.Cell{}
		} else if e.index == noRow {
			return w.patch.blocks.cell(at, &w.terrain)
		}
	}
	return overlay(w.cursor.edits, w.cursor.terrain, at)
}

// BlockNames is [Entity.Block] for code that reads many cells, and needs only the names of their blocks and fluids.
// It is quicker, since it copies no cell.
func (e Entity) BlockNames(at ecs.BlockPos) (block, fluid string) {
	cursor := &e.live().cursor
	if e.index == noRow {
		cell := e.Block(at)
		return cell.Name, cell.Fluid.Name
	} else if !cursor.holds(e, at) {
		var inside bool
		if at, inside = e.aim(at); !inside {
			return "", ""
		}
	}
	if cursor.edits != nil {
		block, fluid = cursor.edits.Names(only.Engine{}, at)
	}
	if cursor.terrain != nil && block == "" && fluid == "" {
		block, fluid = cursor.terrain.Names(only.Engine{}, at)
	}
	return orNothing(block), orNothing(fluid)
}

// aim checks that a cell may be read, and wraps it. If it is in the world, an entity's cursor moves to it.
func (e Entity) aim(at ecs.BlockPos) (wrapped ecs.BlockPos, inside bool) {
	p := e.worker.patch
	wrapped, inside = p.world.wrapBlock(at)
	if e.index == noRow && wrapped.Chunk() == p.blocks.visit.chunk {
		return wrapped, inside
	}
	from := e.standpoint()
	if !from.holds(wrapped) { // An entity's first read is often of its own column.
		if far := p.world.apart(from, square(wrapped, 1)); far > p.world.blockReach() {
			e.refuseBlock(at, far)
		}
	}
	if inside && e.index != noRow {
		e.worker.cursor.moveTo(e, wrapped, from)
	}
	return wrapped, inside
}

// standpoint returns the ground from which Reach is measured.
func (e Entity) standpoint() Bounds {
	p := e.worker.patch
	if e.index == noRow {
		if !p.blocks.visit.sees {
			panic("world: this system reads a block outside its own chunk; set SeesBlocks in its declaration")
		}
		return p.blocks.visit.ground
	}
	e.worker.lens(Blocks) // checks the declaration
	origin := p.snapshot.origin(e.row().Slot())
	if origin == nil {
		e.undoIfOnTrial()
		panic("world: this entity cannot read blocks, since it had no Transform at the start of the tick; " +
			"read in a later system or the next tick, once it has one")
	}
	return square(BlockAt(*origin), 1)
}

// blockCursor remembers where an entity last read a block, since its next is usually in the same section.
type blockCursor struct {
	// generation and index are those of the entity's handle, for as long as which no block changes.
	generation uint32
	index      int32
	// low and high bound the cells that are in the section, in the world and within the entity's Reach.
	low, high ecs.BlockPos
	// Either may be nil.
	edits, terrain *ecs.BlockSection
}

func (c *blockCursor) holds(e Entity, at ecs.BlockPos) bool {
	return c.generation == e.generation && c.index == e.index &&
		at.X >= c.low.X && at.X < c.high.X && at.Y >= c.low.Y && at.Y < c.high.Y && at.Z >= c.low.Z && at.Z < c.high.Z
}

// moveTo takes a cell that is in the world, and the ground from which the entity's Reach is measured.
func (c *blockCursor) moveTo(e Entity, at ecs.BlockPos, from Bounds) {
	w, origin := e.worker, at.Section().Origin()
	reach := w.world.blockReach()
	near := Bounds{from.MinX - reach, from.MinZ - reach, from.MaxX + reach, from.MaxZ + reach}
	near = near.intersect(w.world.edge.ofChunk(at.Chunk()))
	*c = blockCursor{
		generation: e.generation, index: e.index,
		low:   ecs.BlockPos{X: int32(near.MinX), Y: max(origin.Y, -MaxCoordinate), Z: int32(near.MinZ)},
		high:  ecs.BlockPos{X: int32(near.MaxX), Y: min(origin.Y+ecs.ChunkSize, MaxCoordinate+1), Z: int32(near.MaxZ)},
		edits: w.patch.blocks.editsAt(at), terrain: w.terrain.section(at),
	}
	c.high.X, c.high.Z = min(c.high.X, MaxCoordinate+1), min(c.high.Z, MaxCoordinate+1)
}
