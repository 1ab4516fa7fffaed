package world

import (
	"iter"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// Batches loops over the residents that a query selects, for a caller that only reads.
func (c *contents) Batches(q ecs.Query) iter.Seq[ecs.Batch] { return c.store.Batches(q) }

// Blocks loops over the blocks that differ from the terrain and have a name, in no order. It is for a view from
// above: of a dense section it may give only the highest block of each column.
func (p *patch) Blocks() iter.Seq2[ecs.BlockPos, ecs.Cell] {
	return func(yield func(ecs.BlockPos, ecs.Cell) bool) {
		for section := range p.blocks.sections() {
			for within, edit := range p.blocks.fromAbove(section) {
				cell := plainCell(edit)
				if cell.Name != "" && !yield(section.Origin().Add(within.X, within.Y, within.Z), cell) {
					return
				}
			}
		}
	}
}

func (b *blocks) fromAbove(at ecs.SectionPos) iter.Seq2[ecs.BlockPos, ecs.Cell] {
	if b.dense[at] == nil {
		return b.section(at).All()
	}
	return func(yield func(ecs.BlockPos, ecs.Cell) bool) {
		var surface dense.Surface
		surface.Add(0, b.dense[at].Runs())
		for i, spot := range &surface.Ground {
			within := ecs.BlockPos{X: int32(i % ecs.ChunkSize), Y: spot.Y, Z: int32(i / ecs.ChunkSize)}
			if spot.Cell != nil && !yield(within, *spot.Cell) {
				return
			}
		}
	}
}
