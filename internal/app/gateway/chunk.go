package gateway

import (
	"bytes"
	"math"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// In a chunk with more than crowd entities, changes are told in every second frame, past twice that in every third,
// and so on up to maxStride. Everybody in a crowd sees everybody else, so its cost grows with the square of its size.
const (
	crowd     = 32
	maxStride = 6
)

// chunk is the unit that viewers share.
type chunk struct {
	at ecs.ChunkPos
	// viewers counts those who hold the chunk.
	viewers int
	// stayers are the entities that were here in the last frame too. Arrivals join them when this one ends.
	stayers              []*entity
	arrivals, departures []passage
	// busy is set while the scene lists the chunk as such, and due if the stayers' changes are told in this frame.
	busy, due bool

	// changes and snapshot are this frame's records of the stayers, once a viewer has wanted them.
	changes, snapshot protocol.Records
	encoded           bool

	// edits are the sections that differ from the terrain, and stale is set if sections does not reflect them.
	edits map[int32][]byte
	stale bool
	// sections are what viewers see. Their version is 0 until they are made, and rises when they change; difference
	// holds the records that lead to it from the version before.
	sections   map[int32][]byte
	version    uint64
	difference protocol.Records
}

// passage is an entity's change of chunk. other is the one that it came from or went to, if any.
type passage struct {
	*entity
	other *chunk
}

func chunkAt(position ecs.Vec3) ecs.ChunkPos {
	return ecs.ChunkPos{X: chunkIndex(position.X), Z: chunkIndex(position.Z)}
}

func chunkIndex(x float64) int32 { return int32(int64(math.Floor(x)) >> 5) }

func (s *scene) chunk(at ecs.ChunkPos) *chunk {
	c := s.chunks[at]
	if c == nil {
		c = &chunk{at: at, stale: true}
		s.chunks[at] = c
	}
	return c
}

func (s *scene) hold(at ecs.ChunkPos) *chunk {
	c := s.chunk(at)
	c.viewers++
	return c
}

func (s *scene) release(c *chunk) {
	if c.viewers--; c.viewers == 0 {
		c.sections, c.difference, c.changes, c.version, c.stale = nil, nil, nil, 0, true
		s.list(c)
	}
}

// list has the scene look at a chunk when a frame next ends.
func (s *scene) list(c *chunk) {
	if !c.busy {
		c.busy = true
		s.busy = append(s.busy, c)
	}
}

// stir notes, as a frame begins, that an entity of a chunk has changed.
func (s *scene) stir(c *chunk) *chunk {
	s.list(c)
	stride := uint64(min(1+len(c.stayers)/crowd, maxStride))
	c.due = c.due || (s.frame+uint64(c.at.X+3*c.at.Z))%stride == 0
	return c
}

func (c *chunk) depart(e *entity) {
	last := len(c.stayers) - 1
	c.stayers[e.index] = c.stayers[last]
	c.stayers[e.index].index = e.index
	c.stayers[last], c.stayers = nil, c.stayers[:last]
	c.departures = append(c.departures, passage{e, e.chunk})
}

func (c *chunk) settle() {
	for _, arrival := range c.arrivals {
		arrival.index = len(c.stayers)
		c.stayers = append(c.stayers, arrival.entity)
	}
	clear(c.arrivals)
	clear(c.departures)
	c.arrivals, c.departures, c.changes, c.snapshot = c.arrivals[:0], c.departures[:0], c.changes[:0], nil
	c.busy, c.due, c.encoded = false, false, false
}

func (c *chunk) unused() bool { return c.viewers == 0 && len(c.stayers) == 0 && len(c.edits) == 0 }

func (c *chunk) writeHeader(out *protocol.Records) { writeChunkHeader(out, c.at) }

func writeChunkHeader(out *protocol.Records, at ecs.ChunkPos) {
	out.Tag(protocol.Chunk)
	out.Int(int64(at.X))
	out.Int(int64(at.Z))
}

// stayerChanges returns the records for a viewer who saw the chunk in the last frame.
func (c *chunk) stayerChanges() []byte {
	if c.due && !c.encoded {
		c.encoded = true
		for _, e := range c.stayers {
			e.writeChanges(&c.changes)
		}
	}
	return c.changes
}

// stayerSnapshot returns the records for one who did not.
func (s *scene) stayerSnapshot(c *chunk) []byte {
	if c.snapshot == nil {
		s.list(c)
		for _, e := range c.stayers {
			e.writeEnter(&c.snapshot)
		}
	}
	return c.snapshot
}

func (s *scene) edit(from *source, at ecs.SectionPos, cells []byte) {
	c := s.chunk(at.Chunk())
	if c.edits == nil {
		c.edits = map[int32][]byte{}
	}
	c.edits[at.Y], c.stale, from.edited[c] = bytes.Clone(cells), true, struct{}{}
	if len(cells) == 0 {
		delete(c.edits, at.Y)
	}
	if len(c.edits) == 0 {
		delete(from.edited, c)
		s.list(c)
	}
}

func (s *scene) clearEdits(from *source) {
	for c := range from.edited {
		c.edits, c.stale = nil, true
		s.list(c)
	}
	clear(from.edited)
}

// render brings a chunk's sections up to date.
func (s *scene) render(c *chunk) {
	sections, err := engine.Sections(s.world, c.at, c.edits)
	if err != nil {
		s.complain(err)
	}
	var difference protocol.Records
	for level := range c.sections {
		if sections[level] == nil {
			writeSection(&difference, level, nil)
		}
	}
	for level, cells := range sections {
		if !bytes.Equal(cells, c.sections[level]) {
			writeSection(&difference, level, cells)
		}
	}
	if c.sections, c.stale = sections, false; difference != nil {
		c.difference, c.version = difference, c.version+1
	}
}

// writeBlocks brings a viewer from one version of a chunk's blocks to the latest, and returns that.
func (s *scene) writeBlocks(out *protocol.Records, c *chunk, known uint64) uint64 {
	if c.stale {
		s.render(c)
	}
	switch c.version {
	case known:
	case known + 1:
		out.Raw(c.difference)
	default:
		out.Tag(protocol.Clear)
		for level, cells := range c.sections {
			writeSection(out, level, cells)
		}
	}
	return c.version
}

func writeSection(out *protocol.Records, level int32, cells []byte) {
	out.Tag(protocol.Section)
	out.Int(int64(level))
	out.Bytes(cells)
}
