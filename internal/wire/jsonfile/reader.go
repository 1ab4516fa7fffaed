// Package jsonfile reads JSON as people save it: in UTF-8, UTF-16 or UTF-32, with or without a byte order mark, with
// any line ends, comments and trailing commas. It streams, holding one list element at a time. It refuses duplicate
// keys and text that it would have to guess at, and every refusal is an [Error] that names file, line, column and key.
package jsonfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/worldmesh/worldmesh/internal/base/suggest"
)

// Limits on input.
const (
	// MaxFileSize bounds a file that holds one document. A stream of values has no bound.
	MaxFileSize = 1 << 30
	// MaxValueSize bounds what is held at once: an element of a list, or a line of a stream.
	MaxValueSize = 64 << 20
	// MaxDepth bounds the nesting of lists and objects.
	MaxDepth = 256
	// MaxKeys bounds the keys of an object that is streamed.
	MaxKeys = 10_000
)

// Reader walks the values of a text from start to end.
type Reader struct {
	window  window
	decoder *jsontext.Decoder
}

// NewReader returns a reader of src, which errors call name.
func NewReader(name string, src io.Reader) *Reader {
	r := &Reader{window: window{src: AsUTF8(src), place: Place{name, 1, 1}, limit: MaxValueSize}}
	r.decoder = jsontext.NewDecoder(&r.window)
	return r
}

// AllowLargeValues raises the limit on the values that follow from [MaxValueSize] to [MaxFileSize].
func (r *Reader) AllowLargeValues() { r.window.limit = MaxFileSize }

// Place returns where the last key or value began.
func (r *Reader) Place() Place { return r.window.place }

// More reports whether anything follows, between the values of a stream.
func (r *Reader) More() bool {
	if r.decoder.PeekKind() != jsontext.KindInvalid {
		return true
	}
	rest := strings.TrimLeft(string(r.decoder.UnreadBuffer()), " \t\r\n")
	return rest != "" || !errors.Is(r.window.err, io.EOF)
}

// Value reads the next value whole.
func (r *Reader) Value() (Value, error) {
	r.window.advance(r.decoder.InputOffset())
	json, err := r.decoder.ReadValue()
	if err != nil {
		return Value{}, r.explain(err)
	}
	r.window.advance(r.decoder.InputOffset() - int64(len(json)))
	v := Value{JSON: json, Place: r.Place(), written: r.window.written[:len(json)], reader: r}
	if len(json) > r.window.limit {
		return Value{}, v.Refuse(r.window.tooLarge())
	}
	return v, nil
}

// Skip passes over the next value, which may be a list of any length.
func (r *Reader) Skip() error {
	if r.decoder.PeekKind() == '[' {
		return r.List(func(Value) error { return nil })
	}
	_, err := r.Value()
	return err
}

// List calls element for each value of the list that comes next. A null is an empty list.
func (r *Reader) List(element func(Value) error) error {
	if r.decoder.PeekKind() == 'n' {
		return r.Skip()
	}
	if err := r.open('['); err != nil {
		return err
	}
	for r.decoder.PeekKind() != ']' {
		v, err := r.Value()
		if err == nil {
			err = element(v)
		}
		if err != nil {
			return err
		}
	}
	return r.bracket()
}

// Object calls member for each key of the object that comes next, and member must read or skip that key's value. A key
// that differs from a known one by letter case alone is passed as the known one.
func (r *Reader) Object(known []string, member func(key string) error) error {
	if err := r.open('{'); err != nil {
		return err
	}
	seen := make([]bool, len(known))
	for count := 1; r.decoder.PeekKind() != '}'; count++ {
		quoted, err := r.Value()
		if err != nil {
			return err
		}
		if count > MaxKeys {
			return r.Place().Refuse("", "too many keys: the limit is %d", MaxKeys)
		}
		text, _ := jsontext.AppendUnquote(nil, quoted.JSON)
		key := string(text)
		if i := indexFold(known, key); i >= 0 {
			if seen[i] {
				return r.Place().Refuse(currentPath(r.decoder), "duplicate key %q", known[i])
			}
			seen[i], key = true, known[i]
		}
		if err := member(key); err != nil {
			return err
		}
	}
	return r.bracket()
}

// Document is [Reader.Object] for a text that holds one object and nothing else.
func (r *Reader) Document(known []string, member func(key string) error) error {
	if err := r.Object(known, member); err != nil {
		return err
	}
	return r.End()
}

// End refuses anything that follows.
func (r *Reader) End() error {
	if !r.More() {
		return nil
	}
	if _, err := r.Value(); err != nil {
		return err
	}
	return r.Place().Refuse("", "more follows the end of the document")
}

// UnknownKey refuses the key that [Reader.Object] has just passed.
func (r *Reader) UnknownKey(key string, known []string) *Error {
	return r.Place().Refuse("", "%s", unknownKey(key, known))
}

func unknownKey(key string, known []string) string {
	if hint := suggest.Hint(key, known); hint != "" {
		return fmt.Sprintf("unknown key %.80q%s", key, hint)
	}
	return fmt.Sprintf("unknown key %.80q (known: %s)", key, strings.Join(known, ", "))
}

func indexFold(known []string, key string) int {
	return slices.IndexFunc(known, func(k string) bool { return strings.EqualFold(k, key) })
}

func (r *Reader) open(want jsontext.Kind) error {
	var err error
	got := r.decoder.PeekKind()
	if got == '{' || got == '[' {
		err = r.bracket()
	} else {
		_, err = r.Value()
	}
	if err != nil || got == want {
		return err
	}
	return r.Place().Refuse(currentPath(r.decoder), "must be %s, got %s", kindNames[want], kindNames[got])
}

var kindNames = map[jsontext.Kind]string{
	'{': "an object", '[': "a list", '"': "a string", '0': "a number", 't': "true", 'f': "false", 'n': "null",
}

func (r *Reader) bracket() error {
	if _, err := r.decoder.ReadToken(); err != nil {
		return r.explain(err)
	}
	r.window.advance(r.decoder.InputOffset() - 1)
	return nil
}
