package ecs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxNameLength is the most bytes in a component's name.
const MaxNameLength = 255

// Registry is the set of components that one build knows. Fill it first; after that, any number of stores and
// goroutines may share it.
type Registry struct {
	byName map[string]*Type
	// byFold has the same types under their names in lower case.
	byFold map[string]*Type
	names  []string
}

// NewRegistry returns a registry that knows only [TransformType].
func NewRegistry() *Registry {
	r := &Registry{byName: map[string]*Type{}, byFold: map[string]*Type{}}
	r.put(TransformType.Type)
	return r
}

// Add registers components. Adding one again does nothing. Two whose names differ only by letter case are an error.
func (r *Registry) Add(components ...Component) error {
	for _, c := range components {
		t := c.Untyped()
		if t == nil {
			return errors.New("a ComponentType is zero: make it with ecs.Define")
		}
		if err := checkName(t.name); err != nil {
			return err
		}
		if t.err != nil {
			return fmt.Errorf("component %q: %w", t.name, t.err)
		}
		if other := r.Lookup(t.name); other != nil && other != t {
			return fmt.Errorf("component name %q is taken by another component, %q: rename one of them",
				t.name, other.name)
		}
		r.put(t)
	}
	return nil
}

func (r *Registry) put(t *Type) {
	if !r.Has(t) {
		r.byName[t.name], r.byFold[strings.ToLower(t.name)], r.names = t, t, append(r.names, t.name)
	}
}

// Lookup returns the component with this name in any letter case, or nil.
func (r *Registry) Lookup(name string) *Type {
	if t := r.byName[name]; t != nil {
		return t
	}
	return r.byFold[strings.ToLower(name)]
}

// Has reports whether the component is registered.
func (r *Registry) Has(c Component) bool { return r.byName[c.Untyped().name] == c.Untyped() }

// Lacks returns a component of the holder that was put there by its type and is not registered, or nil.
func (r *Registry) Lacks(h *Holder) *Type {
	for i := range h.parts {
		if t := h.parts[i].typ; t != nil && !r.Has(t) {
			return t
		}
	}
	return nil
}

// Names returns the names of the registered components, sorted.
func (r *Registry) Names() []string { return slices.Sorted(slices.Values(r.names)) }

func checkName(name string) error {
	if name == "" || len(name) > MaxNameLength || !utf8.ValidString(name) {
		return fmt.Errorf("a component's name must be 1 to %d bytes of UTF-8, got %.40q", MaxNameLength, name)
	}
	return nil
}
