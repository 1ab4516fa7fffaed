package codec

import "encoding/binary"

// A template is the binary form of a type whose values all have one layout: constant tags and keys, with a hole for
// each scalar. Writing is a copy and a store for each hole, and reading is a comparison and a load for each, so the
// names that let a type evolve cost next to nothing. Input that does not match goes the general way.
type template struct {
	bytes []byte // zero in the holes
	mask  []byte // the bits of bytes that every value has
	holes []hole
}

type hole struct {
	at     int // in the binary form
	width  int
	offset uintptr // in memory
}

// fixedLayout is a node that may have a template.
type fixedLayout interface{ layout() *template }

func scalarTemplate(tag byte) *template {
	t, width := new(template), widths[tag]
	t.constant([]byte{tag})
	t.holes = []hole{{at: 1, width: width}}
	t.bytes = append(t.bytes, make([]byte, width)...)
	t.mask = append(t.mask, make([]byte, width)...)
	if tag == tagBool {
		t.mask[1] = 0xfe // only 0 and 1 may be stored in a bool
	}
	return t
}

func (t *template) constant(b []byte) {
	t.bytes = append(t.bytes, b...)
	for range b {
		t.mask = append(t.mask, 0xff)
	}
}

// embed appends the template of a value that lies at offset.
func (t *template) embed(inner *template, offset uintptr) {
	for _, h := range inner.holes {
		t.holes = append(t.holes, hole{at: len(t.bytes) + h.at, width: h.width, offset: offset + h.offset})
	}
	t.bytes = append(t.bytes, inner.bytes...)
	t.mask = append(t.mask, inner.mask...)
}

func (t *template) write(dst []byte, p addr) []byte {
	dst = append(dst, t.bytes...)
	out := dst[len(dst)-len(t.bytes):]
	for _, h := range t.holes {
		switch b, v := out[h.at:], plus(p, h.offset); h.width {
		case 8:
			binary.LittleEndian.PutUint64(b, *as[uint64](v))
		case 4:
			binary.LittleEndian.PutUint32(b, *as[uint32](v))
		case 2:
			binary.LittleEndian.PutUint16(b, *as[uint16](v))
		case 1:
			b[0] = *as[uint8](v)
		default:
			*(*[16]byte)(b) = *as[[16]byte](v)
		}
	}
	return dst
}

// read fills the value at p if src starts with the template, and otherwise changes nothing.
func (t *template) read(src []byte, p addr) bool {
	ok := t.matches(src)
	if ok {
		t.load(src, p)
	}
	return ok
}

// load fills the value at p from src, which is known to match.
func (t *template) load(src []byte, p addr) {
	for _, h := range t.holes {
		switch b, v := src[h.at:], plus(p, h.offset); h.width {
		case 8:
			*as[uint64](v) = binary.LittleEndian.Uint64(b)
		case 4:
			*as[uint32](v) = binary.LittleEndian.Uint32(b)
		case 2:
			*as[uint16](v) = binary.LittleEndian.Uint16(b)
		case 1:
			*as[uint8](v) = b[0]
		default:
			*as[[16]byte](v) = [16]byte(b)
		}
	}
}

func (t *template) matches(src []byte) bool {
	n := len(t.bytes)
	if len(src) < n {
		return false
	}
	src, want, mask, le := src[:n:n], t.bytes[:n:n], t.mask[:n:n], binary.LittleEndian
	var differs uint64
	if n < 8 {
		for i := range src {
			differs |= uint64(src[i]&mask[i] ^ want[i])
		}
		return differs == 0
	}
	for i := 0; i < n-8; i += 8 {
		differs |= le.Uint64(src[i:i+8])&le.Uint64(mask[i:i+8]) ^ le.Uint64(want[i:i+8])
	}
	return differs|(le.Uint64(src[n-8:])&le.Uint64(mask[n-8:])^le.Uint64(want[n-8:])) == 0
}

// count returns how many values that match the template src starts with.
func (t *template) count(src []byte) int {
	n := 0
	for ; t.matches(src); n++ {
		src = src[len(t.bytes):]
	}
	return n
}
