package ecs

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
)

// Option changes how a component is saved. With none it is persistent: saved whenever it changes.
type Option uint8

const (
	// Transient components travel with their entity, but do not survive a crash, a restart or a logout.
	Transient Option = 1 << iota
	// Local components are never encoded. An entity that travels keeps the component, rebuilt from its default.
	Local
	// Continuous components change all the time, so [Store.Changes] looks at them only when asked to.
	Continuous
)

// Component is a [ComponentType] of any T, or its [Type].
type Component interface {
	// Untyped returns the component's description.
	Untyped() *Type
}

// ComponentType is the typed handle of a component. Its verbs work on an entity in a store; [ComponentType.In] gives
// the same verbs on a [Holder], and [ComponentType.Column] gives a whole batch as a slice.
//
// A pointer or slice that it hands out is good until the store's structure next changes, or [Store.Changes] is called.
type ComponentType[T any] struct {
	*Type
	// index is Type.id, kept at hand for Get.
	index int
}

// definedTypes gives out ids from 1, so that the index of a zero ComponentType is that of no column.
var definedTypes atomic.Uint32

// definedNames holds every name that Define has been given, in lower case.
var definedNames sync.Map

// Define describes a component: plain data with a name, and a codec that also gives its default. Call it once, for a
// package-level variable, and add the result to a [Registry].
func Define[T any](name string, c codec.Codec[T], options ...Option) ComponentType[T] {
	definedNames.Store(strings.ToLower(name), nil)
	t := &Type{id: definedTypes.Add(1), name: name, size: sizeOf[T](), values: &valuesOf[T]{c}, err: c.Err()}
	if c.IsZero() {
		return ComponentType[T]{t, int(t.id)}
	}
	t.flat = c.Flat()
	for _, option := range options {
		t.options |= option
	}
	if t.flat && t.size%8 == 0 {
		t.words = t.size / 8
	}
	t.label, t.initial = label(name), t.values.allocate(1)
	*valueAt[T](t.initial) = c.Default()
	return ComponentType[T]{t, int(t.id)}
}

// Register defines a component and adds it to a registry.
func Register[T any](r *Registry, name string, c codec.Codec[T], options ...Option) (ComponentType[T], error) {
	t := Define(name, c, options...)
	return t, r.Add(t)
}

// Codec returns the codec that the component was defined with.
func (c ComponentType[T]) Codec() codec.Codec[T] { return c.values.(*valuesOf[T]).codec }

// Default returns a fresh copy of the component's default.
func (c ComponentType[T]) Default() T { return c.Codec().Default() }

// Peek is Get for a caller that only reads, which spares change tracking a comparison.
func (c ComponentType[T]) Peek(s *Store, e Entity) *T {
	if !s.Alive(e) {
		panic(deadEntity(e))
	}
	at := &s.slots[e.slot]
	if byID := s.tables[at.table].byID; c.index < len(byID) && byID[c.index] != nil {
		return (*T)(byID[c.index].at(at.row))
	}
	return nil
}

// Put sets the entity's component, adding it if need be. The entity takes over whatever value points to.
func (c ComponentType[T]) Put(s *Store, e Entity, value T) {
	p, added := s.attach(e, c.Type)
	*valueAt[T](p) = value
	if added {
		s.componentAdded(e, c.Type)
	}
}

// Ensure returns the entity's component, first adding its default if it has none. It returns nil only if a hook
// removed the component again.
func (c ComponentType[T]) Ensure(s *Store, e Entity) *T { return valueAt[T](s.ensure(e, c.Type)) }

// Column returns the component of every entity in the batch, for reading or writing. It returns nil if the batch
// lacks the component, as it may under [Query.Any].
func (c ComponentType[T]) Column(b Batch) []T {
	col := b.column(c.id)
	if col == nil {
		return nil
	}
	col.suspect.raise()
	col.whole.raise()
	return valuesAt[T](col.at(b.first), b.Len())
}

// At is for the engine alone. It is a quicker Get, for the i-th entity of a batch.
func (c ComponentType[T]) At(_ only.Engine, b *Batch, i int) *T {
	t, row := b.live(), b.first+uint32(i)
	if uint(i) >= uint(b.Len()) {
		panic("ecs: the batch has no entity at this index")
	}
	col := t.column(uint32(c.index))
	if col == nil {
		return nil
	}
	if col.tracked {
		t.store.slots[t.slots[row]].lent = true
		col.suspect.raise()
	}
	return valueAt[T](col.at(row))
}

// PeekColumn is Column for a caller that only reads, which spares change tracking a comparison.
func (c ComponentType[T]) PeekColumn(b Batch) []T {
	col := b.column(c.id)
	if col == nil {
		return nil
	}
	return valuesAt[T](col.at(b.first), b.Len())
}

// Type is a component without its Go type, for code that handles any component.
type Type struct {
	// id is unique in this process and depends on the order of definition, so only name is stored or sent.
	id      uint32
	options Option
	flat    bool
	size    uintptr
	// words is size/8 for a flat type of whole words, and otherwise 0.
	words   uintptr
	name    string
	label   string
	values  values
	initial pointer
	// err is why no registry takes the component.
	err error
}

// Untyped returns t.
func (t *Type) Untyped() *Type { return t }

// Name returns the name under which the component is stored and sent.
func (t *Type) Name() string { return t.name }

// Is reports whether the component was defined with the option.
func (t *Type) Is(option Option) bool { return t.options&option != 0 }

// Schema returns the JSON Schema of the component's value.
func (t *Type) Schema() codec.Schema { return t.values.schema() }

// CheckStrict is for the engine alone. It returns the error that [codec.Codec.DecodeStrict] gives for a value's JSON.
func (t *Type) CheckStrict(_ only.Engine, src []byte) error { return t.values.checkStrict(src) }

// Has reports whether the entity has the component.
func (t *Type) Has(s *Store, e Entity) bool { return s.read(e, t.id) != nil }

// Remove takes the component from the entity, and reports whether it had one.
func (t *Type) Remove(s *Store, e Entity) bool { return s.detach(e, t) }

// AppendBinary appends the entity's component in its codec's binary form, and reports whether it has one.
func (t *Type) AppendBinary(dst []byte, s *Store, e Entity) ([]byte, bool) {
	p := s.read(e, t.id)
	if p == nil {
		return dst, false
	}
	return t.values.appendBinary(dst, p, s.keptFields(e, t)), true
}

// PutBinary sets the entity's component from its codec's binary form. On an error the entity is unchanged.
func (t *Type) PutBinary(s *Store, e Entity, src []byte) error {
	p := part{name: t.name, typ: t, value: s.spare.value(t)}
	var err error
	if p.kept, err = t.values.decodeBinary(src, p.value); err != nil {
		return fmt.Errorf("component %s: %w", t.name, err)
	}
	s.putPart(e, p)
	return nil
}

// PutBinaryIn is PutBinary for a holder. It writes in place if the holder has the component already, and after an
// error that one may be partly written.
func (t *Type) PutBinaryIn(h *Holder, src []byte) error {
	p := part{name: t.name, typ: t, value: h.value(t)}
	if p.value == nil {
		p.value = t.values.allocate(1)
	}
	var err error
	if p.kept, err = t.values.decodeBinary(src, p.value); err != nil {
		return fmt.Errorf("component %s: %w", t.name, err)
	}
	h.set(p)
	return nil
}

// clone copies one value, deeply.
func (t *Type) clone(dst, src pointer) {
	if t.flat {
		t.assign(dst, src)
	} else {
		t.values.clone(dst, src)
	}
}

// saved reports whether the component survives a crash.
func (t *Type) saved() bool { return !t.Is(Transient | Local) }

// values is what must know a component's Go type.
type values interface {
	allocate(n int) pointer
	copy(dst, src pointer, n int)
	clone(dst, src pointer)
	clear(p pointer)
	schema() codec.Schema
	checkStrict(src []byte) error
	columns(t *Type) []tabular.Source[Batch]
	validate(p pointer) error
	appendBinary(dst []byte, p pointer, kept codec.Unknown) []byte
	decodeBinary(src []byte, p pointer) (codec.Unknown, error)
	appendJSON(dst []byte, p pointer, kept codec.Unknown) []byte
	decodeJSON(src []byte, p pointer) (codec.Unknown, error)
}

type valuesOf[T any] struct{ codec codec.Codec[T] }

func (*valuesOf[T]) allocate(n int) pointer { return allocate[T](n) }

func (*valuesOf[T]) copy(dst, src pointer, n int) { copy(valuesAt[T](dst, n), valuesAt[T](src, n)) }

func (v *valuesOf[T]) clone(dst, src pointer) { *valueAt[T](dst) = v.codec.Clone(valueAt[T](src)) }

func (*valuesOf[T]) clear(p pointer) { clear(valuesAt[T](p, 1)) }

func (v *valuesOf[T]) schema() codec.Schema { return v.codec.Schema() }

func (v *valuesOf[T]) checkStrict(src []byte) error { return v.codec.DecodeStrict(src, new(T)) }

func (v *valuesOf[T]) validate(p pointer) error { return v.codec.Validate(valueAt[T](p)) }

func (v *valuesOf[T]) appendBinary(dst []byte, p pointer, kept codec.Unknown) []byte {
	return v.codec.AppendBinary(dst, valueAt[T](p), kept)
}

func (v *valuesOf[T]) decodeBinary(src []byte, p pointer) (codec.Unknown, error) {
	return v.codec.DecodeCurrent(src, valueAt[T](p))
}

func (v *valuesOf[T]) appendJSON(dst []byte, p pointer, kept codec.Unknown) []byte {
	return v.codec.AppendJSON(dst, valueAt[T](p), kept)
}

func (v *valuesOf[T]) decodeJSON(src []byte, p pointer) (codec.Unknown, error) {
	return v.codec.DecodeJSON(src, valueAt[T](p))
}
