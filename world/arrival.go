package world

import (
	"errors"
	"fmt"
	"sync"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// crossing starts the body of an Arrival. The entities follow, in binary, each with its length: one, and then its
// riders, each after its mount.
type crossing struct {
	reason ecs.AddReason
	way    way
	// stood is the region of a boarding entity, to which it goes if its mount is gone.
	stood region.ID
	// clock is the tick of the world that a traveller left, from which its timers count.
	clock int64
}

type way byte

const (
	byPosition way = iota
	boarding
	turnedAway // it was boarding
	fromAnotherWorld
)

func (c crossing) append(dst []byte) wire.Writer {
	w := wire.Writer(append(dst, byte(c.reason), byte(c.way)))
	w.Uint(uint64(c.stood))
	w.Int(c.clock)
	return w
}

func readCrossing(r *wire.Reader) crossing {
	return crossing{ecs.AddReason(r.Byte()), way(r.Byte()), region.ID(r.Uint()), r.Int()}
}

// carried returns the binary form of each entity in an Arrival.
func carried(arrival wire.Parcel) (entities [][]byte) {
	r := wire.Reader{Rest: arrival.Body}
	for readCrossing(&r); len(r.Rest) > 0; {
		entities = append(entities, r.Bytes())
	}
	return entities
}

// arrivalBuffers lets a body be made at its exact size, which counts when a million are made to populate a world.
var arrivalBuffers = sync.Pool{New: func() any { return new([]byte) }}

// arrival returns the parcel that brings an entity into the world: to the region of its position, or to its home if it
// has none. The holder must have its Ref, and is not kept.
func (w *World) arrival(h *ecs.Holder, reason ecs.AddReason) wire.Parcel {
	entity := arrivalBuffers.Get().(*[]byte)
	defer arrivalBuffers.Put(entity)
	*entity = h.AppendBinary((*entity)[:0], true)
	body := crossing{reason: reason}.append(make([]byte, 0, len(*entity)+8))
	body.Bytes(*entity)
	return wire.Parcel{
		Kind:    wire.Arrival,
		To:      w.key(w.regionOf(h.Ref, ecs.TransformType.In(h).Get())),
		Carries: []wire.Identity{{Ref: h.Ref, NetworkID: h.NetworkID}},
		Body:    body,
	}
}

// spawning returns the Arrival of a new entity that is a copy of a holder.
func (w *World) spawning(h *ecs.Holder, ref ecs.Ref) wire.Parcel {
	child := w.child(h, ref)
	return w.arrival(&child, ecs.Spawn)
}

// child returns a shallow copy of a holder that game code is spawning, as the new entity.
func (w *World) child(h *ecs.Holder, ref ecs.Ref) ecs.Holder {
	w.game.mustKnowAll(h)
	if !h.Ref.IsZero() {
		w.game.warn("Spawn", func() string {
			return fmt.Sprintf("Spawn%s ignores its holder's Ref: the new entity is %v, not %v; "+
				"use the Ref that Spawn returns, and leave the holder's zero", panicSite(), ref, h.Ref)
		})
	}
	child := *h
	child.Ref, child.NetworkID, child.Hops = ref, 0, 0
	return child
}

// crossings moves entities out of a region and into it: it packs those that belong elsewhere into parcels, and unpacks
// those that arrive.
type crossings struct {
	*contents
	validator *validator
	timers    *timers
	seating   *seating
	ghosts    *ghosts
	names     *names
	lifecycle *lifecycle

	// early holds the last tick of each entity that came from a region that is ahead of this one.
	early map[ecs.Ref]int64
	// misplaced is set while a resident may be standing outside the region.
	misplaced bool
	unwatched bool
	// idSlab is the unused rest of the memory that parcels' lists of identities are cut from.
	idSlab []wire.Identity

	// These are reused, and mean nothing between calls.
	outside, group []ecs.Entity
	indexes        []int
	scratch        []byte
}

// pack moves an entity and its riders from the store into a parcel, of which the caller has set the address.
func (cr *crossings) pack(root ecs.Entity, c crossing, parcel wire.Parcel) {
	cr.group = cr.seating.group(cr.group[:0], root)
	parcel.Kind, parcel.Tick = wire.Arrival, cr.tick
	parcel.Carries = cut(&cr.idSlab, len(cr.group), 16)
	for i, row := range cr.group {
		parcel.Carries[i] = cr.identity(row)
		parcel.Tick = max(parcel.Tick, cr.early[cr.store.Ref(row)])
		if c.way == byPosition {
			cr.ghosts.linger(row) // with a hop fewer than it will have on arrival
		}
		cr.store.SetHops(row, cr.store.Hops(row)+1)
	}
	if c.way == fromAnotherWorld {
		parcel.Tick = 0 // the two worlds count their own ticks
	}
	body := c.append(cr.scratch[:0])
	for _, row := range cr.group {
		if c.way == fromAnotherWorld { // it leaves on every cut
			cr.validator.inspect(row)
		}
		cr.validator.encode(row, true)
		body.Bytes(cr.validator.encoded)
		delete(cr.seating.riders, cr.store.Ref(row))
		cr.names.setAway(cr.store.Ref(row), true)
		cr.discard(row, ecs.MigrateOut)
	}
	cr.scratch, parcel.Body = body, body
	cr.out.send(parcel)
}

// unpack makes an Arrival's entities resident. The mount is that of a boarding entity.
func (cr *crossings) unpack(parcel *wire.Parcel, mount ecs.Entity) error {
	r := wire.Reader{Rest: parcel.Body}
	c := readCrossing(&r)
	var root ecs.Entity
	var failures error
	for len(r.Rest) > 0 {
		row, err := cr.store.AddBinary(r.Bytes(), c.reason, !parcel.Recovered)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		if cr.validator.checkReadable(row); root.IsZero() {
			root = row
		} else if ridden := cr.seating.mountOf(row); cr.Has(ridden) {
			cr.seating.seat(row, ridden)
		}
		cr.receive(row, c, parcel.Tick)
	}
	if !root.IsZero() {
		cr.install(root, c.way, mount)
	}
	if err := errors.Join(failures, r.Err); err != nil {
		return fmt.Errorf("arrival in region %v: %w", cr.id, err)
	}
	return nil
}

// receive sets an arrived entity against this region's clock, and notes any hooks that it is owed.
func (cr *crossings) receive(row ecs.Entity, c crossing, lastTick int64) {
	if lastTick > cr.tick {
		cr.early[cr.store.Ref(row)] = lastTick
	}
	if c.way == fromAnotherWorld {
		cr.timers.shift(row, cr.tick-c.clock)
	}
	cr.names.setAway(cr.store.Ref(row), false)
	cr.lifecycle.oweAdded(row, c.reason)
}

// install seats or sets down the first entity of an Arrival, and wraps or clamps its position and its riders'.
func (cr *crossings) install(root ecs.Entity, how way, mount ecs.Entity) {
	switch {
	case how == boarding && !mount.IsZero() && attachedType.Has(cr.store, root):
		cr.seating.seat(root, cr.store.Ref(mount))
		cr.seating.carry(mount)
	case how == boarding || how == turnedAway:
		cr.seating.dismount(root)
	case attachedType.Has(cr.store, root):
		cr.seating.unsure = append(cr.seating.unsure, root)
	}
	if t := ecs.TransformType.Peek(cr.store, root); t != nil && cr.box.Holds(&t.Position) || !cr.confine(root) {
		return
	}
	cr.seating.carry(root)
	belongs := cr.world.regionOf(cr.store.Ref(root), ecs.TransformType.Peek(cr.store, root))
	cr.misplaced = cr.misplaced || belongs != cr.id
}

// turnAway sends a boarding entity back to where it stood.
func (cr *crossings) turnAway(parcel wire.Parcel) error {
	r := wire.Reader{Rest: parcel.Body}
	c := readCrossing(&r)
	if r.Err != nil || c.way != boarding {
		return wire.ErrMalformed
	}
	c.way = turnedAway
	parcel.Target, parcel.To, parcel.Body = ecs.Ref{}, cr.world.key(c.stood), append(c.append(nil), r.Rest...)
	cr.out.send(parcel)
	return nil
}

// earlyType keeps systems and timers from an entity that has already run this tick elsewhere. It is on the entity only
// while the tick runs.
var (
	earlyType = ecs.Define("world.Early", Empty, ecs.Local)
	withEarly = ecs.All(earlyType)
)

func (cr *crossings) isEarly(ref ecs.Ref) bool {
	_, ok := cr.early[ref]
	return ok
}

func (cr *crossings) holdBackEarly() {
	for ref := range cr.early {
		if row, ok := cr.store.ByRef(ref); ok {
			earlyType.Ensure(cr.store, row)
		}
	}
}
