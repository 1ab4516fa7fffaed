package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

type attached struct{ Mount ecs.Ref }

var attachedType = ecs.Define("Attached", codec.Builder(attached{},
	codec.Field("Mount", ecs.RefCodec, func(a *attached) *ecs.Ref { return &a.Mount })))

// Rider is the component of an entity that is attached to another, for use in queries.
var Rider ecs.Component = attachedType

// Attach sends the entity and its own riders to a mount, however far, to ride it from the next tick. A rider takes the
// position of the one at the bottom of the pile after every tick, and crosses borders in the same step.
//
// It is set down if its mount is removed, is set aside or has no position. It stays on foot if the mount is gone,
// rides this entity, or is itself attaching in the same tick.
func (e Entity) Attach(mount ecs.Ref) {
	if mount.IsZero() {
		e.Detach()
		return
	}
	Put(e, attachedType, attached{mount})
}

// Detach sets a rider down where it stands.
func (e Entity) Detach() { Remove(e, attachedType) }

// Mount returns the entity that this one rides, or the zero Ref.
func (e Entity) Mount() ecs.Ref { return e.live().patch.seating.mountOf(e.row()) }

// seating is who rides whom in a patch. Each rider is in one of three states: seated, unsure or boarding.
type seating struct {
	*contents
	// riders holds the seated, by their mount, which is always resident. It has no cycle.
	riders map[ecs.Ref][]ecs.Entity
	// unsure came from a file or from storage, and are checked once their mounts have had time to come too.
	unsure []ecs.Entity
	// boarding leave for their mounts at the end of the tick, even if those are here, so that the cut does not show.
	boarding []ecs.Entity
}

func (st *seating) mountOf(row ecs.Entity) ecs.Ref {
	if a := attachedType.Peek(st.store, row); a != nil {
		return a.Mount
	}
	return ecs.Ref{}
}

func (st *seating) seat(row ecs.Entity, mount ecs.Ref) {
	st.riders[mount] = append(st.riders[mount], row)
}

func (st *seating) unseat(row ecs.Entity, mount ecs.Ref) {
	riders := st.riders[mount]
	if i := slices.Index(riders, row); i >= 0 && len(riders) == 1 {
		delete(st.riders, mount)
	} else if i >= 0 {
		st.riders[mount] = slices.Delete(riders, i, i+1)
	}
}

func (st *seating) seated(row ecs.Entity) bool {
	return len(st.riders) > 0 && slices.Contains(st.riders[st.mountOf(row)], row)
}

// remount follows a change of an entity's Attached component.
func (st *seating) remount(row ecs.Entity, before, after ecs.Ref) {
	st.unseat(row, before)
	if !after.IsZero() {
		st.boarding = append(st.boarding, row)
	}
}

func (st *seating) dismount(row ecs.Entity) {
	if attachedType.Has(st.store, row) {
		st.unseat(row, st.mountOf(row))
		attachedType.Remove(st.store, row)
	}
}

func (st *seating) setDownRiders(mount ecs.Entity) {
	ref := st.store.Ref(mount)
	for _, row := range st.riders[ref] {
		attachedType.Remove(st.store, row)
	}
	delete(st.riders, ref)
}

// group appends an entity and all who ride on it, each after its mount.
func (st *seating) group(dst []ecs.Entity, root ecs.Entity) []ecs.Entity {
	next := len(dst)
	for dst = append(dst, root); len(st.riders) > 0 && next < len(dst); next++ {
		dst = append(dst, st.riders[st.store.Ref(dst[next])]...)
	}
	return dst
}

// carryingPosition returns an entity's position, and whether it can carry riders. One that is set aside cannot, unless
// that is only because this build cannot read it.
func (st *seating) carryingPosition(row ecs.Entity) (ecs.Vec3, bool) {
	t := ecs.TransformType.Peek(st.store, row)
	broken := asideType.Has(st.store, row) && st.store.Unreadable(row) == nil
	if t == nil || broken || checkPosition(st.world.confine(t.Position)) != nil {
		return ecs.Vec3{}, false
	}
	return t.Position, true
}

func (st *seating) canBoard(mount ecs.Entity) bool {
	_, ok := st.carryingPosition(mount)
	return ok
}

// carry brings all who ride on an entity to where it stands.
func (st *seating) carry(root ecs.Entity) {
	if len(st.riders) == 0 {
		return
	}
	at, ok := st.carryingPosition(root)
	if !ok {
		st.carryEachRider(root)
		return
	}
	for _, row := range slices.Clone(st.riders[st.store.Ref(root)]) {
		if t := ecs.TransformType.Get(st.store, row); t != nil {
			t.Position = at
		} else {
			st.dismount(row)
		}
		st.carry(row)
	}
}

// carryEachRider sets down the riders of an entity that cannot carry them, and lets each carry its own.
func (st *seating) carryEachRider(mount ecs.Entity) {
	riders := st.riders[st.store.Ref(mount)]
	st.setDownRiders(mount)
	for _, row := range riders {
		st.carry(row)
	}
}

func (st *seating) carryAll() {
	var roots []ecs.Entity
	for mount := range st.riders {
		if row, _ := st.store.ByRef(mount); !st.seated(row) {
			roots = append(roots, row)
		}
	}
	for _, root := range roots {
		st.carry(root) // groups are apart, so the map's order cannot show
	}
}

// check seats each unsure rider that stands where its mount does, which puts them in one region in any cut. The
// rest board.
func (st *seating) check() {
	st.unsure = slices.DeleteFunc(st.unsure, func(row ecs.Entity) bool { return !st.store.Alive(row) })
	slices.SortFunc(st.unsure, func(a, b ecs.Entity) int { return st.store.Ref(a).Compare(st.store.Ref(b)) })
	for _, row := range st.unsure {
		if !attachedType.Has(st.store, row) || slices.Contains(st.boarding, row) {
			continue
		}
		mount, here := st.store.ByRef(st.mountOf(row))
		if here && st.together(row, mount) && !slices.Contains(st.group(nil, row), mount) {
			st.seat(row, st.mountOf(row))
		} else {
			st.boarding = append(st.boarding, row)
		}
	}
	st.unsure = st.unsure[:0]
}

func (st *seating) together(rider, mount ecs.Entity) bool {
	at, ok := st.carryingPosition(mount)
	t := ecs.TransformType.Peek(st.store, rider)
	return ok && t != nil && t.Position == at
}

// AwaitsMounts reports whether a rider has come with no mount, and will look for that here when the next tick begins.
func (st *seating) AwaitsMounts() bool { return len(st.unsure) > 0 }
