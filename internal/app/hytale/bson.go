package hytale

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/worldmesh/worldmesh/codec"
)

// maxDepth is the deepest nesting in an entity or a block's components.
const maxDepth = 128

var errBSON = errors.New("the BSON is damaged: a length is wrong")

// cutElement is the library's reader, which panics on lengths so large that they overflow.
func cutElement(src []byte) (key string, value bsoncore.Value, rest []byte, ok bool) {
	defer func() { ok = recover() == nil && ok }()
	element, rest, ok := bsoncore.ReadElement(src)
	if !ok || element.Validate() != nil {
		return "", value, nil, false
	}
	return element.Key(), element.Value(), rest, true
}

// each visits the members of a document, or the elements of an array. It puts their keys before visit's errors.
func each(v bsoncore.Value, kind bsoncore.Type, visit func(key string, v bsoncore.Value) error) error {
	if v.Type != kind {
		return fmt.Errorf("must be of type %v, got %v", kind, v.Type)
	}
	if length, _, _ := bsoncore.ReadLength(v.Data); int(length) != len(v.Data) || length < 5 || v.Data[length-1] != 0 {
		return errBSON
	}
	for rest := v.Data[4 : len(v.Data)-1]; len(rest) > 0; {
		key, value, after, ok := cutElement(rest)
		if !ok {
			return errBSON
		}
		if err := visit(key, value); err != nil {
			if kind == bsoncore.TypeArray {
				key = "[" + key + "]"
			}
			return codec.AsError(err).Within(0, key)
		}
		rest = after
	}
	return nil
}

// readers holds what to do with each known member of a document.
type readers map[string]func(bsoncore.Value) error

// read passes each known member to its reader, once at most, and the keys of the others to other.
func (r readers) read(document bsoncore.Value, other func(key string) error) error {
	seen := make(map[string]bool, len(r))
	return each(document, bsoncore.TypeEmbeddedDocument, func(key string, v bsoncore.Value) error {
		switch {
		case r[key] == nil:
			return other(key)
		case seen[key]:
			return errors.New("is given twice")
		}
		seen[key] = true
		return r[key](v)
	})
}

// only returns the reader of a document that may have no members but the known ones.
func only(r readers) func(bsoncore.Value) error {
	return func(document bsoncore.Value) error {
		return r.read(document, func(string) error {
			return errors.New("is unknown: the file is of a later version of the game than this build reads")
		})
	}
}

func intoInt(n *int64) func(bsoncore.Value) error {
	return func(v bsoncore.Value) (_ error) {
		var ok bool
		if *n, ok = v.AsInt64OK(); !ok {
			return fmt.Errorf("must be a number, got %v", v.Type)
		}
		return nil
	}
}

func intoBytes(data *[]byte) func(bsoncore.Value) error {
	return func(v bsoncore.Value) error {
		var ok bool
		if _, *data, ok = v.BinaryOK(); !ok {
			return fmt.Errorf("must be binary, got %v", v.Type)
		}
		return nil
	}
}

// appendJSON appends a value as the game writes it in its JSON files.
func appendJSON(dst []byte, v bsoncore.Value, depth int) ([]byte, error) {
	switch v.Type {
	case bsoncore.TypeEmbeddedDocument, bsoncore.TypeArray:
		return appendMembers(dst, v, depth)
	case bsoncore.TypeString:
		if text, ok := v.StringValueOK(); ok {
			return appendText(dst, text)
		}
		return nil, errBSON
	case bsoncore.TypeDouble:
		return appendDouble(dst, v.Double())
	case bsoncore.TypeInt32, bsoncore.TypeInt64:
		return strconv.AppendInt(dst, v.AsInt64(), 10), nil
	case bsoncore.TypeBoolean:
		return strconv.AppendBool(dst, v.Boolean()), nil
	case bsoncore.TypeNull:
		return append(dst, "null"...), nil
	case bsoncore.TypeBinary:
		if subtype, data, ok := v.BinaryOK(); ok {
			dst = base64.StdEncoding.AppendEncode(append(dst, `{"$binary":"`...), data)
			return fmt.Appendf(dst, `","$type":"%02X"}`, subtype), nil
		}
		return nil, errBSON
	}
	return nil, fmt.Errorf("has the BSON type %v, which the game is not known to write", v.Type)
}

func appendMembers(dst []byte, v bsoncore.Value, depth int) ([]byte, error) {
	if depth == maxDepth {
		return nil, fmt.Errorf("is nested too deep: the limit is %d levels", maxDepth)
	}
	brackets := "{}"
	if v.Type == bsoncore.TypeArray {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	start := len(dst)
	err := each(v, v.Type, func(key string, member bsoncore.Value) (err error) {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if v.Type != bsoncore.TypeArray {
			if dst, err = appendText(dst, key); err != nil {
				return err
			}
			dst = append(dst, ':')
		}
		if dst, err = appendJSON(dst, member, depth+1); len(dst) > maxDocumentBytes {
			return fmt.Errorf("is too large: the limit is %d MiB of JSON", maxDocumentBytes>>20)
		}
		return err
	})
	return append(dst, brackets[1]), err
}

// maxDocumentBytes leaves room for JSON being longer than the most that an entity may take.
const maxDocumentBytes = 4 << 20

func appendText(dst []byte, text string) ([]byte, error) {
	if !utf8.ValidString(text) {
		return nil, fmt.Errorf("must be UTF-8, got %.40q", text)
	}
	return codec.AppendString(dst, text), nil
}

// appendDouble keeps the point in a whole number, since that tells a double from an integer.
func appendDouble(dst []byte, x float64) ([]byte, error) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil, fmt.Errorf("must be a finite number, got %v", x)
	}
	start, format := len(dst), byte('f')
	if size := math.Abs(x); size >= 1e21 || size != 0 && size < 1e-6 {
		format = 'e'
	}
	if dst = strconv.AppendFloat(dst, x, format, -1, 64); !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst, nil
}
