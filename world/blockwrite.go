package world

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// SetBlock replaces a cell, at any distance, before the next tick. The block there keeps its components and meta if
// it keeps its name. Writes land in the order of their senders' UUIDs, or in [RandomOrder], and then of sending, so of
// two to one cell the later in that order stands. A write outside the world's bounds does nothing.
func (e Entity) SetBlock(at ecs.BlockPos, cell ecs.Cell) {
	e.writeBlock(&blockWrite{at: at, cell: cell, keepsData: true})
}

// PlaceBlock is [Entity.SetBlock] for a whole document: it replaces components and meta too, or only a
// part of the cell.
func (e Entity) PlaceBlock(b Block) {
	e.World().game.mustKnowBlock(&b)
	write := placing(&b)
	e.writeBlock(&write)
}

// PlaceBlockIf is [Entity.PlaceBlock] on condition that, when the write lands, the block there still has a name: ""
// for none. Of any number of such writes that would change that name in one tick, exactly one succeeds.
//
// In the next tick the entity gets the outcome as a message of the given kind, unless that is nil. Blocks and chunks
// get no messages.
func (e Entity) PlaceBlockIf(still string, b Block, outcome *Message[BlockOutcome]) {
	w := e.live()
	w.world.game.mustKnowBlock(&b)
	write := placing(&b)
	write.condition = &blockCondition{still: plainCell(ecs.Cell{Name: still}).Name}
	if outcome != nil && e.index != noRow {
		outcome.scratch(w) // panics if it is not registered
		write.condition.outcome = outcome.name
	}
	e.writeBlock(&write)
}

// BlockOutcome says how an [Entity.PlaceBlockIf] went.
type BlockOutcome struct {
	At ecs.BlockPos
	// Done is whether the condition held, and so the block was placed.
	Done bool
	// Wanted is the cell that was to be placed, and Found is what was there when the write landed.
	Wanted, Found ecs.Cell
	// Removed is the components and meta of the block that was replaced, as JSON for
	// [ecs.Registry.DecodeBlockDocument], or "" for none.
	Removed string
}

var blockOutcomeCodec = codec.Derive(BlockOutcome{})

// DefineBlockOutcome returns a kind of message for [Entity.PlaceBlockIf]. Each rule that writes blocks has its own, so
// that it hears only of its own writes.
func DefineBlockOutcome(name string) *Message[BlockOutcome] {
	return DefineMessage(name, blockOutcomeCodec)
}

// placement returns the parcels that place some blocks, which should have passed [World.CheckBlock]: one outside the
// world is left out. Placements land before any write by game code, in the order in which a patch accepts them.
func (w *World) placement(blocks []Block) []wire.Parcel {
	var out blockOutbox
	for i := range blocks {
		write := placing(&blocks[i])
		out.add(w, &write)
	}
	return out.parcels(w)
}

// Place puts blocks in a new world. It panics if one does not pass [World.CheckBlock].
func (p *Population) Place(blocks ...Block) {
	for i := range blocks {
		p.world.game.mustKnowBlock(&blocks[i])
		if err := p.world.CheckBlock(&blocks[i]); err != nil {
			panic(fmt.Sprintf("world: the block at %v cannot be placed: %v", blocks[i].At, err))
		}
	}
	for _, parcel := range p.world.placement(blocks) {
		p.emit(parcel)
	}
}

// blockWrite is one change to one cell. A placement has no stamp.
type blockWrite struct {
	stamp
	at   ecs.BlockPos
	part BlockPart
	// keepsData leaves the components and meta of a block whose name does not change.
	keepsData bool
	// pinned keeps the cell as an edit even if the terrain has the same, as the export that it comes from did.
	pinned bool
	// whole is set if the write replaces the section that the cell is in. Its data is then that section, compressed.
	whole bool
	// recovered is that of its parcel.
	recovered bool
	cell      ecs.Cell
	// data is a binary BlockHolder, or empty.
	data      []byte
	condition *blockCondition
}

// dataPart is the components and meta alone. A write of them gives the cell that is there, and so need not decode a
// dense section.
const dataPart = FluidPart + 1

type blockCondition struct {
	still string
	// outcome names a message, or is empty.
	outcome string
}

func placing(b *Block) blockWrite {
	write := blockWrite{at: b.At, part: b.Only, cell: b.Cell, keepsData: b.Only == FluidPart}
	if !b.Data.IsEmpty() && b.Only != FluidPart {
		write.data = b.Data.AppendBinary(nil, true)
	}
	return write
}

func (e Entity) writeBlock(write *blockWrite) {
	w := e.live()
	if err := cmp.Or(checkCell(&write.cell), checkSize(len(write.data))); err != nil {
		panic(fmt.Sprintf("world: the block at %v cannot be placed: %v", write.at, err))
	}
	write.stamp = e.stamp()
	if !w.out.blocks.add(w.world, write) {
		w.out.sendOutcome(write, BlockOutcome{})
	}
}

// blockOutbox gathers writes into parcels, one for each region unless it would be large.
type blockOutbox struct {
	open map[region.ID]*blockBatch
	full []*blockBatch
	last *blockBatch
}

// blockBatchBytes is the size at which a parcel of writes is closed.
const blockBatchBytes = 256 << 10

// blockBatch is the body of a Write: writeBlocks, and then writes, each of which may lean on those before it.
type blockBatch struct {
	to      region.ID
	body    wire.Writer
	palette map[ecs.Cell]int
	// before is the last write, and number that of its cell.
	before blockWrite
	number int
}

// The flags of a write. Its lowest two bits are its BlockPart.
const (
	writePartMask  = 3
	writeKeepsData = 1 << (iota + 1)
	writeHasData
	writeHasCondition
	writeNewSender
	writePinned
	writeWhole
)

// add makes a write's position and cell plain, and queues it unless it is outside the world.
func (o *blockOutbox) add(w *World, write *blockWrite) (inside bool) {
	write.cell = plainCell(write.cell)
	if write.at, inside = w.wrapBlock(write.at); !inside {
		return false
	}
	to := w.regionOfBlock(write.at)
	if o.last == nil || o.last.to != to {
		o.last = o.open[to]
	}
	if o.last != nil && len(o.last.body) >= blockBatchBytes {
		o.full, o.last = append(o.full, o.last), nil
	}
	if o.last == nil {
		if o.open == nil {
			o.open = map[region.ID]*blockBatch{}
		}
		o.last = &blockBatch{to: to, body: append(make([]byte, 0, 256), writeBlocks), palette: map[ecs.Cell]int{}}
		o.open[to] = o.last
	}
	o.last.add(write)
	return true
}

// takeBatches empties the outbox.
func (o *blockOutbox) takeBatches() []*blockBatch {
	if len(o.open)+len(o.full) == 0 {
		return nil
	}
	batches := slices.AppendSeq(o.full, maps.Values(o.open))
	slices.SortStableFunc(batches, func(a, b *blockBatch) int { return cmp.Compare(a.to, b.to) })
	clear(o.open)
	o.full, o.last = nil, nil
	return batches
}

// parcels empties the outbox.
func (o *blockOutbox) parcels(w *World) (parcels []wire.Parcel) {
	for _, batch := range o.takeBatches() {
		parcels = append(parcels, wire.Parcel{Kind: wire.Write, To: w.key(batch.to), Body: batch.body})
	}
	return parcels
}

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func (b *blockBatch) add(write *blockWrite) {
	w := &b.body
	newSender := write.from != b.before.from || write.tick != b.before.tick
	w.Byte(byte(write.part)&writePartMask | flagIf(write.keepsData, writeKeepsData) |
		flagIf(len(write.data) > 0, writeHasData) | flagIf(write.condition != nil, writeHasCondition) |
		flagIf(newSender, writeNewSender) | flagIf(write.pinned, writePinned) | flagIf(write.whole, writeWhole))
	if newSender {
		write.write(w)
	} else {
		w.Uint(write.sequence)
	}
	w.Int(int64(write.at.X - b.before.at.X))
	w.Int(int64(write.at.Y - b.before.at.Y))
	w.Int(int64(write.at.Z - b.before.at.Z))
	b.addCell(write.cell)
	if len(write.data) > 0 {
		w.Bytes(write.data)
	}
	if write.condition != nil {
		w.Text(write.condition.still)
		w.Text(write.condition.outcome)
	}
	b.before = *write
}

// addCell writes a cell's number, and at its first use the cell itself.
func (b *blockBatch) addCell(cell ecs.Cell) {
	known := len(b.palette) > 0
	if !known || cell != b.before.cell {
		b.number, known = b.palette[cell]
	}
	if known {
		b.body.Count(b.number)
		return
	}
	b.number = len(b.palette)
	b.palette[cell] = b.number
	b.body.Count(b.number)
	b.body = cell.Append(b.body)
}

// readBlockWrites visits the writes of a parcel, whose data are parts of it, until visit fails.
func readBlockWrites(parcel *wire.Parcel, visit func(*blockWrite) error) error {
	r := wire.Reader{Rest: parcel.Body}
	r.Byte()
	var palette []ecs.Cell
	write := blockWrite{recovered: parcel.Recovered}
	for len(r.Rest) > 0 {
		flags := r.Byte()
		write.part, write.keepsData = BlockPart(flags&writePartMask), flags&writeKeepsData != 0
		write.pinned, write.whole = flags&writePinned != 0, flags&writeWhole != 0
		if flags&writeNewSender != 0 {
			write.stamp = readStamp(&r)
		} else {
			write.sequence = r.Uint()
		}
		write.at = write.at.Add(int32(r.Int()), int32(r.Int()), int32(r.Int()))
		number := r.Uint()
		if number == uint64(len(palette)) && r.Err == nil {
			write.cell, r.Rest, r.Err = ecs.CutCell(r.Rest)
			palette = append(palette, write.cell)
		}
		write.data, write.condition = nil, nil
		if flags&writeHasData != 0 {
			write.data = r.Bytes()
		}
		if flags&writeHasCondition != 0 {
			write.condition = &blockCondition{r.Text(), r.Text()}
		}
		if r.Err != nil || number >= uint64(len(palette)) {
			return fmt.Errorf("block writes: %w", wire.ErrMalformed)
		}
		write.cell = palette[number]
		if err := visit(&write); err != nil {
			return err
		}
	}
	return r.Err
}
