package world

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// The first byte of the key of a row, or of an export's line. A block's components and meta have a row of their own,
// so that a furnace that burns does not rewrite the section around it.
const (
	keySection    = 'b'
	keyBlockData  = 'd'
	keyBlockWrite = 'w'
)

// placeKey returns a key that sorts by X, then Z, then Y.
func placeKey(kind byte, x, y, z int32) []byte {
	key := append(make([]byte, 0, placeKeyBytes), kind)
	for _, n := range [...]int32{x, z, y} {
		key = binary.BigEndian.AppendUint32(key, uint32(n)^1<<31)
	}
	return key
}

const placeKeyBytes = 1 + 3*4

func readPlaceKey(key []byte) (x, y, z int32) {
	number := func(offset int) int32 { return int32(binary.BigEndian.Uint32(key[offset:]) ^ 1<<31) }
	return number(1), number(9), number(5)
}

// unsavedBlocks is what may differ from storage. It is kept only by a durable patch.
type unsavedBlocks struct {
	sections map[ecs.SectionPos]struct{}
	// suspects are the blocks whose data was replaced, or handed to game code.
	suspects map[ecs.BlockPos]struct{}
	// hashes holds a digest of each block's data as storage has it.
	hashes map[ecs.BlockPos]uint64
}

func (b *blocks) suspect(at ecs.BlockPos) {
	if b.patch.durable {
		mark(&b.unsaved.suspects, at)
	}
}

func (b *blocks) sectionRow(at ecs.SectionPos) wire.Row {
	row := wire.Row{Key: placeKey(keySection, at.X, at.Y, at.Z)}
	if b.section(at) != nil {
		row.Value = b.encode(at).bytes
	}
	return row
}

func (b *blocks) dataRow(at ecs.BlockPos, transient bool) wire.Row {
	row := wire.Row{Key: placeKey(keyBlockData, at.X, at.Y, at.Z)}
	if data := b.edits.PeekData(at); data != nil {
		row.Value = data.AppendBinary(nil, transient)
	}
	return row
}

// noteSaved records that storage has a block's persistent data, and reports whether that is news.
func (b *blocks) noteSaved(at ecs.BlockPos, value []byte) bool {
	before, had := b.unsaved.hashes[at]
	if value == nil {
		delete(b.unsaved.hashes, at)
		return had
	}
	if b.unsaved.hashes == nil {
		b.unsaved.hashes = map[ecs.BlockPos]uint64{}
	}
	b.unsaved.hashes[at] = xxh3.Hash(value)
	return !had || b.unsaved.hashes[at] != before
}

// changes reports the rows that differ from storage. A block's continuous components are saved like any others.
func (b *blocks) changes(_ bool, emit func(wire.Row)) {
	for _, at := range slices.SortedFunc(maps.Keys(b.unsaved.sections), ecs.SectionPos.Compare) {
		emit(b.sectionRow(at))
	}
	for _, at := range slices.SortedFunc(maps.Keys(b.unsaved.suspects), ecs.BlockPos.Compare) {
		if row := b.dataRow(at, false); b.noteSaved(at, row.Value) {
			emit(row)
		}
	}
	b.unsaved.sections, b.unsaved.suspects = nil, nil
}

func (b *blocks) save(transient bool, emit func(wire.Row)) {
	b.unsaved = unsavedBlocks{}
	if b.edits == nil {
		return
	}
	for section := range b.edits.Sections() {
		emit(b.sectionRow(section))
		for _, at := range slices.SortedFunc(b.edits.WithData(section), ecs.BlockPos.Compare) {
			if row := b.dataRow(at, transient); row.Value != nil {
				b.noteSaved(at, b.dataRow(at, false).Value)
				emit(row)
			}
		}
	}
}

// restore takes every row that is not an entity's or world-wide state.
func (b *blocks) restore(key, value []byte, transient bool) error {
	if len(key) != placeKeyBytes || key[0] != keySection && key[0] != keyBlockData {
		return fmt.Errorf("row %.40q is of no kind that this build knows", key)
	}
	x, y, z := readPlaceKey(key)
	at, section := ecs.BlockPos{X: x, Y: y, Z: z}, ecs.SectionPos{X: x, Y: y, Z: z}
	if key[0] == keySection {
		at = section.Origin()
	}
	var err error
	switch {
	case !b.extent.holds(at):
		err = fmt.Errorf("that is not in region %v", b.patch.id)
	case key[0] == keySection:
		err = b.restoreSection(section, value)
	default:
		err = b.restoreData(at, value, transient)
	}
	if err != nil {
		return fmt.Errorf("stored blocks at %v: %w", at, err)
	}
	return nil
}

func (b *blocks) restoreSection(at ecs.SectionPos, value []byte) error {
	cells := new(ecs.BlockSection)
	if err := cells.UnmarshalBinary(value); err != nil {
		return err
	}
	b.store().PutSection(at, cells)
	b.findActive(at, cells)
	b.changed(at)
	delete(b.unsaved.sections, at)
	return nil
}

func (b *blocks) restoreData(at ecs.BlockPos, value []byte, transient bool) error {
	data, err := b.patch.world.game.components.DecodeBlockBinary(value, transient)
	if err != nil {
		return err
	}
	b.store().PutData(at, data, ecs.Load)
	b.checkReadable(at, data)
	b.noteSaved(at, data.AppendBinary(nil, false))
	return nil
}
