package query

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine/sample"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// field is a chosen part of a document: a component, or anything in one.
type field struct {
	path      string
	component *ecs.Type
}

func (q *Query) compileFields(known names) error {
	paths, err := split(q.Fields, MaxFields)
	for _, path := range paths {
		f, err := known.field(path)
		if err != nil {
			return err
		}
		if f.component != nil && !slices.Contains(q.fields, f) {
			q.fields = append(q.fields, f)
		}
	}
	return err
}

// field returns the zero value for UUID and World, which every result has.
func (known names) field(path string) (field, error) {
	switch n, err := known.find(path); {
	case err != nil:
	case n.source == fromField:
		return field{n.field.Path, n.component}, nil
	case n.source == presence:
		return field{n.component.Name(), n.component}, nil
	default:
		return field{}, nil
	}
	below, err := sample.Choose(known.components, []string{path})
	if err != nil {
		return field{}, err
	}
	first := below[0]
	keys := strings.Split(first.Path, ".")[:strings.Count(path, ".")+1]
	if path = strings.Join(keys, "."); len(path) < len(first.Component().Name()) {
		return field{}, fmt.Errorf("%q is only the start of names such as %s", path, first.Component().Name())
	}
	return field{path, first.Component()}, nil
}

// Document returns a match as JSON: its whole document, or its UUID and each chosen field under its path.
func (q *Query) Document(m *Match) ([]byte, error) {
	h, err := q.components.DecodeBinary(m.entity, true)
	if err != nil {
		return nil, wire.Refuse(wire.Failed, "entity %v cannot be read: %v", m.Ref, err)
	}
	if q.Fields == "" {
		json := h.AppendDocument(nil)
		if m.In.World == "" || h.NetworkID == 0 {
			return json, nil
		}
		json = append(json[:len(json)-1], `,"NetworkId":`...)
		return append(strconv.AppendUint(json, h.NetworkID, 10), '}'), nil
	}
	json := []byte(`{"UUID":"` + m.Ref.String() + `"`)
	for _, f := range q.fields {
		json, _ = jsontext.AppendQuote(append(json, ','), f.path) // It mends what it complains of.
		component, _ := h.AppendComponent(nil, f.component.Name())
		json = append(append(json, ':'), descend(component, f.path[len(f.component.Name()):])...)
	}
	return append(json, '}'), nil
}

// descend returns the value at a path such as ".Position.X", or null.
func descend(json []byte, path string) []byte {
	if path == "" && len(json) > 0 {
		return json
	}
	found := []byte("null")
	_ = codec.Members(json, func(key string, value []byte, _ int64) error { // What is no object has no members.
		if rest, ok := strings.CutPrefix(path, "."+key); ok && (rest == "" || rest[0] == '.') {
			found = descend(value, rest)
		}
		return nil
	})
	return found
}
