// Package wire holds what passes between the engine's layers and between nodes, and the primitives that encode it.
package wire

import (
	"encoding/binary"
	"errors"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
)

// ErrMalformed reports bytes that end early or hold an impossible length.
var ErrMalformed = errors.New("malformed binary data")

// Writer appends values to itself. A [Reader] takes them back in the same order.
type Writer []byte

func (w *Writer) Byte(b byte)    { *w = append(*w, b) }
func (w *Writer) Uint(n uint64)  { *w = binary.AppendUvarint(*w, n) }
func (w *Writer) Int(n int64)    { *w = binary.AppendVarint(*w, n) }
func (w *Writer) Fixed(n uint64) { *w = binary.LittleEndian.AppendUint64(*w, n) }
func (w *Writer) Ref(r ecs.Ref)  { *w = append(*w, r[:]...) }
func (w *Writer) Count(n int)    { w.Uint(uint64(n)) }

func (w *Writer) Bool(b bool) {
	if b {
		w.Byte(1)
	} else {
		w.Byte(0)
	}
}

func (w *Writer) Bytes(b []byte) {
	w.Count(len(b))
	*w = append(*w, b...)
}

func (w *Writer) Text(s string) {
	w.Count(len(s))
	*w = append(*w, s...)
}

func (w *Writer) Key(k region.Key) {
	w.Text(k.World)
	w.Fixed(uint64(k.ID))
}

// Reader takes values from bytes. After a failure it returns zero values, so callers check Err once, at the end.
type Reader struct {
	Rest []byte
	Err  error
}

var zeros [16]byte

func (r *Reader) fail() { r.Rest, r.Err = nil, ErrMalformed }

func (r *Reader) take(n int) []byte {
	if n > len(r.Rest) {
		r.fail()
		return zeros[:n]
	}
	b := r.Rest[:n:n]
	r.Rest = r.Rest[n:]
	return b
}

func (r *Reader) Byte() byte    { return r.take(1)[0] }
func (r *Reader) Bool() bool    { return r.Byte() != 0 }
func (r *Reader) Fixed() uint64 { return binary.LittleEndian.Uint64(r.take(8)) }
func (r *Reader) Ref() ecs.Ref  { return ecs.Ref(r.take(16)) }
func (r *Reader) Text() string  { return string(r.Bytes()) }

// Bytes returns a part of the input, not a copy.
func (r *Reader) Bytes() []byte { return r.take(r.Count()) }

func (r *Reader) Key() region.Key { return region.Key{World: r.Text(), ID: region.ID(r.Fixed())} }

func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.Rest)
	if size <= 0 {
		r.fail()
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
		r.fail()
		return 0
	}
	return int(n)
}
