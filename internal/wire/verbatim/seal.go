// Package verbatim writes the documents of an export, and reads them, so that whatever a build holds comes back whole.
//
// Input from people is judged, but an export holds things that such input may not: constants of a newer build, values
// that game code made invalid. JSON also cannot spell all that a value can hold. So the reader here is lenient where an
// export is known to need it, and a document that even it would refuse or change is sealed: it gets a last member,
// "Binary", which holds its components and meta exactly, and is read in their place.
package verbatim

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/codec"
)

const sealKey = "Binary"

// replacement is what JSON has in place of a byte that is not UTF-8.
var replacement = []byte("\uFFFD")

// Doubtful reports whether the document of a valid entity or block may need a seal, because it may have lost bytes that
// are not UTF-8, or be nested too deep to read. It is quick.
func Doubtful(document []byte) bool {
	return bytes.Contains(document, replacement) || len(document) > 2*codec.MaxDepth-2 &&
		bytes.Count(document, []byte("{"))+bytes.Count(document, []byte("[")) >= codec.MaxDepth
}

// lostText reports whether a document has replaced bytes that its binary form holds.
func lostText(document, exact []byte) bool {
	return bytes.Count(document, replacement) > bytes.Count(exact, replacement)
}

// readable reports whether a document can be read as an element of a list.
func readable(document []byte) bool {
	_, err := codec.Canonical(nil, slices.Concat([]byte("["), document, []byte("]")))
	return err == nil
}

// seal returns a document with its seal: a digest of its components and meta as text, and then their binary form.
func seal(document, exact []byte) []byte {
	m, _ := split(document)
	sealed := append(binary.BigEndian.AppendUint64(nil, m.digest()), exact...)
	open := document[: len(document)-1 : len(document)-1]
	return fmt.Appendf(open, `,%q:"%s"}`, sealKey, base64.StdEncoding.EncodeToString(sealed))
}

// Sealed reports whether a document has a seal.
func Sealed(document []byte) bool {
	if !bytes.Contains(document, []byte(`"`+sealKey+`"`)) {
		return false
	}
	m, err := split(document)
	return err == nil && m.seal != nil
}

// members is a document taken apart. What it lacks is nil.
type members struct {
	components, meta, seal []byte
	// rest is an object of the others: an entity's UUID, or a block's position and cell.
	rest []byte
}

func split(document []byte) (m members, err error) {
	m.rest = []byte("{")
	err = codec.Members(document, func(key string, value []byte, _ int64) error {
		switch {
		case strings.EqualFold(key, "Components") && m.components == nil:
			m.components = value
		case strings.EqualFold(key, "Meta") && m.meta == nil:
			m.meta = value
		case key == sealKey:
			m.seal = value
		default:
			m.rest = append(append(append(codec.AppendString(m.rest, key), ':'), value...), ',')
		}
		return nil
	})
	m.rest = append(bytes.TrimSuffix(m.rest, []byte(",")), '}')
	return m, err
}

// digest does not depend on how the text was saved.
func (m *members) digest() uint64 {
	text, _ := codec.Canonical(nil, m.components)
	text, _ = codec.Canonical(append(text, ','), m.meta)
	return xxh3.Hash(text)
}

// unseal decodes the binary form in a seal. It refuses one whose document was edited, since the edit would be lost.
func unseal[T any](m *members, decode func(src []byte, transient bool) (T, error)) (value T, err error) {
	var text string
	_ = codec.String.DecodeStrict(m.seal, &text) // Anything else is too short.
	switch sealed, unread := base64.StdEncoding.DecodeString(text); {
	case unread != nil || len(sealed) < 8:
		err = errors.New("is damaged: it must be the base64 that an export wrote")
	case binary.BigEndian.Uint64(sealed) != m.digest():
		err = errors.New("is read in place of Components and Meta, which have been edited; remove it to have them read")
	default:
		value, err = decode(sealed[8:], true)
	}
	if err != nil {
		return value, &codec.Error{Path: sealKey, Cause: err.Error()}
	}
	return value, nil
}
