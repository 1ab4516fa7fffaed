package gateway

import (
	"encoding/json"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// version2 is the [encoding] that names an entity by a small slot, and sends only the parts of a pose that changed.
type version2 struct{ *frame }

func (f version2) begin() { f.number(protocol.Tick, uint64(f.tick)) }

// number appends a record that has one field.
func (f version2) number(tag protocol.Tag, n uint64) {
	record := f.Begin(tag)
	f.Uint(n)
	f.End(record)
}

func (f version2) exit(e shown)           { f.number(protocol.Exit, uint64(e.slot)) }
func (f version2) applied(sequence int64) { f.number(protocol.Applied, uint64(sequence)) }

func (f version2) world(w protocol.World) {
	record := f.Begin(protocol.Reset)
	f.Bytes([]byte(w.Name))
	description, _ := json.Marshal(w) // It has nothing that JSON cannot hold.
	f.value(description)
	f.End(record)
}

func (f version2) entity(e shown, fields wire.Fields, components []byte) {
	if fields&wire.FieldIdentity != 0 {
		record := f.Begin(protocol.Enter)
		f.Uint(uint64(e.slot))
		f.Uint(e.id)
		f.Raw(e.ref[:])
		f.pose(&f.Records, e.entity, e.partsOnEntering())
		f.components(e.entity, components)
		f.End(record)
		return
	}
	if fields&(wire.FieldPosition|wire.FieldRotation) != 0 {
		f.motion.Uint(uint64(e.slot))
		f.pose(&f.motion, e.entity, e.partsSince(e.asOf))
	}
	if fields&wire.FieldVisible != 0 {
		record := f.Begin(protocol.Components)
		f.Uint(uint64(e.slot))
		f.components(e.entity, components)
		f.End(record)
	}
}

func (f version2) endEntities() {
	if len(f.motion) > 0 {
		f.Tag(protocol.Motion)
		f.Bytes(f.motion)
		f.motion = f.motion[:0]
	}
}

func (f version2) pose(out *protocol.Records, e *entity, parts protocol.Moved) {
	out.Pose(&protocol.Pose{
		X: e.Position.X, Y: e.Position.Y, Z: e.Position.Z,
		Pitch: e.Rotation.Pitch, Yaw: e.Rotation.Yaw, Roll: e.Rotation.Roll, Age: uint64(max(f.tick-e.tick, 0)),
	}, parts)
}

// components packs what everybody sees of an entity only once, however many clients are sent it.
func (f version2) components(e *entity, withSecrets []byte) {
	if withSecrets != nil {
		f.value(withSecrets)
		return
	}
	if len(e.packed) == 0 {
		e.packed = f.client.words.Pack(e.packed, e.visible)
	}
	f.Bytes(e.packed)
}

// value appends JSON in its binary form, after the length of that.
func (f version2) value(text []byte) {
	f.Uint(0)
	start := len(f.Records)
	f.Records = f.client.words.Pack(f.Records, text)
	f.End(start)
}

func (f version2) private(components []byte) {
	record := f.Begin(protocol.Private)
	f.value(components)
	f.End(record)
}

func (f version2) output(o *wire.Output) {
	record := f.Begin(protocol.Output)
	f.Bytes([]byte(o.Name))
	f.Uint(uint64(o.Tick))
	f.value(o.JSON)
	f.End(record)
}

// section compresses each version of a section once. Nothing else is worth it: poses hardly shrink, and would have to
// be compressed again for each client.
func (f version2) section(c *chunk, level int32, s *section) {
	if !f.client.deflate {
		appendSection(&f.Records, c, level, s)
		return
	}
	if s.compressed == nil {
		appendSection(&s.compressed, c, level, s)
		s.compressed = s.compressed.Compressed()
	}
	f.Raw(s.compressed)
}

func appendSection(out *protocol.Records, c *chunk, level int32, s *section) {
	record := out.Begin(protocol.Section)
	out.Int(int64(c.at.X))
	out.Int(int64(c.at.Z))
	out.Int(int64(level))
	out.Bytes(s.cells)
	out.End(record)
}

func (f version2) clear(c *chunk) {
	record := f.Begin(protocol.Clear)
	f.Int(int64(c.at.X))
	f.Int(int64(c.at.Z))
	f.End(record)
}

// slots numbers the entities that one client has, with numbers that stay small however large their ids are.
type slots struct {
	used uint32
	free []uint32
}

func (s *slots) take() (slot uint32) {
	if last := len(s.free) - 1; last >= 0 {
		slot, s.free = s.free[last], s.free[:last]
		return slot
	}
	s.used++
	return s.used - 1
}

func (s *slots) release(slot uint32) { s.free = append(s.free, slot) }
