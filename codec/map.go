package codec

import (
	"reflect"
	"slices"
	"strings"
)

// Map returns the codec of a map with string keys, which are written in order and keep their letter case. Its
// default is an empty map, ready to be written to.
func Map[V any](value Codec[V]) Codec[map[string]V] {
	return wrap[map[string]V](value, stringKeys.mapShape)
}

// ObjectMap is [Map] for keys of any type that converts to and from a string. format must give each key a string of
// its own, which parse accepts.
func ObjectMap[K comparable, V any](
	value Codec[V], format func(K) string, parse func(string) (K, error),
) Codec[map[K]V] {
	if format == nil || parse == nil {
		return mistaken[map[K]V]("ObjectMap", "format and parse must not be nil")
	}
	keys := keyText{
		format: func(p addr) string { return format(*as[K](p)) },
		parse: func(text string, p addr) (err error) {
			*as[K](p), err = parse(text)
			return err
		},
	}
	return wrap[map[K]V](value, keys.mapShape)
}

// keyText converts a map's keys.
type keyText struct {
	format func(p addr) string
	parse  func(text string, p addr) error
}

var stringKeys = keyText{
	format: func(p addr) string { return *as[string](p) },
	parse: func(text string, p addr) error {
		*as[string](p) = text
		return nil
	},
}

type mapNode struct {
	typ    reflect.Type
	values reflect.Type // a slice of them
	keys   keyText
	value  *shape
}

func (keys keyText) mapShape(t reflect.Type, value *shape) *shape {
	n := &mapNode{typ: t, values: reflect.SliceOf(t.Elem()), keys: keys, value: value}
	return newShape(t, n).withDefault(emptyMap(t))
}

func emptyMap(t reflect.Type) addr {
	m := reflect.New(t)
	m.Elem().Set(reflect.MakeMap(t))
	return m.UnsafePointer()
}

type pair struct {
	key   string
	value addr // of a copy
}

// sorted appends the map's pairs, in order of key, to the empty dst.
func (n *mapNode) sorted(dst []pair, p addr) []pair {
	m := valueAt(n.typ, p)
	if m.Len() == 0 {
		return dst
	}
	key, values := reflect.New(n.typ.Key()), reflect.MakeSlice(n.values, m.Len(), m.Len())
	for it := m.MapRange(); it.Next(); {
		value := values.Index(len(dst))
		key.Elem().SetIterKey(it)
		value.SetIterValue(it)
		dst = append(dst, pair{n.keys.format(key.UnsafePointer()), value.Addr().UnsafePointer()})
	}
	slices.SortFunc(dst, func(a, b pair) int { return strings.Compare(a.key, b.key) })
	return dst
}

func (n *mapNode) encode(dst []byte, f form, p addr, kept Unknown) (out []byte) {
	defer recoverAsNote(&out, dst, f, n.typ, p)
	es := kept.unpack()
	dst = f.open(dst, kindObject)
	for _, pair := range n.sorted(make([]pair, 0, 8), p) {
		dst = f.comma(n.value.encode(f.key(dst, pair.key), f, pair.value, es.find(roleInner, pair.key)))
	}
	return f.close(dst, kindObject)
}

func (n *mapNode) decode(r *reader, p addr) (Unknown, error) {
	if err := r.refuseNote(); err != nil {
		return nil, err
	}
	m, key, value := reflect.MakeMap(n.typ), reflect.New(n.typ.Key()), reflect.New(n.typ.Elem())
	valueAt(n.typ, p).Set(m)
	var es entries
	err := r.eachMember(func(text string, offset int) error {
		key.Elem().SetZero()
		if err := n.keys.parse(strings.Clone(text), key.UnsafePointer()); err != nil {
			return errorAt(offset, "invalid key %s: %v", quoted(text), err)
		}
		value.Elem().SetZero()
		n.value.fill(value.UnsafePointer())
		kept, err := n.value.read(r, value.UnsafePointer())
		if err != nil {
			return underKey(err, text)
		}
		before := m.Len()
		if m.SetMapIndex(key.Elem(), value.Elem()); m.Len() == before {
			return duplicateKey(offset, text)
		}
		if kept != nil {
			es.inner(n.keys.format(key.UnsafePointer()), kept)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return es.pack()
}

func (n *mapNode) validate(p addr) error {
	for _, pair := range n.sorted(make([]pair, 0, 8), p) {
		if err := n.value.check(pair.value); err != nil {
			return underKey(err, pair.key)
		}
	}
	return nil
}

func (n *mapNode) detach(p addr) {
	m := valueAt(n.typ, p)
	if m.IsNil() {
		return
	}
	clone := reflect.MakeMapWithSize(n.typ, m.Len())
	if m.Len() > 0 {
		key, value := reflect.New(n.typ.Key()).Elem(), reflect.New(n.typ.Elem())
		for it := m.MapRange(); it.Next(); {
			key.SetIterKey(it)
			value.Elem().SetIterValue(it)
			n.value.detach(value.UnsafePointer())
			clone.SetMapIndex(key, value.Elem())
		}
	}
	m.Set(clone)
}

func (n *mapNode) schema(open []node) Schema {
	return Schema{"type": "object", "additionalProperties": n.value.describe(open)}
}
