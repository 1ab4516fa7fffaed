package jsonfile

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/worldmesh/worldmesh/codec"
)

// Value is one JSON value that knows where it stood. It is valid until its reader moves on, unless kept.
type Value struct {
	// JSON is standard JSON in UTF-8, with no duplicate keys.
	JSON  []byte
	Place Place

	written []byte  // the same length as JSON
	reader  *Reader // nil once kept
	path    string  // set once kept
}

// Keep returns a copy that stays valid.
func (v Value) Keep() Value {
	return Value{JSON: bytes.Clone(v.JSON), Place: v.Place, written: bytes.Clone(v.written), path: v.Path()}
}

// Path returns the chain of keys that leads to v.
func (v Value) Path() string {
	if v.reader == nil {
		return v.path
	}
	return currentPath(v.reader.decoder)
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return string(v.JSON) == "null" }

// Refuse places err at v or, if it is a [codec.Error] from decoding v, within v.
func (v Value) Refuse(err error) *Error {
	inner, ok := errors.AsType[*codec.Error](err)
	if !ok {
		return v.Place.Refuse(v.Path(), "%v", err)
	}
	if inner.Offset <= 0 || inner.Offset > int64(len(v.written)) {
		return v.RefuseAt(inner.Path, "%s", inner.Cause)
	}
	return v.Place.after(v.written[:inner.Offset]).Refuse(joinPath(v.Path(), inner.Path), "%s", inner.Cause)
}

// RefuseAt returns an error at the part of v that path names, or as near to it as v goes.
func (v Value) RefuseAt(path, format string, args ...any) *Error {
	return v.Find(path).Refuse(joinPath(v.Path(), path), format, args...)
}

// Find returns the place of the part of v that path names, in any letter case, or as near to it as v goes.
func (v Value) Find(path string) Place {
	d := jsontext.NewDecoder(bytes.NewBuffer(v.JSON))
	offset := 0
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if !descend(d, step) {
			break
		}
		offset = len(v.JSON) - len(bytes.TrimLeft(v.JSON[d.InputOffset():], " \t\r\n:,"))
	}
	return v.Place.after(v.written[:offset])
}

// descend moves d to just before one member of the object or list that comes next.
func descend(d *jsontext.Decoder, step string) bool {
	token, _ := d.ReadToken()
	switch token.Kind() {
	case '{':
		for d.PeekKind() == '"' {
			if key, _ := d.ReadToken(); strings.EqualFold(key.String(), step) {
				return true
			}
			_ = d.SkipValue()
		}
	case '[':
		for i := 0; d.PeekKind() != ']'; i++ {
			if strconv.Itoa(i) == step {
				return true
			}
			if d.SkipValue() != nil {
				break
			}
		}
	}
	return false
}

// Decode reads v with c, refusing keys that c does not know.
func Decode[T any](v Value, c codec.Codec[T], into *T) error {
	if err := c.DecodeStrict(v.JSON, into); err != nil {
		return v.Refuse(err)
	}
	return nil
}
