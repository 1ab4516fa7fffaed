package codec

import (
	"errors"
	"math"
	"math/bits"
	"reflect"
	"strconv"
	"strings"
)

// The codecs of Go's basic types. An integer keeps every digit, may be written as 10.0 or 1e4, and is refused when
// out of range. A float is written in the shortest form that reads back to the same bits.
var (
	String  = newCodec[string](stringNode{})
	Boolean = newCodec[bool](boolNode{})
	Byte    = numeric[int8]()
	Short   = numeric[int16]()
	Integer = numeric[int32]()
	Long    = numeric[int64]()
	Int     = numeric[int]()
	Float   = numeric[float32]()
	Double  = numeric[float64]()
)

// Path is the codec of a file's path, which it keeps as written.
var Path = String.With(Check(func(path string) error {
	if strings.ContainsRune(path, 0) {
		return errors.New("must be a path, which cannot hold a NUL character")
	}
	return nil
}))

type stringNode struct{ leaf }

func (stringNode) encode(dst []byte, f form, p addr, _ Unknown) []byte {
	return f.text(dst, *as[string](p))
}

func (stringNode) decode(r *reader, p addr) (Unknown, error) {
	text, err := r.text()
	if s := as[string](p); *s != string(text) { // a value that equals its default is not allocated again
		*s = string(text)
	}
	return nil, err
}

func (stringNode) schema([]node) Schema { return Schema{"type": "string"} }

type boolNode struct{ leaf }

func (boolNode) encode(dst []byte, f form, p addr, _ Unknown) []byte {
	return f.boolean(dst, *as[bool](p))
}

func (boolNode) decode(r *reader, p addr) (_ Unknown, err error) {
	*as[bool](p), err = r.boolean()
	return nil, err
}

func (boolNode) schema([]node) Schema { return Schema{"type": "boolean"} }
func (boolNode) layout() *template    { return scalarTemplate(tagBool) }

func numeric[T any]() Codec[T] { return newCodec[T](numericNode(reflect.TypeFor[T]())) }

// numericNode returns the node of an integer or float type.
func numericNode(t reflect.Type) node {
	step := byte(bits.TrailingZeros(uint(t.Size())))
	largest := uint64(math.MaxUint64) >> (64 - t.Bits())
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return &integerNode{word: word{tag: tagInt8 + step}, below: largest/2 + 1, above: largest / 2}
	case zero.CanUint():
		return &integerNode{word: word{tag: tagUint8 + step}, above: largest}
	case t.Kind() == reflect.Float32:
		return &floatNode{word{tag: tagFloat32}}
	default:
		return &floatNode{word{tag: tagFloat64}}
	}
}

// A word is a number in memory, which it moves as bits so that a NaN keeps its payload.
type word struct {
	leaf
	tag byte
}

func (w *word) load(p addr) number {
	switch widths[w.tag] {
	case 8:
		return number{tag: w.tag, bits: *as[uint64](p)}
	case 4:
		return number{tag: w.tag, bits: uint64(*as[uint32](p))}
	case 2:
		return number{tag: w.tag, bits: uint64(*as[uint16](p))}
	default:
		return number{tag: w.tag, bits: uint64(*as[uint8](p))}
	}
}

func (w *word) store(p addr, v uint64) {
	switch widths[w.tag] {
	case 8:
		*as[uint64](p) = v
	case 4:
		*as[uint32](p) = uint32(v)
	case 2:
		*as[uint16](p) = uint16(v)
	default:
		*as[uint8](p) = uint8(v)
	}
}

func (w *word) encode(dst []byte, f form, p addr, _ Unknown) []byte { return f.number(dst, w.load(p)) }
func (w *word) layout() *template                                   { return scalarTemplate(w.tag) }

type integerNode struct {
	word
	below, above uint64 // the magnitudes of the least and the greatest value
}

func (n *integerNode) decode(r *reader, p addr) (Unknown, error) {
	start := r.pos
	got, err := r.number("a whole number")
	if err != nil {
		return nil, err
	}
	if got.tag == n.tag {
		n.store(p, got.bits)
		return nil, nil
	}
	if !got.finite() {
		return nil, errorAt(start, "must be a whole number, got %v", got)
	}
	s := scale(got.decimal(), 0)
	v, ok := s.within(n.below, n.above)
	switch {
	case s.fraction:
		return nil, errorAt(start, "must be a whole number, got %v", got)
	case !ok:
		return nil, errorAt(start, "out of range: must be from %d to %d, got %v", int64(-n.below), n.above, got)
	}
	n.store(p, v)
	return nil, nil
}

func (n *integerNode) schema([]node) Schema {
	return Schema{"type": "integer", "minimum": int64(-n.below), "maximum": n.above}
}

type floatNode struct{ word }

func (n *floatNode) decode(r *reader, p addr) (Unknown, error) {
	start := r.pos
	got, err := r.floatOrName()
	if err != nil {
		return nil, err
	}
	if got.tag == n.tag {
		n.store(p, got.bits)
		return nil, nil
	}
	v, err := strconv.ParseFloat(got.decimal(), 8*widths[n.tag])
	if r.form == jsonForm && (err != nil || math.IsNaN(v) || math.IsInf(v, 0)) {
		return nil, errorAt(start, "must be a finite number in the range of a %d-bit float, got %v",
			8*widths[n.tag], got)
	}
	if n.tag == tagFloat32 {
		*as[float32](p) = float32(v)
	} else {
		*as[float64](p) = v
	}
	return nil, nil
}

// floatOrName consumes a number, or one of the strings that stand in JSON for a number that is not finite.
func (r *reader) floatOrName() (number, error) {
	if r.peek() == kindString {
		ahead := *r
		if name, _ := ahead.text(); view(name) == "NaN" || strings.TrimPrefix(view(name), "-") == "Infinity" {
			r.pos = ahead.pos
			return number{tag: tagDecimal, text: name}, nil
		}
	}
	return r.number(kindNames[kindNumber])
}

func (n *floatNode) validate(p addr) error {
	if v := n.load(p); !v.finite() {
		return errorAt(0, "must be a finite number, got %v", v)
	}
	return nil
}

func (*floatNode) schema([]node) Schema { return Schema{"type": "number"} }
