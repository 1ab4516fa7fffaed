package world

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// appendBlockChanges appends the sections whose edits have changed. Terrain is generated where it is looked at.
func (f *feed) appendBlockChanges(out wire.Writer) []byte {
	b := f.patch.blocks
	if b.edits == nil || b.revision == f.revision && len(f.sections) > 0 {
		return out
	}
	f.revision = b.revision
	for at := range f.sections {
		if !b.hasSection(at) {
			delete(f.sections, at)
			out.Update(&wire.Update{Fields: wire.FieldSection, Section: at})
		}
	}
	for at := range b.sections() {
		if encoded := b.encode(at); f.sections[at] != encoded.version {
			f.sections[at] = encoded.version
			out.Update(&wire.Update{Fields: wire.FieldSection, Section: at, Cells: encoded.bytes})
		}
	}
	return out
}

// sections returns a chunk's blocks as players see them: the terrain, under the edits that a [feed] has given. Both the
// edits and the result are sections in binary form, by level. Only the edits may be compressed.
func (w *World) sections(at ecs.ChunkPos, edits map[int32][]byte) (sections map[int32][]byte, err error) {
	if !w.hasTerrain() && len(edits) == 0 {
		return nil, nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s panicked for chunk %d, %d: %v", w.game.blocks.terrainPlace, at.X, at.Z, cause)
		}
	}()
	var chunk ecs.BlockChunk
	if w.hasTerrain() {
		w.game.blocks.terrain(w, at, &chunk)
		w.trim(at, &chunk)
	}
	sections = map[int32][]byte{}
	for level, data := range edits {
		if data, err = dense.Plain(data); err != nil {
			return nil, err
		}
		if len(data) > 0 && chunk.Section(level) == nil && !dense.Mentions(data, dug.Name) {
			sections[level] = data
			continue
		}
		var section ecs.BlockSection
		if err := section.UnmarshalBinary(data); err != nil {
			return nil, err
		}
		for within, cell := range section.All() {
			chunk.Set(within.Add(0, level*ecs.ChunkSize, 0), plainCell(cell))
		}
	}
	for level, section := range chunk.Sections() {
		sections[level], _ = section.AppendBinary(nil)
	}
	return sections, nil
}

// trim clears the terrain that lies past the world's edge, where that runs through a chunk.
func (w *World) trim(at ecs.ChunkPos, chunk *ecs.BlockChunk) {
	origin := at.Origin()
	if w.edge.ofChunk(at) == square(origin, ecs.ChunkSize) {
		return
	}
	var outside []ecs.BlockPos
	for level, section := range chunk.Sections() {
		for within := range section.All() {
			if block := origin.Add(within.X, within.Y+level*ecs.ChunkSize, within.Z); !w.edge.holds(block) {
				outside = append(outside, block)
			}
		}
	}
	for _, block := range outside {
		chunk.Set(block, ecs.Cell{})
	}
}
