package world

import (
	"iter"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/meta"
)

// blockVisit finds the blocks and chunks that systems run for, and holds the one that is being visited.
type blockVisit struct {
	blocks *blocks

	chunk  ecs.ChunkPos
	ground Bounds
	sees   bool
	// blind is set in a tick that the systems which look across borders sit out. See [unheard].
	blind bool

	// standing holds, for each system that asks, the entities in each chunk at the start of the tick.
	standing map[*ChunkSystem]*ecs.ChunkStore
	// spare are the lists that chunks were given last time, to be used again.
	spare []*[]ecs.BlockPos
}

// BlockSystem is a rule that runs every tick for the blocks that have a name, for the block entities that match a
// query, or, given both, for those that do both. It is a [Part].
type BlockSystem struct {
	// Name, Before and After are those of a [System].
	Name          string
	Before, After []string

	// Block is a name. Blocks of the [Terrain] do not count.
	Block string
	// Query is for block entities: the blocks that have components.
	Query *ecs.Query
	// SeesBlocks lets the system read blocks outside the visited one's chunk, within Reach of that block.
	SeesBlocks bool

	// Each is called for one block at a time. If it panics, that is reported and the next block has its turn.
	Each func(Site)
}

// Site is the block that a [BlockSystem] is visiting. It is good only until that code returns.
//
// As an [Entity] it tells the time, draws random numbers, reads and writes blocks, spawns and sends messages, under a
// UUID that follows from its position. Its components are reached through [BlockComponent], not [Get].
type Site struct {
	Entity
	At ecs.BlockPos
	// Cell is as it stood at the start of the tick.
	Cell ecs.Cell
}

// Position returns the block's lowest corner.
func (s Site) Position() ecs.Vec3 { return cornerOf(s.At) }

func cornerOf(at ecs.BlockPos) ecs.Vec3 {
	return ecs.Vec3{X: float64(at.X), Y: float64(at.Y), Z: float64(at.Z)}
}

// BlockComponent returns a block's component, to read and to change, or nil if it has none. A block gains and loses
// components by [Entity.PlaceBlock].
func BlockComponent[T any](s Site, t ecs.ComponentType[T]) *T {
	b := s.live().patch.blocks
	row, ok := b.edits.BlockEntity(s.At)
	if !ok {
		return nil
	}
	b.saver.suspect(s.At)
	return t.Get(b.edits.Store(), row)
}

// Meta returns the block's meta, whose keys are those of [ecs.BlockMeta].
func (s Site) Meta() *meta.Store[ecs.BlockPos] {
	b := s.live().patch.blocks
	b.saver.suspect(s.At)
	return b.edits.Meta(s.At)
}

// activate registers the name of the blocks that a system runs for.
func (r *registrar) activate(system, block string) {
	rules := &r.game.blocks
	if err := checkBlockName(block); err != nil {
		r.refuse("the Block of system %q %v", system, err)
	} else if block == emptyName {
		r.refuse("system %q cannot run for %q, which is no block", system, block)
	} else if block != "" && !slices.Contains(rules.active, block) {
		rules.active = append(rules.active, block)
	}
}

func (s BlockSystem) register(r *registrar) {
	if s.Each == nil || s.Block == "" && s.Query == nil {
		r.refuse("block system %q must have Each, and a Block or a Query", s.Name)
		return
	}
	if s.Query != nil {
		s.Query = new(*s.Query)
		r.uses("system", s.Name, *s.Query)
	}
	r.activate(s.Name, s.Block)
	rules := &r.game.blocks
	rules.blockSystems, rules.read = append(rules.blockSystems, &s), rules.read || s.SeesBlocks
	step := &system{name: s.Name, before: s.Before, after: s.After}
	step.visitBlocks = func(w *worker) {
		p := w.patch
		if s.SeesBlocks && p.blocks.visit.blind || !p.blocks.visit.hasSites(&s) {
			return
		}
		for _, at := range slices.SortedFunc(p.blocks.visit.sites(&s), ecs.BlockPos.Compare) {
			if p.blocks.unreadable[at] != nil {
				continue
			}
			site := Site{w.actor(at.Ref()), at, p.blocks.editAt(at)}
			p.blocks.visit.visiting(at.Chunk(), square(at, 1), s.SeesBlocks)
			p.faults.guard(step.place, ecs.Ref{}, func() { s.Each(site) })
		}
	}
	r.addSystem(step)
}

func (bv *blockVisit) visiting(chunk ecs.ChunkPos, ground Bounds, sees bool) {
	bv.chunk, bv.ground, bv.sees = chunk, ground, sees
}

func (bv *blockVisit) hasSites(s *BlockSystem) bool {
	if bv.blocks.edits == nil {
		return false
	}
	for range bv.sites(s) {
		return true
	}
	return false
}

// sites yields the blocks here that a system runs for, in no order.
func (bv *blockVisit) sites(s *BlockSystem) iter.Seq[ecs.BlockPos] {
	return func(yield func(ecs.BlockPos) bool) {
		if s.Query != nil {
			for at := range bv.blocks.edits.BlockEntities(*s.Query) {
				if (s.Block == "" || bv.blocks.editAt(at).Name == s.Block) && !yield(at) {
					return
				}
			}
			return
		}
		for section, cells := range bv.blocks.active {
			if !bv.blocks.extent.holdsChunk(section.Origin()) || !cells.Holds(s.Block) {
				continue
			}
			for within, cell := range cells.All() {
				if cell.Name == s.Block && !yield(section.Origin().Add(within.X, within.Y, within.Z)) {
					return
				}
			}
		}
	}
}
