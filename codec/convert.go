package codec

import (
	"reflect"
)

// As fits a codec to a type T that has the same underlying type, at no cost:
//
//	type Mana int32
//	var manaCodec = codec.As[Mana](codec.Integer)
func As[T, U any](c Codec[U]) Codec[T] {
	t, u := reflect.TypeFor[T](), reflect.TypeFor[U]()
	if t.Kind() != u.Kind() || t.Kind() == reflect.Interface || !u.ConvertibleTo(t) {
		return mistaken[T]("As", "it and %v must have one underlying type; use Convert", u)
	}
	return wrap[T](c, func(t reflect.Type, s *shape) *shape {
		fitted := *s
		fitted.typ = t
		return &fitted
	})
}

// Convert makes the codec of T from that of U. from may refuse a value, with an error that reads like a validator's,
// but must accept whatever to returns, or stored values will not load. to must accept the zero T.
func Convert[T, U any](c Codec[U], from func(U) (T, error), to func(T) U) Codec[T] {
	if err := c.Err(); err != nil {
		return refused[T](err)
	}
	if from == nil || to == nil {
		return mistaken[T]("Convert", "from and to must not be nil")
	}
	converted := newCodec[T](&convertNode[T, U]{inner: c.s, from: from, to: to})
	converted.s.nullable = c.s.nullable
	if c.s.refusesNull() {
		converted = converted.With(NonNull[T]())
	}
	if def, err := from(c.Default()); err == nil {
		return converted.WithDefault(def)
	}
	return converted
}

type convertNode[T, U any] struct {
	inner *shape
	from  func(U) (T, error)
	to    func(T) U
}

func (n *convertNode[T, U]) lend(p addr) *U {
	u := n.to(*as[T](p))
	return &u
}

func (n *convertNode[T, U]) encode(dst []byte, f form, p addr, kept Unknown) (out []byte) {
	defer recoverAsNote(&out, dst, f, reflect.TypeFor[T](), p)
	return n.inner.encode(dst, f, addrOf(n.lend(p)), kept)
}

func (n *convertNode[T, U]) decode(r *reader, p addr) (Unknown, error) {
	if err := r.refuseNote(); err != nil {
		return nil, err
	}
	u, start := n.lend(p), r.pos
	n.inner.detach(addrOf(u))
	kept, err := n.inner.read(r, addrOf(u))
	if err != nil {
		return nil, err
	}
	*as[T](p), err = n.from(*u)
	return kept, placed(err, start)
}

func (n *convertNode[T, U]) validate(p addr) error { return n.inner.check(addrOf(n.lend(p))) }

func (n *convertNode[T, U]) detach(p addr) {
	if reflect.ValueOf(as[T](p)).Elem().IsZero() {
		return
	}
	defer func() { _ = recover() }() // The copy stays shallow, as it does if from refuses. Validation reports it.
	u := n.lend(p)
	n.inner.detach(addrOf(u))
	if clone, err := n.from(*u); err == nil {
		*as[T](p) = clone
	}
}

func (n *convertNode[T, U]) schema(open []node) Schema { return n.inner.describe(open) }
