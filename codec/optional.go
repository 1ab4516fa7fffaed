package codec

import "reflect"

// Optional returns the codec of a pointer, which is null when nil.
func Optional[T any](c Codec[T]) Codec[*T] { return wrap[*T](c, optionalShape) }

func optionalShape(t reflect.Type, target *shape) *shape {
	s := newShape(t, &optionalNode{target})
	s.nullable = true
	return s
}

type optionalNode struct{ target *shape }

func (n *optionalNode) encode(dst []byte, f form, p addr, kept Unknown) []byte {
	if target := *as[addr](p); target != nil {
		return n.target.encode(dst, f, target, kept)
	}
	return f.null(dst)
}

func (n *optionalNode) decode(r *reader, p addr) (Unknown, error) {
	target := as[addr](p)
	if r.peek() == kindNull {
		*target = nil
		return nil, r.null()
	}
	if *target == nil {
		*target = n.target.fresh()
	}
	return n.target.read(r, *target)
}

func (n *optionalNode) validate(p addr) error {
	if target := *as[addr](p); target != nil {
		return n.target.check(target)
	}
	return nil
}

func (n *optionalNode) detach(p addr) {
	if target := as[addr](p); *target != nil {
		*target = n.target.clone(*target)
	}
}

func (n *optionalNode) schema(open []node) Schema { return n.target.describe(open) }
