package codec

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
)

// Set returns the codec of a set, as an array in sorted order. An element that is given twice counts once.
func Set[T comparable](element Codec[T]) Codec[map[T]struct{}] {
	return wrap[map[T]struct{}](element, setShape)
}

type setNode struct {
	typ     reflect.Type
	element *shape
	list    *arrayNode // of a slice of elements
}

func setShape(t reflect.Type, element *shape) *shape {
	list := &arrayNode{typ: reflect.SliceOf(t.Key()), element: element, stride: element.typ.Size()}
	n := &setNode{typ: t, element: element, list: list}
	return newShape(t, n).withDefault(emptyMap(t))
}

// sorted returns the address of a slice of the set's elements.
func (n *setNode) sorted(p addr) addr {
	type item struct {
		value  reflect.Value
		binary []byte // the order of a type that has none of its own
	}
	var items []item
	for _, key := range valueAt(n.typ, p).MapKeys() {
		it := item{value: key}
		if !key.CanInt() && !key.CanUint() && key.Kind() != reflect.String {
			held := reflect.New(key.Type())
			held.Elem().Set(key)
			it.binary = n.element.encode(nil, binaryForm, held.UnsafePointer(), nil)
		}
		items = append(items, it)
	}
	slices.SortFunc(items, func(a, b item) int {
		return cmp.Or(compareValues(a.value, b.value), bytes.Compare(a.binary, b.binary))
	})
	list := reflect.New(n.list.typ)
	list.Elem().Set(reflect.MakeSlice(n.list.typ, len(items), len(items)))
	for i, it := range items {
		list.Elem().Index(i).Set(it.value)
	}
	return list.UnsafePointer()
}

// compareValues orders numbers and strings, and finds everything else equal.
func compareValues(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	default:
		return 0
	}
}

// collect replaces the set at p with the elements of the slice at list.
func (n *setNode) collect(p, list addr) {
	elements, present := valueAt(n.list.typ, list), reflect.Zero(n.typ.Elem())
	set := reflect.MakeMap(n.typ)
	for i := range elements.Len() {
		set.SetMapIndex(elements.Index(i), present)
	}
	valueAt(n.typ, p).Set(set)
}

func (n *setNode) encode(dst []byte, f form, p addr, kept Unknown) []byte {
	dst = n.list.encodeElements(f.open(dst, kindArray), f, n.sorted(p), kept)
	for _, e := range kept.unpack() {
		if e.role == roleMember {
			dst = f.comma(f.kept(dst, e.body))
		}
	}
	return f.close(dst, kindArray)
}

func (n *setNode) decode(r *reader, p addr) (Unknown, error) {
	list := reflect.New(n.list.typ).UnsafePointer()
	kept, err := n.list.decode(r, list)
	n.collect(p, list)
	if kept != nil && valueAt(n.typ, p).Len() < n.list.elements(list).len {
		return n.keepApart(list, kept)
	}
	return kept, err
}

// keepApart returns the Unknown of a set in which some elements differ only in what this build does not know, as a new
// constant differs from the default. The set holds one of them, and the others are kept whole.
func (n *setNode) keepApart(list addr, kept Unknown) (Unknown, error) {
	elements := n.list.elements(list)
	inner := n.list.reunite(elements, kept)
	order := make([]int, elements.len)
	for i := range order {
		order[i] = i
	}
	// One that is known whole has the first right to its place.
	slices.SortStableFunc(order, func(a, b int) int { return bytes.Compare(inner[a], inner[b]) })
	var others entries
	held, seen := map[uint64]Unknown{}, map[string]bool{}
	for _, i := range order {
		whole, print := n.element.encode(nil, binaryForm, elements.at(i), inner[i]), n.list.fingerprint(elements.at(i))
		if _, taken := held[print]; !taken {
			held[print] = inner[i]
		} else if !seen[view(whole)] {
			others = append(others, entry{role: roleMember, key: view(whole), body: whole})
		}
		seen[view(whole)] = true
	}
	own := map[int]Unknown{}
	for i := range elements.len {
		if u := held[n.list.fingerprint(elements.at(i))]; len(u) > 0 {
			own[i] = u
		}
	}
	kept, err := n.list.keep(elements, own)
	if err != nil {
		return nil, err
	}
	return append(others, kept.unpack()...).pack()
}

func (n *setNode) validate(p addr) error { return n.list.validate(n.sorted(p)) }

func (n *setNode) detach(p addr) {
	if !valueAt(n.typ, p).IsNil() {
		list := n.sorted(p)
		n.list.detach(list)
		n.collect(p, list)
	}
}

func (n *setNode) schema(open []node) Schema {
	s := n.list.schema(open)
	s["uniqueItems"] = true
	return s
}
