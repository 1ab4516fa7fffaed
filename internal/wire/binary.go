// Package wire holds what passes between the engine's layers and between nodes, and the primitives that encode it.
package wire

import (
	"encoding/binary"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire/packed"
)

// ErrMalformed reports bytes that end early or hold an impossible length.
var ErrMalformed = packed.ErrMalformed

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

// Reader is a [packed.Reader] that also knows the engine's types.
type Reader packed.Reader

func (r *Reader) plain() *packed.Reader { return (*packed.Reader)(r) }

func (r *Reader) Uint() uint64  { return r.plain().Uint() }
func (r *Reader) Int() int64    { return r.plain().Int() }
func (r *Reader) Count() int    { return r.plain().Count() }
func (r *Reader) Bytes() []byte { return r.plain().Bytes() }
func (r *Reader) Byte() byte    { return r.plain().Raw(1)[0] }
func (r *Reader) Bool() bool    { return r.Byte() != 0 }
func (r *Reader) Fixed() uint64 { return binary.LittleEndian.Uint64(r.plain().Raw(8)) }
func (r *Reader) Ref() ecs.Ref  { return ecs.Ref(r.plain().Raw(16)) }
func (r *Reader) Text() string  { return string(r.Bytes()) }

func (r *Reader) Key() region.Key { return region.Key{World: r.Text(), ID: region.ID(r.Fixed())} }
