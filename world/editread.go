package world

import (
	"bytes"
	"errors"
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// edit is a [wire.Edit] of an entity, with its body read and checked.
type edit struct {
	*wire.Edit
	holder    *ecs.Holder // Spawn, or just the value of a PutComponent or a PutMeta
	component ecs.Value   // PutComponent
	message   []byte      // Deliver
	position  ecs.Vec3    // Teleport
}

// checkEdit refuses an edit with a bad body, name or position. Its error is a [*wire.Refusal].
//
// JSON with no Version means the present one, and the region that carries the edit out may run another build. So a
// body that holds anything with a Version is replaced by one that states it.
func (g *Game) checkEdit(raw *wire.Edit) error {
	var explicit []byte
	var err error
	switch {
	case raw.Verb.OnEntity():
		var e edit
		if e, err = g.readEdit(raw); err == nil {
			explicit = g.explicitBody(&e)
		}
	case raw.Verb == wire.GetBlock || raw.Verb == wire.PutBlock:
		var block Block
		if block, err = g.readBlockEdit(raw); err == nil && block.Data != nil {
			explicit = block.AppendDocument(nil)
		}
	}
	if isNewer(err) {
		return wire.Refuse(wire.Invalid, "%v", errors.Unwrap(err))
	}
	if bytes.Contains(explicit, []byte(`"Version":`)) && len(explicit) <= 4*MaxEntityBytes {
		raw.Body = explicit
	}
	return err
}

// explicitBody returns an edit's body as this build writes it, or nil.
func (g *Game) explicitBody(e *edit) (json []byte) {
	switch e.Verb {
	case wire.Spawn:
		json = e.holder.AppendDocument(nil)
	case wire.PutComponent:
		json, _ = e.holder.AppendComponent(nil, e.Name)
	case wire.PutMeta:
		json, _ = ecs.EntityMeta.GetJSON(e.holder.Meta(), e.Name)
	case wire.Deliver:
		json = g.messages[e.Name].kind.toJSON(e.message)
	}
	return json
}

func (g *Game) readEdit(raw *wire.Edit) (e edit, err error) {
	if len(raw.Body) > 4*MaxEntityBytes {
		return e, wire.Refuse(wire.TooLarge, "the body has %d bytes, and an entity may take %d", len(raw.Body),
			MaxEntityBytes)
	}
	switch e.Edit = raw; e.Verb {
	case wire.GetEntity, wire.GetMeta, wire.Remove, wire.RemoveComponent, wire.RemoveMeta:
	case wire.Spawn:
		if e.holder, err = g.readDocument(e.Body); err == nil {
			if err := checkSize(len(e.holder.AppendBinary(nil, true))); err != nil {
				return e, wire.Refuse(wire.TooLarge, "%v", err)
			}
		}
	case wire.PutComponent:
		if e.component, err = g.components.DecodeComponent(e.Name, e.Body); err == nil {
			e.holder = ecs.NewHolder(e.component)
			err = checkHolder(e.holder)
		}
	case wire.PutMeta:
		e.holder = new(ecs.Holder)
		err = ecs.EntityMeta.PutJSON(e.holder.Meta(), e.Name, e.Body)
	case wire.Deliver:
		names := g.Messages()
		if !slices.Contains(names, e.Name) {
			return e, wire.Refuse(wire.Invalid, "the game has no message %.80q%s", e.Name, suggest.Hint(e.Name, names))
		}
		body := e.Body
		if len(body) == 0 {
			body = []byte("null")
		}
		kind := g.messages[e.Name].kind
		if e.message, err = kind.fromJSON(body); err == nil {
			err = kind.readable(e.message)
		}
	case wire.Teleport:
		if err = ecs.Vec3Codec.DecodeStrict(e.Body, &e.position); err == nil {
			err = checkPosition(e.position)
		}
	default:
		return e, wire.Refuse(wire.Invalid, "this build does not know edits of kind %d", e.Verb)
	}
	if err == nil && e.holder != nil {
		err = g.checkLoads(e.holder)
	}
	if err != nil && !isNewer(err) {
		return e, wire.Refuse(wire.Invalid, "%v", err)
	}
	return e, refuseUnreadable("the write", err)
}

// checkLoads refuses a holder that this build could not read again once it had been saved.
func (g *Game) checkLoads(h *ecs.Holder) error {
	saved, err := g.components.DecodeBinary(h.AppendBinary(nil, true), true)
	if err != nil {
		return err
	}
	return saved.Unreadable()
}

// readDocument decodes and validates an entity document, position included.
func (g *Game) readDocument(document []byte) (*ecs.Holder, error) {
	h, _, err := g.components.DecodeDocument(document)
	if err != nil {
		return nil, err
	}
	return h, checkHolder(h)
}

func checkHolder(h *ecs.Holder) error {
	if t := ecs.TransformType.In(h).Get(); t != nil {
		if err := checkPosition(t.Position); err != nil {
			return errPosition(err)
		}
	}
	return nil
}
