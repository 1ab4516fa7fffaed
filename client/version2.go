package client

import (
	"encoding/json"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// maxSlots is far above the entities in any view. It bounds what a frame can make a client allocate.
const maxSlots = 1 << 22

// decoder reads frames of version 2 into a view.
type decoder struct {
	view  *View
	words protocol.Vocabulary
	// slots holds the entities in view by the numbers that records use for them.
	slots []*Entity

	// changed and outputs are what came of the last frame.
	changed bool
	outputs []Output
	scratch []byte
}

func (d *decoder) apply(frame []byte) error {
	d.changed, d.outputs = false, d.outputs[:0]
	return d.applyAll(protocol.Read(frame), false)
}

func (d *decoder) applyAll(r protocol.Reader, inflated bool) error {
	for len(r.Rest) > 0 {
		tag, fields := r.Record()
		switch tag {
		case protocol.Tick:
			d.view.Tick = int64(fields.Uint())
		case protocol.Output:
			d.outputs = append(d.outputs, Output{string(fields.Bytes()), int64(fields.Uint()), d.value(&fields)})
		case protocol.Reset:
			d.reset(&fields)
		case protocol.Deflated:
			if inflated || d.applyAll(fields.Inflate(), true) != nil {
				fields.Fail()
			}
		default:
			d.change(tag, &fields)
		}
		if r.Err != nil || fields.Err != nil {
			return errMalformed
		}
	}
	return nil
}

func (d *decoder) reset(r *protocol.Reader) {
	d.view.reset(string(r.Bytes()))
	d.view.World = World{} // The Welcome may describe an earlier world of this name, whose keys must not stay.
	if d.slots, d.changed = nil, true; json.Unmarshal(d.value(r), &d.view.World) != nil {
		r.Fail()
	}
}

// change applies a record that is about what is in view, and passes over one that it does not know.
func (d *decoder) change(tag protocol.Tag, r *protocol.Reader) {
	switch v := d.view; tag {
	case protocol.Motion:
		for len(r.Rest) > 0 {
			d.pose(r, d.entity(r.Uint()))
		}
	case protocol.Enter:
		d.enter(r)
	case protocol.Components:
		e := d.entity(r.Uint())
		e.Components = d.value(r)
	case protocol.Exit:
		slot := r.Uint()
		if v.exit(d.entity(slot)); slot < uint64(len(d.slots)) {
			d.slots[slot] = nil
		}
	case protocol.Private:
		v.Private = d.value(r)
	case protocol.Applied:
		v.Applied = int64(r.Uint())
	case protocol.Section:
		v.takeSection(r, chunkPos{int32(r.Int()), int32(r.Int())})
	case protocol.Clear:
		delete(v.chunks, chunkPos{int32(r.Int()), int32(r.Int())})
	default:
		return
	}
	d.changed = true
}

func (d *decoder) entity(slot uint64) *Entity {
	if slot < uint64(len(d.slots)) && d.slots[slot] != nil {
		return d.slots[slot]
	}
	d.view.Strays++
	return new(Entity)
}

func (d *decoder) enter(r *protocol.Reader) {
	slot, e := r.Uint(), &Entity{ID: r.Uint(), UUID: uuid.UUID(r.Raw(16))}
	if slot >= maxSlots || d.view.Entities == nil {
		r.Fail()
		return
	}
	d.pose(r, e)
	e.Components = d.value(r)
	if missing := int(slot) + 1 - len(d.slots); missing > 0 {
		d.slots = append(d.slots, make([]*Entity, missing)...)
	}
	if d.slots[slot] != nil {
		d.view.Doubles++
	}
	d.slots[slot] = e
	d.view.enter(e)
}

func (d *decoder) pose(r *protocol.Reader, e *Entity) {
	p := protocol.Pose{X: e.X, Y: e.Y, Z: e.Z, Pitch: e.Pitch, Yaw: e.Yaw, Roll: e.Roll}
	r.Pose(&p)
	e.X, e.Y, e.Z, e.Pitch, e.Yaw, e.Roll, e.Tick = p.X, p.Y, p.Z, p.Pitch, p.Yaw, p.Roll, d.view.Tick-int64(p.Age)
}

// value returns the JSON of a value in binary.
func (d *decoder) value(r *protocol.Reader) []byte {
	var err error
	if d.scratch, err = d.words.Unpack(d.scratch[:0], r.Bytes()); err != nil {
		r.Fail()
	}
	return append([]byte(nil), d.scratch...)
}
