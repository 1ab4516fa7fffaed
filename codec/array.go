package codec

import (
	"encoding/binary"
	"reflect"

	"github.com/zeebo/xxh3"
)

// The codecs of the usual arrays.
var (
	DoubleArray = Array(Double)
	FloatArray  = Array(Float)
	IntArray    = Array(Integer)
	LongArray   = Array(Long)
	StringArray = Array(String)
)

// Array returns the codec of a slice. A nil slice is written as an empty array, and an empty array is read as nil.
func Array[T any](element Codec[T]) Codec[[]T] {
	return Codec[[]T]{arrayShape(reflect.TypeFor[[]T](), element.shape())}
}

func arrayShape(t reflect.Type, element *shape) *shape {
	return newShape(t, &arrayNode{typ: t, element: element, stride: element.typ.Size(), fixed: t.Kind() == reflect.Array})
}

// An arrayNode is the node of a slice, or of a Go array.
type arrayNode struct {
	typ     reflect.Type
	element *shape
	stride  uintptr
	fixed   bool
}

// A run is the elements of one slice or array.
type run struct {
	first  addr
	stride uintptr
	len    int
}

func (e run) at(i int) addr { return plus(e.first, uintptr(i)*e.stride) }

func (n *arrayNode) elements(p addr) run {
	if n.fixed {
		return run{p, n.stride, n.typ.Len()}
	}
	first, length := elementsOf(p)
	return run{first, n.stride, length}
}

func (n *arrayNode) layout() *template {
	const maxTemplated = 64 // elements; a template is as large as its value
	if !n.fixed || n.element.template == nil || n.typ.Len() > maxTemplated {
		return nil
	}
	t := new(template)
	t.constant([]byte{tagArray})
	for i := range n.typ.Len() {
		t.embed(n.element.template, uintptr(i)*n.stride)
	}
	t.constant([]byte{tagEnd})
	return t
}

func (n *arrayNode) encode(dst []byte, f form, p addr, kept Unknown) []byte {
	elements := n.elements(p)
	inner := n.reunite(elements, kept)
	dst = f.open(dst, kindArray)
	for i := range elements.len {
		var own Unknown
		if inner != nil {
			own = inner[i]
		}
		dst = f.comma(n.element.encode(dst, f, elements.at(i), own))
	}
	return f.close(dst, kindArray)
}

// fingerprint digests the known fields of an element.
func (n *arrayNode) fingerprint(p addr) uint64 {
	return xxh3.Hash(n.element.encode(nil, binaryForm, p, nil))
}

// reunite returns the Unknown of each element. The slice may have been edited since it was decoded, so an Unknown
// goes to the element that is unchanged and in place; or else to one that is unchanged but has moved; or else to a
// changed element at the old index.
func (n *arrayNode) reunite(elements run, kept Unknown) []Unknown {
	if len(kept) == 0 {
		return nil
	}
	was, moved := map[int]entry{}, map[uint64][]int{}
	printOf := func(e entry) uint64 { return binary.BigEndian.Uint64([]byte(e.key[8:])) }
	inner, prints, matched := make([]Unknown, elements.len), make([]uint64, elements.len), make([]bool, elements.len)
	for i := range prints {
		prints[i] = n.fingerprint(elements.at(i))
	}
	for _, e := range kept.unpack() {
		if e.role != roleInner || len(e.key) != 16 {
			continue
		}
		i := int(binary.BigEndian.Uint64([]byte(e.key)))
		if 0 <= i && i < elements.len && prints[i] == printOf(e) {
			inner[i], matched[i] = e.body, true
		} else {
			was[i], moved[printOf(e)] = e, append(moved[printOf(e)], i)
		}
	}
	for i, print := range prints {
		if from := moved[print]; !matched[i] && len(from) > 0 {
			inner[i], matched[i], moved[print] = was[from[0]].body, true, from[1:]
			delete(was, from[0])
		}
	}
	for i := range inner {
		if !matched[i] {
			inner[i] = was[i].body
		}
	}
	return inner
}

// keep packs what the elements did not know. Once one has an Unknown all get an entry, keyed by index and
// fingerprint, so that an element with none is not mistaken for a changed neighbour.
func (n *arrayNode) keep(elements run, inner map[int]Unknown) (Unknown, error) {
	if len(inner) == 0 {
		return nil, nil
	}
	es := make(entries, elements.len)
	for i := range es {
		key := binary.BigEndian.AppendUint64(make([]byte, 0, 16), uint64(i))
		key = binary.BigEndian.AppendUint64(key, n.fingerprint(elements.at(i)))
		es[i] = entry{role: roleInner, key: view(key), body: inner[i]}
	}
	return es.pack()
}

func (n *arrayNode) decode(r *reader, p addr) (Unknown, error) {
	v, start, count := valueAt(n.typ, p), r.pos, 0
	if !n.fixed {
		v.SetZero()
	}
	var inner map[int]Unknown
	err := r.eachElement(func(i int) error {
		if count++; n.fixed && i >= v.Len() {
			return r.skip()
		} else if !n.fixed {
			v.Grow(1)
			v.SetLen(count)
			n.element.fill(n.elements(p).at(i))
		}
		kept, err := n.element.read(r, n.elements(p).at(i))
		if err != nil {
			return underIndex(err, i)
		}
		if kept != nil {
			if inner == nil {
				inner = map[int]Unknown{}
			}
			inner[i] = kept
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if count != v.Len() {
		return nil, errorAt(start, "must have %d elements, got %d", v.Len(), count)
	}
	return n.keep(n.elements(p), inner)
}

func (n *arrayNode) validate(p addr) error {
	elements := n.elements(p)
	for i := range elements.len {
		if err := n.element.check(elements.at(i)); err != nil {
			return underIndex(err, i)
		}
	}
	return nil
}

func (n *arrayNode) detach(p addr) {
	if v := valueAt(n.typ, p); !n.fixed && !v.IsNil() {
		clone := reflect.MakeSlice(n.typ, v.Len(), v.Len())
		reflect.Copy(clone, v)
		v.Set(clone)
	}
	if !n.element.flat {
		elements := n.elements(p)
		for i := range elements.len {
			n.element.detach(elements.at(i))
		}
	}
}

func (n *arrayNode) schema(open []node) Schema {
	s := Schema{"type": "array", "items": n.element.describe(open)}
	if n.fixed {
		s["minItems"], s["maxItems"] = n.typ.Len(), n.typ.Len()
	}
	return s
}
