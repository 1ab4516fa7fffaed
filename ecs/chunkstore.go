package ecs

import (
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/meta"
)

// ChunkStore is the second store of a world. It holds chunks and their blocks, and an entity for each block or chunk
// that has components. Those entities live in an ordinary [Store], so queries, systems, hooks and command buffers work
// on them as on any others, and an entity's [Ref] gives its position.
//
// Cells and block entities are set separately: whoever removes a block decides what becomes of its components.
type ChunkStore struct {
	store  *Store
	chunks map[ChunkPos]*WorldChunk
	// data has an entry for each block that has been given components or meta, which is that block's meta.
	data map[SectionPos]map[BlockPos]*meta.Store[BlockPos]
}

// NewChunkStore returns an empty store.
func NewChunkStore(r *Registry) *ChunkStore {
	return &ChunkStore{
		store:  NewEntityStore(r, EntityStoreConfig{}),
		chunks: map[ChunkPos]*WorldChunk{},
		data:   map[SectionPos]map[BlockPos]*meta.Store[BlockPos]{},
	}
}

// Store returns the store of the block entities and chunk entities.
func (s *ChunkStore) Store() *Store { return s.store }

// Chunk returns a chunk, or nil if it has nothing.
func (s *ChunkStore) Chunk(at ChunkPos) *WorldChunk { return s.chunks[at] }

func (s *ChunkStore) ensureChunk(at ChunkPos) *WorldChunk {
	chunk := s.chunks[at]
	if chunk == nil {
		chunk = &WorldChunk{Pos: at}
		s.chunks[at] = chunk
	}
	return chunk
}

func (s *ChunkStore) dropIfEmpty(chunk *WorldChunk) {
	if chunk.Blocks.IsEmpty() && chunk.Entities.Len() == 0 {
		delete(s.chunks, chunk.Pos)
	}
}

// Chunks returns the chunks that have blocks or entities standing in them, in the order of [ChunkPos.Compare].
func (s *ChunkStore) Chunks() []*WorldChunk {
	return slices.SortedFunc(maps.Values(s.chunks), func(a, b *WorldChunk) int { return a.Pos.Compare(b.Pos) })
}

// Block returns a cell.
func (s *ChunkStore) Block(at BlockPos) Cell {
	if chunk := s.chunks[at.Chunk()]; chunk != nil {
		return chunk.Blocks.Get(at)
	}
	return Cell{}
}

// SetBlock replaces a cell, and returns what was there.
func (s *ChunkStore) SetBlock(at BlockPos, cell Cell) Cell {
	chunk := s.ensureChunk(at.Chunk())
	was := chunk.Blocks.Set(at, cell)
	s.dropIfEmpty(chunk)
	return was
}

// Section returns a section, or nil if it would be empty.
func (s *ChunkStore) Section(at SectionPos) *BlockSection {
	if chunk := s.chunks[at.Chunk()]; chunk != nil {
		return chunk.Blocks.Section(at.Y)
	}
	return nil
}

// PutSection is [BlockChunk.PutSection] for the chunk at a position.
func (s *ChunkStore) PutSection(at SectionPos, section *BlockSection) {
	chunk := s.ensureChunk(at.Chunk())
	chunk.Blocks.PutSection(at.Y, section)
	s.dropIfEmpty(chunk)
}

// Sections yields every section, in the order of [SectionPos.Compare].
func (s *ChunkStore) Sections() iter.Seq2[SectionPos, *BlockSection] {
	return func(yield func(SectionPos, *BlockSection) bool) {
		for _, chunk := range s.Chunks() {
			for level, section := range chunk.Blocks.Sections() {
				if !yield(SectionPos{chunk.Pos.X, level, chunk.Pos.Z}, section) {
					return
				}
			}
		}
	}
}

// Survey sets each chunk's Entities to those of a store that match a query and stand in that chunk now.
func (s *ChunkStore) Survey(entities *EntityStore, q Query) {
	for _, chunk := range s.chunks {
		chunk.Entities.refs = chunk.Entities.refs[:0]
	}
	for rows := range entities.Batches(q.All(TransformType)) {
		refs := rows.Refs()
		for i, t := range TransformType.PeekColumn(rows) {
			if at, ok := BlockAt(t.Position); ok {
				standing := &s.ensureChunk(at.Chunk()).Entities
				standing.refs = append(standing.refs, refs[i])
			}
		}
	}
	for _, chunk := range s.chunks {
		slices.SortFunc(chunk.Entities.refs, Ref.Compare)
		s.dropIfEmpty(chunk)
	}
}

// BlockAt returns the position of the block that a point is in, and false if no BlockPos is that far out.
func BlockAt(point Vec3) (BlockPos, bool) {
	if !(max(math.Abs(point.X), math.Abs(point.Y), math.Abs(point.Z)) <= math.MaxInt32) {
		return BlockPos{}, false
	}
	return BlockPos{int32(math.Floor(point.X)), int32(math.Floor(point.Y)), int32(math.Floor(point.Z))}, true
}

// ChunkEntity returns the entity that holds a chunk's components, first adding it if need be.
func (s *ChunkStore) ChunkEntity(at ChunkPos) Entity {
	if e, ok := s.store.ByRef(at.Ref()); ok {
		return e
	}
	return s.store.Add(&Holder{Ref: at.Ref()}, Spawn)
}

// BlockEntity returns the entity that holds a block's components, if it has any.
func (s *ChunkStore) BlockEntity(at BlockPos) (Entity, bool) { return s.store.ByRef(at.Ref()) }

// BlockEntities yields the block entities that match a query, in an order that depends on the store's history.
func (s *ChunkStore) BlockEntities(q Query) iter.Seq2[BlockPos, Entity] {
	return func(yield func(BlockPos, Entity) bool) {
		for e := range s.store.Entities(q) {
			if at, ok := s.store.Ref(e).BlockPos(); ok && !yield(at, e) {
				return
			}
		}
	}
}

// Meta returns a block's meta, to read and to change.
func (s *ChunkStore) Meta(at BlockPos) *meta.Store[BlockPos] {
	section := s.data[at.Section()]
	if section == nil {
		section = map[BlockPos]*meta.Store[BlockPos]{}
		s.data[at.Section()] = section
	}
	if section[at] == nil {
		section[at] = new(meta.Store[BlockPos])
	}
	return section[at]
}

// PutData gives a block a copy of some components and meta, in place of any that it has. Hooks get the reason.
func (s *ChunkStore) PutData(at BlockPos, h *BlockHolder, reason AddReason) {
	if s.RemoveData(at, Remove); h.IsEmpty() {
		return
	}
	*s.Meta(at) = h.Meta.Clone()
	if len(h.Components.parts) > 0 {
		s.store.Add(&Holder{Ref: at.Ref(), parts: h.Components.parts}, reason)
	}
}

// RemoveData takes away a block's components and meta, and returns them, or nil if it had none.
func (s *ChunkStore) RemoveData(at BlockPos, reason RemoveReason) *BlockHolder {
	section := s.data[at.Section()]
	if section[at] == nil {
		return nil
	}
	h := &BlockHolder{Meta: *section[at]}
	if e, ok := s.BlockEntity(at); ok {
		h.Components.parts = s.store.Remove(e, reason).parts
	}
	if delete(section, at); len(section) == 0 {
		delete(s.data, at.Section())
	}
	if h.IsEmpty() {
		return nil
	}
	return h
}

// PeekData returns a block's components and meta, or nil if it has none. The holder points into the store: it is for
// reading only, and good until the store is next used.
func (s *ChunkStore) PeekData(at BlockPos) *BlockHolder {
	values := s.data[at.Section()][at]
	if values == nil {
		return nil
	}
	h := &BlockHolder{Meta: *values}
	if e, ok := s.BlockEntity(at); ok {
		h.Components.parts = s.store.view(e).parts
	}
	if h.IsEmpty() {
		return nil
	}
	return h
}

// WithData yields the blocks of a section that may have components or meta, in no order.
func (s *ChunkStore) WithData(at SectionPos) iter.Seq[BlockPos] { return maps.Keys(s.data[at]) }
