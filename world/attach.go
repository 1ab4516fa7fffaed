package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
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
func (e Entity) Mount() ecs.Ref { return e.live().patch.mountOf(e.row()) }

// seating is who rides whom in a patch. A rider is seated, and then its mount is resident; or it is unsure, boarding,
// or waiting for the end of the tick.
type seating struct {
	// riders holds the seated, by mount. It has no cycle.
	riders map[ecs.Ref][]ecs.Entity
	// unsure came from a file or from storage, and are checked once their mounts have had time to come too.
	unsure []ecs.Entity
	// boarding leave for their mounts at the end of the tick, even if those are here, so that the cut does not show.
	boarding []ecs.Entity
}

func (p *patch) mountOf(row ecs.Entity) ecs.Ref {
	if a := attachedType.Peek(p.store, row); a != nil {
		return a.Mount
	}
	return ecs.Ref{}
}

func (p *patch) seat(row ecs.Entity, mount ecs.Ref) {
	p.seating.riders[mount] = append(p.seating.riders[mount], row)
}

func (p *patch) unseat(row ecs.Entity, mount ecs.Ref) {
	riders := p.seating.riders[mount]
	if i := slices.Index(riders, row); i >= 0 && len(riders) == 1 {
		delete(p.seating.riders, mount)
	} else if i >= 0 {
		p.seating.riders[mount] = slices.Delete(riders, i, i+1)
	}
}

func (p *patch) seated(row ecs.Entity) bool {
	return len(p.seating.riders) > 0 && slices.Contains(p.seating.riders[p.mountOf(row)], row)
}

// remount follows a change of an entity's Attached component.
func (p *patch) remount(row ecs.Entity, before, after ecs.Ref) {
	p.unseat(row, before)
	if !after.IsZero() {
		p.seating.boarding = append(p.seating.boarding, row)
	}
}

func (p *patch) dismount(row ecs.Entity) {
	if attachedType.Has(p.store, row) {
		p.unseat(row, p.mountOf(row))
		attachedType.Remove(p.store, row)
	}
}

func (p *patch) setDownRiders(mount ecs.Entity) {
	ref := p.store.Ref(mount)
	for _, row := range p.seating.riders[ref] {
		attachedType.Remove(p.store, row)
	}
	delete(p.seating.riders, ref)
}

// group appends an entity and all who ride on it, each after its mount.
func (p *patch) group(dst []ecs.Entity, root ecs.Entity) []ecs.Entity {
	next := len(dst)
	for dst = append(dst, root); len(p.seating.riders) > 0 && next < len(dst); next++ {
		dst = append(dst, p.seating.riders[p.store.Ref(dst[next])]...)
	}
	return dst
}

// footing returns an entity's position, if it can carry riders. One that only waits for a build that can read it can.
func (p *patch) footing(row ecs.Entity) (ecs.Vec3, bool) {
	t := ecs.TransformType.Peek(p.store, row)
	broken := asideType.Has(p.store, row) && p.store.Unreadable(row) == nil
	if t == nil || broken || checkPosition(p.world.confine(t.Position)) != nil {
		return ecs.Vec3{}, false
	}
	return t.Position, true
}

func (p *patch) canBoard(mount ecs.Entity) bool {
	_, ok := p.footing(mount)
	return ok
}

// carry brings all who ride on an entity to where it stands.
func (p *patch) carry(root ecs.Entity) {
	if len(p.seating.riders) == 0 {
		return
	}
	at, ok := p.footing(root)
	if !ok {
		p.carryOn(root)
		return
	}
	for _, row := range slices.Clone(p.seating.riders[p.store.Ref(root)]) {
		if t := ecs.TransformType.Get(p.store, row); t != nil {
			t.Position = at
		} else {
			p.dismount(row)
		}
		p.carry(row)
	}
}

// carryOn sets down the riders of an entity that cannot carry them, and lets each carry its own.
func (p *patch) carryOn(mount ecs.Entity) {
	riders := p.seating.riders[p.store.Ref(mount)]
	p.setDownRiders(mount)
	for _, row := range riders {
		p.carry(row)
	}
}

func (p *patch) carryAll() {
	var roots []ecs.Entity
	for mount := range p.seating.riders {
		if row, _ := p.store.ByRef(mount); !p.seated(row) {
			roots = append(roots, row)
		}
	}
	for _, root := range roots {
		p.carry(root) // groups are apart, so the map's order cannot show
	}
}

// checkSeats seats each unsure rider that stands where its mount does, which puts them in one region in any cut. The
// rest board.
func (p *patch) checkSeats() {
	s := &p.seating
	s.unsure = slices.DeleteFunc(s.unsure, func(row ecs.Entity) bool { return !p.store.Alive(row) })
	slices.SortFunc(s.unsure, func(a, b ecs.Entity) int { return p.store.Ref(a).Compare(p.store.Ref(b)) })
	for _, row := range s.unsure {
		if !attachedType.Has(p.store, row) || slices.Contains(s.boarding, row) {
			continue
		}
		mount, here := p.store.ByRef(p.mountOf(row))
		if here && p.together(row, mount) && !slices.Contains(p.group(nil, row), mount) {
			p.seat(row, p.mountOf(row))
		} else {
			s.boarding = append(s.boarding, row)
		}
	}
	s.unsure = s.unsure[:0]
}

func (p *patch) together(rider, mount ecs.Entity) bool {
	at, ok := p.footing(mount)
	t := ecs.TransformType.Peek(p.store, rider)
	return ok && t != nil && t.Position == at
}

// board sends off those who have asked for a mount.
func (p *patch) board() {
	for _, row := range p.seating.boarding {
		if !p.store.Alive(row) || !attachedType.Has(p.store, row) {
			continue
		}
		mount := p.mountOf(row)
		p.party = p.group(p.party[:0], row)
		at, ok := p.footing(row)
		ridesIt := func(rider ecs.Entity) bool { return p.store.Ref(rider) == mount }
		if !ok || mount.IsZero() || slices.ContainsFunc(p.party, ridesIt) {
			p.dismount(row)
			continue
		}
		stood := p.world.regionAt(at)
		p.pack(row, crossing{reason: ecs.MigrateIn, way: boarding, stood: stood}, wire.Parcel{Target: mount})
	}
	p.seating.boarding = p.seating.boarding[:0]
}

// AwaitsMounts reports whether a rider has come with no mount, and will look for that here when the next tick begins.
func (p *patch) AwaitsMounts() bool { return len(p.seating.unsure) > 0 }
