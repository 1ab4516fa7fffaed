// Package sample reads chosen fields of entities from their regions' stores into the columns of a table.
package sample

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/world"
)

// MaxFields is the most fields in a sample.
const MaxFields = 1024

// The columns of a sample. Those of its fields follow.
const (
	UUID = iota
	Name
	FirstField
)

// Field is one number, boolean or text in a component.
type Field struct {
	tabular.Source[ecs.Batch]
	component *ecs.Type
}

var nameField = Field{ecs.Columns(only.Engine{}, world.NameType.Type)[0], world.NameType.Type}

// Component returns the component that has the field.
func (f Field) Component() *ecs.Type { return f.component }

// IsIn reports whether any entity of a region has the field.
func (f Field) IsIn(patch engine.Patch) bool {
	for range patch.Batches(ecs.All(f.component)) {
		return true
	}
	return false
}

// Fields returns those of every component but the local ones, whose values would show how the world is cut.
func Fields(components *ecs.Registry) (fields []Field) {
	for _, name := range components.Names() {
		if t := components.Lookup(name); !t.Is(ecs.Local) {
			for _, source := range ecs.Columns(only.Engine{}, t) {
				fields = append(fields, Field{source, t})
			}
		}
	}
	return fields
}

// Choose returns the fields that some paths name, in any letter case, each once. A path such as "Transform.Position"
// names all that are below it.
func Choose(components *ecs.Registry, paths []string) (chosen []Field, err error) {
	all := Fields(components)
	for _, path := range paths {
		path, found := strings.TrimSpace(path), false
		for _, f := range all {
			if !isUnder(f.Path, path) {
				continue
			}
			if found = true; !slices.ContainsFunc(chosen, func(other Field) bool { return other.Path == f.Path }) {
				chosen = append(chosen, f)
			}
		}
		if !found {
			return nil, unknownField(components, all, path)
		}
	}
	if len(chosen) == 0 || len(chosen) > MaxFields {
		return nil, fmt.Errorf("that is %d fields, and there must be from 1 to %d", len(chosen), MaxFields)
	}
	return chosen, nil
}

func isUnder(path, start string) bool {
	return strings.HasPrefix(strings.ToLower(path)+".", strings.ToLower(start)+".")
}

func unknownField(components *ecs.Registry, all []Field, path string) error {
	known, siblings := components.Names(), []string(nil)
	for _, f := range all {
		if known = append(known, f.Path); isUnder(path, f.component.Name()) {
			siblings = append(siblings, f.Path)
		}
	}
	hint := suggest.Hint(path, known)
	switch {
	case components.Lookup(path) != nil:
		return fmt.Errorf("the component %q is local, or has no fields", path)
	case hint == "" && siblings != nil:
		hint = fmt.Sprintf("; its component has %.500s", strings.Join(siblings, ", "))
	}
	return fmt.Errorf("no component has the field %.100q%s", path, hint)
}

// Sample has a row for each entity that has any of some fields, in no order. Several regions may be added at once.
type Sample struct {
	Table tabular.Table

	fields []Field
	query  ecs.Query
	mu     sync.Mutex
}

// New returns an empty sample.
func New(fields []Field) *Sample {
	s := &Sample{fields: fields}
	s.Table.Columns = []tabular.Column{
		UUID: {Name: "UUID", Kind: tabular.UUID, Required: true}, Name: {Name: "Name", Kind: tabular.Text},
	}
	var components []ecs.Component
	mixed := slices.ContainsFunc(fields, func(f Field) bool { return f.component != fields[0].component })
	for _, f := range fields {
		column := tabular.Column{Name: f.Path, Kind: f.Kind, Required: !mixed && !f.Optional}
		s.Table.Columns = append(s.Table.Columns, column)
		components = append(components, f.component)
	}
	s.query = ecs.Any(components...)
	return s
}

// Add adds a region's entities.
func (s *Sample) Add(patch engine.Patch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for rows := range patch.Batches(s.query) {
		ids := &s.Table.Columns[UUID]
		for _, ref := range rows.Refs() {
			ids.IDs = append(ids.IDs, ref)
		}
		s.read(Name, nameField, rows)
		for i, f := range s.fields {
			s.read(FirstField+i, f, rows)
		}
		s.Table.Rows += rows.Len()
	}
}

func (s *Sample) read(column int, f Field, rows ecs.Batch) {
	if rows.Has(f.component) {
		to := &s.Table.Columns[column]
		to.Pad(s.Table.Rows)
		f.Append(to, rows)
	}
}
