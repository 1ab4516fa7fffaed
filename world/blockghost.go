package world

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

// The blocks' part of a body of ghosts is empty, or a byte that says whether to wake the neighbour and then some
// sections, each a position and its cells. A game that reads blocks shows its edits; the terrain under them is
// generated where it is read. Any other shows only the active cells in the margin of a chunk system.

// blockGhosts is the blocks that a patch shows its neighbours, and those that they show it.
type blockGhosts struct {
	blocks *blocks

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

	// loaded is set from when blocks are restored until the first call of awaited.
	loaded  bool
	unheard unheard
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
	bytes []byte
	// The cells are in dense if it is set.
	cells   ecs.BlockSection
	dense   *dense.Section
	showing uint64
}

func (g *ghostSection) read() *ecs.BlockSection {
	if g.dense != nil {
		return g.dense.Cells()
	}
	return &g.cells
}

// appendGhosts appends what a neighbour sees of these blocks, which may be nothing, and reports whether that wakes it.
func (bg *blockGhosts) appendGhosts(dst []byte, to region.ID) (_ []byte, wakes bool) {
	bg.refreshBorders()
	i := slices.IndexFunc(bg.borders, func(border blockBorder) bool { return border.id == to })
	if i < 0 {
		return dst, false
	}
	border := &bg.borders[i]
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

func (bg *blockGhosts) findBorders() []blockBorder {
	if w := bg.blocks.region.world; bg.borders == nil {
		bg.borders = []blockBorder{}
		for _, id := range w.neighbours(bg.blocks.region.id) {
			border := blockBorder{id: id, extent: w.extent(id), sections: map[ecs.SectionPos]shownSection{}}
			bg.borders = append(bg.borders, border)
		}
	}
	return bg.borders
}

func (bg *blockGhosts) refreshBorders() {
	for at := range bg.changed {
		bg.showSection(at)
	}
	clear(bg.changed)
	// Only the real-time clock puts regions to sleep, and one that sleeps may never have shown its blocks.
	if bg.blocks.region.durable && !bg.lookersKnown && len(bg.blocks.rules.lookers) > 0 {
		bg.findLookers()
	}
}

// showSection brings every border up to date with one section.
func (bg *blockGhosts) showSection(at ecs.SectionPos) {
	w, borders := bg.blocks.region.world, bg.findBorders()
	cube, reach, waking := square(at.Origin(), ecs.ChunkSize), w.blockReach(), bg.wakingReach(at)
	var cells, active Bounds
	var data []byte
	measured := false
	for i := range borders {
		border := &borders[i]
		if w.apart(cube, border.extent) > reach {
			continue
		}
		if !measured {
			if cells, active, measured = cube, outline(at, bg.blocks.active[at]), true; bg.blocks.dense[at] == nil {
				cells = outline(at, bg.blocks.section(at))
			}
		}
		wakes := active != Bounds{} && w.apart(active, border.extent) <= waking.named ||
			cells != Bounds{} && w.apart(cells, border.extent) <= waking.any || waking.chunk
		if !wakes && (!bg.blocks.rules.read || cells == Bounds{} || w.apart(cells, border.extent) > reach) {
			if _, was := border.sections[at]; was {
				delete(border.sections, at)
				border.stale = true
			}
			continue
		}
		if data == nil && bg.blocks.rules.read {
			data = bg.blocks.encode(at).bytes
		} else if data == nil {
			data, _ = bg.blocks.active[at].AppendBinary(nil)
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

func (bg *blockGhosts) wakingReach(at ecs.SectionPos) (waking wakingReach) {
	if !bg.blocks.hasSection(at) {
		return waking
	}
	reach := bg.blocks.region.world.blockReach()
	holds := func(name string) bool { return bg.blocks.active[at] != nil && bg.blocks.active[at].Holds(name) }
	for _, s := range bg.blocks.rules.chunkSystems {
		if holds(s.Block) {
			waking.named = max(waking.named, int64(s.Margin))
			waking.chunk = waking.chunk || s.SeesBlocks
		}
	}
	for _, s := range bg.blocks.rules.blockSystems {
		switch {
		case !s.SeesBlocks:
		case holds(s.Block):
			waking.named = reach
		case s.Block == "":
			for range bg.blocks.edits.WithData(at) {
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

func (bg *blockGhosts) findLookers() {
	borders := bg.findBorders()
	for i := range borders {
		borders[i].looked = false
	}
	for _, looker := range bg.blocks.rules.lookers {
		for rows := range bg.blocks.region.store.Batches(looker.query) {
			for _, t := range ecs.TransformType.PeekColumn(rows) {
				if at := BlockAt(t.Position); looker.byChunk {
					bg.lookFrom(square(at.Chunk().Origin(), ecs.ChunkSize))
				} else {
					bg.lookFrom(square(at, 1))
				}
			}
		}
	}
	bg.lookersKnown = true
}

func (bg *blockGhosts) lookFrom(ground Bounds) {
	w, own := bg.blocks.region.world, &bg.blocks.extent
	reach := w.blockReach()
	if min(ground.MinX-own.MinX, ground.MinZ-own.MinZ, own.MaxX-ground.MaxX, own.MaxZ-ground.MaxZ) >= reach {
		return
	}
	for i := range bg.borders {
		border := &bg.borders[i]
		border.looked = border.looked || w.apart(ground, border.extent) <= reach
	}
}

// awaited returns the neighbours to wait for. Only a region that was loaded with work of its own has any: one that is
// woken by a neighbour's blocks must keep up with those.
func (bg *blockGhosts) awaited() *unheard {
	if b := bg.blocks; bg.loaded && b.rules.looks() && !b.idle() {
		bg.unheard.begin(b.region)
	}
	bg.loaded = false
	return &bg.unheard
}

// see replaces what a neighbour showed. It decodes only the sections that differ from last time.
func (bg *blockGhosts) see(from region.ID, body []byte) error {
	bg.awaited().hear(from)
	before := bg.from[from]
	if len(body) == 0 && len(before) == 0 {
		return nil
	}
	if bg.sections == nil {
		bg.sections, bg.from = map[ecs.SectionPos]*ghostSection{}, map[region.ID][]ecs.SectionPos{}
	}
	bg.showing++
	r := wire.Reader{Rest: body[min(1, len(body)):]}
	now, extent := make([]ecs.SectionPos, 0, len(before)), bg.blocks.region.world.extent(from)
	var err error
	for len(r.Rest) > 0 && err == nil {
		at := ecs.SectionPos{X: int32(r.Int()), Y: int32(r.Int()), Z: int32(r.Int())}
		if data := r.Bytes(); r.Err != nil || !extent.holdsChunk(at.Origin()) {
			err = wire.ErrMalformed
		} else if err = bg.seeSection(at, data); err == nil {
			now = append(now, at)
		}
	}
	for _, at := range before {
		if ghost := bg.sections[at]; ghost != nil && ghost.showing != bg.showing {
			delete(bg.sections, at)
			delete(bg.blocks.active, at)
		}
	}
	if bg.from[from] = now; err != nil {
		return fmt.Errorf("block ghosts from region %v: %w", from, err)
	}
	return nil
}

func (bg *blockGhosts) seeSection(at ecs.SectionPos, data []byte) error {
	ghost := bg.sections[at]
	if ghost == nil || !bytes.Equal(ghost.bytes, data) {
		ghost = &ghostSection{bytes: bytes.Clone(data)}
		if dense.IsCompressed(data) {
			ghost.dense = dense.NewSection(ghost.bytes)
			bg.blocks.findActiveInDense(at, ghost.dense)
		} else if err := ghost.cells.UnmarshalBinary(data); err != nil {
			return err
		} else {
			bg.blocks.findActive(at, &ghost.cells)
		}
		bg.sections[at] = ghost
	}
	ghost.showing = bg.showing
	return nil
}
