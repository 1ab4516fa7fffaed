package codec

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// This file holds the parts of reader that know JSON's punctuation. A jsontext.Decoder cannot look ahead for a
// version or a variant's name, so the cursor is ours; escapes are left to jsontext.

func (r *reader) skipSpace() {
	for r.pos < len(r.src) {
		if c := r.src[r.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return
		}
		r.pos++
	}
}

// accept consumes c if it comes next.
func (r *reader) accept(c byte) bool {
	if r.skipSpace(); r.pos < len(r.src) && r.src[r.pos] == c {
		r.pos++
		return true
	}
	return false
}

func (r *reader) unexpected(want string) error {
	rest := r.src[r.pos:]
	switch {
	case len(rest) == 0:
		return r.errorf("unexpected end of input: expected %s", want)
	case r.form == binaryForm:
		return r.errorf("unexpected byte %#02x: expected %s", rest[0], want)
	case bytes.HasPrefix(rest, []byte("NaN")), bytes.HasPrefix(bytes.TrimPrefix(rest, []byte("-")), []byte("Inf")):
		return r.errorf("must be a finite number: JSON has no NaN or Infinity")
	}
	c, _ := utf8.DecodeRune(rest)
	return r.errorf("unexpected %q: expected %s", c, want)
}

func (r *reader) word(word string) error {
	if !bytes.HasPrefix(r.src[r.pos:], []byte(word)) {
		return r.unexpected(kindNames[kindInvalid])
	}
	r.pos += len(word)
	return nil
}

func (r *reader) jsonMore(k kind) (bool, error) {
	closer, want := byte(']'), "',' or ']'"
	if k == kindObject {
		closer, want = '}', "',' or '}'"
	}
	first := r.opened
	r.opened = false
	if r.accept(closer) {
		r.depth--
		return false, nil
	}
	if !first && !r.accept(',') {
		return false, r.unexpected(want)
	}
	r.skipSpace()
	return true, nil
}

func (r *reader) jsonKey() ([]byte, error) {
	if r.peek() != kindString {
		return nil, r.unexpected("a key in double quotes")
	}
	key, err := r.jsonString()
	if err == nil && !r.accept(':') {
		err = r.unexpected("':'")
	}
	return key, err
}

// jsonString consumes the string that peek has found.
func (r *reader) jsonString() ([]byte, error) {
	start, escaped, seen := r.pos, false, byte(0)
	for i := start + 1; i < len(r.src); i++ {
		c := r.src[i]
		seen |= c
		switch {
		case c == '\\':
			escaped = true
			i++
		case c < ' ':
			return nil, errorAt(i, "unexpected %q in a string: close the string, or escape the character", c)
		case c == '"':
			r.pos = i + 1
			text := r.src[start+1 : i]
			if seen >= utf8.RuneSelf && !utf8.Valid(text) {
				return nil, errorAt(start, "the string is not valid UTF-8")
			}
			if !escaped {
				return text, nil
			}
			text, err := jsontext.AppendUnquote(nil, r.src[start:r.pos])
			if err != nil {
				return nil, errorAt(start, "the string has an invalid escape sequence")
			}
			return text, nil
		}
	}
	return nil, errorAt(start, "unexpected end of input: the string is not closed")
}

// numberLength returns the length of the JSON number that b starts with, or 0 if it is malformed.
func numberLength(b []byte) int {
	i := 0
	accept := func(c, other byte) bool {
		ok := i < len(b) && (b[i] == c || b[i] == other)
		if ok {
			i++
		}
		return ok
	}
	digits := func() int {
		start := i
		for i < len(b) && '0' <= b[i] && b[i] <= '9' {
			i++
		}
		return i - start
	}
	accept('-', '-')
	if n := digits(); n == 0 || n > 1 && b[i-n] == '0' {
		return 0
	}
	if accept('.', '.') && digits() == 0 {
		return 0
	}
	if accept('e', 'E') {
		if accept('+', '-'); digits() == 0 {
			return 0
		}
	}
	return i
}
