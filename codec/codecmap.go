package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A CodecMap encodes the implementations of an interface I, each as an object in which one key, such as "Type",
// names the variant. Variants may be added at any time, from any goroutine.
//
// A nil I is null. A variant that nobody has added decodes as nil and is kept in the [Unknown], to be written again
// if the value is still nil.
type CodecMap[I any] struct {
	node  *variantsNode
	codec Codec[I]
}

// NewCodecMap returns a CodecMap with no variants, which it will tell apart by key.
func NewCodecMap[I any](key string) *CodecMap[I] {
	t := reflect.TypeFor[I]()
	if t.Kind() != reflect.Interface || key == "" {
		return &CodecMap[I]{codec: mistaken[I]("CodecMap", "it needs an interface type and a key, got %q", key)}
	}
	n := &variantsNode{typ: t, key: key}
	n.variants.Store(new([]variant))
	m := &CodecMap[I]{node: n, codec: newCodec[I](n)}
	m.codec.s.nullable = true
	return m
}

// Codec returns the codec of I. It also knows the variants that are added later.
func (m *CodecMap[I]) Codec() Codec[I] { return m.codec }

// AddVariant adds the struct V to m under name. c must come from [Builder] or [Derive]. Decoding gives a V if that
// implements I, and otherwise a *V.
func AddVariant[I, V any](m *CodecMap[I], name string, c Codec[V]) error {
	if err := cmp.Or(m.codec.Err(), c.Err()); err != nil {
		return err
	}
	s := c.s
	rec, ok := s.node.(*record)
	switch {
	case !ok:
		return fmt.Errorf("codec: the variant %q must be a struct, with a codec from Builder or Derive", name)
	case !reflect.PointerTo(s.typ).Implements(m.node.typ):
		return fmt.Errorf("codec: the variant %q is a %v, which does not implement %v", name, s.typ, m.node.typ)
	case rec.knows(m.node.key):
		return fmt.Errorf("codec: the variant %q has a key %q, which its CodecMap needs", name, m.node.key)
	}
	return m.node.add(variant{shape: s, name: name, record: rec, byValue: s.typ.Implements(m.node.typ)})
}

type variant struct {
	*shape
	name    string
	record  *record
	byValue bool
}

type variantsNode struct {
	typ      reflect.Type
	key      string
	adding   sync.Mutex
	variants atomic.Pointer[[]variant] // in order of name; replaced, never changed
}

func (n *variantsNode) add(v variant) error {
	n.adding.Lock()
	defer n.adding.Unlock()
	for _, other := range *n.variants.Load() {
		if strings.EqualFold(other.name, v.name) || other.typ == v.typ {
			return fmt.Errorf("codec: cannot add %v as %q: %v is already the variant %q",
				v.typ, v.name, other.typ, other.name)
		}
	}
	all := append(slices.Clone(*n.variants.Load()), v)
	slices.SortFunc(all, func(a, b variant) int { return strings.Compare(a.name, b.name) })
	n.variants.Store(&all)
	return nil
}

// held returns the variant in the interface at p and the address of its struct, or nil if it holds no variant.
func (n *variantsNode) held(p addr) (*variant, addr) {
	v := reflect.Indirect(valueAt(n.typ, p).Elem())
	all := *n.variants.Load()
	i := slices.IndexFunc(all, func(known variant) bool { return v.IsValid() && known.typ == v.Type() })
	if i < 0 {
		return nil, nil
	}
	if v.CanAddr() {
		return &all[i], v.Addr().UnsafePointer()
	}
	held := reflect.New(v.Type())
	held.Elem().Set(v)
	return &all[i], held.UnsafePointer()
}

func (n *variantsNode) hold(p addr, v *variant, value addr, byValue bool) {
	held := valueAt(v.typ, value)
	if !byValue {
		held = held.Addr()
	}
	valueAt(n.typ, p).Set(held)
}

func (n *variantsNode) encode(dst []byte, f form, p addr, kept Unknown) []byte {
	es := kept.unpack()
	v, value := n.held(p)
	if v != nil {
		dst = f.comma(f.text(f.key(f.open(dst, kindObject), n.key), v.name))
		return f.close(v.record.encodeMembers(dst, f, value, es.find(roleInner, v.name)), kindObject)
	}
	if foreign := es.find(roleWhole, ""); foreign != nil && valueAt(n.typ, p).IsNil() {
		return f.kept(dst, foreign)
	}
	return f.null(dst)
}

func (n *variantsNode) decode(r *reader, p addr) (Unknown, error) {
	valueAt(n.typ, p).SetZero()
	if r.peek() == kindNull {
		return nil, r.null()
	}
	start := r.pos
	v, err := n.choose(r)
	var es entries
	switch {
	case err != nil:
		return nil, err
	case v == nil:
		if err := es.keep(r, roleWhole, "", start); err != nil {
			return nil, err
		}
		return es.pack()
	}
	value := v.fresh()
	kept, err := v.record.decodeObject(r, value, n.key)
	if err == nil && r.validating {
		err = placed(v.checkRules(value), start)
	}
	if err != nil {
		return nil, err
	}
	n.hold(p, v, value, v.byValue)
	es.inner(v.name, kept)
	return es.pack()
}

// choose returns the variant that the next object names, or nil if that is unknown.
func (n *variantsNode) choose(r *reader) (*variant, error) {
	if r.peek() != kindObject {
		return nil, r.expected(kindNames[kindObject])
	}
	start := r.pos
	ahead, ok := r.find(n.key)
	if !ok {
		if err := r.skip(); err != nil {
			return nil, err
		}
		return nil, errorAt(start, "the key %q is required", n.key)
	}
	start = ahead.pos
	name, err := ahead.text()
	if err != nil {
		return nil, underKey(err, n.key)
	}
	all := *n.variants.Load()
	if i := slices.IndexFunc(all, func(v variant) bool { return strings.EqualFold(v.name, view(name)) }); i >= 0 {
		return &all[i], nil
	}
	if !r.strict {
		return nil, nil
	}
	names := make([]string, len(all))
	for i, v := range all {
		names[i] = v.name
	}
	return nil, underKey(unknownName(start, "name", view(name), names), n.key)
}

func (n *variantsNode) validate(p addr) error {
	if v, value := n.held(p); v != nil {
		return v.check(value)
	}
	if held := valueAt(n.typ, p); !held.IsNil() {
		return errorAt(0, "holds a %v, which is nil or was never added to its CodecMap", held.Elem().Type())
	}
	return nil
}

func (n *variantsNode) detach(p addr) {
	if v, value := n.held(p); v != nil {
		n.hold(p, v, v.clone(value), valueAt(n.typ, p).Elem().Kind() != reflect.Pointer)
	}
}

func (n *variantsNode) schema(open []node) Schema {
	s := Schema{"type": "object", "required": []string{n.key}}
	if slices.Contains(open, node(n)) {
		return s
	}
	var choices []Schema
	for _, v := range *n.variants.Load() {
		choice := v.describe(append(open, n))
		choice["properties"].(Schema)[n.key] = Schema{"const": v.name}
		choices = append(choices, choice)
	}
	if choices != nil {
		s["oneOf"] = choices
	}
	return s
}
