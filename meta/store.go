package meta

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/base/only"
)

// A Store holds the values of one parent, for the keys of one [Registry]. The zero Store is empty, and takes one
// word. A copy made by assignment shares its values; [Store.Clone] does not. A Store is not safe for concurrent use.
type Store[P any] struct{ in *contents }

type contents struct {
	cells   []cell         // by key id; nil where there is no value
	foreign []*foreignCell // in order of name
}

func (s *Store[P]) contents() *contents {
	if s.in == nil {
		s.in = new(contents)
	}
	return s.in
}

// All visits the values in order of key id, each as a *T. It leaves out those whose names are unknown.
func (s *Store[P]) All() iter.Seq2[Info, any] {
	return func(yield func(Info, any) bool) {
		for id := 0; s != nil && s.in != nil && id < len(s.in.cells); id++ {
			if c := s.in.cells[id]; c != nil {
				if !yield(*c.info(), c.pointer()) {
					return
				}
			}
		}
	}
}

// Len counts the values, those with unknown names included.
func (s *Store[P]) Len() int {
	if s == nil || s.in == nil {
		return 0
	}
	n := len(s.in.foreign)
	for _, c := range s.in.cells {
		if c != nil {
			n++
		}
	}
	return n
}

// Clear removes every value.
func (s *Store[P]) Clear() {
	if s.in != nil {
		*s.in = contents{}
	}
}

// Clone returns a deep copy, less the local values, which the copy rebuilds from their defaults.
func (s *Store[P]) Clone() Store[P] {
	if s.Len() == 0 {
		return Store[P]{}
	}
	in := &contents{cells: make([]cell, len(s.in.cells)), foreign: slices.Clone(s.in.foreign)}
	for id, c := range s.in.cells {
		if c != nil && c.info().Lifetime != Local {
			in.cells[id] = c.clone()
		}
	}
	return Store[P]{in}
}

// Validate runs the validators of every value that is not local. Its error is a [*codec.Error].
func (s *Store[P]) Validate() error {
	if s == nil || s.in == nil {
		return nil
	}
	for _, c := range s.in.cells {
		if c != nil && c.info().Lifetime != Local {
			if err := c.validate(); err != nil {
				return codec.AsError(err).Within(0, c.info().Name)
			}
		}
	}
	return s.Unreadable(only.Engine{})
}

// Unreadable is for the engine alone. It returns why [Registry.DecodeStored] could not read one of the values, as a
// [*codec.Error], or nil. One that is from a newer build comes first.
func (s *Store[P]) Unreadable(_ only.Engine) (err error) {
	if s == nil || s.in == nil {
		return nil
	}
	for _, c := range s.in.foreign {
		if c.unread != nil && (err == nil || errors.Is(c.unread, codec.ErrNewer)) {
			err = codec.AsError(c.unread).Within(0, c.Name)
		}
	}
	return err
}

// cell returns the key's cell, or nil.
func (in *contents) cell(key *Info) cell {
	if key.ID >= len(in.cells) || in.cells[key.ID] == nil {
		return nil
	}
	c := in.cells[key.ID]
	if c.info() != key {
		panic(fmt.Sprintf("meta: the keys %q and %q are from two registries, and a store serves only one",
			key.Name, c.info().Name))
	}
	return c
}

func (in *contents) put(c cell) {
	key := c.info()
	if missing := key.ID + 1 - len(in.cells); missing > 0 {
		in.cells = append(in.cells, make([]cell, missing)...)
	}
	in.cells[key.ID] = c
	if len(in.foreign) > 0 && key.Lifetime != Local {
		in.removeForeign(key.Name)
	}
}

func (in *contents) findForeign(name string) (int, bool) {
	return slices.BinarySearchFunc(in.foreign, name, func(c *foreignCell, name string) int {
		return strings.Compare(c.Name, name)
	})
}

func (in *contents) putForeign(c *foreignCell) {
	in.removeForeign(c.Name)
	i, _ := in.findForeign(c.Name)
	in.foreign = slices.Insert(in.foreign, i, c)
}

func (in *contents) removeForeign(name string) bool {
	i, ok := in.findForeign(name)
	if ok {
		in.foreign = slices.Delete(in.foreign, i, i+1)
	}
	return ok
}

// adopt decodes a value that arrived before its key was registered. It returns nil if there is none that fits.
func (in *contents) adopt(key *Info) cell {
	i, ok := in.findForeign(key.Name)
	if !ok {
		return nil
	}
	c := key.newCell()
	if in.foreign[i].unread != nil || c.decodeBinary(in.foreign[i].binary) != nil {
		return nil
	}
	in.put(c)
	return c
}
