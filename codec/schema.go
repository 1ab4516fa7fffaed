package codec

import (
	"encoding/json"
	"maps"
)

// A Schema is a JSON Schema (draft 2020-12), ready for encoding/json. Its subschemas are Schemas too.
type Schema map[string]any

// Schema describes the JSON that c writes, with its defaults and the bounds of its validators. The decoder accepts
// more: null for a default, former keys, and any letter case.
func (c Codec[T]) Schema() Schema {
	s := c.s.describe(nil)
	s["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	s["default"] = json.RawMessage(c.s.encode(nil, jsonForm, c.s.def, nil))
	if rec, ok := c.s.node.(*record); ok {
		rec.noteDefaults(s, c.s.def)
	}
	return s
}

// describe returns the schema of the shape. open lists the CodecMaps that are being described around it.
func (s *shape) describe(open []node) Schema {
	schema := s.schema(open)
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
