package world

import (
	"strconv"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Apply carries out an edit at once, and leaves whatever follows from it ready in Drain. Its error is a
// [*wire.Refusal], and then nothing has changed.
func (p *patch) Apply(raw *wire.Edit) ([]byte, error) {
	var reply []byte
	var err error
	switch raw.Verb {
	case wire.GetBlock, wire.PutBlock:
		reply, err = p.blocks.apply(raw)
	case wire.GetDeadLetters:
		reply = p.listDeadLetters()
	case wire.DropDeadLetter, wire.RedirectDeadLetter:
		err = p.endDeadLetter(raw)
	default:
		reply, err = p.applyToEntity(raw)
	}
	if isNewer(err) {
		p.faults.cannotRead("a write", err)
	}
	return reply, err
}

func (p *patch) applyToEntity(raw *wire.Edit) ([]byte, error) {
	e, err := p.world.game.readEdit(raw)
	if err != nil {
		return nil, err
	}
	row, resident := p.store.ByRef(e.Ref)
	switch {
	case e.Verb == wire.Spawn:
	case !resident:
		return nil, wire.Refuse(wire.Absent, "there is no entity %v", e.Ref)
	case e.Verb == wire.GetEntity:
		return p.appendDocument(nil, row), nil
	case e.Verb == wire.GetMeta:
		return p.readMeta(row, e.Name)
	case e.Verb == wire.Deliver || isNewer(p.store.Unreadable(row)): // Other edits may repair what is only damaged.
		if err := p.checkPlayable(row); err != nil {
			return nil, err
		}
	}
	p.begin()
	defer p.out.sendBlockWrites()
	switch e.Verb {
	case wire.Spawn:
		return p.spawn(&e)
	case wire.Teleport:
		return nil, p.teleport(row, &e)
	}
	return nil, p.change(row, &e)
}

// Documents calls visit with each resident's document and network id. The bytes are good only during the call.
func (p *patch) Documents(visit func(json []byte)) {
	for row := range p.store.Entities(ecs.Query{}) {
		p.encoded = p.appendDocument(p.encoded[:0], row)
		visit(p.encoded)
	}
}

func (p *patch) appendDocument(dst []byte, row ecs.Entity) []byte {
	dst = p.store.AppendDocument(dst, row)
	dst = append(dst[:len(dst)-1], `,"NetworkId":`...)
	return append(strconv.AppendUint(dst, p.store.NetworkID(row), 10), '}')
}

func (p *patch) readMeta(row ecs.Entity, name string) ([]byte, error) {
	if values := p.store.PeekMeta(row); values != nil {
		if value, ok := ecs.EntityMeta.GetJSON(values, name); ok {
			return value, nil
		}
	}
	return nil, p.lacks(row, "meta value", name)
}

func (p *patch) lacks(row ecs.Entity, kind, name string) error {
	return wire.Refuse(wire.Absent, "entity %v has no %s %.80q", p.store.Ref(row), kind, name)
}

// spawn gives the entity the edit's Ref, or else the document's, or else a new one.
func (p *patch) spawn(e *edit) ([]byte, error) {
	h := e.holder
	if !e.Ref.IsZero() {
		h.Ref = e.Ref
	} else if h.Ref.IsZero() {
		h.Ref = p.draw(ecs.Entity{}, ecs.Ref{}).Ref()
	}
	if p.Has(h.Ref) {
		return nil, wire.Refuse(wire.Exists, "entity %v already exists", h.Ref)
	}
	row := p.store.Add(h, ecs.Spawn)
	p.confine(row)
	document := p.appendDocument(nil, row)
	p.remount(row, ecs.Ref{}, p.mountOf(row))
	p.expect(row, ecs.Spawn)
	p.greet(row)
	p.finishEdit(row)
	return document, nil
}

func (p *patch) teleport(row ecs.Entity, e *edit) error {
	to := p.world
	if e.World != "" && e.World != to.spec.Name {
		if to = p.universe.World(e.World); to == nil {
			return wire.Refuse(wire.Invalid, "there is no world %.80q to teleport to", e.World)
		}
	}
	p.dismount(row)
	p.reshape(row, func() { ecs.TransformType.Ensure(p.store, row).Position = to.confine(e.position) })
	p.flush()
	if to == p.world || !p.store.Alive(row) {
		p.finishEdit(row)
		return nil
	}
	p.mend(row)
	p.carry(row)
	c := crossing{reason: ecs.MigrateIn, way: fromAnotherWorld, clock: p.tick}
	p.pack(row, c, wire.Parcel{To: to.key(to.regionAt(e.position))})
	return nil
}

// change carries out an edit that may turn out, part of the way through, to be one to refuse.
func (p *patch) change(row ecs.Entity, e *edit) error {
	p.greet(row)
	if !p.store.Alive(row) {
		return wire.Refuse(wire.Absent, "there is no entity %v", e.Ref)
	}
	before := p.checkpoint(row)
	if err := p.changeRow(row, e); err != nil {
		p.rollBack(row, &before)
		return err
	}
	if p.store.Alive(row) && e.Verb != wire.Deliver {
		p.encode(row, true)
		if err := checkSize(len(p.encoded)); err != nil && len(p.encoded) > len(before.entity) {
			p.rollBack(row, &before)
			return wire.Refuse(wire.TooLarge, "with this, %v", err)
		}
	}
	p.finishEdit(row)
	return nil
}

func (p *patch) changeRow(row ecs.Entity, e *edit) (err error) {
	defer p.flush()
	switch e.Verb {
	case wire.Remove:
		p.despawn(row)
	case wire.PutComponent:
		p.reshape(row, func() { p.store.PutValue(row, e.component) })
	case wire.RemoveComponent:
		p.reshape(row, func() {
			if !p.store.RemoveNamed(row, e.Name) {
				err = p.lacks(row, "component", e.Name)
			}
		})
	case wire.PutMeta:
		if failure := ecs.EntityMeta.PutJSON(p.store.Meta(row), e.Name, e.Body); failure != nil {
			err = wire.Refuse(wire.Invalid, "%v", failure)
		}
	case wire.RemoveMeta:
		if !ecs.EntityMeta.RemoveNamed(p.store.Meta(row), e.Name) {
			err = p.lacks(row, "meta value", e.Name)
		}
	default:
		switch p.deliver(&message{to: e.Ref, row: row, name: e.Name, value: e.message}) {
		case taken:
		case untaken:
			err = wire.Refuse(wire.Invalid, "entity %v lacks the components that a handler of %q needs", e.Ref, e.Name)
		case panicked:
			err = wire.Refuse(wire.Failed, "a handler of %q panicked: %v", e.Name, p.faults.lastPanic)
		}
	}
	return err
}

// finishEdit is the end of a tick for one entity that was edited, and for those that it rides with.
func (p *patch) finishEdit(row ecs.Entity) {
	if p.store.Alive(row) {
		p.mend(row)
		p.carry(row)
	}
	p.board()
	if !p.store.Alive(row) {
		return
	}
	for p.seated(row) {
		row, _ = p.store.ByRef(p.mountOf(row))
	}
	for _, member := range p.group(nil, row) {
		p.store.MarkChanged(member) // even a continuous component is saved when a caller has written it
	}
	p.place(row)
}

// mend puts an entity that was set aside back to work, if nothing is wrong with it now.
func (p *patch) mend(row ecs.Entity) {
	if !asideType.Has(p.store, row) {
		return
	}
	if p.validate(row) == nil {
		asideType.Remove(p.store, row)
	}
}
