package gateway

import (
	"bytes"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// entity is the latest that any region has said of one.
type entity struct {
	id uint64
	ecs.Transform
	// source speaks for the entity, unless it is lingering or gone. listed is which of its snapshots last had it.
	source *source
	listed uint64
	// changed is what its chunk has yet to tell. It is not zero exactly while the entity is among the touched.
	changed wire.Fields
	gone    bool
	hops    uint32
	// chunk is where the entity was at the start of the latest frame, and index its place there.
	chunk *chunk
	index int

	ref              ecs.Ref
	kind             string
	visible, private []byte
	// secrets counts the changes to private.
	secrets  uint64
	sequence int64
}

// take applies an update, and returns the fields that it changed. They include FieldIdentity, so are never none.
func (e *entity) take(u *wire.Update) wire.Fields {
	changed := wire.FieldIdentity
	if u.Fields&wire.FieldIdentity != 0 {
		if e.ref, e.hops = u.Ref, u.Hops; e.kind != string(u.Kind) {
			e.kind = string(u.Kind)
		}
	}
	if u.Fields&wire.FieldPosition != 0 && e.Position != u.Position {
		e.Position, changed = u.Position, changed|wire.FieldPosition
	}
	if u.Fields&wire.FieldRotation != 0 && e.Rotation != u.Rotation {
		e.Rotation, changed = u.Rotation, changed|wire.FieldRotation
	}
	if u.Fields&wire.FieldVisible != 0 && !bytes.Equal(e.visible, u.Visible) {
		e.visible, changed = append(e.visible[:0], u.Visible...), changed|wire.FieldVisible
	}
	if u.Fields&wire.FieldPrivate != 0 && !bytes.Equal(e.private, u.Private) {
		e.private, e.secrets = append(e.private[:0], u.Private...), e.secrets+1
	}
	if u.Fields&wire.FieldSequence != 0 {
		e.sequence = u.Sequence
	}
	return changed
}

func (e *entity) writeEnter(out *protocol.Records) {
	out.Tag(protocol.Enter)
	out.Uint(e.id)
	out.Raw(e.ref[:])
	out.Position(e.Position.X, e.Position.Y, e.Position.Z)
	e.writeRotation(out)
	out.Bytes(e.visible)
}

func (e *entity) writeChanges(out *protocol.Records) {
	if e.changed&wire.FieldPosition != 0 {
		out.Tag(protocol.Move)
		out.Uint(e.id)
		out.Position(e.Position.X, e.Position.Y, e.Position.Z)
	}
	if e.changed&wire.FieldRotation != 0 {
		out.Tag(protocol.Turn)
		out.Uint(e.id)
		e.writeRotation(out)
	}
	if e.changed&wire.FieldVisible != 0 {
		out.Tag(protocol.Components)
		out.Uint(e.id)
		out.Bytes(e.visible)
	}
}

func (e *entity) writeRotation(out *protocol.Records) {
	out.Float(e.Rotation.Pitch)
	out.Float(e.Rotation.Yaw)
	out.Float(e.Rotation.Roll)
}

func (e *entity) writeExit(out *protocol.Records) {
	out.Tag(protocol.Exit)
	out.Uint(e.id)
}
