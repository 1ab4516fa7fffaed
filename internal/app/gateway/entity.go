package gateway

import (
	"bytes"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

// entity is the latest that any region has said of one. The fields that every frame or update reads come first,
// to share lines of the cache.
type entity struct {
	// joined is zero, except during [view.writeEntities].
	joined time.Duration
	// These are when the position, the rotation and the visible components last changed.
	moved, turned, altered time.Duration
	id                     uint64
	ecs.Transform
	// chunk is where the entity is, or nil once it is gone.
	chunk *chunk
	// source is the feed that reports the entity, or nil while it lingers.
	source  *source
	phase   phase
	hops    uint32
	visible []byte

	// index is the entity's place in its chunk, and listed the last of its source's snapshots to have had it.
	index          int
	listed         uint64
	ref            ecs.Ref
	kind           string
	private        []byte
	privateVersion uint64
	// sequence is that of the last input that has taken effect.
	sequence int64
}

// take applies an update that came at some time.
func (e *entity) take(u *wire.Update, at time.Duration) {
	if u.Fields&wire.FieldIdentity != 0 {
		if e.ref, e.hops = u.Ref, u.Hops; e.kind != string(u.Kind) {
			e.kind = string(u.Kind)
		}
	}
	if u.Fields&wire.FieldPosition != 0 && e.Position != u.Position {
		e.Position, e.moved = u.Position, at
	}
	if u.Fields&wire.FieldRotation != 0 && e.Rotation != u.Rotation {
		e.Rotation, e.turned = u.Rotation, at
	}
	if u.Fields&wire.FieldVisible != 0 && !bytes.Equal(e.visible, u.Visible) {
		e.visible, e.altered = append(e.visible[:0], u.Visible...), at
	}
	if u.Fields&wire.FieldPrivate != 0 && !bytes.Equal(e.private, u.Private) {
		e.private, e.privateVersion = append(e.private[:0], u.Private...), e.privateVersion+1
	}
	if u.Fields&wire.FieldSequence != 0 {
		e.sequence = u.Sequence
	}
}

// changedSince returns what a client lacks whose copy was right at some time. At time zero it had none.
func (e *entity) changedSince(then time.Duration) (changed wire.Fields) {
	if then == 0 {
		return wire.FieldIdentity | wire.FieldPosition | wire.FieldRotation | wire.FieldVisible
	}
	if e.moved > then {
		changed |= wire.FieldPosition
	}
	if e.turned > then {
		changed |= wire.FieldRotation
	}
	if e.altered > then {
		changed |= wire.FieldVisible
	}
	return changed
}

// write appends the records of some fields.
func (e *entity) write(f *frame, fields wire.Fields) {
	if fields&wire.FieldIdentity != 0 {
		f.in(e.chunk)
		f.Tag(protocol.Enter)
		f.Uint(e.id)
		f.Raw(e.ref[:])
		f.Position(e.Position.X, e.Position.Y, e.Position.Z)
		e.writeRotation(f)
		f.Bytes(e.visible)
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
		e.writeRotation(f)
	}
	if fields&wire.FieldVisible != 0 {
		f.Tag(protocol.Components)
		f.Uint(e.id)
		f.Bytes(e.visible)
	}
}

func (e *entity) writeRotation(f *frame) {
	f.Float(e.Rotation.Pitch)
	f.Float(e.Rotation.Yaw)
	f.Float(e.Rotation.Roll)
}
