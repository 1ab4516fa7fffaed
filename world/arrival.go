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
	w.game.mustKnowAll(h)
	if !h.Ref.IsZero() {
		w.game.warn("Spawn", func() string {
			return fmt.Sprintf("Spawn%s ignores its holder's Ref: the new entity is %v, not %v; "+
				"use the Ref that Spawn returns, and leave the holder's zero", panicSite(), ref, h.Ref)
		})
	}
	child := *h
	child.Ref, child.NetworkID, child.Hops = ref, 0, 0
	return w.arrival(&child, ecs.Spawn)
}

// pack moves an entity and its riders from the store into a parcel, of which the caller has set the address.
func (p *patch) pack(root ecs.Entity, c crossing, parcel wire.Parcel) {
	p.party = p.group(p.party[:0], root)
	parcel.Kind, parcel.Tick = wire.Arrival, p.tick
	parcel.Carries = cut(&p.idSlab, len(p.party), 16)
	for i, row := range p.party {
		parcel.Carries[i] = p.identity(row)
		parcel.Tick = max(parcel.Tick, p.early[p.store.Ref(row)])
		if c.way == byPosition {
			p.linger(row) // with a hop fewer than it will have on arrival
		}
		p.store.SetHops(row, p.store.Hops(row)+1)
	}
	if c.way == fromAnotherWorld {
		parcel.Tick = 0 // the two worlds count their own ticks
	}
	body := c.append(p.scratch[:0])
	for _, row := range p.party {
		if c.way == fromAnotherWorld { // it leaves on every cut
			p.inspect(row)
		}
		p.encode(row, true)
		body.Bytes(p.encoded)
		delete(p.seating.riders, p.store.Ref(row))
		p.discard(row, ecs.MigrateOut)
	}
	p.scratch, parcel.Body = body, body
	p.out.send(parcel)
}

// unpack makes an Arrival's entities resident. The mount is that of a boarding entity.
func (p *patch) unpack(parcel *wire.Parcel, mount ecs.Entity) error {
	r := wire.Reader{Rest: parcel.Body}
	c := readCrossing(&r)
	var root ecs.Entity
	var failures error
	for len(r.Rest) > 0 {
		row, err := p.store.AddBinary(r.Bytes(), c.reason, !parcel.Recovered)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		if p.checkReadable(row); root.IsZero() {
			root = row
		} else if ridden := p.mountOf(row); p.Has(ridden) {
			p.seat(row, ridden)
		}
		p.receive(row, c, parcel.Tick)
	}
	if !root.IsZero() {
		p.install(root, c.way, mount)
	}
	if err := errors.Join(failures, r.Err); err != nil {
		return fmt.Errorf("arrival in region %v: %w", p.id, err)
	}
	return nil
}

// receive does what each entity of an Arrival needs.
func (p *patch) receive(row ecs.Entity, c crossing, lastTick int64) {
	if lastTick > p.tick {
		p.early[p.store.Ref(row)] = lastTick
	}
	if c.way == fromAnotherWorld {
		p.shiftTimers(row, p.tick-c.clock)
	}
	p.expect(row, c.reason)
}

// install puts the first entity of an Arrival, and so its riders, in its place.
func (p *patch) install(root ecs.Entity, how way, mount ecs.Entity) {
	switch {
	case how == boarding && !mount.IsZero() && attachedType.Has(p.store, root):
		p.seat(root, p.store.Ref(mount))
		p.carry(mount)
	case how == boarding || how == turnedAway:
		p.dismount(root)
	case attachedType.Has(p.store, root):
		p.seating.unsure = append(p.seating.unsure, root)
	}
	if t := ecs.TransformType.Peek(p.store, root); t != nil && p.box.Holds(&t.Position) || !p.confine(root) {
		return
	}
	p.carry(root)
	p.misplaced = p.misplaced || p.world.regionOf(p.store.Ref(root), ecs.TransformType.Peek(p.store, root)) != p.id
}

// turnAway sends a boarding entity back to where it stood.
func (p *patch) turnAway(parcel wire.Parcel) error {
	r := wire.Reader{Rest: parcel.Body}
	c := readCrossing(&r)
	if r.Err != nil || c.way != boarding {
		return wire.ErrMalformed
	}
	c.way = turnedAway
	parcel.Target, parcel.To, parcel.Body = ecs.Ref{}, p.world.key(c.stood), append(c.append(nil), r.Rest...)
	p.out.send(parcel)
	return nil
}

// earlyType keeps systems and timers from an entity that has already run this tick elsewhere. It is on the entity only
// while the tick runs.
var (
	earlyType = ecs.Define("world.Early", Empty, ecs.Local)
	withEarly = ecs.All(earlyType)
)

func (p *patch) isEarly(ref ecs.Ref) bool {
	_, ok := p.early[ref]
	return ok
}

func (p *patch) holdBackEarly() {
	for ref := range p.early {
		if row, ok := p.store.ByRef(ref); ok {
			earlyType.Ensure(p.store, row)
		}
	}
}
