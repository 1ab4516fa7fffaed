package export

import (
	"bytes"
	"io"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// Read passes the contents of an export of w to emit. It streams, so after an error the caller must discard what it
// was given. Every error is a [*jsonfile.Error].
func Read(path string, w *world.World, emit func(wire.Parcel)) (Header, error) {
	file, err := jsonfile.Open(path)
	if err != nil {
		return Header{}, err
	}
	defer file.Close()
	r, err := NewReader(path, file)
	if err != nil {
		return Header{}, err
	}
	if err := r.CheckWorld(w); err != nil {
		return Header{}, err
	}
	return r.Header, r.Parcels(w, emit)
}

// Reader is [Read] in steps, for a caller that picks the world by the header, or means to load into another world.
type Reader struct {
	Header Header
	// Player is given the offline players of a backup. If it is nil they are passed over.
	Player func(*ecs.Holder)
	// Forgetful leaves it to the caller to refuse a UUID that is given twice. The reader's memory is then bounded.
	Forgetful bool
	// Part says which lines are read. The others are only counted.
	Part Part

	first jsonfile.Value
	lines *jsonfile.Reader
}

// Part is some of an export's lines.
type Part uint8

// The dense sections are nearly all of an imported map.
const (
	Whole Part = iota
	DenseSections
	AllButDenseSections
)

// NewReader reads the header of src, which errors call name.
func NewReader(name string, src io.Reader) (*Reader, error) {
	r := &Reader{lines: jsonfile.NewReader(name, src)}
	first, err := r.lines.Value()
	if err != nil {
		return nil, err
	}
	r.first = first.Keep()
	// Format and version come first, since the rest of a later version's header may mean something else.
	if format := member(first, "Format", codec.String); format != Format {
		return nil, first.RefuseAt("", `not an export: those are JSON Lines, and the first has "Format": %q`, Format)
	}
	if version := member(first, "Version", codec.Long); version > Version {
		return nil, first.RefuseAt("Version",
			"the export has version %d, and this build reads up to %d: use a newer build", version, Version)
	}
	if _, err := headerCodec.DecodeJSON(first.JSON, &r.Header); err != nil {
		return nil, first.Refuse(err)
	}
	r.Header.File = member(first, fileKey, jsonText)
	r.lines.AllowLargeValues() // One line holds a whole section of blocks, or an entity that is past its limit.
	return r, nil
}

// Line returns the number of the line that is being read.
func (r *Reader) Line() int { return r.lines.Place().Line }

// member returns one member of an object, or the zero T if it is missing or of another type.
func member[T any](object jsonfile.Value, key string, c codec.Codec[T]) (value T) {
	_, _ = codec.Keyed(key, c).DecodeJSON(object.JSON, &value)
	return value
}

// CheckWorld refuses the export unless it is of a world with w's name and edges.
func (r *Reader) CheckWorld(w *world.World) error {
	switch got, want := r.Header, HeaderOf(w, 0); {
	case got.World != want.World:
		return r.first.RefuseAt("World", "the export is of another world: %.80q, not %q", got.World, want.World)
	case got.Map != want.Map:
		return r.first.RefuseAt("Map", "the export is of another world, with other Bounds or Wrap: %.80q, not %q",
			got.Map, want.Map)
	}
	return nil
}

// Parcels reads the rest of the export as parcels for w.
func (r *Reader) Parcels(w *world.World, emit func(wire.Parcel)) error {
	lineOf := map[ecs.Ref]int{}
	note := func(ref ecs.Ref, line jsonfile.Value) error {
		if first, ok := lineOf[ref]; ok {
			return line.RefuseAt("UUID", "%v is given twice: first on line %d", ref, first)
		}
		if !r.Forgetful {
			lineOf[ref] = line.Place.Line
		}
		return nil
	}
	for count := int64(0); r.lines.More(); count++ {
		line, err := r.lines.Value()
		if err != nil {
			return err
		}
		switch {
		case opensWith(line.JSON, footerKey):
			return r.finish(line, count)
		case r.Part != Whole && opensWith(line.JSON, "Section") != (r.Part == DenseSections):
		case !opensWith(line.JSON, playerKey):
			err = readParcels(line, w, note, emit)
		case r.Player != nil:
			err = readPlayer(line, w, note, r.Player)
		}
		if err != nil {
			return err
		}
	}
	return r.lines.Place().Refuse("", "the export is truncated: it ends here, without its %q line", footerKey)
}

// noter records the line that gives a UUID, and refuses a second.
type noter func(ecs.Ref, jsonfile.Value) error

func readParcels(line jsonfile.Value, w *world.World, note noter, emit func(wire.Parcel)) error {
	parcels, err := engine.ImportLine(w, line.JSON)
	if err != nil {
		return line.Refuse(err)
	}
	for _, parcel := range parcels {
		for _, id := range parcel.Carries {
			if err := note(id.Ref, line); err != nil {
				return err
			}
		}
		emit(parcel)
	}
	return nil
}

// opensWith reports whether a line is an object with a certain first key.
func opensWith(json []byte, key string) bool {
	quoted := `"` + key + `"`
	first := bytes.TrimLeft(json[1:], " \t\r\n")
	return json[0] == '{' && len(first) > len(quoted) && strings.EqualFold(string(first[:len(quoted)]), quoted)
}

func (r *Reader) finish(line jsonfile.Value, count int64) error {
	var end footer
	if err := jsonfile.Decode(line, footerCodec, &end); err != nil {
		return err
	}
	if end.Lines != count {
		return line.RefuseAt(footerKey+".Lines",
			"the export was written with %d lines of content, and has %d; "+
				"if it was edited on purpose, correct this count",
			end.Lines, count)
	}
	return r.lines.End()
}
