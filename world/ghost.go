package world

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine/plane"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// A body of ghosts is a count of sections, the sections, and then whatever the blocks show. A section is a view's name,
// the names of its components, and its ghosts. A ghost is a UUID, a position, a hop count and those components.

// lingerTicks is how long a region goes on showing an entity that has left it, while the crossing is committed.
const lingerTicks = 5

// ghosts is what a patch shows its neighbours, and what they show it.
type ghosts struct {
	// borders is nil until the patch first needs them.
	borders []*border
	// showing is set while the last body for any of them was not empty.
	showing bool
	seen    []*showing
	// lingering are the ghosts of recent leavers, on the real-time clock.
	lingering []leaver
	// hops is the highest hop count of each ghost, while a grid gathers them.
	hops map[ecs.Ref]uint64

	ghost, values wire.Writer
	next          ghost
}

// border is a neighbour that sees into the patch.
type border struct {
	id   region.ID
	x, z plane.Window
	// shown is the last body that Ghosts returned, and is never changed: its caller may keep it.
	shown []byte

	sections, section wire.Writer
	count             int
}

// showing is the last body from one neighbour.
type showing struct {
	from     region.ID
	body     []byte
	sections []section
}

type section struct {
	view       []byte
	components [][]byte
	ghosts     []byte
}

type leaver struct {
	grid  *grid
	at    ecs.Vec3
	ghost []byte
	until int64
}

// ghost is one that is being read.
type ghost struct {
	entry
	hops   uint64
	values []byte
}

// ghostHead is the size of a ghost's UUID and position.
const ghostHead = 16 + 3*8

// read replaces the ghost by the next in r, and reports whether that is whole.
func (g *ghost) read(r *wire.Reader) bool {
	if len(r.Rest) < ghostHead {
		return false
	}
	head := (*[ghostHead]byte)(r.Rest)
	number := func(i int) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(head[16+8*i:])) }
	g.ref, g.at.X, g.at.Y, g.at.Z, r.Rest = ecs.Ref(head[:]), number(0), number(1), number(2), r.Rest[ghostHead:]
	g.hops, g.values = r.Uint(), r.Bytes()
	return r.Err == nil
}

// encodeGhost returns bytes that last until the next call.
func (g *grid) encodeGhost(rows ecs.Batch, i int, at *ecs.Vec3) []byte {
	p := g.patch
	out, values := p.ghosts.ghost[:0], p.ghosts.values[:0]
	for _, c := range g.columns {
		p.scratch = c.encode(p.scratch[:0], rows, i)
		values.Bytes(p.scratch)
	}
	out = slices.Grow(out, ghostHead)[:ghostHead]
	*(*ecs.Ref)(out) = rows.Refs()[i]
	binary.LittleEndian.PutUint64(out[16:], math.Float64bits(at.X))
	binary.LittleEndian.PutUint64(out[24:], math.Float64bits(at.Y))
	binary.LittleEndian.PutUint64(out[32:], math.Float64bits(at.Z))
	var hops uint32
	if p.durable { // in lockstep nobody is shown twice
		hops = p.store.Hops(rows.Entity(i))
	}
	out.Uint(uint64(hops))
	out.Bytes(values)
	p.ghosts.ghost, p.ghosts.values = out, values
	return out
}

// linger keeps showing an entity that is about to leave for another place in this world.
func (p *patch) linger(row ecs.Entity) {
	for _, g := range p.snapshot.grids {
		if p.durable && g.view.query.Matches(p.store, row) {
			at := ecs.TransformType.Peek(p.store, row).Position
			ghost := bytes.Clone(g.encodeGhost(p.store.BatchOf(row), 0, &at))
			p.ghosts.lingering = append(p.ghosts.lingering, leaver{g, at, ghost, p.tick + lingerTicks})
		}
	}
}

func (p *patch) forgetLeavers() {
	p.ghosts.lingering = slices.DeleteFunc(p.ghosts.lingering, func(l leaver) bool { return l.until < p.tick })
}

func (p *patch) borders() []*border {
	if p.ghosts.borders == nil {
		p.ghosts.borders = []*border{}
		for _, id := range p.world.neighbours(p.id) {
			b := &border{id: id}
			b.x, b.z = p.world.visibleCells(id)
			p.ghosts.borders = append(p.ghosts.borders, b)
		}
	}
	return p.ghosts.borders
}

// Ghosts returns what the patch now shows each neighbour, where that differs from the last call.
func (p *patch) Ghosts() []wire.Ghosts {
	if !p.ghosts.showing && p.blocks.edits == nil && !p.durable && !p.inView() {
		return nil
	}
	var changed []wire.Ghosts
	borders := p.borders()
	p.show(borders)
	p.ghosts.showing = false
	for _, b := range borders {
		if body, wakes := p.ghostBody(b); !bytes.Equal(body, b.shown) {
			b.shown = bytes.Clone(body)
			changed = append(changed, wire.Ghosts{To: b.id, Body: b.shown, Wakes: wakes})
		}
		p.ghosts.showing = p.ghosts.showing || len(b.shown) > 0
	}
	return changed
}

// GhostsFor returns what the patch now shows one neighbour, changed or not.
func (p *patch) GhostsFor(id region.ID) wire.Ghosts {
	borders := p.borders()
	i := slices.IndexFunc(borders, func(b *border) bool { return b.id == id })
	if i < 0 {
		return wire.Ghosts{To: id}
	}
	p.show(borders[i : i+1])
	body, wakes := p.ghostBody(borders[i])
	return wire.Ghosts{To: id, Body: bytes.Clone(body), Wakes: wakes}
}

// ghostBody joins a border's sections to what the blocks show, in bytes that last until the next call.
func (p *patch) ghostBody(b *border) (body []byte, wakes bool) {
	p.scratch = append(binary.AppendUvarint(p.scratch[:0], uint64(b.count)), b.sections...)
	if p.scratch, wakes = p.blocks.appendGhosts(p.scratch, b.id); len(p.scratch) == 1 {
		return nil, false
	}
	return p.scratch, wakes
}

// show writes the sections of some borders.
func (p *patch) show(borders []*border) {
	for _, b := range borders {
		b.sections, b.count = b.sections[:0], 0
	}
	for _, g := range p.snapshot.grids {
		g.showResidents(borders)
		for _, l := range p.ghosts.lingering {
			if l.grid == g {
				p.world.offer(borders, l.at, l.ghost)
			}
		}
		for _, b := range borders {
			b.closeSection(g)
		}
	}
}

func (g *grid) showResidents(borders []*border) {
	w := g.patch.world
	margin := float64(w.margin << w.cellShift)
	inner := g.patch.box.Shrink(margin)
	for rows := range g.patch.store.Batches(g.view.query) {
		transforms := ecs.TransformType.PeekColumn(rows)
		g.patch.indexes = inner.Outside(g.patch.indexes[:0], transforms)
		for _, i := range g.patch.indexes {
			at := &transforms[i].Position
			w.offer(borders, *at, g.encodeGhost(rows, i, at))
		}
	}
}

// offer adds a ghost to the open section of each border that can see where it stands.
func (w *World) offer(borders []*border, at ecs.Vec3, ghost []byte) {
	x, z := w.cell(at.X), w.cell(at.Z)
	for _, b := range borders {
		if b.x.Holds(x) && b.z.Holds(z) {
			b.section = append(b.section, ghost...)
		}
	}
}

func (b *border) closeSection(g *grid) {
	if len(b.section) == 0 {
		return
	}
	b.sections.Text(g.view.name)
	b.sections.Count(len(g.columns))
	for _, c := range g.columns {
		b.sections.Text(c.name())
	}
	b.sections.Bytes(b.section)
	b.section = b.section[:0]
	b.count++
}

// See replaces what a neighbour showed. The ghosts are read only if somebody here looks.
func (p *patch) See(from region.ID, body []byte) error {
	i := slices.IndexFunc(p.ghosts.seen, func(s *showing) bool { return s.from == from })
	if i < 0 {
		i, p.ghosts.seen = len(p.ghosts.seen), append(p.ghosts.seen, &showing{from: from})
	}
	s := p.ghosts.seen[i]
	s.body, s.sections = append(s.body[:0], body...), s.sections[:0]
	if len(body) == 0 {
		return p.blocks.see(from, nil)
	}
	r := wire.Reader{Rest: s.body}
	for range r.Count() {
		next := section{view: r.Bytes()}
		for range r.Count() {
			next.components = append(next.components, r.Bytes())
		}
		next.ghosts = r.Bytes()
		s.sections = append(s.sections, next)
	}
	if r.Err != nil {
		s.sections = nil
		return fmt.Errorf("ghosts from region %v: %w", from, r.Err)
	}
	return p.blocks.see(from, r.Rest)
}

// eachGhost visits the ghosts of the grid's view. It passes over a section from a build whose view shows other things.
func (g *grid) eachGhost(visit func(*ghost)) {
	sameName := func(name []byte, c column) bool { return string(name) == c.name() }
	read := func(ghosts []byte) {
		for r := (wire.Reader{Rest: ghosts}); g.patch.ghosts.next.read(&r); {
			visit(&g.patch.ghosts.next)
		}
	}
	for _, from := range g.patch.ghosts.seen {
		for _, s := range from.sections {
			if string(s.view) == g.view.name && slices.EqualFunc(s.components, g.columns, sameName) {
				read(s.ghosts)
			}
		}
	}
	for _, l := range g.patch.ghosts.lingering {
		if l.grid == g {
			read(l.ghost)
		}
	}
}

// gatherGhosts follows gatherResidents. In lockstep every entity is shown once. In real time an entity may be shown by
// the region that it left too: a resident then beats a ghost, and among ghosts the most hops win.
func (g *grid) gatherGhosts() {
	p := g.patch
	if !p.durable {
		g.eachGhost(g.gatherGhost)
		return
	}
	hops := p.ghosts.hops
	g.eachGhost(func(next *ghost) {
		if !p.Has(next.ref) {
			hops[next.ref] = max(hops[next.ref], next.hops)
		}
	})
	g.eachGhost(func(next *ghost) {
		if most, ok := hops[next.ref]; ok && most == next.hops {
			delete(hops, next.ref)
			g.gatherGhost(next)
		}
	})
}

// gatherGhost leaves out a ghost that this build cannot read, as views leave out such a resident.
func (g *grid) gatherGhost(next *ghost) {
	values := wire.Reader{Rest: next.values}
	for _, c := range g.columns {
		err := c.decode(values.Bytes())
		if err == nil {
			continue
		}
		for _, c := range g.columns {
			c.truncate(len(g.gathered))
		}
		if !isNewer(err) { // That is no reason to move a region which only looks.
			g.patch.faults.cannotRead("a ghost", fmt.Errorf("%s of entity %v: %w", c.name(), next.ref, err))
		}
		return
	}
	g.gathered = append(g.gathered, next.entry)
}

// Rest stops showing the entities that have left. A paused world waits for every crossing, so it has no need of their
// lingering ghosts, and a step must not see them.
func (p *patch) Rest() { p.ghosts.lingering = nil }
