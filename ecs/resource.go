package ecs

import "sync/atomic"

// Resource is a value of which each store has one, such as a cache or a score. It is never saved or sent.
type Resource[T any] struct {
	// id is 0 only in the zero Resource.
	id      uint32
	initial func() T
}

var definedResources atomic.Uint32

// DefineResource returns a new kind of resource. Call it once, for a package-level variable. A store's value starts as
// what initial returns, or as zero if initial is nil.
func DefineResource[T any](initial func() T) Resource[T] {
	return Resource[T]{definedResources.Add(1), initial}
}

// Get returns the store's value, first creating it if need be.
func (r Resource[T]) Get(s *Store) *T {
	if !r.Has(s) {
		var value T
		if r.initial != nil {
			value = r.initial()
		}
		r.Put(s, value)
	}
	return s.attached[r.id].(*T)
}

// Has reports whether the store has a value.
func (r Resource[T]) Has(s *Store) bool {
	return int(r.id) < len(s.attached) && s.attached[r.id] != nil
}

// Put sets the store's value.
func (r Resource[T]) Put(s *Store, value T) {
	if r.id == 0 {
		panic("ecs: this Resource or Event is zero; make it with DefineResource or DefineEvent")
	}
	if !r.Has(s) {
		*place(&s.attached, r.id) = new(T)
	}
	*s.attached[r.id].(*T) = value
}

// Remove drops the store's value, and reports whether there was one.
func (r Resource[T]) Remove(s *Store) bool {
	had := r.Has(s)
	if had {
		s.attached[r.id] = nil
	}
	return had
}
