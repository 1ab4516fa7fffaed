package gateway

import (
	"bytes"
	"cmp"
	"math"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// chunk is the entities and blocks of one square of a scene. It exists while it has any, or a connection holds it.
type chunk struct {
	at       ecs.ChunkPos
	entities []*entity
	holders  int

	// version counts the changes to sections, and stale is set if those do not yet reflect edits.
	version uint64
	stale   bool
	// edits are the sections that differ from the terrain, and sections what clients see. Both are by level.
	edits    map[int32][]byte
	sections map[int32]*section
}

// section is one level of a chunk's blocks. One that has become empty is kept, so that clients are told.
type section struct {
	cells []byte
	// version is the chunk's, as of the last change to cells.
	version uint64
	// compressed is its record in version 2, once a client that takes compression has needed that.
	compressed protocol.Records
}

func (c *chunk) isDense() bool {
	for _, cells := range c.edits {
		if dense.IsCompressed(cells) {
			return true
		}
	}
	return false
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

func (s *scene) forgetIfUnused(c *chunk) {
	if c.holders == 0 && len(c.entities) == 0 && len(c.edits) == 0 {
		delete(s.chunks, c.at)
	}
}

func (s *scene) hold(at ecs.ChunkPos) *chunk {
	c := s.chunk(at)
	c.holders++
	return c
}

func (s *scene) release(c *chunk) {
	if c.holders--; c.holders == 0 {
		c.sections, c.version, c.stale = nil, 0, true
		s.forgetIfUnused(c)
	}
}

// place moves an entity to the chunk of its position.
func (s *scene) place(e *entity) {
	s.unplace(e)
	c := s.chunk(chunkAt(e.Position))
	e.chunk, e.index, c.entities = c, len(c.entities), append(c.entities, e)
}

func (s *scene) unplace(e *entity) {
	if c := e.chunk; c != nil {
		last := len(c.entities) - 1
		c.entities[e.index], c.entities[last].index = c.entities[last], e.index
		c.entities[last], c.entities, e.chunk = nil, c.entities[:last], nil
		s.forgetIfUnused(c)
	}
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
		s.forgetIfUnused(c)
	}
}

func (s *scene) clearEdits(from *source) {
	for c := range from.edited {
		c.edits, c.stale = nil, true
		s.forgetIfUnused(c)
	}
	clear(from.edited)
}

// render brings a chunk's sections up to date.
func (s *scene) render(c *chunk) {
	latest, err := engine.Sections(s.world, c.at, c.edits)
	if err != nil {
		s.complain(err)
	}
	if c.stale = false; c.sections == nil && len(latest) > 0 {
		c.sections = map[int32]*section{}
	}
	next := c.version + 1
	update := func(level int32) {
		if !bytes.Equal(latest[level], cmp.Or(c.sections[level], &section{}).cells) {
			c.sections[level], c.version = &section{cells: latest[level], version: next}, next
		}
	}
	for level := range c.sections {
		update(level)
	}
	for level := range latest {
		update(level)
	}
}

// writeBlocks brings a client from one version of a chunk's blocks to the latest, and returns that.
func (s *scene) writeBlocks(f *frame, c *chunk, known uint64) uint64 {
	if c.stale {
		s.render(c)
	}
	if c.version == known {
		return known
	}
	for level, section := range c.sections {
		if section.version > known {
			f.encoding().section(c, level, section)
		}
	}
	return c.version
}
