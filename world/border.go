package world

import (
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

var (
	withPosition    = ecs.All(ecs.TransformType).None(asideType)
	withoutPosition = ecs.None(ecs.TransformType, asideType)
)

// Sweep ends a tick: riders join their mounts, and whoever does not belong here is sent off.
func (p *patch) Sweep() {
	p.carryAll()
	p.board()
	p.unwatched = !p.watched()
	p.outside, p.misplaced = p.outside[:0], false
	for rows := range p.store.Batches(withPosition) {
		p.indexes = p.box.Outside(p.indexes[:0], ecs.TransformType.PeekColumn(rows))
		p.outside = rows.Pick(p.outside, p.indexes)
	}
	if !p.id.IsHome() {
		p.outside = append(p.outside, p.rows(withoutPosition)...)
	}
	for _, row := range p.outside {
		if p.store.Alive(row) && !p.seated(row) {
			p.place(row)
		}
	}
}

// place wraps or clamps an entity that rides nobody, and sends it and its riders to their region if that is another.
func (p *patch) place(root ecs.Entity) {
	if !p.confine(root) {
		return
	}
	p.carry(root)
	if to := p.world.regionOf(p.store.Ref(root), ecs.TransformType.Peek(p.store, root)); to != p.id {
		p.pack(root, crossing{reason: ecs.MigrateIn}, wire.Parcel{To: p.world.key(to)})
	}
}

// confine wraps or clamps an entity's position. If that is invalid, it sets the entity aside and returns false.
func (p *patch) confine(row ecs.Entity) bool {
	t := ecs.TransformType.Peek(p.store, row)
	if t == nil || p.box.Holds(&t.Position) {
		return true
	}
	at := p.world.confine(t.Position)
	if err := checkPosition(at); err != nil {
		p.setAside(row, errPosition(err))
		return false
	}
	ecs.TransformType.Get(p.store, row).Position = at
	return true
}

// regionOf returns where an entity belongs. One with no transform lives in a home.
func (w *World) regionOf(ref ecs.Ref, t *ecs.Transform) region.ID {
	if t == nil {
		return region.HomeOf(ref[:])
	}
	return w.regionAt(t.Position)
}
