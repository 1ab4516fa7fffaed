package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
)

// ChunkSystem is a rule that runs every tick for each chunk that has a block of some name in or near it, or that some
// entity stands in. It is a [Part].
type ChunkSystem struct {
	// Name, Before and After are those of a [System].
	Name          string
	Before, After []string

	// Block is a name. Blocks of the [Terrain] do not count.
	Block string
	// Margin is how many blocks outside a chunk, along X and Z, such a block still counts: at most the world's Reach.
	Margin int
	// Entities is a query for the entities that count.
	Entities *ecs.Query
	// SeesBlocks lets the system read blocks outside the visited chunk, within Reach of it.
	SeesBlocks bool

	// Each is called for one chunk at a time. If it panics, that is reported and the next chunk has its turn.
	Each func(Chunk)
}

// Chunk is the chunk that a [ChunkSystem] is visiting. It is good only until that code returns, and is an [Entity] in
// the way that a [Site] is.
type Chunk struct {
	Entity
	At ecs.ChunkPos
	// Blocks are the positions of the system's blocks in the chunk and its margin, in an order that depends on the
	// world alone. Those across the seam of a torus are given as if it had none, so they lie beside the chunk.
	Blocks []ecs.BlockPos
	// Entities are those of the system's that stood in the chunk at the start of the tick.
	Entities ecs.EntityChunk
}

// Position returns the chunk's corner with the lowest X and Z, at Y 0.
func (c Chunk) Position() ecs.Vec3 { return cornerOf(c.At.Origin()) }

// Holds reports whether a position is in the chunk itself, and not past the world's Bounds.
func (c Chunk) Holds(at ecs.BlockPos) bool {
	return at.Chunk() == c.At && (c.worker == nil || c.worker.world.edge.holds(at))
}

func (s ChunkSystem) register(r *registrar) {
	switch {
	case s.Each == nil || s.Block == "" && s.Entities == nil:
		r.refuse("chunk system %q must have Each, and a Block or Entities", s.Name)
		return
	case s.Margin < 0 || s.Margin > 0 && s.Block == "":
		r.refuse("the Margin of system %q must be at least 0, and needs a Block", s.Name)
		return
	case s.Entities != nil:
		r.uses("system", s.Name, *s.Entities)
		s.Entities = new(active(*s.Entities).All(ecs.TransformType).None(asideType))
		if s.SeesBlocks {
			r.game.blocks.lookers = append(r.game.blocks.lookers, blockLooker{*s.Entities, true})
		}
	}
	r.activate(s.Name, s.Block)
	rules := &r.game.blocks
	rules.chunkSystems, rules.read = append(rules.chunkSystems, &s), rules.read || s.SeesBlocks
	step := &system{name: s.Name, before: s.Before, after: s.After}
	step.visitBlocks = func(w *worker) {
		b := w.patch.blocks
		if b.visit.blind && (s.Margin > 0 || s.SeesBlocks) {
			return
		}
		if len(b.active) > 0 || s.Entities != nil {
			b.visit.visitChunks(w, &s, step.place)
		}
	}
	r.addSystem(step)
}

func (bv *blockVisit) hasChunks(s *ChunkSystem) bool {
	for _, cells := range bv.blocks.active {
		if cells.Holds(s.Block) {
			return true
		}
	}
	return s.Entities != nil && bv.blocks.region.store.Contains(*s.Entities)
}

func (bv *blockVisit) noteStanding() {
	for _, s := range bv.blocks.rules.chunkSystems {
		if s.Entities == nil {
			continue
		}
		if bv.standing == nil {
			bv.standing = map[*ChunkSystem]*ecs.ChunkStore{}
		}
		if bv.standing[s] == nil {
			bv.standing[s] = ecs.NewChunkStore(bv.blocks.region.world.game.components)
		}
		bv.standing[s].Survey(bv.blocks.region.store, *s.Entities)
	}
}

func (bv *blockVisit) visitChunks(w *worker, s *ChunkSystem, place string) {
	c := bv.blocks.region
	if int64(s.Margin) > c.world.blockReach() {
		c.faults.reportSparingly(place, func() string {
			return fmt.Sprintf("has a Margin of %d, past the world's Reach of %g; raise Reach in the world file",
				s.Margin, c.world.spec.Reach)
		})
		return
	}
	chunks, standing := bv.gatherBlocks(s), map[ecs.ChunkPos]ecs.EntityChunk{}
	if s.Entities != nil {
		for _, chunk := range bv.standing[s].Chunks() {
			if bv.blocks.extent.holdsChunk(chunk.Pos.Origin()) {
				standing[chunk.Pos] = chunk.Entities
				chunks.list(chunk.Pos)
			}
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(chunks.lists), ecs.ChunkPos.Compare) {
		chunk := Chunk{w.actor(at.Ref()), at, *chunks.lists[at], standing[at]}
		bv.visiting(at, c.world.edge.ofChunk(at), s.SeesBlocks)
		c.faults.guard(place, ecs.Ref{}, func() { s.Each(chunk) })
		bv.spare = append(bv.spare, chunks.lists[at])
	}
}

// chunkLists gathers a list of blocks for each chunk that is to be visited.
type chunkLists struct {
	lists map[ecs.ChunkPos]*[]ecs.BlockPos
	spare *[]*[]ecs.BlockPos
}

func (c *chunkLists) list(at ecs.ChunkPos) *[]ecs.BlockPos {
	list := c.lists[at]
	if list != nil {
		return list
	}
	if last := len(*c.spare) - 1; last >= 0 {
		list, *c.spare = (*c.spare)[last], (*c.spare)[:last]
		*list = (*list)[:0]
	} else {
		list = new([]ecs.BlockPos)
	}
	c.lists[at] = list
	return list
}

// gatherBlocks lists each of a system's blocks under every chunk here whose margin it is in.
func (bv *blockVisit) gatherBlocks(s *ChunkSystem) chunkLists {
	chunks, margin := chunkLists{map[ecs.ChunkPos]*[]ecs.BlockPos{}, &bv.spare}, int32(s.Margin)
	w := bv.blocks.region.world
	for _, section := range slices.SortedFunc(maps.Keys(bv.blocks.active), ecs.SectionPos.Compare) {
		cells, origin := bv.blocks.active[section], section.Origin()
		if !cells.Holds(s.Block) {
			continue
		}
		for within, cell := range cells.All() {
			if cell.Name != s.Block {
				continue
			}
			at := origin.Add(within.X, within.Y, within.Z)
			for z := range w.stretches(int64(at.Z-margin), int64(at.Z+margin+1), w.edge.MinZ, w.edge.MaxZ) {
				for x := range w.stretches(int64(at.X-margin), int64(at.X+margin+1), w.edge.MinX, w.edge.MaxX) {
					if wrapped := (ecs.BlockPos{X: int32(x.first), Z: int32(z.first)}); bv.blocks.extent.holds(wrapped) {
						list := chunks.list(wrapped.Chunk())
						*list = append(*list, at.Add(int32(x.shift), 0, int32(z.shift)))
					}
				}
			}
		}
	}
	return chunks
}
