package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// The first byte of the key of a row, or of an export's line. A block's components and meta have a row of their own,
// so that a furnace that burns does not rewrite the section around it.
const (
	keySection    = wire.SectionKey
	keyBlockData  = 'd'
	keyBlockWrite = 'w'
)

// blockSaver turns blocks into rows and back. In a durable patch it notes which may differ from storage.
type blockSaver struct {
	blocks *blocks

	sections map[ecs.SectionPos]struct{}
	// suspects are the blocks whose data was replaced, or handed to game code.
	suspects map[ecs.BlockPos]struct{}
	// hashes holds a digest of each block's data as storage has it.
	hashes map[ecs.BlockPos]uint64
}

func (bs *blockSaver) suspect(at ecs.BlockPos) {
	if bs.blocks.region.durable {
		mark(&bs.suspects, at)
	}
}

func (bs *blockSaver) sectionRow(at ecs.SectionPos) wire.Row {
	row := wire.Row{Key: wire.PlaceKey(keySection, at.X, at.Y, at.Z)}
	if bs.blocks.hasSection(at) {
		row.Value = bs.blocks.encode(at).bytes
	}
	return row
}

func (bs *blockSaver) dataRow(at ecs.BlockPos, transient bool) wire.Row {
	row := wire.Row{Key: wire.PlaceKey(keyBlockData, at.X, at.Y, at.Z)}
	if data := bs.blocks.edits.PeekData(at); data != nil {
		row.Value = data.AppendBinary(nil, transient)
	}
	return row
}

// noteSaved records that storage has a block's persistent data, and reports whether that differs from before.
func (bs *blockSaver) noteSaved(at ecs.BlockPos, value []byte) bool {
	before, had := bs.hashes[at]
	if value == nil {
		delete(bs.hashes, at)
		return had
	}
	if bs.hashes == nil {
		bs.hashes = map[ecs.BlockPos]uint64{}
	}
	bs.hashes[at] = xxh3.Hash(value)
	return !had || bs.hashes[at] != before
}

// changes reports the rows that differ from storage. A block's continuous components are saved like any others.
func (bs *blockSaver) changes(transient bool, emit func(wire.Row)) {
	for _, at := range slices.SortedFunc(maps.Keys(bs.sections), ecs.SectionPos.Compare) {
		emit(bs.sectionRow(at))
	}
	for _, at := range slices.SortedFunc(maps.Keys(bs.suspects), ecs.BlockPos.Compare) {
		if row := bs.dataRow(at, transient); bs.noteSaved(at, row.Value) {
			emit(row)
		}
	}
	bs.sections, bs.suspects = nil, nil
}

func (bs *blockSaver) save(transient bool, emit func(wire.Row)) {
	*bs = blockSaver{blocks: bs.blocks}
	for section := range bs.blocks.sections() {
		emit(bs.sectionRow(section))
		for _, at := range slices.SortedFunc(bs.blocks.edits.WithData(section), ecs.BlockPos.Compare) {
			if row := bs.dataRow(at, transient); row.Value != nil {
				bs.noteSaved(at, bs.dataRow(at, false).Value)
				emit(row)
			}
		}
	}
}

// restore takes every row that is not an entity's or world-wide state.
func (bs *blockSaver) restore(key, value []byte, transient bool) error {
	kind, x, y, z := wire.ReadPlaceKey(key)
	if kind != keySection && kind != keyBlockData {
		return fmt.Errorf("row %.40q is of no kind that this build knows", key)
	}
	at, section := ecs.BlockPos{X: x, Y: y, Z: z}, ecs.SectionPos{X: x, Y: y, Z: z}
	if kind == keySection {
		at = section.Origin()
	}
	var err error
	switch {
	case !bs.blocks.extent.holdsChunk(at):
		err = fmt.Errorf("that is not in region %v", bs.blocks.region.id)
	case kind == keySection:
		err = bs.restoreSection(section, value)
	default:
		err = bs.restoreData(at, value, transient)
	}
	if err != nil {
		return fmt.Errorf("stored blocks at %v: %w", at, err)
	}
	return nil
}

func (bs *blockSaver) restoreSection(at ecs.SectionPos, value []byte) error {
	defer func() { delete(bs.sections, at) }()
	if dense.IsCompressed(value) {
		bs.blocks.putDense(at, value)
		return nil
	}
	cells := new(ecs.BlockSection)
	if err := cells.UnmarshalBinary(value); err != nil {
		return err
	}
	bs.blocks.store().PutSection(at, cells)
	bs.blocks.findActive(at, cells)
	bs.blocks.changed(at)
	return nil
}

func (bs *blockSaver) restoreData(at ecs.BlockPos, value []byte, transient bool) error {
	data, err := bs.blocks.region.world.game.components.DecodeBlockBinary(value, transient)
	if err != nil {
		return err
	}
	bs.blocks.store().PutData(at, data, ecs.Load)
	bs.blocks.checkReadable(at, data)
	bs.noteSaved(at, data.AppendBinary(nil, false))
	return nil
}
