// Package packed reads the varints and sized bytes that the engine's binary forms and the players' protocol are made
// of. It imports nothing of the engine, because the Go SDK imports it.
package packed

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed reports bytes that end early or hold an impossible length.
var ErrMalformed = errors.New("malformed binary data")

// Reader takes values from bytes. After a failure it returns zero values, so callers check Err once, at the end.
type Reader struct {
	Rest []byte
	Err  error
}

var zeros [16]byte

// Fail ends the reading, with [ErrMalformed].
func (r *Reader) Fail() { r.Rest, r.Err = nil, ErrMalformed }

// Raw returns the next n bytes. Unless they are known to be there, n is at most 16.
func (r *Reader) Raw(n int) []byte {
	if n > len(r.Rest) {
		r.Fail()
		return zeros[:n]
	}
	b := r.Rest[:n:n]
	r.Rest = r.Rest[n:]
	return b
}

func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.Rest)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.Rest = r.Rest[size:]
	return n
}

func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Count reads the number of items that follow, and fails if the rest of the input could not hold a byte for each.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(len(r.Rest)) {
		r.Fail()
		return 0
	}
	return int(n)
}

// Bytes returns a part of the input, not a copy.
func (r *Reader) Bytes() []byte { return r.Raw(r.Count()) }
