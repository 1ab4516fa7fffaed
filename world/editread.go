package world

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/suggest"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/meta"
)

// edit is a [wire.Edit] of an entity, with its body read and checked.
type edit struct {
	*wire.Edit
	holder    *ecs.Holder // Spawn
	component ecs.Value   // PutComponent
	message   []byte      // Deliver
	position  ecs.Vec3    // Teleport
}

// checkEdit refuses an edit with a bad body, name or position. Its error is a [*wire.Refusal].
func (g *Game) checkEdit(e *wire.Edit) error {
	if e.Verb == wire.GetBlock || e.Verb == wire.PutBlock {
		return g.checkBlockEdit(e)
	}
	_, err := g.readEdit(e)
	return err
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
			err = checkHolder(ecs.NewHolder(e.component))
		}
	case wire.PutMeta:
		err = ecs.EntityMeta.PutJSON(new(meta.Store[ecs.Ref]), e.Name, e.Body)
	case wire.Deliver:
		names := g.Messages()
		if !slices.Contains(names, e.Name) {
			return e, wire.Refuse(wire.Invalid, "the game has no message %.80q%s", e.Name, suggest.Hint(e.Name, names))
		}
		body := e.Body
		if len(body) == 0 {
			body = []byte("null")
		}
		e.message, err = g.messages[e.Name].kind.fromJSON(body)
	case wire.Teleport:
		if err = ecs.Vec3Codec.DecodeStrict(e.Body, &e.position); err == nil {
			err = checkPosition(e.position)
		}
	default:
		return e, wire.Refuse(wire.Invalid, "this build does not know edits of kind %d", e.Verb)
	}
	if err != nil {
		return e, wire.Refuse(wire.Invalid, "%v", err)
	}
	return e, nil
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
