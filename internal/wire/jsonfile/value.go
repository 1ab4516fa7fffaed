package jsonfile

import (
	"bytes"
	"errors"
	"maps"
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

// RefuseAt returns an error at the part of v that path names, in any letter case, or as near to it as v goes.
func (v Value) RefuseAt(path, format string, args ...any) *Error {
	offset, _ := v.find(path)
	return v.Place.after(v.written[:offset]).Refuse(joinPath(v.Path(), path), format, args...)
}

// Has reports whether path names a part of v that is not null.
func (v Value) Has(path string) bool {
	offset, ok := v.find(path)
	return ok && !bytes.HasPrefix(v.JSON[offset:], []byte("null"))
}

func (v Value) find(path string) (offset int, ok bool) {
	d := jsontext.NewDecoder(bytes.NewBuffer(v.JSON))
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if !descend(d, step) {
			return offset, false
		}
		offset = len(v.JSON) - len(bytes.TrimLeft(v.JSON[d.InputOffset():], " \t\r\n:,"))
	}
	return offset, true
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

// Members calls visit with each member of an object, which is valid for as long as v. A null has no members.
func (v Value) Members(visit func(key string, member Value) error) error {
	var refusal error
	path, place, placed := v.Path(), v.Place, int64(0)
	err := codec.Members(v.JSON, func(key string, json []byte, offset int64) error {
		place, placed = place.after(v.written[placed:offset]), offset
		written := v.written[offset:][:len(json)]
		refusal = visit(key, Value{JSON: json, Place: place, written: written, path: joinPath(path, key)})
		return refusal
	})
	if err != nil && refusal == nil {
		return v.Refuse(err)
	}
	return refusal
}

// Fields returns the members of an object that are not null, under the known keys, and refuses any other key.
func (v Value) Fields(known []string) (map[string]Value, error) {
	fields := map[string]Value{}
	err := v.Members(func(given string, member Value) error {
		i := indexFold(known, given)
		if i < 0 {
			return member.Place.Refuse(v.Path(), "%s", unknownKey(given, known))
		}
		if _, twice := fields[known[i]]; twice {
			return member.RefuseAt("", "duplicate key %q", known[i])
		}
		fields[known[i]] = member
		return nil
	})
	maps.DeleteFunc(fields, func(_ string, member Value) bool { return member.IsNull() })
	return fields, err
}

// Decode reads v with c, refusing keys that c does not know.
func Decode[T any](v Value, c codec.Codec[T], into *T) error {
	if err := c.DecodeStrict(v.JSON, into); err != nil {
		return v.Refuse(err)
	}
	return nil
}
