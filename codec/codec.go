package codec

// A Codec encodes, decodes, validates and clones values of type T. It is immutable, safe for concurrent use, and
// passed by value. The zero Codec is not usable.
type Codec[T any] struct {
	s *shape
}

// Default returns a fresh deep copy of the value that decoding starts from.
func (c Codec[T]) Default() T { return c.Clone(as[T](c.s.def)) }

// WithDefault returns a codec like c whose default is a copy of def.
func (c Codec[T]) WithDefault(def T) Codec[T] {
	if c.IsZero() {
		c = refused[T](c.Err())
	}
	def = c.Clone(&def)
	return Codec[T]{c.s.withDefault(addrOf(&def))}
}

// Clone returns a deep copy of *v. Fields that the codec leaves out are copied as by assignment.
func (c Codec[T]) Clone(v *T) T {
	if c.s.shallow {
		return *v
	}
	clone := *v
	c.s.detach(addrOf(&clone))
	return clone
}

// Validate runs the validators, at every depth, and refuses numbers that are not finite.
func (c Codec[T]) Validate(v *T) (err error) {
	defer recoverAsError(&err)
	return c.s.check(addrOf(v))
}

// Flat reports whether T holds no pointers, so that its bytes may be copied and compared.
func (c Codec[T]) Flat() bool { return c.s.flat }

// IsZero reports whether c is the zero Codec.
func (c Codec[T]) IsZero() bool { return c.s == nil }

// AppendBinary appends the binary form of *v, with kept put back in place. It refuses no value, and equal values
// give equal bytes.
func (c Codec[T]) AppendBinary(dst []byte, v *T, kept Unknown) []byte {
	if t := c.s.template; t != nil && len(kept) == 0 {
		return t.write(dst, addrOf(v))
	}
	return c.s.encode(dst, binaryForm, addrOf(v), kept)
}

// DecodeBinary replaces *v with the one value in src. It runs no validators and keeps no part of src.
func (c Codec[T]) DecodeBinary(src []byte, v *T) (kept Unknown, err error) {
	return c.decodeBinary(src, v, false)
}

func (c Codec[T]) decodeBinary(src []byte, v *T, current bool) (Unknown, error) {
	c.reset(v)
	if t := c.s.template; t != nil && len(src) == len(t.bytes) && t.read(src, addrOf(v)) {
		return nil, nil
	}
	return c.s.readAll(&reader{src: src, form: binaryForm, current: current}, addrOf(v))
}

// AppendJSON appends *v as compact JSON, with kept put back in place. It refuses no value (a number that is not
// finite becomes a string), and equal values give equal bytes.
func (c Codec[T]) AppendJSON(dst []byte, v *T, kept Unknown) []byte {
	return c.s.encode(dst, jsonForm, addrOf(v), kept)
}

// EncodeJSON validates *v and returns it as compact JSON.
func (c Codec[T]) EncodeJSON(v *T) ([]byte, error) {
	if err := c.Validate(v); err != nil {
		return nil, err
	}
	return c.AppendJSON(nil, v, nil), nil
}

// DecodeJSON replaces *v with the one value in src, and validates it. What is missing or null takes its default,
// known keys match in any letter case, and a key given twice is refused. After an error *v is partly written.
func (c Codec[T]) DecodeJSON(src []byte, v *T) (kept Unknown, err error) {
	c.reset(v)
	return c.s.readAll(&reader{src: src, form: jsonForm, validating: true}, addrOf(v))
}

// DecodeStrict is DecodeJSON for settings: a key that the codec does not know is an error, with a suggestion.
func (c Codec[T]) DecodeStrict(src []byte, v *T) error {
	c.reset(v)
	_, err := c.s.readAll(&reader{src: src, form: jsonForm, validating: true, strict: true}, addrOf(v))
	return err
}

func (c Codec[T]) reset(v *T) {
	*v = *as[T](c.s.def)
	if !c.s.shallow && !c.s.zeroDef {
		c.s.detach(addrOf(v))
	}
}
