package world

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// blockInbox holds the writes to a region's blocks that have been accepted, and applies them between ticks.
type blockInbox struct {
	blocks *blocks
	// placements come from a file or from Populate, and writes from running game code.
	placements []wire.Parcel
	writes     []blockWrite
	order      []*blockWrite
}

// accept keeps a Write until land.
func (bi *blockInbox) accept(parcel wire.Parcel) error {
	before, placement := len(bi.writes), false
	err := readBlockWrites(&parcel, func(write *blockWrite) error {
		if !bi.blocks.extent.holds(write.at) {
			return fmt.Errorf("the block at %v is not in region %v", write.at, bi.blocks.region.id)
		}
		if cause := bi.blocks.unreadable[write.at]; isNewer(cause) {
			return cause
		}
		if write.from.IsZero() {
			placement = true
		} else {
			bi.writes = append(bi.writes, *write)
			bi.writes[len(bi.writes)-1].data = bytes.Clone(write.data)
		}
		return nil
	})
	if err != nil {
		bi.writes = bi.writes[:before]
	} else if placement { // there can be millions, so they wait in their compact form
		parcel.Body = bytes.Clone(parcel.Body)
		bi.placements = append(bi.placements, parcel)
	}
	return err
}

// land applies the accepted writes.
func (bi *blockInbox) land() {
	bi.blocks.ghosts.lookersKnown = false
	for i := range bi.placements {
		_ = readBlockWrites(&bi.placements[i], func(write *blockWrite) error { // accept has read it already
			if write.from.IsZero() {
				bi.write(write)
			}
			return nil
		})
	}
	for i := range bi.writes {
		bi.order = append(bi.order, &bi.writes[i])
	}
	senders := bi.blocks.region.order()
	slices.SortFunc(bi.order, func(x, y *blockWrite) int { return x.compare(y.stamp, senders) })
	for _, write := range bi.order {
		bi.write(write)
	}
	clear(bi.writes)
	bi.placements, bi.writes, bi.order, bi.blocks.touched = nil, bi.writes[:0], bi.order[:0], nil
}

func (bi *blockInbox) write(write *blockWrite) {
	switch {
	case write.whole:
		bi.blocks.replaceSection(write.at.Section(), write.data)
		return
	case write.part == dataPart:
		bi.blocks.replaceData(write.at, bi.dataOf(write, write.cell))
		return
	}
	found := bi.blocks.cell(write.at, &bi.blocks.ground)
	if write.condition != nil && found.Name != write.condition.still {
		bi.blocks.region.out.sendOutcome(write, BlockOutcome{Found: found})
		return
	}
	cell := write.part.over(found, write.cell)
	var removed *ecs.BlockHolder
	if !write.keepsData || cell.Name != found.Name {
		removed = bi.blocks.replaceData(write.at, bi.dataOf(write, cell))
	}
	bi.blocks.set(write.at, cell, write.pinned)
	if write.condition != nil {
		outcome := BlockOutcome{Done: true, Found: found}
		if removed != nil {
			outcome.Removed = string(removed.AppendDocument(nil))
		}
		bi.blocks.region.out.sendOutcome(write, outcome)
	}
}

// dataOf returns the components and meta that a write gives to a cell, or nil.
func (bi *blockInbox) dataOf(write *blockWrite, cell ecs.Cell) *ecs.BlockHolder {
	if len(write.data) == 0 || cell.Name == "" {
		return nil
	}
	data, err := bi.blocks.region.world.game.components.DecodeBlockBinary(write.data, !write.recovered)
	if err != nil {
		err = fmt.Errorf("the block at %v is placed without its components: %w", write.at, err)
		bi.blocks.region.faults.report(err)
	}
	return data
}
