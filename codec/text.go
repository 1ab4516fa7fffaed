package codec

import (
	"bytes"
	"encoding"
	"reflect"
)

type textual interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// isText reports whether t spells itself as text. A struct that only has the methods of an embedded field does not,
// as they would leave its other fields out.
func isText(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		for i := range t.NumField() {
			if f := t.Field(i); f.Anonymous && (isText(f.Type) || f.Type.Implements(reflect.TypeFor[textual]())) {
				return false
			}
		}
	}
	return reflect.PointerTo(t).Implements(reflect.TypeFor[textual]())
}

// A textNode is the node of a type with MarshalText and UnmarshalText. A value that will not marshal is null.
type textNode struct{ typ reflect.Type }

func (n textNode) at(p addr) textual { return reflect.NewAt(n.typ, p).Interface().(textual) }

func (n textNode) encode(dst []byte, f form, p addr, _ Unknown) []byte {
	text, err := n.at(p).MarshalText()
	if err != nil {
		return f.null(dst)
	}
	return f.text(dst, view(text))
}

func (n textNode) decode(r *reader, p addr) (Unknown, error) {
	start := r.pos
	text, err := r.text()
	if err != nil {
		return nil, err
	}
	return nil, placed(n.at(p).UnmarshalText(bytes.Clone(text)), start)
}

func (n textNode) validate(p addr) error {
	_, err := n.at(p).MarshalText()
	return placed(err, 0)
}

func (n textNode) detach(p addr) {
	clone := reflect.New(n.typ)
	if text, err := n.at(p).MarshalText(); err == nil && n.at(clone.UnsafePointer()).UnmarshalText(text) == nil {
		valueAt(n.typ, p).Set(clone.Elem())
	}
}

func (textNode) schema([]node) Schema { return Schema{"type": "string"} }
