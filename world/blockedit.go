package world

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// readBlockEdit returns the block that a GetBlock or a PutBlock is about. A body may repeat the position, so that a
// reply can be sent back or sent elsewhere, but the edit's own is the one that counts.
func (g *Game) readBlockEdit(edit *wire.Edit) (Block, error) {
	d := blockDecoder{game: g}
	at := ecs.BlockPos{X: edit.Block[0], Y: edit.Block[1], Z: edit.Block[2]}
	err := checkBlockPos(at)
	if edit.Verb == wire.PutBlock && err == nil {
		if len(edit.Body) > maxBlockEditBytes {
			return Block{}, wire.Refuse(wire.TooLarge, "a block document may take at most %d bytes", maxBlockEditBytes)
		}
		err = d.decode(edit.Body)
	}
	if err != nil {
		return Block{}, wire.Refuse(wire.Invalid, "%v", err)
	}
	if d.block.At = at; d.block.Data != nil {
		data, _ := g.components.DecodeBlockBinary(d.block.Data.AppendBinary(nil, true), true)
		err = refuseUnreadable("the write", data.Unreadable())
	}
	return d.block, err
}

// maxBlockEditBytes leaves room for JSON being longer than the binary form.
const maxBlockEditBytes = 4 * MaxEntityBytes

// apply carries out GetBlock and PutBlock. Both reply with the block's document.
func (b *blocks) apply(edit *wire.Edit) ([]byte, error) {
	w := b.region.world
	block, err := w.game.readBlockEdit(edit)
	if err != nil {
		return nil, err
	}
	if err := w.checkInside(block.At); err != nil {
		return nil, wire.Refuse(wire.Invalid, "%v", err)
	}
	at, _ := w.wrapBlock(block.At)
	if !b.extent.holds(at) {
		return nil, wire.Refuse(wire.Failed, "the block at %v is not in region %v", at, b.region.id)
	}
	if edit.Verb == wire.PutBlock {
		if cause := b.unreadable[at]; isNewer(cause) {
			return nil, refuseUnreadable("the write", cause)
		}
		b.replaceData(at, block.Data)
		b.set(at, block.Cell, false)
		b.touched = nil
	}
	reply := Block{At: at, Cell: b.cell(at, &b.ground)}
	if b.edits != nil {
		reply.Data = b.edits.PeekData(at)
	}
	return reply.AppendDocument(nil), nil
}
