package codec

import (
	"reflect"
	"slices"
	"strings"
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Enum returns the codec of the constants 0, 1, 2 and so on of T, by their names. Both forms hold the name, so
// constants may be added and reordered. A name is read in any letter case.
//
// JSON with an unknown name is refused. In binary it comes from a newer build: the value is then the default, and
// the name is kept, to be written again if the value is still the default.
func Enum[T integer](names ...string) Codec[T] {
	values := make(map[string]T, len(names))
	for i, name := range names {
		values[name] = T(i)
	}
	if len(values) < len(names) {
		return mistaken[T]("Enum", "it has a name twice")
	}
	return EnumOf(values)
}

// EnumOf is [Enum] for constants with any values. The default is the least of them.
func EnumOf[T integer](constants map[string]T) Codec[T] {
	n := &enumNode[T]{names: map[T]string{}, unnamed: numericNode(reflect.TypeFor[T]())}
	for name, v := range constants {
		if _, taken := n.names[v]; taken {
			return mistaken[T]("Enum", "it has two names for %d", v)
		}
		n.names[v], n.values = name, append(n.values, v)
	}
	if len(constants) == 0 {
		return mistaken[T]("Enum", "it has no names")
	}
	slices.Sort(n.values)
	for _, v := range n.values {
		n.list = append(n.list, n.names[v])
	}
	return newCodec[T](n).WithDefault(n.values[0])
}

type enumNode[T integer] struct {
	leaf
	names   map[T]string
	values  []T      // in order
	list    []string // their names
	unnamed node     // stores a value that is no constant, as a number
}

func (n *enumNode[T]) encode(dst []byte, f form, p addr, kept Unknown) []byte {
	name, named := n.names[*as[T](p)]
	if newer := kept.unpack().find(roleWhole, name); newer != nil {
		return f.kept(dst, newer)
	}
	if !named {
		return n.unnamed.encode(dst, f, p, nil)
	}
	return f.text(dst, name)
}

func (n *enumNode[T]) decode(r *reader, p addr) (Unknown, error) {
	if r.peek() == kindNumber && !r.validating {
		return n.unnamed.decode(r, p)
	}
	start := r.pos
	text, err := r.text()
	if err != nil {
		return nil, err
	}
	i := slices.Index(n.list, view(text))
	if i < 0 {
		i = slices.IndexFunc(n.list, func(name string) bool { return strings.EqualFold(name, view(text)) })
	}
	switch {
	case i >= 0:
		*as[T](p) = n.values[i]
		return nil, nil
	case r.form == jsonForm:
		return nil, unknownName(start, "name", view(text), n.list)
	default:
		return entries{{role: roleWhole, key: n.names[*as[T](p)], body: r.src[start:r.pos]}}.pack()
	}
}

func (n *enumNode[T]) validate(p addr) error {
	if _, named := n.names[*as[T](p)]; !named {
		return errorAt(0, "must be one of %s, got %d", strings.Join(n.list, ", "), *as[T](p))
	}
	return nil
}

func (n *enumNode[T]) schema([]node) Schema {
	return Schema{"type": "string", "enum": slices.Clone(n.list)}
}
