package world

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
)

// export gives a line for each section: "Blocks" lists its edits that hold something, and "Cleared" those that took
// terrain away. Either is left out if it would be empty.
func (b *blocks) export(emit func(wire.Line)) {
	var placed, cleared, line []byte
	for section := range b.sections() {
		key := wire.PlaceKey(keySection, section.X, section.Y, section.Z)
		if _, isDense := b.dense[section]; isDense {
			line = b.appendDenseLine(line[:0], section)
			emit(wire.Line{Key: key, JSON: line})
			continue
		}
		placed, cleared = placed[:0], cleared[:0]
		for within, edit := range b.section(section).All() {
			at := section.Origin().Add(within.X, within.Y, within.Z)
			if edit == dug {
				cleared = fmt.Appendf(cleared, `,{"X":%d,"Y":%d,"Z":%d}`, at.X, at.Y, at.Z)
				continue
			}
			block := Block{At: at, Cell: edit, Data: b.edits.PeekData(at)}
			placed = b.appendExported(append(placed, ','), &block)
		}
		line = append(appendList(appendList(line[:0], "Blocks", placed), "Cleared", cleared), '}')
		line[0] = '{' // in place of the first comma
		emit(wire.Line{Key: key, JSON: line})
	}
}

// appendExported appends a document that [World.importBlock] gives back whole. If game code has made the block invalid,
// that is reported now.
func (b *blocks) appendExported(dst []byte, block *Block) []byte {
	start := len(dst)
	if dst = block.AppendDocument(dst); block.Data == nil {
		return dst
	}
	err := cmp.Or(block.Data.Validate(), block.checkContent())
	if err != nil && b.unreadable[block.At] == nil {
		b.region.faults.report(fmt.Errorf("the block at %v is not valid: %w", block.At, err))
	}
	bare := func() []byte { return (&Block{At: block.At, Cell: block.Cell}).AppendDocument(nil) }
	return append(dst[:start], verbatim.Block(dst[start:], block.Data, err != nil, bare)...)
}

// appendList appends a comma and a member, unless the list is empty. Each of its elements starts with a comma.
func appendList(dst []byte, key string, elements []byte) []byte {
	if len(elements) == 0 {
		return dst
	}
	return fmt.Appendf(dst, `,%q:[%s]`, key, elements[1:])
}

// exportBlockWrite gives the line for a Write that has not landed, which only a running world's export can have.
func (*World) exportBlockWrite(parcel wire.Parcel) wire.Line {
	digest := xxh3.Hash128(parcel.Body).Bytes()
	return wire.Line{
		Key:  append([]byte{keyBlockWrite}, digest[:]...),
		JSON: fmt.Appendf(nil, `{"BlockWrites":%q}`, base64.StdEncoding.EncodeToString(parcel.Body)),
	}
}

var positionCodec = codec.Builder(ecs.BlockPos{},
	codec.Field("X", coordinateCodec, func(p *ecs.BlockPos) *int32 { return &p.X }).Required(),
	codec.Field("Y", coordinateCodec, func(p *ecs.BlockPos) *int32 { return &p.Y }).Required(),
	codec.Field("Z", coordinateCodec, func(p *ecs.BlockPos) *int32 { return &p.Z }).Required(),
)

// importBlocks reads an export line that is not an entity, a message or world-wide state.
func (w *World) importBlocks(line []byte) ([]wire.Parcel, error) {
	var out blockOutbox
	known := false
	err := codec.Members(line, func(key string, value []byte, _ int64) error {
		switch known = true; key {
		case "Blocks":
			return eachElement(value, func(element []byte) error { return w.importBlock(&out, element) })
		case "Cleared":
			return eachElement(value, func(element []byte) error { return w.importCleared(&out, element) })
		case "BlockWrites":
			return w.importWrites(&out, value)
		}
		return fmt.Errorf("unknown key %.80q%s", key, suggest.Hint(key, []string{"Blocks", "Cleared", "Components"}))
	})
	if err == nil && !known {
		err = &codec.Error{Cause: "the line holds nothing"}
	}
	if err != nil {
		return nil, err
	}
	return out.parcels(w), nil
}

var elementsCodec = codec.Array(codec.RawJSON)

// eachElement visits the elements of a JSON array. An error from visit is placed by its path, at the array's start.
func eachElement(src []byte, visit func([]byte) error) error {
	var elements []codec.Raw
	if err := elementsCodec.DecodeStrict(src, &elements); err != nil {
		return err
	}
	for i, element := range elements {
		if err := visit(element); err != nil {
			e := codec.AsError(err)
			return e.Within(-e.Offset, fmt.Sprintf("[%d]", i))
		}
	}
	return nil
}

func (w *World) importBlock(out *blockOutbox, src []byte) error {
	block, err := w.readExportedBlock(src)
	if err == nil {
		write := placing(&block)
		write.pinned = !block.IsEmpty()
		out.add(w, &write)
	}
	return err
}

// readExportedBlock is [World.decodeBlock] for a block of an export, whose data may be more than ordinary input may.
func (w *World) readExportedBlock(src []byte) (Block, error) {
	block, _, refusal := w.decodeBlock(src)
	if refusal == nil {
		return block, nil
	}
	sealed := verbatim.Sealed(src)
	data, rest, err := verbatim.ReadBlockData(w.game.components, src)
	if err == nil {
		block, _, err = w.decodeBlock(rest)
		block.Data = data
	}
	if !sealed && (err != nil || block.Name == "" || block.checkContent() != nil) {
		return Block{}, refusal
	}
	return block, err
}

func (w *World) importCleared(out *blockOutbox, src []byte) error {
	var write blockWrite
	if err := positionCodec.DecodeStrict(src, &write.at); err != nil {
		return err
	}
	out.add(w, &write)
	return w.checkInside(write.at)
}

func (w *World) importWrites(out *blockOutbox, src []byte) error {
	var text string
	if err := codec.String.DecodeStrict(src, &text); err != nil {
		return err
	}
	body, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return errors.New("must be base64")
	}
	return readBlockWrites(&wire.Parcel{Body: body}, func(write *blockWrite) error {
		if write.whole {
			if _, err := w.checkDense(write.at.Section(), write.data); err != nil {
				return err
			}
		}
		again := *write
		if out.add(w, &again); write.at != again.at {
			return fmt.Errorf("the block at %v is outside the world", write.at)
		}
		return errors.Join(w.checkInside(write.at), checkCell(&write.cell))
	})
}
