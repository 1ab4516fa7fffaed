package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

var (
	withPosition    = ecs.All(ecs.TransformType).None(asideType)
	withoutPosition = ecs.None(ecs.TransformType, asideType)
)

// Sweep ends a tick: riders join their mounts, and whoever does not belong here is sent off.
func (cr *crossings) Sweep() {
	cr.seating.carryAll()
	cr.board()
	cr.unwatched = !cr.watched()
	cr.outside, cr.misplaced = cr.outside[:0], false
	for rows := range cr.store.Batches(withPosition) {
		cr.indexes = cr.box.Outside(cr.indexes[:0], ecs.TransformType.PeekColumn(rows))
		cr.outside = rows.Pick(cr.outside, cr.indexes)
	}
	if !cr.id.IsHome() {
		cr.outside = append(cr.outside, cr.rows(withoutPosition)...)
	}
	for _, row := range cr.outside {
		if cr.store.Alive(row) && !cr.seating.seated(row) {
			cr.place(row)
		}
	}
}

// place wraps or clamps an entity that rides nobody, and sends it and its riders to their region if that is another.
func (cr *crossings) place(root ecs.Entity) {
	if !cr.confine(root) {
		return
	}
	cr.seating.carry(root)
	if to := cr.world.regionOf(cr.store.Ref(root), ecs.TransformType.Peek(cr.store, root)); to != cr.id {
		cr.pack(root, crossing{reason: ecs.MigrateIn}, wire.Parcel{To: cr.world.key(to)})
	}
}

// confine wraps or clamps an entity's position. If that is invalid, it sets the entity aside and returns false.
func (cr *crossings) confine(row ecs.Entity) bool {
	t := ecs.TransformType.Peek(cr.store, row)
	if t == nil || cr.box.Holds(&t.Position) {
		return true
	}
	at := cr.world.confine(t.Position)
	if err := checkPosition(at); err != nil {
		cr.validator.setAside(row, errPosition(err))
		return false
	}
	ecs.TransformType.Get(cr.store, row).Position = at
	return true
}

// regionOf returns where an entity belongs. One with no transform lives in a home.
func (w *World) regionOf(ref ecs.Ref, t *ecs.Transform) region.ID {
	if t == nil {
		return region.HomeOf(ref[:])
	}
	return w.regionAt(t.Position)
}

// board sends off those who have asked for a mount.
func (cr *crossings) board() {
	for _, row := range cr.seating.boarding {
		if !cr.store.Alive(row) || !attachedType.Has(cr.store, row) {
			continue
		}
		mount := cr.seating.mountOf(row)
		cr.group = cr.seating.group(cr.group[:0], row)
		at, ok := cr.seating.carryingPosition(row)
		ridesIt := func(rider ecs.Entity) bool { return cr.store.Ref(rider) == mount }
		if !ok || mount.IsZero() || slices.ContainsFunc(cr.group, ridesIt) {
			cr.seating.dismount(row)
			continue
		}
		stood := cr.world.regionAt(at)
		cr.pack(row, crossing{reason: ecs.MigrateIn, way: boarding, stood: stood}, wire.Parcel{Target: mount})
	}
	cr.seating.boarding = cr.seating.boarding[:0]
}

// Unwatched reports whether, at the end of the last tick, no view showed and no figure counted any resident, those who
// then left included. Where and when those leavers arrive makes no difference to any ghost or figure.
func (cr *crossings) Unwatched() bool { return cr.unwatched }
