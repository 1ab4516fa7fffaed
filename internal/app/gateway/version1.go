package gateway

import (
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// version1 is the [encoding] that released clients read. Its bytes must never change.
type version1 struct{ *frame }

func (f version1) begin()       { f.current = nil }
func (f version1) endEntities() {}

func (f version1) world(w protocol.World) {
	f.Tag(protocol.Reset)
	f.Bytes([]byte(w.Name))
}

// in makes the records that follow be about a chunk.
func (f version1) in(c *chunk) {
	if f.current != c {
		f.current = c
		f.Tag(protocol.Chunk)
		f.Int(int64(c.at.X))
		f.Int(int64(c.at.Z))
	}
}

func (f version1) entity(e shown, fields wire.Fields, components []byte) {
	if components == nil {
		components = e.visible
	}
	if fields&wire.FieldIdentity != 0 {
		f.in(e.chunk)
		f.Tag(protocol.Enter)
		f.Uint(e.id)
		f.Raw(e.ref[:])
		f.Position(e.Position.X, e.Position.Y, e.Position.Z)
		f.rotation(e.entity)
		f.Bytes(components)
		return
	}
	if fields&wire.FieldPosition != 0 {
		f.in(e.chunk)
		f.Tag(protocol.Move)
		f.Uint(e.id)
		f.Position(e.Position.X, e.Position.Y, e.Position.Z)
	}
	if fields&wire.FieldRotation != 0 {
		f.Tag(protocol.Turn)
		f.Uint(e.id)
		f.rotation(e.entity)
	}
	if fields&wire.FieldVisible != 0 {
		f.Tag(protocol.Components)
		f.Uint(e.id)
		f.Bytes(components)
	}
}

func (f version1) rotation(e *entity) {
	f.Float(e.Rotation.Pitch)
	f.Float(e.Rotation.Yaw)
	f.Float(e.Rotation.Roll)
}

func (f version1) exit(e shown) {
	f.Tag(protocol.Exit)
	f.Uint(e.id)
}

func (f version1) private(components []byte) {
	f.Tag(protocol.Private)
	f.Bytes(components)
}

func (f version1) applied(sequence int64) {
	f.Tag(protocol.Applied)
	f.Uint(uint64(sequence))
}

func (f version1) section(c *chunk, level int32, s *section) {
	f.in(c)
	f.Tag(protocol.Section)
	f.Int(int64(level))
	f.Bytes(s.cells)
}

func (f version1) clear(c *chunk) {
	f.in(c)
	f.Tag(protocol.Clear)
}
