package meta

import (
	"fmt"
	"reflect"

	"github.com/worldmesh/worldmesh/codec"
)

// A Key reads and writes one value of type T in the stores of parents of type P. Get one from [Register].
type Key[P, T any] struct {
	id         int // or refusedID
	definition *definition[T]
}

// refusedID is past the end of every store, so a refused key never takes the fast path.
const refusedID = -1

// AnyKey is a [Key] of any types.
type AnyKey interface {
	Name() string
	Err() error
	info() *Info
}

type definition[T any] struct {
	Info
	codec   codec.Codec[T] // may be zero for a local key
	def     any            // a func(P) T, which may be nil
	mistake *Mistake
}

func (k Key[P, T]) info() *Info { return &k.definition.Info }

// Err returns why the key cannot be used, or nil. Unless it is the zero Key, that is a [*Mistake].
func (k Key[P, T]) Err() error {
	switch {
	case k.definition == nil:
		return fmt.Errorf("meta key of type %v is the zero value; get it from meta.Register before whatever uses it",
			reflect.TypeFor[T]())
	case k.definition.mistake != nil:
		return k.definition.mistake
	}
	return nil
}

// ID returns the key's index in a store. It depends on the order of registration, so it must not be stored or sent.
func (k Key[P, T]) ID() int { return k.id }

// Name returns the name under which the key's values are stored and sent.
func (k Key[P, T]) Name() string { return k.definition.Name }

// Lifetime returns what the key's values survive.
func (k Key[P, T]) Lifetime() Lifetime { return k.definition.Lifetime }

// Get returns the value, after storing the default for parent if there was none. Changes made through the pointer
// stay. Get it afresh each time it is needed, since that is how the store learns that it may have changed.
func (k Key[P, T]) Get(s *Store[P], parent P) *T {
	if in := s.in; in != nil && uint(k.id) < uint(len(in.cells)) {
		if c, ok := in.cells[k.id].(*typedCell[T]); ok && c.key == k.definition {
			return &c.value
		}
	}
	return k.create(s, parent)
}

func (k Key[P, T]) create(s *Store[P], parent P) *T {
	if v, ok := k.GetIfPresent(s); ok {
		return v
	}
	c := &typedCell[T]{key: k.definition}
	if def := c.key.def.(func(P) T); def != nil {
		c.value = def(parent)
	} else if !c.key.codec.IsZero() {
		c.value = c.key.codec.Default()
	}
	s.contents().put(c)
	return &c.value
}

// GetIfPresent returns the value as [Key.Get] does, but never creates it.
func (k Key[P, T]) GetIfPresent(s *Store[P]) (*T, bool) {
	c := k.find(s)
	if c == nil {
		return nil, false
	}
	return &c.value, true
}

// Has reports whether s holds a value for the key.
func (k Key[P, T]) Has(s *Store[P]) bool { return k.find(s) != nil }

// Put stores v, and returns the value that was there, if there was one.
func (k Key[P, T]) Put(s *Store[P], v T) (previous T, had bool) {
	if c := k.find(s); c != nil {
		previous, c.value = c.value, v
		return previous, true
	}
	s.contents().put(&typedCell[T]{key: k.definition, value: v})
	return previous, false
}

// Remove deletes the value, and returns it, if there was one.
func (k Key[P, T]) Remove(s *Store[P]) (previous T, had bool) {
	c := k.find(s)
	if c == nil {
		return previous, false
	}
	s.in.cells[k.id] = nil
	return c.value, true
}

func (k Key[P, T]) find(s *Store[P]) *typedCell[T] {
	if k.definition == nil || k.id == refusedID {
		panic(k.Err().Error())
	}
	if s == nil || s.in == nil {
		return nil
	}
	c, _ := s.in.cell(&k.definition.Info).(*typedCell[T])
	if c == nil && len(s.in.foreign) > 0 && k.definition.Lifetime != Local {
		c, _ = s.in.adopt(&k.definition.Info).(*typedCell[T])
	}
	return c
}
