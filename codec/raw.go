package codec

// Raw is one JSON value, left as text. nil stands for null.
type Raw []byte

// RawJSON is the codec of any JSON at all, which it reads and writes as [Canonical] does. Text that is not JSON
// fails validation, and is stored as a string.
var RawJSON = func() Codec[Raw] {
	c := newCodec[Raw](rawNode{})
	c.s.nullable = true
	return c
}()

type rawNode struct{}

func (rawNode) encode(dst []byte, f form, p addr, _ Unknown) []byte {
	raw := *as[Raw](p)
	if len(raw) == 0 {
		return f.null(dst)
	}
	dst, err := transcode(dst, f, raw, jsonForm)
	if err != nil {
		return f.text(dst, view(raw))
	}
	return dst
}

func (rawNode) decode(r *reader, p addr) (_ Unknown, err error) {
	if r.peek() == kindNull {
		*as[Raw](p) = nil
		return nil, r.null()
	}
	*as[Raw](p), err = r.copy(nil, jsonForm)
	return nil, err
}

func (rawNode) validate(p addr) (err error) {
	if raw := *as[Raw](p); len(raw) > 0 {
		_, err = Canonical(nil, raw)
	}
	return placed(err, 0)
}

func (rawNode) detach(p addr)        { *as[Raw](p) = append(Raw(nil), *as[Raw](p)...) }
func (rawNode) schema([]node) Schema { return Schema{} }
