package ecs

import (
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/meta"
)

// extra is what an entity has besides its columns. Most have none, and pay nothing.
type extra struct {
	// parts, sorted by name, holds unknown components, and the unknown fields of known ones. None has a value.
	parts []part
	meta  meta.Store[Ref]
	// metaHash is of the persistent meta as last reported, and 0 for none.
	metaHash uint64
}

// Copy returns a deep copy of an entity, ids included, and leaves it in the store.
func (s *Store) Copy(e Entity) *Holder { return s.view(e).Clone() }

// Validate returns the first reason why the entity's components or meta would be refused from outside, such as a
// failed validator, a number that is not finite or a component that came in a form it cannot read, as a [*codec.Error].
func (s *Store) Validate(e Entity) error {
	if t, row := s.locate(e); t.flat && s.extraOf(e.slot) == nil {
		return t.validateFlat(row)
	}
	return s.view(e).Validate()
}

// Unreadable is [Holder.Unreadable] for an entity in the store.
func (s *Store) Unreadable(e Entity) error {
	s.locate(e)
	if x := s.extraOf(e.slot); x != nil {
		return unreadable(x.parts, x.meta.Unreadable(only.Engine{}))
	}
	return nil
}

// PutValue sets one of the entity's components, known or not, to a deep copy of the value. [Store.Changes] reports the
// entity even if the component is continuous.
func (s *Store) PutValue(e Entity, v Value) {
	if v.part.typ == nil && s.registry.Lookup(v.part.name) != nil {
		panic("ecs: this value of " + v.part.name + " was decoded by a registry that lacks it; " +
			"use the store's registry")
	}
	s.putPart(e, v.part.clone())
}

// RemoveNamed takes a component, known or not, from the entity, and reports whether it had one.
func (s *Store) RemoveNamed(e Entity, name string) bool {
	h := s.view(e)
	i, ok := h.named(name)
	if !ok {
		return false
	}
	if typ := h.parts[i].typ; typ != nil {
		return s.detach(e, typ)
	}
	s.dropExtra(e.slot, name)
	s.changed(e.slot)
	return true
}

// view presents a row as a holder that points into the store, so that each form is written once for both. The holder
// is for reading only, and good until the next call.
func (s *Store) view(e Entity) *Holder {
	t, row := s.locate(e)
	h := &s.viewed
	h.parts, h.meta = slices.Grow(h.parts[:0], len(t.columns))[:len(t.columns)], noMeta
	for i := range t.columns {
		c, p := &t.columns[i], &h.parts[i]
		p.name, p.typ, p.value, p.kept, p.unread = c.typ.name, c.typ, c.at(row), nil, nil
	}
	if s.ids != nil {
		id := s.ids.bySlot[e.slot]
		h.Ref, h.NetworkID, h.Hops = t.refs[row], id.networkID, id.hops
	}
	if x := s.extraOf(e.slot); x != nil {
		h.meta = x.meta
		for _, p := range x.parts {
			p.value = h.value(p.typ)
			h.set(p)
		}
	}
	return h
}

// putPart sets one component, known or not, and takes over what it points to.
func (s *Store) putPart(e Entity, p part) {
	s.locate(e)
	added := false
	if p.typ != nil {
		var dst pointer
		dst, added = s.attach(e, p.typ)
		p.typ.assign(dst, p.value)
	}
	s.dropExtra(e.slot, p.name)
	s.keepPart(e.slot, p)
	s.changed(e.slot)
	if added {
		s.componentAdded(e, p.typ)
	}
}

func (s *Store) extraOf(slot uint32) *extra {
	if int(slot) < len(s.extras) {
		return s.extras[slot]
	}
	return nil
}

func (s *Store) ensureExtra(slot uint32) *extra {
	x := place(&s.extras, slot)
	if *x == nil {
		*x = new(extra)
	}
	return *x
}

// keepExtras stores what a holder has that no column can.
func (s *Store) keepExtras(slot uint32, h *Holder, take bool) {
	for _, p := range h.parts {
		s.keepPart(slot, p)
	}
	if take {
		s.ensureExtra(slot).meta, h.meta = h.meta, noMeta
	} else {
		s.ensureExtra(slot).meta = h.meta.Clone()
	}
}

func (s *Store) keepPart(slot uint32, p part) {
	if p.typ == nil || p.kept != nil {
		x := s.ensureExtra(slot)
		p.value = nil
		x.parts = withPart(x.parts, p)
	}
}

func (s *Store) dropExtra(slot uint32, name string) {
	if x := s.extraOf(slot); x != nil {
		x.drop(name)
	}
}

func (x *extra) drop(name string) {
	if i, ok := search(x.parts, name); ok {
		x.parts = slices.Delete(x.parts, i, i+1)
	}
}

func (s *Store) keptFields(e Entity, t *Type) codec.Unknown {
	if x := s.extraOf(e.slot); x != nil {
		if i, ok := search(x.parts, t.name); ok {
			return x.parts[i].kept
		}
	}
	return nil
}

// spares holds one value of each type, by id, to decode into.
type spares []pointer

func (s *spares) value(t *Type) pointer {
	p := place((*[]pointer)(s), t.id)
	if *p == nil {
		*p = t.values.allocate(1)
	}
	return *p
}
