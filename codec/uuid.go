package codec

import (
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/google/uuid"
)

// The codecs of a UUID. Each reads the other's form too. [As] fits them to any type made of 16 bytes.
var (
	// UUIDString writes the usual 36 characters, in lower case, and reads any case.
	UUIDString = newCodec[uuid.UUID](uuidNode{tag: tagUUID})
	// UUIDBinary writes {"$binary": "<the 16 bytes in base64>", "$type": "04"}.
	UUIDBinary = newCodec[uuid.UUID](uuidNode{tag: tagUUIDBinary})
)

type uuidNode struct {
	leaf
	tag byte
}

func (n uuidNode) layout() *template { return scalarTemplate(n.tag) }

func (n uuidNode) encode(dst []byte, f form, p addr, _ Unknown) []byte {
	switch id := as[[16]byte](p); {
	case f == binaryForm:
		return append(append(dst, n.tag), id[:]...)
	case n.tag == tagUUID:
		return append(appendUUID(append(dst, '"'), id), '"')
	default:
		return appendUUIDObject(dst, id)
	}
}

func appendUUID(dst []byte, id *[16]byte) []byte {
	for _, group := range [...][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, id[10:])
}

func appendUUIDObject(dst []byte, id *[16]byte) []byte {
	dst = base64.StdEncoding.AppendEncode(append(dst, `{"$binary":"`...), id[:])
	return append(dst, `","$type":"04"}`...)
}

func (uuidNode) decode(r *reader, p addr) (Unknown, error) {
	id, start := as[[16]byte](p), r.pos
	switch k := r.peek(); {
	case r.at(tagUUID) || r.at(tagUUIDBinary):
		b, err := r.payload()
		copy(id[:], b)
		return nil, err
	case k == kindObject:
		return nil, readUUIDObject(r, id)
	case k != kindString:
		return nil, r.expected("a UUID")
	}
	text, err := r.text()
	if err != nil {
		return nil, err
	}
	if *id, err = uuid.ParseBytes(text); err != nil || len(text) != 36 {
		return nil, errorAt(start, "must be a UUID (hex digits in groups of 8-4-4-4-12), got %s", quoted(view(text)))
	}
	return nil, nil
}

func readUUIDObject(r *reader, id *[16]byte) error {
	start := r.pos
	var sawBinary, sawType bool
	err := r.eachMember(func(key string, offset int) error {
		text, err := r.text()
		isBinary, isType := strings.EqualFold(key, "$binary"), strings.EqualFold(key, "$type")
		switch {
		case !isBinary && !isType:
			return unknownName(offset, "key", key, []string{"$binary", "$type"})
		case err != nil:
			return underKey(err, key)
		case isBinary && sawBinary, isType && sawType:
			return duplicateKey(offset, key)
		case isType && view(text) != "04" && view(text) != "4":
			return underKey(errorAt(offset, `must be "04", the type of a UUID, got %s`, quoted(view(text))), key)
		case isType:
			sawType = true
			return nil
		}
		b, err := base64.StdEncoding.AppendDecode(nil, text)
		if err != nil || len(b) != len(id) {
			err = errorAt(offset, "must be the 16 bytes of a UUID in base64, got %s", quoted(view(text)))
			return underKey(err, key)
		}
		*id, sawBinary = [16]byte(b), true
		return nil
	})
	if err == nil && !sawBinary {
		return errorAt(start, `must be a UUID, but the key "$binary" is missing`)
	}
	return err
}

func (n uuidNode) schema([]node) Schema {
	if n.tag == tagUUID {
		return Schema{"type": "string", "format": "uuid"}
	}
	return Schema{"type": "object", "required": []string{"$binary"}, "properties": Schema{
		"$binary": Schema{"type": "string", "contentEncoding": "base64", "minLength": 24, "maxLength": 24},
		"$type":   Schema{"const": "04"},
	}}
}
