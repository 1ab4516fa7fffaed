package world

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// blockRules is what a game's plugins declare about blocks.
type blockRules struct {
	terrain func(*World, ecs.ChunkPos, *ecs.BlockChunk)
	// terrainPlace names the terrain hook in a fault.
	terrainPlace string

	blockSystems []*BlockSystem
	chunkSystems []*ChunkSystem
	// active holds the names of the blocks that some system runs for.
	active []string
	// read is set when some code reads any block within Reach, and lookers are the entities that may.
	read    bool
	lookers []blockLooker
}

// blockLooker is some entities around which blocks are read.
type blockLooker struct {
	query ecs.Query
	// byChunk is set when Reach counts from the chunk that one stands in.
	byChunk bool
}

// finish is called once every plugin is registered, before systems are ordered.
func (r *blockRules) finish(g *Game) error {
	for _, w := range g.watchers {
		if slices.Contains(w.views, Blocks) {
			r.read, r.lookers = true, append(r.lookers, blockLooker{query: w.query})
		}
	}
	return nil
}

// looks reports whether blocks need ghosts.
func (r *blockRules) looks() bool {
	return r.read || slices.ContainsFunc(r.chunkSystems, func(s *ChunkSystem) bool { return s.Margin > 0 })
}

// blocks is the part of a patch that holds its blocks. They change only in land, restore and apply, never while game
// code runs, and so every read sees them as they stood at the start of the tick.
type blocks struct {
	region *contents
	rules  *blockRules
	extent Bounds

	// edits holds the blocks' components and meta, and the cells that have those, are active, or differ from the
	// terrain. Terrain that has been cleared away is the cell dug. It is nil until there is an edit.
	edits *ecs.ChunkStore
	// dense has an entry for each section that is dense. That holds its cells, in place of edits, until one of them is
	// written, and is nil from then on.
	dense map[ecs.SectionPos]*dense.Section
	// active repeats the cells, here and among the ghosts, that some system runs for, so that finding them costs
	// nothing for the blocks around them. It keeps no empty section.
	active map[ecs.SectionPos]*ecs.BlockSection
	// encoded remembers sections of edits in binary form, until they change.
	encoded map[ecs.SectionPos]*encodedSection
	// revision counts changes to cells, and touched is the section of the last one, until something has read it.
	revision uint64
	touched  *ecs.SectionPos

	// unreadable says, for each block that has such a value, why this build cannot read it.
	unreadable map[ecs.BlockPos]error

	terrain terrainCache
	ground  terrainReader
	ghosts  blockGhosts
	saver   blockSaver
	visit   blockVisit
	inbox   blockInbox
}

// dug is the edit that stands for an empty cell where the terrain has something.
var dug = ecs.Cell{Name: emptyName}

type encodedSection struct {
	bytes   []byte
	version uint64
}

func newBlocks(c *contents) *blocks {
	b := &blocks{region: c, rules: &c.world.game.blocks, extent: c.world.extent(c.id)}
	b.terrain.world, b.ground = c.world, terrainReader{cache: &b.terrain, faults: &c.faults}
	b.ghosts.blocks, b.saver.blocks, b.visit.blocks, b.inbox.blocks = b, b, b, b
	return b
}

func (b *blocks) store() *ecs.ChunkStore {
	if b.edits == nil {
		b.edits = ecs.NewChunkStore(b.region.world.game.components)
		b.encoded = map[ecs.SectionPos]*encodedSection{}
	}
	return b.edits
}

// section returns the edits in a section, or nil.
func (b *blocks) section(at ecs.SectionPos) *ecs.BlockSection {
	if b.edits == nil {
		return nil
	} else if unwritten := b.dense[at]; unwritten != nil {
		return unwritten.Cells()
	}
	return b.edits.Section(at)
}

// editAt returns one of the edits.
func (b *blocks) editAt(at ecs.BlockPos) ecs.Cell {
	if section := b.section(at.Section()); section != nil {
		return section.Get(at)
	}
	return ecs.Cell{}
}

// encode takes a section that has edits.
func (b *blocks) encode(at ecs.SectionPos) *encodedSection {
	e := b.encoded[at]
	if e == nil {
		data, _ := b.section(at).AppendBinary(nil)
		if _, isDense := b.dense[at]; isDense {
			data = dense.Compress(data)
		}
		e = &encodedSection{data, xxh3.Hash(data)}
		b.encoded[at] = e
	}
	return e
}

// cell returns what is at a position in the world that is here, or within Reach if the game reads blocks.
func (b *blocks) cell(at ecs.BlockPos, terrain *terrainReader) ecs.Cell {
	return overlay(b.editsAt(at), terrain.section(at), at)
}

// editsAt returns those of the section that a position is in, here or among the ghosts, or nil.
func (b *blocks) editsAt(at ecs.BlockPos) *ecs.BlockSection {
	if b.extent.holds(at) {
		return b.section(at.Section())
	} else if ghost := b.ghosts.sections[at.Section()]; ghost != nil {
		return ghost.read()
	}
	return nil
}

// overlay returns a cell of some terrain with some edits over it. Either may be nil.
func overlay(edits, terrain *ecs.BlockSection, at ecs.BlockPos) ecs.Cell {
	if edits != nil {
		if edit := edits.Get(at); edit == dug {
			return ecs.Cell{}
		} else if !edit.IsEmpty() {
			return edit
		}
	}
	if terrain == nil {
		return ecs.Cell{}
	}
	return plainCell(terrain.Get(at))
}

// replaceData gives a block some components and meta, or none, and returns those that it had.
func (b *blocks) replaceData(at ecs.BlockPos, data *ecs.BlockHolder) (removed *ecs.BlockHolder) {
	if b.edits != nil {
		removed = b.edits.RemoveData(at, ecs.Remove)
	}
	if data != nil {
		b.store().PutData(at, data, ecs.Spawn)
	}
	if removed != nil || data != nil {
		b.checkReadable(at, data)
		b.saver.suspect(at)
		b.reshow(at.Section()) // a block entity may wake a neighbour
	}
	return removed
}

// set makes a cell here read as given.
func (b *blocks) set(at ecs.BlockPos, cell ecs.Cell, pinned bool) {
	edit, active := cell, slices.Contains(b.rules.active, cell.Name)
	if !pinned && !active && cell == b.ground.cell(at) && b.store().PeekData(at) == nil {
		edit = ecs.Cell{}
	} else if cell.IsEmpty() {
		edit = dug
	}
	was := b.setEdit(at, edit)
	if was == edit {
		return
	}
	section := at.Section()
	if active {
		b.setActive(at, edit)
	} else if slices.Contains(b.rules.active, was.Name) {
		b.setActive(at, ecs.Cell{})
	}
	if b.touched == nil || *b.touched != section {
		b.touched = new(section)
		b.changed(section)
	}
}

// changed notes that the cells of a section here are not what they were.
func (b *blocks) changed(at ecs.SectionPos) {
	b.revision++
	delete(b.encoded, at)
	if b.region.durable {
		mark(&b.saver.sections, at)
	}
	b.reshow(at)
}

func (b *blocks) reshow(at ecs.SectionPos) {
	if b.rules.looks() {
		mark(&b.ghosts.changed, at)
	}
}

func mark[K comparable](set *map[K]struct{}, key K) {
	if *set == nil {
		*set = map[K]struct{}{}
	}
	(*set)[key] = struct{}{}
}

func (b *blocks) setActive(at ecs.BlockPos, cell ecs.Cell) {
	cells := b.active[at.Section()]
	fresh := cells == nil
	if fresh {
		cells = new(ecs.BlockSection)
	}
	if cells.Set(at, cell); fresh || cells.Len() == 0 {
		b.putActive(at.Section(), cells)
	}
}

// findActive brings active up to date with a section that has been replaced as a whole.
func (b *blocks) findActive(at ecs.SectionPos, edits *ecs.BlockSection) {
	active := new(ecs.BlockSection)
	if slices.ContainsFunc(b.rules.active, edits.Holds) {
		for within, cell := range edits.All() {
			if slices.Contains(b.rules.active, cell.Name) {
				active.Set(within, cell)
			}
		}
	}
	b.putActive(at, active)
}

func (b *blocks) putActive(at ecs.SectionPos, cells *ecs.BlockSection) {
	if cells.Len() == 0 {
		delete(b.active, at)
		return
	}
	if b.active == nil {
		b.active = map[ecs.SectionPos]*ecs.BlockSection{}
	}
	b.active[at] = cells
}

// beginTick comes before the systems.
func (b *blocks) beginTick(paused bool) { b.visit.blind = b.ghosts.awaited().wait(paused) }

// begin is called at the start of a tick or a round of handling, before any game code.
func (b *blocks) begin(ticking bool) {
	b.ghosts.lookersKnown = false
	if ticking {
		b.visit.noteStanding()
	}
}

// idle reports whether no write waits and no system has work among these blocks.
func (b *blocks) idle() bool {
	return len(b.inbox.placements) == 0 && len(b.inbox.writes) == 0 &&
		!slices.ContainsFunc(b.rules.blockSystems, b.visit.hasSites) &&
		!slices.ContainsFunc(b.rules.chunkSystems, b.visit.hasChunks)
}
