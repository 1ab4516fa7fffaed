package world

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/patch/field"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// fieldSection names the section of a body of ghosts that holds strips of fields. No view can have the name.
const fieldSection = "#fields"

// fields is the part of a patch that holds its fields. Their cells change only between ticks, and at the end of one.
type fields struct {
	*contents
	// cells is nil unless the game has fields, or storage does.
	cells *field.Region
	// writes have been accepted, and wait for land.
	writes []fieldWrite

	unheard unheard

	// These are reused, and mean nothing between calls.
	visits []*tileVisit
	counts []uint8
}

func newFields(c *contents) *fields {
	fs := &fields{contents: c}
	if len(c.world.fields.Uses) > 0 {
		fs.open()
	}
	return fs
}

func (fs *fields) open() {
	if fs.cells == nil {
		fs.cells = field.NewRegion(&fs.world.fields, fs.world.extent(fs.id).rect(), fs.durable)
	}
}

func (fs *fields) layer(f *untyped) *field.Layer {
	if fs.cells != nil {
		if layer := fs.cells.Layer(f.kind); layer != nil {
			return layer
		}
	}
	panic(f.notRegistered())
}

// blank reports whether every cell has its default.
func (fs *fields) blank() bool { return fs.cells == nil || fs.cells.Blank() }

// idle reports whether no write waits and no system has work among these cells.
func (fs *fields) idle() bool { return fs.cells == nil || fs.cells.Idle() && len(fs.writes) == 0 }

// beginTick comes before the systems.
func (fs *fields) beginTick(paused bool) {
	if fs.idle() || fs.unheard.wait(paused) {
		return
	}
	for len(fs.unheard.regions) > 0 && !paused {
		_ = fs.see(fs.unheard.regions[0], nil) // which is always well formed
	}
	fs.cells.BeginTick()
}

func (fs *fields) endTick() {
	if fs.cells != nil {
		fs.cells.Settle()
	}
}

func isFieldWrite(body []byte) bool {
	return len(body) > 0 && (body[0] == writeField || body[0] == writeCells)
}

// accept keeps the writes of entities until land. Cells from Populate or from a file take effect at once.
func (fs *fields) accept(body []byte) error {
	if body[0] == writeField {
		writes, err := fs.world.readFieldWrites(fs.writes, body, fs.world.extent(fs.id).rect())
		if err == nil {
			fs.writes = writes
		}
		return err
	}
	cells, err := fs.world.fields.ReadCells(&wire.Reader{Rest: body[1:]})
	if err != nil {
		return err
	}
	defer fs.cells.Settle()
	return fs.cells.Put(&cells)
}

// show adds to a border's sections the strips that its region can read, and reports whether they give it work.
func (fs *fields) show(b *border) (wakes bool) {
	if fs.cells == nil || !fs.world.game.fields.looks() {
		return false
	}
	strips, wakes := fs.cells.Show(b.id, fs.world.extent(b.id).rect(), fs.tick)
	if len(strips) > 0 {
		b.sections.Text(fieldSection)
		b.sections.Count(0)
		b.sections.Bytes(strips)
		b.count++
	}
	return wakes
}

// see replaces the strips that a neighbour showed by those among its sections.
func (fs *fields) see(from region.ID, sections []section) error {
	if fs.cells == nil {
		return nil
	}
	fs.unheard.hear(from)
	var strips []byte
	if i := slices.IndexFunc(sections, func(s section) bool { return string(s.view) == fieldSection }); i >= 0 {
		strips = sections[i].ghosts
	}
	if err := fs.cells.See(from, strips); err != nil {
		return fmt.Errorf("fields from region %v: %w", from, err)
	}
	return nil
}

func (fs *fields) changes(continuous bool, visit func(wire.Row)) {
	if fs.cells != nil {
		fs.cells.Changes(continuous, visit)
	}
}

func (fs *fields) save(transient bool, visit func(wire.Row)) {
	if fs.cells != nil {
		fs.cells.Save(transient, visit)
	}
}

func isFieldKey(key []byte) bool {
	return len(key) > 0 && (key[0] == field.ChunkKey || key[0] == field.RestKey)
}

func (fs *fields) restore(key, value []byte, transient bool) error {
	if fs.open(); fs.world.fields.Margin > 0 {
		fs.unheard.begin(fs.contents)
	}
	err := fs.cells.Restore(key, value, transient)
	if key[0] == field.RestKey && transient {
		forgotten := func(id region.ID) bool { return !fs.cells.Remembers(id) }
		fs.unheard.regions = slices.DeleteFunc(fs.unheard.regions, forgotten)
	}
	return err
}

func (fs *fields) export(visit func(wire.Line)) {
	if fs.cells != nil {
		fs.cells.Export(visit)
	}
}

// pendingWrites is the line for a Write that has not landed, which only a running world's export can have.
type pendingWrites struct{ FieldWrites []byte }

func (w *World) exportFieldWrite(body []byte) wire.Line {
	if body[0] == writeCells {
		if cells, err := w.fields.ReadCells(&wire.Reader{Rest: body[1:]}); err == nil {
			line := cells.Line()
			return wire.Line{Key: append([]byte{keyBlockWrite}, line.Key...), JSON: line.JSON}
		}
	}
	digest := xxh3.Hash128(body).Bytes()
	line, _ := json.Marshal(pendingWrites{body}) // it holds nothing that JSON cannot
	return wire.Line{Key: append([]byte{keyBlockWrite}, digest[:]...), JSON: line}
}

func (w *World) importCells(line []byte) ([]wire.Parcel, error) {
	cells, err := w.fields.ReadLine(line)
	if err != nil {
		return nil, err
	}
	return w.cellParcels(&cells), nil
}

func (w *World) importFieldWrites(line []byte) (parcels []wire.Parcel, err error) {
	var pending pendingWrites
	if err := json.Unmarshal(line, &pending); err != nil {
		return nil, err
	}
	writes, err := w.readFieldWrites(nil, pending.FieldWrites, w.fields.Edge)
	var out fieldOutbox
	for i := range writes {
		out.add(w, &writes[i])
	}
	out.flush(w, func(p wire.Parcel) { parcels = append(parcels, p) })
	return parcels, err
}
