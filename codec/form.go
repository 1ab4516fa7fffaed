package codec

import (
	"encoding/binary"

	"github.com/go-json-experiment/json/jsontext"
)

// A form is JSON or binary. Both spell the same tree of objects, arrays and scalars, so a node is written once for
// the two, and data with no codec can pass from either to the other.
type form uint8

const (
	binaryForm form = iota
	jsonForm
)

// Each binary value starts with a tag. The numbers are stored: never change or reuse one.
const (
	tagEnd        = 0 // closes an array or object
	tagNull       = 1
	tagBool       = 2 // one byte, 0 or 1
	tagInt8       = 3 // numbers of fixed width are little-endian
	tagInt16      = 4
	tagInt32      = 5
	tagInt64      = 6
	tagUint8      = 7
	tagUint16     = 8
	tagUint32     = 9
	tagUint64     = 10
	tagFloat32    = 11
	tagFloat64    = 12
	tagDecimal    = 13 // a length, then a JSON number as it was written
	tagString     = 14 // a length, then bytes
	tagUUID       = 15 // 16 bytes
	tagUUIDBinary = 16 // 16 bytes, which JSON spells as an object
	tagInstant    = 17 // int64 seconds since 1970, then uint32 nanoseconds
	tagArray      = 18 // values, then tagEnd
	tagObject     = 19 // members (the key's length plus one, the key, a value), then tagEnd
)

// widths gives the bytes that follow each tag of fixed width.
var widths = [...]int{
	tagBool: 1, tagInt8: 1, tagInt16: 2, tagInt32: 4, tagInt64: 8, tagUint8: 1, tagUint16: 2, tagUint32: 4,
	tagUint64: 8, tagFloat32: 4, tagFloat64: 8, tagUUID: 16, tagUUIDBinary: 16, tagInstant: 12,
}

func (f form) null(dst []byte) []byte {
	if f == jsonForm {
		return append(dst, "null"...)
	}
	return append(dst, tagNull)
}

func (f form) boolean(dst []byte, v bool) []byte {
	switch {
	case f == jsonForm && v:
		return append(dst, "true"...)
	case f == jsonForm:
		return append(dst, "false"...)
	case v:
		return append(dst, tagBool, 1)
	default:
		return append(dst, tagBool, 0)
	}
}

func (f form) text(dst []byte, s string) []byte {
	if f == jsonForm {
		return AppendString(dst, s)
	}
	return appendSized(append(dst, tagString), s)
}

// AppendString appends s as a JSON string, spelt as [Canonical] spells it. Bytes that are not UTF-8 become U+FFFD.
func AppendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // the only error reports that replacement
	return dst
}

func appendSized(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

func (f form) open(dst []byte, k kind) []byte {
	switch {
	case f == jsonForm && k == kindObject:
		return append(dst, '{')
	case f == jsonForm:
		return append(dst, '[')
	case k == kindObject:
		return append(dst, tagObject)
	default:
		return append(dst, tagArray)
	}
}

func (f form) key(dst []byte, key string) []byte {
	if f == jsonForm {
		return append(AppendString(dst, key), ':')
	}
	return append(binary.AppendUvarint(dst, uint64(len(key))+1), key...)
}

// comma follows every member and element, the last included; close takes that one back.
func (f form) comma(dst []byte) []byte {
	if f == jsonForm {
		return append(dst, ',')
	}
	return dst
}

func (f form) close(dst []byte, k kind) []byte {
	if f == binaryForm {
		return append(dst, tagEnd)
	}
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	if k == kindObject {
		return append(dst, '}')
	}
	return append(dst, ']')
}
