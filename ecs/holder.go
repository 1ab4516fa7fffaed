package ecs

import (
	"errors"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/meta"
)

// Holder is an entity outside any store: components gathered before a spawn, or carried after a removal. It also
// carries the entity's meta, and whatever this build does not know. The zero Holder is empty and usable.
type Holder struct {
	// Ref and NetworkID are zero until an entity store, or the caller, gives them.
	Ref       Ref
	NetworkID uint64
	// Hops is the counter of [Store.Hops].
	Hops uint32

	// parts is sorted by name, with no name twice.
	parts []part
	meta  meta.Store[Ref]
	// spare is set once the holder has been decoded into.
	spare *spares
}

// part is one component. Its bytes are never changed in place, so copies share them.
type part struct {
	name string
	// typ and value are nil if this build cannot read the component.
	typ   *Type
	value pointer
	// kept is the unknown fields of a known component. For an unknown one it is the whole value, in binary.
	kept codec.Unknown
	// form is what an unknown component's own build said of it.
	form form
	// unread is why a component whose name this build knows is carried as an unknown one.
	unread error
}

// Value is a component with its value, made by [ComponentType.With] or [Registry.DecodeComponent].
type Value struct{ part part }

// With pairs the component with a value, for [NewHolder].
func (c ComponentType[T]) With(value T) Value {
	return Value{part{name: c.name, typ: c.Type, value: pointer(&value)}}
}

// Type returns the value's component, or nil if this build does not know it.
func (v Value) Type() *Type { return v.part.typ }

// NewHolder returns a holder of the values.
func NewHolder(values ...Value) *Holder {
	h := &Holder{parts: make([]part, 0, len(values))}
	for _, v := range values {
		h.PutValue(v)
	}
	return h
}

// PutValue sets a component to a deep copy of the value.
func (h *Holder) PutValue(v Value) { h.set(v.part.clone()) }

// Names returns the names of the holder's components, known or not, sorted.
func (h *Holder) Names() []string {
	names := make([]string, len(h.parts))
	for i := range h.parts {
		names[i] = h.parts[i].name
	}
	return names
}

// Has reports whether the holder has the component.
func (h *Holder) Has(c Component) bool { return h.value(c.Untyped()) != nil }

// RemoveNamed takes away a component, known or not, and reports whether it was there.
func (h *Holder) RemoveNamed(name string) bool {
	i, ok := h.named(name)
	if ok {
		h.parts = slices.Delete(h.parts, i, i+1)
	}
	return ok
}

// Clone returns a deep copy.
func (h *Holder) Clone() *Holder {
	clone := *h
	clone.parts = make([]part, len(h.parts))
	for i, p := range h.parts {
		clone.parts[i] = p.clone()
	}
	clone.meta, clone.spare = h.meta.Clone(), nil
	return &clone
}

// Validate returns the first reason why a component or a meta value would be refused from outside, as a [*codec.Error].
func (h *Holder) Validate() error {
	for _, p := range h.parts {
		if p.typ == nil || p.typ.Is(Local) {
			continue
		}
		if err := p.typ.values.validate(p.value); err != nil {
			return codec.AsError(err).Within(0, "Components."+p.name)
		}
	}
	if err := h.meta.Validate(); err != nil {
		return codec.AsError(err).Within(0, "Meta")
	}
	return h.Unreadable()
}

// Unreadable returns why a component or a meta value that this build knows by name is carried as bytes, or nil if none
// is. The error is a [*codec.Error], and matches [codec.ErrNewer] if any such value is from a newer build.
func (h *Holder) Unreadable() error { return unreadable(h.parts, h.meta.Unreadable(only.Engine{})) }

func unreadable(parts []part, inMeta error) (err error) {
	if inMeta != nil {
		err = codec.AsError(inMeta).Within(0, "Meta")
	}
	for i := range parts {
		if p := &parts[i]; p.unread != nil && (err == nil || errors.Is(p.unread, codec.ErrNewer)) {
			err = codec.AsError(p.unread).Within(0, "Components."+p.name)
		}
	}
	return err
}

// Held is one component of one holder. It has the verbs of a [ComponentType].
type Held[T any] struct {
	typ    *Type
	holder *Holder
}

// In returns the component's verbs on a holder.
func (c ComponentType[T]) In(h *Holder) Held[T] { return Held[T]{c.Type, h} }

// Get returns the component for reading or writing, or nil if the holder has none.
func (c Held[T]) Get() *T { return valueAt[T](c.holder.value(c.typ)) }

// Has reports whether the holder has the component.
func (c Held[T]) Has() bool { return c.Get() != nil }

// Put sets the component, adding it if need be. The holder takes over whatever value points to.
func (c Held[T]) Put(value T) { *c.Ensure() = value }

// Ensure returns the component, first adding its default if the holder has none.
func (c Held[T]) Ensure() *T {
	if !c.Has() {
		c.holder.set(part{name: c.typ.name, typ: c.typ, value: c.typ.initial}.clone())
	}
	return c.Get()
}

// Remove takes away the component, and reports whether it was there.
func (c Held[T]) Remove() bool { return c.Has() && c.holder.RemoveNamed(c.typ.name) }

func (p part) clone() part {
	if p.typ != nil {
		value := p.typ.values.allocate(1)
		p.typ.clone(value, p.value)
		p.value = value
	}
	return p
}

func (h *Holder) value(t *Type) pointer {
	for i := range h.parts {
		if h.parts[i].typ == t {
			return h.parts[i].value
		}
	}
	return nil
}

func search(parts []part, name string) (int, bool) {
	return slices.BinarySearchFunc(parts, name, func(p part, name string) int { return strings.Compare(p.name, name) })
}

// named finds a part by its exact name, or a known one by its name in any letter case.
func (h *Holder) named(name string) (int, bool) {
	if i, ok := search(h.parts, name); ok {
		return i, true
	}
	i := slices.IndexFunc(h.parts, func(p part) bool { return p.typ != nil && strings.EqualFold(p.name, name) })
	return i, i >= 0
}

func (h *Holder) set(p part) { h.parts = withPart(h.parts, p) }

func withPart(parts []part, p part) []part {
	if len(parts) == 0 || parts[len(parts)-1].name < p.name {
		return append(parts, p)
	}
	i, ok := search(parts, p.name)
	if ok {
		parts[i] = p
		return parts
	}
	return slices.Insert(parts, i, p)
}
