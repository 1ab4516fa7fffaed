package world

import (
	"maps"
	"slices"
	"strconv"
	"strings"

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

// Messages returns the names of the messages that can be delivered from outside the game, sorted.
func (g *Game) Messages() []string {
	internal := func(name string) bool { return strings.HasPrefix(name, builtIn+".") }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.messages)), internal)
}

// Apply carries out an edit at once, and leaves whatever follows from it ready in Drain. Its error is a
// [*wire.Refusal], and then nothing has changed.
func (p *patch) Apply(raw *wire.Edit) ([]byte, error) {
	if raw.Verb == wire.GetBlock || raw.Verb == wire.PutBlock {
		return p.blocks.apply(raw)
	}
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
	}
	p.begin()
	defer p.blocks.end()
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
		h.Ref = p.draw(ecs.Ref{}).ref()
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
	p.settle(row)
	return document, nil
}

func (p *patch) teleport(row ecs.Entity, e *edit) error {
	to := p.world
	if e.World != "" && e.World != to.spec.Name {
		if to = p.universe().World(e.World); to == nil {
			return wire.Refuse(wire.Invalid, "there is no world %.80q to teleport to", e.World)
		}
	}
	p.dismount(row)
	p.reshape(row, func() { ecs.TransformType.Ensure(p.store, row).Position = to.confine(e.position) })
	p.flush()
	if to == p.world || !p.store.Alive(row) {
		p.settle(row)
		return nil
	}
	p.mend(row)
	p.carry(row)
	c := crossing{reason: ecs.MigrateIn, way: fromAnotherWorld, clock: p.tick}
	p.depart(row, c, wire.Parcel{To: to.key(to.regionAt(e.position))})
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
		p.encoded = p.store.AppendBinary(p.encoded[:0], row, true)
		if err := checkSize(len(p.encoded)); err != nil && len(p.encoded) > len(before.entity) {
			p.rollBack(row, &before)
			return wire.Refuse(wire.TooLarge, "with this, %v", err)
		}
	}
	p.settle(row)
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
		if !ecs.EntityMeta.Remove(p.store.Meta(row), e.Name) {
			err = p.lacks(row, "meta value", e.Name)
		}
	default:
		switch p.deliver(&envelope{to: e.Ref, row: row, name: e.Name, value: e.message}) {
		case taken:
		case untaken:
			err = wire.Refuse(wire.Invalid, "entity %v lacks the components that a handler of %q needs", e.Ref, e.Name)
		case panicked:
			err = wire.Refuse(wire.Failed, "a handler of %q panicked: %v", e.Name, p.faults.last)
		}
	}
	return err
}

// checkpoint is what it takes to undo an edit. Game code changes no entity but its own, and sends.
type checkpoint struct {
	entity []byte
	seated bool
	riders []ecs.Entity
	sent   int
}

func (p *patch) checkpoint(row ecs.Entity) checkpoint {
	riders := slices.Clone(p.seating.riders[p.store.Ref(row)])
	return checkpoint{p.store.AppendBinary(nil, row, true), p.seated(row), riders, len(p.outbox)}
}

func (p *patch) rollBack(row ecs.Entity, to *checkpoint) {
	p.outbox = p.outbox[:to.sent]
	if p.store.Alive(row) {
		if slices.Equal(p.store.AppendBinary(nil, row, true), to.entity) {
			return
		}
		p.unseat(row, p.mountOf(row))
		p.store.Discard(row, ecs.Unload)
	}
	row, err := p.store.AddBinary(to.entity, ecs.Load, true)
	if err != nil {
		panic(err) // this very build wrote those bytes a moment ago
	}
	if to.seated {
		p.seat(row, p.mountOf(row))
	}
	ref := p.store.Ref(row)
	delete(p.seating.riders, ref)
	for _, rider := range to.riders {
		attachedType.Put(p.store, rider, attached{ref})
		p.seat(rider, ref)
	}
}

// settle is the end of a tick for one entity that was edited, and for those that it rides with.
func (p *patch) settle(row ecs.Entity) {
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
	if checkSize(len(p.store.AppendBinary(nil, row, true))) == nil && p.validate(row) == nil {
		asideType.Remove(p.store, row)
	}
}
