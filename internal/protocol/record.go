package protocol

import (
	"encoding/binary"
	"errors"
	"math"
)

// Tag starts a record of a binary frame.
type Tag byte

const (
	Reset Tag = iota + 1
	Chunk
	Enter
	Move
	Turn
	Components
	Exit
	Private
	Applied
	Section
	Clear
	Entities
	Density
)

const (
	// ChunkSize is the width of a chunk and the height of a section, in blocks.
	ChunkSize = 32
	// steps is how many positions a block has along X and Z.
	steps = 1 << 16 / ChunkSize
)

// Records is a binary frame, or a piece of one, that is being written.
type Records []byte

func (w *Records) Tag(t Tag)       { *w = append(*w, byte(t)) }
func (w *Records) Uint(n uint64)   { *w = binary.AppendUvarint(*w, n) }
func (w *Records) Int(n int64)     { *w = binary.AppendVarint(*w, n) }
func (w *Records) Float(x float32) { *w = binary.LittleEndian.AppendUint32(*w, math.Float32bits(x)) }
func (w *Records) Raw(b []byte)    { *w = append(*w, b...) }

func (w *Records) Bytes(b []byte) {
	w.Uint(uint64(len(b)))
	w.Raw(b)
}

// Position appends a position, less the chunk that it is in.
func (w *Records) Position(x, y, z float64) {
	within := func(x float64) uint16 { return uint16(int64(math.Floor(x * steps))) }
	*w = binary.LittleEndian.AppendUint16(*w, within(x))
	w.Float(float32(y))
	*w = binary.LittleEndian.AppendUint16(*w, within(z))
}

// ErrMalformed reports a binary frame that cannot be read.
var ErrMalformed = errors.New("the server sent a malformed frame")

// Reader takes the fields of records. After a failure it returns zero values, so callers check Err once, at the end.
type Reader struct {
	Rest []byte
	Err  error
}

var zeros [16]byte

// Fail ends the reading, with [ErrMalformed].
func (r *Reader) Fail() { r.Rest, r.Err = nil, ErrMalformed }

// Raw returns the next n bytes, where n is at most 16.
func (r *Reader) Raw(n int) []byte {
	if n > len(r.Rest) {
		r.Fail()
		return zeros[:n]
	}
	b := r.Rest[:n]
	r.Rest = r.Rest[n:]
	return b
}

func (r *Reader) Tag() Tag       { return Tag(r.Raw(1)[0]) }
func (r *Reader) Float() float32 { return math.Float32frombits(binary.LittleEndian.Uint32(r.Raw(4))) }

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

// Bytes returns a part of the input, not a copy.
func (r *Reader) Bytes() []byte {
	n := r.Uint()
	if n > uint64(len(r.Rest)) {
		r.Fail()
		return nil
	}
	return r.Raw(int(n))
}

// Position reads a position, and returns X and Z from the corner of its chunk.
func (r *Reader) Position() (x, y, z float64) {
	b := r.Raw(8)
	y = float64(math.Float32frombits(binary.LittleEndian.Uint32(b[2:])))
	return float64(binary.LittleEndian.Uint16(b)) / steps, y, float64(binary.LittleEndian.Uint16(b[6:])) / steps
}
