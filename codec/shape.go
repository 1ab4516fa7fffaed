package codec

import (
	"reflect"
	"sync"
)

// A node knows one kind of value. Each method takes the address of such a value.
type node interface {
	encode(dst []byte, f form, p addr, kept Unknown) []byte
	// decode reads over the value at p, which holds the default and shares no memory.
	decode(r *reader, p addr) (Unknown, error)
	validate(p addr) error
	// detach turns a copy made by assignment into a deep one.
	detach(p addr)
	schema(open []node) Schema
}

// leaf supplies the methods that a node with nothing inside it leaves empty.
type leaf struct{}

func (leaf) validate(addr) error { return nil }
func (leaf) detach(addr)         {}

// A shape is a codec without its type parameter: a node, and what is common to all nodes.
type shape struct {
	node
	typ      reflect.Type
	def      addr // never written through
	zeroDef  bool
	flat     bool
	nullable bool // null is one of its values, and does not stand for the default
	shallow  bool // assignment already makes a deep copy
	rules    []rule
	template *template // nil unless every value has the same binary layout
	// members is what [WithMembers] was given.
	members func() map[string]any
}

func newShape(t reflect.Type, n node) *shape {
	s := &shape{node: n, typ: t, def: reflect.New(t).UnsafePointer(), zeroDef: true}
	s.flat, s.shallow = madeOf(t, false), madeOf(t, true)
	if n, ok := n.(fixedLayout); ok {
		s.template = n.layout()
	}
	return s
}

func newCodec[T any](n node) Codec[T] { return Codec[T]{newShape(reflect.TypeFor[T](), n)} }

func (s *shape) withDefault(def addr) *shape {
	with := *s
	with.def, with.zeroDef = def, valueAt(s.typ, def).IsZero()
	return &with
}

// fill gives the zeroed memory at p the default.
func (s *shape) fill(p addr) {
	if !s.zeroDef {
		valueAt(s.typ, p).Set(valueAt(s.typ, s.def))
		s.detach(p)
	}
}

// fresh returns a new copy of the default.
func (s *shape) fresh() addr { return s.clone(s.def) }

// clone returns a new deep copy of the value at p.
func (s *shape) clone(p addr) addr {
	clone := reflect.New(s.typ)
	clone.Elem().Set(valueAt(s.typ, p))
	s.detach(clone.UnsafePointer())
	return clone.UnsafePointer()
}

// read decodes one value, and validates it if the reader asks for that.
func (s *shape) read(r *reader, p addr) (Unknown, error) {
	if r.peek() == kindNull {
		if r.validating && s.refusesNull() {
			return nil, r.errorf("%v", errNull)
		}
		if !s.nullable {
			return nil, s.readNull(r, p)
		}
	}
	start := r.pos
	kept, err := s.decode(r, p)
	if err == nil && r.validating {
		err = placed(s.checkRules(p), start)
	}
	return kept, err
}

// readNull leaves the default in place.
func (s *shape) readNull(r *reader, p addr) error {
	start := r.pos
	if err := r.null(); err != nil || !r.validating {
		return err
	}
	return placed(s.check(p), start)
}

// readers are pooled because passing one to a node would otherwise allocate it.
var readers = sync.Pool{New: func() any { return new(reader) }}

// readAll decodes the one value that is all of the reader's input.
func (s *shape) readAll(from *reader, p addr) (_ Unknown, err error) {
	defer recoverAsError(&err)
	r := readers.Get().(*reader)
	*r = *from
	kept, err := s.read(r, p)
	if err == nil {
		err = r.finish()
	}
	r.src, r.members = nil, nil
	readers.Put(r)
	if err != nil {
		return nil, err
	}
	return kept, nil
}

// check validates the value at p and everything inside it.
func (s *shape) check(p addr) error {
	if err := s.validate(p); err != nil {
		return err
	}
	return s.checkRules(p)
}

// madeOf reports whether t holds only numbers and booleans, or those and strings.
func madeOf(t reflect.Type, strings bool) bool {
	switch t.Kind() {
	case reflect.String:
		return strings
	case reflect.Array:
		return madeOf(t.Elem(), strings)
	case reflect.Struct:
		for i := range t.NumField() {
			if !madeOf(t.Field(i).Type, strings) {
				return false
			}
		}
		return true
	default:
		return reflect.Bool <= t.Kind() && t.Kind() <= reflect.Complex128
	}
}
