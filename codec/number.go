package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// A number is a number as it was written: with a width and bits, or as decimal text.
type number struct {
	tag  byte
	bits uint64 // zero-extended from the tag's width
	text []byte // when the tag is tagDecimal
}

// number consumes a number. want describes it, in case the next value is something else.
func (r *reader) number(want string) (number, error) {
	if r.peek() != kindNumber {
		return number{}, r.expected(want)
	}
	start := r.pos
	if r.form == jsonForm {
		n := numberLength(r.src[start:])
		if n == 0 && bytes.HasPrefix(r.src[start:], []byte("-Inf")) {
			return number{}, r.unexpected(want)
		} else if n == 0 {
			return number{}, r.errorf("malformed number")
		}
		r.pos += n
		return number{tag: tagDecimal, text: r.src[start:r.pos]}, nil
	}
	tag := r.src[start]
	b, err := r.payload()
	if err != nil {
		return number{}, err
	}
	if tag != tagDecimal {
		var wide [8]byte
		copy(wide[:], b)
		return number{tag: tag, bits: binary.LittleEndian.Uint64(wide[:])}, nil
	}
	if len(b) == 0 || numberLength(b) != len(b) {
		return number{}, errorAt(start, "malformed number")
	}
	return number{tag: tag, text: b}, nil
}

func (f form) number(dst []byte, n number) []byte {
	switch {
	case f == jsonForm && !n.finite():
		return append(n.appendText(append(dst, '"')), '"')
	case f == jsonForm:
		return n.appendText(dst)
	case n.tag == tagDecimal:
		return appendSized(append(dst, n.tag), view(n.text))
	default:
		var wide [8]byte
		binary.LittleEndian.PutUint64(wide[:], n.bits)
		return append(append(dst, n.tag), wide[:widths[n.tag]]...)
	}
}

func (n number) signed() int64 {
	spare := 64 - 8*widths[n.tag]
	return int64(n.bits<<spare) >> spare
}

// float returns a number whose tag is tagFloat32 or tagFloat64.
func (n number) float() float64 {
	if n.tag == tagFloat32 {
		return float64(math.Float32frombits(uint32(n.bits)))
	}
	return math.Float64frombits(n.bits)
}

func (n number) finite() bool {
	return n.tag != tagFloat32 && n.tag != tagFloat64 || math.Abs(n.float()) <= math.MaxFloat64
}

func (n number) appendText(dst []byte) []byte {
	switch {
	case n.tag <= tagInt64:
		return strconv.AppendInt(dst, n.signed(), 10)
	case n.tag <= tagUint64:
		return strconv.AppendUint(dst, n.bits, 10)
	case n.tag == tagDecimal:
		return append(dst, n.text...)
	default:
		return appendFloat(dst, n.float(), 8*widths[n.tag])
	}
}

// decimal returns the number as text, which is how it passes from one numeric type to another.
func (n number) decimal() string {
	if n.tag == tagDecimal {
		return view(n.text)
	}
	return string(n.appendText(nil))
}

func (n number) String() string { return clipped(n.decimal()) }

// appendFloat appends the shortest text that reads back to the same bits.
func appendFloat(dst []byte, v float64, size int) []byte {
	const wholeBelow = 1 << 24 // both sizes hold every whole number below this, so no shorter text will do
	switch abs := math.Abs(v); {
	case abs < wholeBelow && v == math.Trunc(v):
		if math.Signbit(v) {
			dst = append(dst, '-')
		}
		return strconv.AppendUint(dst, uint64(abs), 10)
	case 1e-6 <= abs && abs < 1e21:
		return strconv.AppendFloat(dst, v, 'f', -1, size)
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	default:
		return strconv.AppendFloat(dst, v, 'e', -1, size)
	}
}

// A scaled is the whole part of a decimal number, worked out with no rounding.
type scaled struct {
	magnitude uint64
	negative  bool
	overflow  bool // the magnitude does not fit
	fraction  bool // digits that are not zero were dropped
}

// scale multiplies the well-formed JSON number in text by ten to the power of shift.
func scale(text string, shift int) scaled {
	var s scaled
	if s.negative = text[0] == '-'; s.negative {
		text = text[1:]
	}
	point := len(text)
	for i := len(text) - 1; i >= 0; i-- {
		switch text[i] {
		case 'e', 'E':
			exponent, _ := strconv.ParseInt(text[i+1:], 10, 31) // out of range, it gives the nearest
			text, point, shift = text[:i], i, shift+int(exponent)
		case '.':
			point = i
		}
	}
	whole := point + shift // how many digits stand before the point
	for _, c := range []byte(text) {
		switch {
		case c == '.':
		case whole > 0:
			s.push(c - '0')
			whole--
		case c != '0':
			s.fraction = true
		}
	}
	for ; whole > 0 && s.magnitude != 0 && !s.overflow; whole-- {
		s.push(0)
	}
	return s
}

func (s *scaled) push(digit byte) {
	high, low := bits.Mul64(s.magnitude, 10)
	sum, carry := bits.Add64(low, uint64(digit), 0)
	s.magnitude, s.overflow = sum, s.overflow || high != 0 || carry != 0
}

// within returns the number in two's complement, if it lies from -below to above.
func (s scaled) within(below, above uint64) (uint64, bool) {
	if s.negative {
		return -s.magnitude, !s.overflow && s.magnitude <= below
	}
	return s.magnitude, !s.overflow && s.magnitude <= above
}
