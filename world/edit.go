package world

import (
	"strconv"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// editor carries out callers' edits between ticks, each wholly or not at all.
type editor struct {
	*contents
	validator  *validator
	seating    *seating
	dead       *deadLetters
	blocks     *blocks
	fields     *fields
	lifecycle  *lifecycle
	dispatcher *dispatcher
	crossings  *crossings
	draws      *draws
	// begin is [patch.begin].
	begin func()
	// universe holds the worlds that an entity can be teleported to.
	universe *Universe
}

// Apply carries out an edit at once, and leaves whatever follows from it ready in Drain. Its error is a
// [*wire.Refusal], and then nothing has changed.
func (ed *editor) Apply(raw *wire.Edit) ([]byte, error) {
	var reply []byte
	var err error
	switch raw.Verb {
	case wire.GetBlock, wire.PutBlock:
		reply, err = ed.blocks.apply(raw)
	case wire.GetField:
		reply, err = ed.fields.read(raw)
	case wire.GetDeadLetters:
		reply = ed.dead.list()
	case wire.DropDeadLetter, wire.RedirectDeadLetter:
		err = ed.dead.end(raw)
	default:
		reply, err = ed.applyToEntity(raw)
	}
	if isNewer(err) {
		ed.faults.cannotRead("a write", err)
	}
	return reply, err
}

func (ed *editor) applyToEntity(raw *wire.Edit) ([]byte, error) {
	e, err := ed.world.game.readEdit(raw)
	if err != nil {
		return nil, err
	}
	row, resident := ed.store.ByRef(e.Ref)
	switch {
	case e.Verb == wire.Spawn:
	case !resident:
		return nil, wire.Refuse(wire.Absent, "there is no entity %v", e.Ref)
	case e.Verb == wire.GetEntity:
		return ed.appendDocument(nil, row), nil
	case e.Verb == wire.GetMeta:
		return ed.readMeta(row, e.Name)
	case e.Verb == wire.Deliver || isNewer(ed.store.Unreadable(row)): // Other edits may repair what is only damaged.
		if err := ed.validator.checkPlayable(row); err != nil {
			return nil, err
		}
	}
	ed.begin()
	defer ed.out.sendBlockWrites()
	switch e.Verb {
	case wire.Spawn:
		return ed.spawn(&e)
	case wire.Teleport:
		return nil, ed.teleport(row, &e)
	}
	return nil, ed.change(row, &e)
}

// Documents calls visit with each resident's document and network id. The bytes are good only during the call.
func (ed *editor) Documents(visit func(json []byte)) {
	for row := range ed.store.Entities(ecs.Query{}) {
		ed.validator.encoded = ed.appendDocument(ed.validator.encoded[:0], row)
		visit(ed.validator.encoded)
	}
}

func (ed *editor) appendDocument(dst []byte, row ecs.Entity) []byte {
	dst = ed.store.AppendDocument(dst, row)
	dst = append(dst[:len(dst)-1], `,"NetworkId":`...)
	return append(strconv.AppendUint(dst, ed.store.NetworkID(row), 10), '}')
}

func (ed *editor) readMeta(row ecs.Entity, name string) ([]byte, error) {
	if values := ed.store.PeekMeta(row); values != nil {
		if value, ok := ecs.EntityMeta.GetJSON(values, name); ok {
			return value, nil
		}
	}
	return nil, ed.lacks(row, "meta value", name)
}

func (ed *editor) lacks(row ecs.Entity, kind, name string) error {
	return wire.Refuse(wire.Absent, "entity %v has no %s %.80q", ed.store.Ref(row), kind, name)
}

// spawn gives the entity the edit's Ref, or else the document's, or else a new one.
func (ed *editor) spawn(e *edit) ([]byte, error) {
	h := e.holder
	if !e.Ref.IsZero() {
		h.Ref = e.Ref
	} else if h.Ref.IsZero() {
		h.Ref = ed.draws.next(ecs.Entity{}, ecs.Ref{}).Ref()
	}
	if ed.Has(h.Ref) {
		return nil, wire.Refuse(wire.Exists, "entity %v already exists", h.Ref)
	}
	if err := ed.lifecycle.names.checkSpawn(h); err != nil {
		return nil, err
	}
	row := ed.store.Add(h, ecs.Spawn)
	ed.crossings.confine(row)
	document := ed.appendDocument(nil, row)
	ed.seating.remount(row, ecs.Ref{}, ed.seating.mountOf(row))
	ed.lifecycle.oweAdded(row, ecs.Spawn)
	ed.lifecycle.runAdded(row)
	ed.finishEdit(row)
	return document, nil
}

func (ed *editor) teleport(row ecs.Entity, e *edit) error {
	to := ed.world
	if e.World != "" && e.World != to.spec.Name && e.World != to.ID() {
		if to = ed.universe.World(e.World); to == nil {
			return wire.Refuse(wire.Invalid, "there is no world %.80q to teleport to", e.World)
		}
	}
	from := ed.world.spec.SpawnPoint
	if t := ecs.TransformType.Peek(ed.store, row); t != nil {
		from = t.Position
	}
	ed.seating.dismount(row)
	ed.lifecycle.reshape(row, func() { ecs.TransformType.Ensure(ed.store, row).Position = to.confine(e.position) })
	ed.lifecycle.flush()
	if to == ed.world || !ed.store.Alive(row) {
		ed.finishEdit(row)
		return nil
	}
	ed.validator.reinstate(row)
	ed.seating.carry(row)
	ed.noteDeparture(row, from, to)
	c := crossing{reason: ecs.MigrateIn, way: fromAnotherWorld, clock: ed.tick}
	ed.crossings.pack(row, c, wire.Parcel{To: to.key(to.regionAt(e.position))})
	return nil
}

// change carries out an edit that may turn out, part of the way through, to be one to refuse.
func (ed *editor) change(row ecs.Entity, e *edit) error {
	ed.lifecycle.runAdded(row)
	if !ed.store.Alive(row) {
		return wire.Refuse(wire.Absent, "there is no entity %v", e.Ref)
	}
	before := ed.checkpoint(row)
	if err := ed.changeRow(row, e); err != nil {
		ed.rollBack(row, &before)
		return err
	}
	if ed.store.Alive(row) && e.Verb != wire.Deliver {
		ed.validator.encode(row, true)
		if err := checkSize(len(ed.validator.encoded)); err != nil && len(ed.validator.encoded) > len(before.entity) {
			ed.rollBack(row, &before)
			return wire.Refuse(wire.TooLarge, "with this, %v", err)
		}
	}
	ed.finishEdit(row)
	return nil
}

func (ed *editor) changeRow(row ecs.Entity, e *edit) (err error) {
	defer ed.lifecycle.flush()
	switch e.Verb {
	case wire.Remove:
		ed.lifecycle.despawn(row)
	case wire.PutComponent:
		ed.lifecycle.reshape(row, func() { ed.store.PutValue(row, e.component) })
	case wire.RemoveComponent:
		ed.lifecycle.reshape(row, func() {
			if !ed.store.RemoveNamed(row, e.Name) {
				err = ed.lacks(row, "component", e.Name)
			}
		})
	case wire.PutMeta:
		if failure := ecs.EntityMeta.PutJSON(ed.store.Meta(row), e.Name, e.Body); failure != nil {
			err = wire.Refuse(wire.Invalid, "%v", failure)
		}
	case wire.RemoveMeta:
		if !ecs.EntityMeta.RemoveNamed(ed.store.Meta(row), e.Name) {
			err = ed.lacks(row, "meta value", e.Name)
		}
	default:
		switch ed.dispatcher.deliver(&message{to: e.Ref, row: row, name: e.Name, value: e.message}) {
		case taken:
		case untaken:
			err = wire.Refuse(wire.Invalid, "entity %v lacks the components that a handler of %q needs", e.Ref, e.Name)
		case panicked:
			err = wire.Refuse(wire.Failed, "a handler of %q panicked: %v", e.Name, ed.faults.lastPanic)
		}
	}
	return err
}

// finishEdit is the end of a tick for one entity that was edited, and for those that it rides with.
func (ed *editor) finishEdit(row ecs.Entity) {
	if ed.store.Alive(row) {
		ed.validator.reinstate(row)
		ed.seating.carry(row)
		ed.lifecycle.publish(row)
	}
	ed.crossings.board()
	if !ed.store.Alive(row) {
		return
	}
	for ed.seating.seated(row) {
		row, _ = ed.store.ByRef(ed.seating.mountOf(row))
	}
	for _, member := range ed.seating.group(nil, row) {
		ed.store.MarkChanged(member) // even a continuous component is saved when a caller has written it
	}
	ed.crossings.place(row)
}
