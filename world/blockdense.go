package world

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// A section is dense from when it is placed whole, as those of an imported map are, until it is empty. It is then kept
// compressed wherever it is encoded, and has a line of its own kind in an export. That goes by its history and not by
// its number of cells, so that a world without such sections exports as it always has.

// sections yields the position of every section that has edits.
func (b *blocks) sections() iter.Seq[ecs.SectionPos] {
	return func(yield func(ecs.SectionPos) bool) {
		if b.edits == nil {
			return
		}
		for at := range b.edits.Sections() {
			if !yield(at) {
				return
			}
		}
		for _, at := range slices.SortedFunc(maps.Keys(b.dense), ecs.SectionPos.Compare) {
			if b.dense[at] != nil && !yield(at) {
				return
			}
		}
	}
}

// hasSection reports whether a section has edits, without decoding it.
func (b *blocks) hasSection(at ecs.SectionPos) bool {
	return b.dense[at] != nil || b.section(at) != nil
}

// putDense replaces a section's cells with those of a compressed form, and leaves its blocks' components and meta.
func (b *blocks) putDense(at ecs.SectionPos, form []byte) {
	form = bytes.Clone(form)
	b.store().PutSection(at, nil)
	if b.dense == nil {
		b.dense = map[ecs.SectionPos]*dense.Section{}
	}
	b.dense[at], b.touched = dense.NewSection(form), nil
	b.findActiveInDense(at, b.dense[at])
	b.changed(at)
	b.encoded[at] = &encodedSection{form, xxh3.Hash(form)}
}

func (b *blocks) findActiveInDense(at ecs.SectionPos, section *dense.Section) {
	if delete(b.active, at); section.MayHold(b.rules.active...) {
		b.findActive(at, section.Cells())
	}
}

// replaceSection is putDense that takes the components and meta away too.
func (b *blocks) replaceSection(at ecs.SectionPos, form []byte) {
	for _, block := range slices.SortedFunc(b.store().WithData(at), ecs.BlockPos.Compare) {
		b.replaceData(block, nil)
	}
	b.putDense(at, form)
}

// setEdit replaces one of the edits, and returns what was there.
func (b *blocks) setEdit(at ecs.BlockPos, edit ecs.Cell) ecs.Cell {
	section := at.Section()
	unwritten, isDense := b.dense[section]
	if unwritten != nil {
		b.edits.PutSection(section, unwritten.Cells())
		b.dense[section] = nil
	}
	was := b.store().SetBlock(at, edit)
	if isDense && b.edits.Section(section) == nil {
		delete(b.dense, section)
	}
	return was
}

// appendDenseLine appends the export's line for a dense section: its lowest corner, its compressed form, and the
// documents of those blocks that have components or meta.
func (b *blocks) appendDenseLine(line []byte, at ecs.SectionPos) []byte {
	origin, form := at.Origin(), b.encode(at).bytes
	line = fmt.Appendf(line, `{"Section":{"X":%d,"Y":%d,"Z":%d},"Cells":"`, origin.X, origin.Y, origin.Z)
	line = append(base64.StdEncoding.AppendEncode(line, form), '"')
	var documents []byte
	var runs *dense.Runs
	for _, block := range slices.SortedFunc(b.edits.WithData(at), ecs.BlockPos.Compare) {
		if data := b.edits.PeekData(block); data != nil {
			if runs == nil {
				runs = dense.NewSection(form).Runs()
			}
			documents = b.appendExported(append(documents, ','), &Block{At: block, Cell: runs.Get(block), Data: data})
		}
	}
	return append(appendList(line, "Blocks", documents), '}')
}

type denseLine struct {
	origin ecs.BlockPos
	cells  string
	blocks codec.Raw
}

var denseLineCodec = codec.Builder(denseLine{},
	codec.Field("Section", positionCodec, func(l *denseLine) *ecs.BlockPos { return &l.origin }).Required(),
	codec.Field("Cells", codec.String, func(l *denseLine) *string { return &l.cells }).Required(),
	codec.Field("Blocks", codec.RawJSON, func(l *denseLine) *codec.Raw { return &l.blocks }),
)

// importDense reads a line that [blocks.appendDenseLine] wrote.
func (w *World) importDense(src []byte) ([]wire.Parcel, error) {
	var line denseLine
	if err := denseLineCodec.DecodeStrict(src, &line); err != nil {
		return nil, err
	}
	section := line.origin.Section()
	if section.Origin() != line.origin {
		return nil, badSpec("Section", "must be at multiples of %d, got %v", ecs.ChunkSize, line.origin)
	}
	form, err := base64.StdEncoding.DecodeString(line.cells)
	if err != nil {
		return nil, badSpec("Cells", "must be base64")
	}
	runs, err := w.checkDense(section, form)
	if err != nil {
		return nil, badSpec("Cells", "%v", err)
	}
	var out blockOutbox
	out.add(w, &blockWrite{at: line.origin, whole: true, data: form})
	if line.blocks != nil {
		err = eachElement(line.blocks, func(document []byte) error {
			block, err := w.readExportedBlock(document)
			if err == nil && (block.At.Section() != section || block.Cell != runs.Get(block.At)) {
				return fmt.Errorf("is not what Cells has at %v", block.At)
			}
			write := placing(&block)
			write.part = dataPart
			out.add(w, &write)
			return err
		})
	}
	if err != nil {
		return nil, codec.AsError(err).Within(0, "Blocks")
	}
	return out.parcels(w), nil
}

// checkDense refuses a compressed section that is damaged or empty, or that the world cannot hold.
func (w *World) checkDense(at ecs.SectionPos, form []byte) (*dense.Runs, error) {
	runs, err := dense.ReadRuns(form)
	switch origin := at.Origin(); {
	case err != nil:
		return nil, err
	case !dense.IsCompressed(form) || runs.Len() == 0:
		return nil, errors.New("must be a compressed section that holds something")
	case w.edge.ofChunk(at.Chunk()) != square(origin, ecs.ChunkSize) || checkBlockPos(origin) != nil ||
		checkBlockPos(origin.Add(ecs.ChunkSize-1, ecs.ChunkSize-1, ecs.ChunkSize-1)) != nil:
		return nil, fmt.Errorf("the section at %v must lie wholly inside the world", origin)
	}
	for _, cell := range runs.Palette() {
		if cell != dug && cell != plainCell(cell) {
			err = fmt.Errorf("a cell has values for a block or a fluid that it lacks: %+.80v", cell)
		}
		if err := cmp.Or(checkCell(&cell), err); err != nil {
			return nil, errors.New(err.Error())
		}
	}
	return runs, nil
}
