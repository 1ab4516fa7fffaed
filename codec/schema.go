package codec

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/internal/base/only"
)

// A Schema is a JSON Schema (draft 2020-12), ready for encoding/json. Its subschemas are Schemas too.
type Schema map[string]any

// Schema describes the JSON that c writes, with its defaults and the bounds of its validators. The decoder accepts
// more: null for a default, former keys, and any letter case. The title of a struct is the name of its Go type.
func (c Codec[T]) Schema() Schema {
	s := c.s.describe(nil)
	s["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	s["default"] = json.RawMessage(c.s.encode(nil, jsonForm, c.s.def, nil))
	if rec, ok := c.s.node.(*record); ok {
		rec.noteDefaults(s, c.s.def)
	}
	return s
}

// WithMembers is for the engine alone. It has the schema of c describe an object that may have any key, and may lack
// any. members returns the Codecs of the keys that are known when it is called.
func WithMembers[T any](_ only.Engine, c Codec[T], members func() map[string]any) Codec[T] {
	with := *c.s
	with.members = members
	return Codec[T]{&with}
}

func (s *shape) describeMembers(open []node) Schema {
	if slices.Contains(open, s.node) {
		return Schema{"type": "object"}
	}
	properties := Schema{}
	for key, c := range s.members() {
		properties[key] = c.(anyCodec).erased().describe(append(open, s.node))
	}
	return Schema{"type": "object", "properties": properties, "additionalProperties": true}
}

// describe returns the schema of the shape. open lists what may contain itself, and is being described around it.
func (s *shape) describe(open []node) Schema {
	if s.members != nil {
		return s.describeMembers(open)
	}
	schema := s.schema(open)
	switch s.node.(type) {
	case *record, *variantsNode:
		if name, _, _ := strings.Cut(s.typ.Name(), "["); name != "" {
			schema["title"] = name
		}
	}
	for _, r := range s.rules {
		if schema["type"] != "string" || r.keywords["minLength"] != nil { // a string has no numeric bounds
			maps.Copy(schema, r.keywords)
		}
	}
	if s.nullable && !s.refusesNull() && len(schema) > 0 {
		return Schema{"anyOf": []Schema{schema, {"type": "null"}}}
	}
	return schema
}

// noteDefaults gives each property of the record's schema its default, from the struct at def.
func (rec *record) noteDefaults(s Schema, def addr) {
	properties, _ := s["properties"].(Schema)
	for _, f := range rec.written {
		property, ok := properties[f.key].(Schema)
		if !ok {
			continue
		}
		property["default"] = json.RawMessage(f.encode(nil, jsonForm, plus(def, f.offset), nil))
		if inner, ok := f.node.(*record); ok {
			inner.noteDefaults(property, plus(def, f.offset))
		}
	}
}
