package worldfile

import (
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/hytale"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/world"
)

// MapReader turns the columns of a Hytale world into lines of an export, which is the form in which any world takes
// whole sections. It gives the same lines every time.
type MapReader struct {
	Folder *hytale.World
	// World checks the blocks and entities, and gives new UUIDs. Columns that reach past its Bounds are passed over.
	World *world.World
	// Taken holds UUIDs that no entity of the map may keep.
	Taken []ecs.Ref
	// Damaged, if set, is told of each column or file that cannot be read, which is then left out and is no error.
	Damaged func(error)

	// Tally counts what has been read so far.
	Tally MapTally
	seen  map[ecs.Ref]bool
	// rename, if set, replaces UUIDs wherever they stand.
	rename renaming
}

// MapTally is what a map has brought.
type MapTally struct {
	Columns, Cells, BlockData, Entities int64
	// Renamed counts the entities that had no UUID, or that of an earlier one.
	Renamed int64
	// Stray counts the components that were left out, because their cell has no block.
	Stray int64
	// Unknown names the first few parts of columns that were left out.
	Unknown []string
}

const maxUnknownParts = 16

// MaxMapEntities bounds those of one map, whose UUIDs are all kept in memory.
const MaxMapEntities = 2_000_000

func (t *MapTally) add(more *MapTally) {
	t.Columns, t.Cells, t.BlockData = t.Columns+more.Columns, t.Cells+more.Cells, t.BlockData+more.BlockData
	t.Entities, t.Renamed, t.Stray = t.Entities+more.Entities, t.Renamed+more.Renamed, t.Stray+more.Stray
	for _, name := range more.Unknown {
		if len(t.Unknown) < maxUnknownParts && !slices.Contains(t.Unknown, name) {
			t.Unknown = append(t.Unknown, name)
		}
	}
}

// Count returns how many columns Read will try.
func (r *MapReader) Count() int { return r.Folder.Count(within(r.World.Spec().Bounds)) }

// Read passes each line to emit, until that fails. A column gives all its lines or none.
func (r *MapReader) Read(emit func(line []byte) error) error {
	if r.Damaged == nil {
		if err := r.Folder.Check(within(r.World.Spec().Bounds)); err != nil {
			return err
		}
	}
	r.seen = map[ecs.Ref]bool{}
	for _, ref := range r.Taken {
		r.seen[ref] = true
	}
	for column, err := range r.Folder.Columns(within(r.World.Spec().Bounds)) {
		c := columnReader{MapReader: r, Column: column}
		if err == nil {
			err = c.read()
		}
		if err != nil && r.Damaged == nil {
			return err
		} else if err != nil {
			r.Damaged(err)
			continue
		}
		if r.Tally.add(&c.tally); r.Tally.Entities > MaxMapEntities {
			return c.Refuse(fmt.Errorf("it takes the world past the limit of %d entities", MaxMapEntities))
		}
		for _, line := range c.lines {
			if err := emit(line); err != nil {
				return err
			}
		}
	}
	return nil
}

// renameAll reads the map once to learn its entities' UUIDs. From then on each has another, as in any instance.
func (r *MapReader) renameAll() error {
	first := MapReader{Folder: r.Folder, World: r.World}
	r.rename = func(old ecs.Ref) (ecs.Ref, bool) {
		return engine.DeriveRef(r.World, "Map/"+old.String(), 0), first.seen[old]
	}
	return first.Read(func([]byte) error { return nil })
}

func (r *MapReader) renamed(json []byte) []byte {
	if r.rename == nil {
		return json
	}
	return r.rename.text(json)
}

// columnReader gathers the lines of one column.
type columnReader struct {
	*MapReader
	*hytale.Column
	lines [][]byte
	tally MapTally
}

func (c *columnReader) read() error {
	c.tally = MapTally{Columns: 1, Unknown: c.Unknown}
	for level := range c.Sections {
		if err := c.addSection(c.At.Origin().Add(0, int32(level)*ecs.ChunkSize, 0), &c.Sections[level]); err != nil {
			return c.Refuse(err)
		}
	}
	for i := range c.Entities {
		if err := c.addEntity(i); err != nil {
			return c.Refuse(codec.AsError(err).Within(0, fmt.Sprintf("Entities[%d]", i)))
		}
	}
	return nil
}

func (c *columnReader) addSection(origin ecs.BlockPos, section *hytale.Section) error {
	if section.Runs == nil {
		c.tally.Stray += int64(len(section.Data))
		return nil
	}
	for _, cell := range section.Runs.Palette() {
		if err := c.World.CheckBlock(&world.Block{At: origin, Cell: cell}); err != nil {
			return fmt.Errorf("a block of the section at %v: %v", origin, err.Error())
		}
	}
	line := fmt.Appendf(nil, `{"Section":{"X":%d,"Y":%d,"Z":%d},"Cells":"`, origin.X, origin.Y, origin.Z)
	line = append(base64.StdEncoding.AppendEncode(line, section.Compressed), `","Blocks":[`...)
	for _, data := range section.Data {
		block := world.Block{At: data.At, Cell: section.Runs.Get(data.At)}
		if block.Name == "" {
			c.tally.Stray++
			continue
		}
		var err error
		if block.Data, _, err = c.World.Game().Components().DecodeBlockDocument(c.renamed(data.JSON)); err == nil {
			err = c.World.CheckBlock(&block)
		}
		if err != nil {
			return fmt.Errorf("the block at %v: %v", data.At, err.Error())
		} else if block.Data == nil {
			continue
		}
		if line[len(line)-1] != '[' {
			line = append(line, ',')
		}
		line = block.AppendDocument(line)
		c.tally.BlockData++
	}
	c.lines = append(c.lines, append(line, "]}"...))
	c.tally.Cells += int64(section.Runs.Len())
	return nil
}

func (c *columnReader) addEntity(i int) error {
	registry := c.World.Game().Components()
	h, _, err := registry.DecodeDocument(c.renamed(c.Entities[i]))
	if err != nil {
		return err
	}
	if t := ecs.TransformType.In(h).Get(); t != nil {
		if err := c.World.CheckPosition(t.Position); err != nil {
			return codec.AsError(err).Within(0, positionPath)
		}
	}
	if size := len(h.AppendBinary(nil, true)); size > world.MaxEntityBytes-roomForMarks {
		return fmt.Errorf("the entity is too large: it encodes to %d bytes, and the limit is %d",
			size, world.MaxEntityBytes-roomForMarks)
	}
	if json, ok := h.AppendComponent(nil, uuidComponent); ok {
		_, _ = uuidComponentCodec.DecodeJSON(json, &h.Ref) // A malformed one is as good as none.
	}
	if h.Ref.IsZero() || c.seen[h.Ref] {
		ref := engine.DeriveRef(c.World, fmt.Sprintf("Map/%d,%d", c.At.X, c.At.Z), uint64(i))
		if err := identify(registry, h, ref); err != nil {
			return err
		}
		c.tally.Renamed++
	}
	if err := holdStill(registry, h); err != nil {
		return err
	}
	c.seen[h.Ref], c.lines = true, append(c.lines, h.AppendDocument(nil))
	c.tally.Entities++
	return nil
}

// roomForMarks is what a new UUID and holdStill may add to an entity.
const roomForMarks = 128

// holdStill has plugin motion leave an entity alone. Its velocity is the one that it had as it was saved, among blocks
// and under rules that are not here: it would drift for ever, and even at no speed it would keep its region awake.
func holdStill(registry *ecs.Registry, h *ecs.Holder) error {
	if _, moves := h.AppendComponent(nil, "Velocity"); !moves {
		return nil
	}
	mark, err := registry.DecodeComponent("motion.Driven", []byte("{}"))
	if err == nil {
		h.PutValue(mark)
	}
	return err
}
