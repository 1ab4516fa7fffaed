package world

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Blocks show a neighbour either nothing, or whether they wake it and then some sections, each a position and its
// cells. A game that reads blocks shows its edits; the terrain under them is generated where it is read. Any other
// shows only the active cells in the margin of a chunk system.

// blockGhosts is the blocks that a patch shows its neighbours, and those that they show it.
type blockGhosts struct {
	// changed lists the sections here that borders do not yet reflect.
	changed map[ecs.SectionPos]struct{}
	// borders is nil until there is something to show.
	borders []blockBorder
	// lookersKnown is set while each border's looked is up to date.
	lookersKnown bool

	sections map[ecs.SectionPos]*ghostSection
	// showing counts calls of see, to tell which sections the last one repeated.
	showing uint64
	from    map[region.ID][]ecs.SectionPos
}

// blockBorder is what one neighbour is shown.
type blockBorder struct {
	id       region.ID
	extent   Bounds
	sections map[ecs.SectionPos]shownSection
	// body joins the sections and wakes is set if any does, unless they are stale.
	body         wire.Writer
	wakes, stale bool
	// looked is set when an entity here may read the neighbour's blocks.
	looked bool
}

type shownSection struct {
	bytes []byte
	wakes bool
}

type ghostSection struct {
	bytes   []byte
	cells   ecs.BlockSection
	showing uint64
}

// appendGhosts appends what a neighbour sees of these blocks, which may be nothing, and reports whether that wakes it.
func (b *blocks) appendGhosts(dst []byte, to region.ID) (_ []byte, wakes bool) {
	b.refreshBorders()
	i := slices.IndexFunc(b.ghosts.borders, func(border blockBorder) bool { return border.id == to })
	if i < 0 {
		return dst, false
	}
	border := &b.ghosts.borders[i]
	if border.stale {
		border.join()
	}
	if wakes = border.wakes || border.looked; !wakes && len(border.body) == 0 {
		return dst, false
	}
	return append(append(dst, flagIf(wakes, 1)), border.body...), wakes
}

func (border *blockBorder) join() {
	border.body, border.wakes, border.stale = border.body[:0], false, false
	for _, at := range slices.SortedFunc(maps.Keys(border.sections), ecs.SectionPos.Compare) {
		shown := border.sections[at]
		border.wakes = border.wakes || shown.wakes
		border.body.Int(int64(at.X))
		border.body.Int(int64(at.Y))
		border.body.Int(int64(at.Z))
		border.body.Bytes(shown.bytes)
	}
}

func (b *blocks) borders() []blockBorder {
	if w := b.patch.world; b.ghosts.borders == nil {
		b.ghosts.borders = []blockBorder{}
		for _, id := range w.neighbours(b.patch.id) {
			border := blockBorder{id: id, extent: w.extent(id), sections: map[ecs.SectionPos]shownSection{}}
			b.ghosts.borders = append(b.ghosts.borders, border)
		}
	}
	return b.ghosts.borders
}

func (b *blocks) refreshBorders() {
	for at := range b.ghosts.changed {
		b.showSection(at)
	}
	clear(b.ghosts.changed)
	// Only the real-time clock puts regions to sleep, and one that sleeps may never have shown its blocks.
	if b.patch.durable && !b.ghosts.lookersKnown && len(b.rules.lookers) > 0 {
		b.findLookers()
	}
}

// showSection brings every border up to date with one section.
func (b *blocks) showSection(at ecs.SectionPos) {
	w, borders := b.patch.world, b.borders()
	cube, reach, waking := square(at.Origin(), ecs.ChunkSize), w.blockReach(), b.wakingReach(at)
	var cells, active Bounds
	var data []byte
	measured := false
	for i := range borders {
		border := &borders[i]
		if w.apart(cube, border.extent) > reach {
			continue
		}
		if !measured {
			cells, active, measured = outline(at, b.section(at)), outline(at, b.active[at]), true
		}
		wakes := active != Bounds{} && w.apart(active, border.extent) <= waking.named ||
			cells != Bounds{} && w.apart(cells, border.extent) <= waking.any || waking.chunk
		if !wakes && (!b.rules.read || cells == Bounds{} || w.apart(cells, border.extent) > reach) {
			if _, was := border.sections[at]; was {
				delete(border.sections, at)
				border.stale = true
			}
			continue
		}
		if data == nil && b.rules.read {
			data = b.encode(at).bytes
		} else if data == nil {
			data, _ = b.active[at].AppendBinary(nil)
		}
		border.sections[at], border.stale = shownSection{data, wakes}, true
	}
}

// wakingReach is how near a neighbour a section's blocks must be, for a system to need that neighbour awake.
type wakingReach struct {
	// named is for its active cells and any for all of them. They are 0 where no distance will do.
	named, any int64
	// chunk is set when it is enough for the section's chunk to be within Reach.
	chunk bool
}

func (b *blocks) wakingReach(at ecs.SectionPos) (waking wakingReach) {
	if b.section(at) == nil {
		return waking
	}
	reach := b.patch.world.blockReach()
	holds := func(name string) bool { return b.active[at] != nil && b.active[at].Holds(name) }
	for _, s := range b.rules.chunkSystems {
		if holds(s.Block) {
			waking.named = max(waking.named, int64(s.Margin))
			waking.chunk = waking.chunk || s.SeesBlocks
		}
	}
	for _, s := range b.rules.blockSystems {
		switch {
		case !s.SeesBlocks:
		case holds(s.Block):
			waking.named = reach
		case s.Block == "":
			for range b.edits.WithData(at) {
				waking.any = reach
				break
			}
		}
	}
	return waking
}

// outline returns a rectangle around the cells of a section, which is the zero one if there are none.
func outline(at ecs.SectionPos, cells *ecs.BlockSection) Bounds {
	const worthScanning = ecs.ChunkSize * ecs.ChunkSize
	origin := at.Origin()
	if cells == nil {
		return Bounds{}
	} else if cells.Len() >= worthScanning {
		return square(origin, ecs.ChunkSize)
	}
	low, high := ecs.BlockPos{X: ecs.ChunkSize, Z: ecs.ChunkSize}, ecs.BlockPos{}
	for within := range cells.All() {
		low.X, low.Z = min(low.X, within.X), min(low.Z, within.Z)
		high.X, high.Z = max(high.X, within.X+1), max(high.Z, within.Z+1)
	}
	x, z := int64(origin.X), int64(origin.Z)
	return Bounds{x + int64(low.X), z + int64(low.Z), x + int64(high.X), z + int64(high.Z)}
}

func (b *blocks) findLookers() {
	borders := b.borders()
	for i := range borders {
		borders[i].looked = false
	}
	for _, looker := range b.rules.lookers {
		for rows := range b.patch.store.Batches(looker.query) {
			for _, t := range ecs.TransformType.PeekColumn(rows) {
				if at := BlockAt(t.Position); looker.byChunk {
					b.lookFrom(square(at.Chunk().Origin(), ecs.ChunkSize))
				} else {
					b.lookFrom(square(at, 1))
				}
			}
		}
	}
	b.ghosts.lookersKnown = true
}

func (b *blocks) lookFrom(ground Bounds) {
	w, own := b.patch.world, &b.extent
	reach := w.blockReach()
	if min(ground.MinX-own.MinX, ground.MinZ-own.MinZ, own.MaxX-ground.MaxX, own.MaxZ-ground.MaxZ) >= reach {
		return
	}
	for i := range b.ghosts.borders {
		border := &b.ghosts.borders[i]
		border.looked = border.looked || w.apart(ground, border.extent) <= reach
	}
}

// see replaces what a neighbour showed. It decodes only the sections that differ from last time.
func (b *blocks) see(from region.ID, body []byte) error {
	g := &b.ghosts
	before := g.from[from]
	if len(body) == 0 && len(before) == 0 {
		return nil
	}
	if g.sections == nil {
		g.sections, g.from = map[ecs.SectionPos]*ghostSection{}, map[region.ID][]ecs.SectionPos{}
	}
	g.showing++
	r := wire.Reader{Rest: body[min(1, len(body)):]}
	now, extent := make([]ecs.SectionPos, 0, len(before)), b.patch.world.extent(from)
	var err error
	for len(r.Rest) > 0 && err == nil {
		at := ecs.SectionPos{X: int32(r.Int()), Y: int32(r.Int()), Z: int32(r.Int())}
		if data := r.Bytes(); r.Err != nil || !extent.holds(at.Origin()) {
			err = wire.ErrMalformed
		} else if err = b.seeSection(at, data); err == nil {
			now = append(now, at)
		}
	}
	for _, at := range before {
		if ghost := g.sections[at]; ghost != nil && ghost.showing != g.showing {
			delete(g.sections, at)
			delete(b.active, at)
		}
	}
	if g.from[from] = now; err != nil {
		return fmt.Errorf("block ghosts from region %v: %w", from, err)
	}
	return nil
}

func (b *blocks) seeSection(at ecs.SectionPos, data []byte) error {
	ghost := b.ghosts.sections[at]
	if ghost == nil || !bytes.Equal(ghost.bytes, data) {
		ghost = &ghostSection{bytes: bytes.Clone(data)}
		if err := ghost.cells.UnmarshalBinary(data); err != nil {
			return err
		}
		b.ghosts.sections[at] = ghost
		b.findActive(at, &ghost.cells)
	}
	ghost.showing = b.ghosts.showing
	return nil
}
