package codec

import "reflect"

// The codecs of the usual arrays.
var (
	DoubleArray = Array(Double)
	FloatArray  = Array(Float)
	IntArray    = Array(Integer)
	LongArray   = Array(Long)
	StringArray = Array(String)
)

// Array returns the codec of a slice. A nil slice is written as an empty array, and an empty array is read as nil.
func Array[T any](element Codec[T]) Codec[[]T] { return wrap[[]T](element, arrayShape) }

func arrayShape(t reflect.Type, element *shape) *shape {
	n := &arrayNode{typ: t, element: element, stride: element.typ.Size(), fixed: t.Kind() == reflect.Array}
	return newShape(t, n)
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
	return f.close(n.encodeElements(f.open(dst, kindArray), f, p, kept), kindArray)
}

func (n *arrayNode) encodeElements(dst []byte, f form, p addr, kept Unknown) []byte {
	elements := n.elements(p)
	var inner []Unknown
	if len(kept) > 0 {
		inner = n.reunite(elements, kept)
	}
	for i := range elements.len {
		var own Unknown
		if inner != nil {
			own = inner[i]
		}
		dst = f.comma(n.element.encode(dst, f, elements.at(i), own))
	}
	return dst
}

// readTemplated reads a binary array whose elements all match their template, into a slice of just that length.
func (n *arrayNode) readTemplated(r *reader, p addr) bool {
	t := n.element.template
	if t == nil || n.fixed || !r.at(tagArray) {
		return false
	}
	src := r.src[r.pos+1:]
	count, size := t.count(src), len(t.bytes)
	if end := count * size; end == len(src) || src[end] != tagEnd {
		return false
	}
	v := valueAt(n.typ, p)
	v.SetZero()
	v.Grow(count)
	v.SetLen(count)
	elements := n.elements(p)
	for i := range count {
		n.element.fill(elements.at(i))
		t.load(src[i*size:], elements.at(i))
	}
	r.pos += count*size + 2
	return true
}

func (n *arrayNode) decode(r *reader, p addr) (Unknown, error) {
	if n.readTemplated(r, p) {
		return nil, nil
	}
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
	if !n.element.shallow {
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
