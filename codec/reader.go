package codec

import (
	"encoding/binary"
	"strings"
)

// MaxDepth is how deeply the arrays and objects of one JSON value may nest.
const MaxDepth = 128

// maxBinaryDepth is far above MaxDepth, so that whatever came in, and whatever game code wrapped it in, loads again.
const maxBinaryDepth = 4096

// A kind is one of the six sorts of JSON value.
type kind uint8

const (
	kindInvalid kind = iota
	kindNull
	kindBool
	kindNumber
	kindString
	kindArray
	kindObject
)

var kindNames = [...]string{"a value", "null", "true or false", "a number", "a string", "an array", "an object"}

// kinds gives the kind of a value from its first byte, in each form.
var kinds = [2][256]kind{
	binaryForm: {
		tagNull: kindNull, tagBool: kindBool, tagArray: kindArray, tagObject: kindObject, tagUUIDBinary: kindObject,
		tagInt8: kindNumber, tagInt16: kindNumber, tagInt32: kindNumber, tagInt64: kindNumber,
		tagUint8: kindNumber, tagUint16: kindNumber, tagUint32: kindNumber, tagUint64: kindNumber,
		tagFloat32: kindNumber, tagFloat64: kindNumber, tagDecimal: kindNumber,
		tagString: kindString, tagUUID: kindString, tagInstant: kindString,
	},
	jsonForm: {
		'n': kindNull, 't': kindBool, 'f': kindBool, '"': kindString, '[': kindArray, '{': kindObject,
		'-': kindNumber, '0': kindNumber, '1': kindNumber, '2': kindNumber, '3': kindNumber, '4': kindNumber,
		'5': kindNumber, '6': kindNumber, '7': kindNumber, '8': kindNumber, '9': kindNumber,
	},
}

// A reader is a cursor over one value in either form. A copy of it looks ahead without moving the original.
// Bytes that it returns may be part of src.
type reader struct {
	src        []byte
	pos        int
	depth      int
	form       form
	opened     bool // the last thing read opened an array or object, so no comma is due
	validating bool
	strict     bool
	current    bool     // refuse data from a newer build
	members    []member // scratch for copyObject: a stack, with a run for each open object
}

func (r *reader) errorf(format string, args ...any) error { return errorAt(r.pos, format, args...) }

// peek moves to the next value and returns its kind.
func (r *reader) peek() kind {
	if r.form == jsonForm {
		r.skipSpace()
	}
	if r.pos == len(r.src) {
		return kindInvalid
	}
	return kinds[r.form][r.src[r.pos]]
}

// at reports whether the input is binary and the next value has this tag.
func (r *reader) at(tag byte) bool {
	return r.form == binaryForm && r.pos < len(r.src) && r.src[r.pos] == tag
}

// expected refuses the next value for not being what is wanted.
func (r *reader) expected(want string) error {
	k, start := r.peek(), r.pos
	if k == kindInvalid {
		return r.unexpected(want)
	}
	got := kindNames[k]
	if r.form == jsonForm && k != kindArray && k != kindObject {
		if err := r.skip(); err != nil {
			return err
		}
		got = clipped(string(r.src[start:r.pos]))
	}
	return errorAt(start, "must be %s, got %s", want, got)
}

func (r *reader) finish() error {
	if r.peek(); r.pos < len(r.src) {
		return r.unexpected("nothing more after the value")
	}
	return nil
}

// take consumes n bytes of binary input.
func (r *reader) take(n uint64) ([]byte, error) {
	if left := len(r.src) - r.pos; n > uint64(left) {
		return nil, r.errorf("unexpected end of input: %d bytes are declared and %d are left", n, left)
	}
	b := r.src[r.pos : r.pos+int(n)]
	r.pos += int(n)
	return b, nil
}

func (r *reader) length() (uint64, error) {
	n, size := binary.Uvarint(r.src[r.pos:])
	if size <= 0 {
		return 0, r.unexpected("a length")
	}
	r.pos += size
	return n, nil
}

// payload consumes a binary scalar, whose tag peek has accepted, and returns what follows the tag.
func (r *reader) payload() ([]byte, error) {
	tag := r.src[r.pos]
	r.pos++
	if tag != tagString && tag != tagDecimal {
		return r.take(uint64(widths[tag]))
	}
	return r.sized()
}

// sized consumes a length and that many bytes.
func (r *reader) sized() ([]byte, error) {
	n, err := r.length()
	if err != nil {
		return nil, err
	}
	return r.take(n)
}

// null consumes the null that peek has found.
func (r *reader) null() error {
	if r.form == jsonForm {
		return r.word("null")
	}
	r.pos++
	return nil
}

func (r *reader) boolean() (bool, error) {
	switch {
	case r.peek() != kindBool:
		return false, r.expected(kindNames[kindBool])
	case r.form == binaryForm:
		b, err := r.payload()
		return err == nil && b[0] != 0, err
	case r.src[r.pos] == 't':
		return true, r.word("true")
	default:
		return false, r.word("false")
	}
}

func (r *reader) text() ([]byte, error) {
	if r.peek() != kindString {
		return nil, r.expected(kindNames[kindString])
	}
	if r.form == jsonForm {
		return r.jsonString()
	}
	tag := r.src[r.pos]
	b, err := r.payload()
	switch {
	case err != nil || tag == tagString:
		return b, err
	case tag == tagUUID:
		return appendUUID(nil, (*[16]byte)(b)), nil
	default:
		return appendInstant(nil, instantFrom(b)), nil
	}
}

// open enters an array or object.
func (r *reader) open(k kind) error {
	if r.peek() != k {
		return r.expected(kindNames[k])
	}
	if r.at(tagUUIDBinary) {
		return r.errorf("must be an object, got a UUID")
	}
	if err := r.descend(); err != nil {
		return err
	}
	r.pos++
	r.opened = true
	return nil
}

func (r *reader) descend() error {
	limit := maxBinaryDepth
	if r.form == jsonForm {
		limit = MaxDepth
	}
	if r.depth >= limit {
		return r.errorf("nested too deep: the limit is %d levels", limit)
	}
	r.depth++
	return nil
}

// more moves to the next element or member of the open array or object, or else leaves it.
func (r *reader) more(k kind) (bool, error) {
	if r.form == jsonForm {
		return r.jsonMore(k)
	}
	if r.at(tagEnd) {
		r.pos++
		r.depth--
		return false, nil
	}
	return true, nil
}

// key consumes the key that more has found.
func (r *reader) key() ([]byte, error) {
	if r.form == jsonForm {
		return r.jsonKey()
	}
	n, err := r.length()
	if err != nil {
		return nil, err
	}
	return r.take(n - 1)
}

// eachElement reads an array. visit must consume one value.
func (r *reader) eachElement(visit func(i int) error) error {
	if err := r.open(kindArray); err != nil {
		return err
	}
	for i := 0; ; i++ {
		if more, err := r.more(kindArray); !more {
			return err
		}
		if err := visit(i); err != nil {
			return err
		}
	}
}

// eachMember reads an object. visit gets a key, valid while src is, and its offset; it must consume one value.
func (r *reader) eachMember(visit func(key string, offset int) error) error {
	if err := r.open(kindObject); err != nil {
		return err
	}
	return r.restOfMembers(visit)
}

// restOfMembers is eachMember for an object that is already open.
func (r *reader) restOfMembers(visit func(key string, offset int) error) error {
	for {
		if more, err := r.more(kindObject); !more {
			return err
		}
		offset := r.pos
		key, err := r.key()
		if err != nil {
			return err
		}
		if err := visit(view(key), offset); err != nil {
			return err
		}
	}
}

// skip consumes one value, checking only its syntax.
func (r *reader) skip() (err error) {
	switch k := r.peek(); {
	case k == kindInvalid:
		err = r.unexpected(kindNames[k])
	case k == kindArray:
		err = r.eachElement(func(int) error { return r.skip() })
	case k == kindObject && !r.at(tagUUIDBinary):
		err = r.eachMember(func(string, int) error { return r.skip() })
	case r.form == binaryForm:
		_, err = r.payload()
	case k == kindNull:
		err = r.null()
	case k == kindBool:
		_, err = r.boolean()
	case k == kindNumber:
		_, err = r.number("")
	default:
		_, err = r.text()
	}
	return err
}

// find looks ahead in the object that comes next, and returns a reader at the value of key, in any letter case.
// It takes a malformed object for one without the key, and leaves the complaint to whoever reads it.
func (r *reader) find(key string) (reader, bool) {
	ahead := *r
	if ahead.open(kindObject) != nil {
		return ahead, false
	}
	for {
		if more, _ := ahead.more(kindObject); !more {
			return ahead, false
		}
		name, err := ahead.key()
		if err == nil && strings.EqualFold(view(name), key) {
			ahead.peek()
			return ahead, true
		}
		if err != nil || ahead.skip() != nil {
			return ahead, false
		}
	}
}
