package codec

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
)

// The codecs of a span of time, both exact to the nanosecond.
var (
	// Duration writes ISO 8601, as in "PT1M30S". It also reads days, of 24 hours.
	Duration = newCodec[time.Duration](durationNode{})
	// DurationSeconds writes a number of seconds, as in 90.5.
	DurationSeconds = newCodec[time.Duration](secondsNode{})
)

const nanosecondDigits = 9

func magnitude(d time.Duration) uint64 {
	if d < 0 {
		return -uint64(d)
	}
	return uint64(d)
}

// appendSeconds appends nanoseconds as a decimal number of seconds.
func appendSeconds(dst []byte, nanoseconds uint64) []byte {
	dst = strconv.AppendUint(dst, nanoseconds/1e9, 10)
	if fraction := nanoseconds % 1e9; fraction != 0 {
		point := len(dst)
		dst = strconv.AppendUint(dst, 1e9+fraction, 10) // the leading 1 holds the zeros, and becomes the point
		dst[point] = '.'
		dst = bytes.TrimRight(dst, "0")
	}
	return dst
}

// parseSeconds reads a well-formed JSON number, dropping what is finer than a nanosecond.
func parseSeconds(text string) (time.Duration, bool) {
	v, ok := scale(text, nanosecondDigits).within(1<<63, 1<<63-1)
	return time.Duration(v), ok
}

type secondsNode struct{ leaf }

func (secondsNode) encode(dst []byte, f form, p addr, _ Unknown) []byte {
	d, text := *as[time.Duration](p), make([]byte, 0, 32)
	if d < 0 {
		text = append(text, '-')
	}
	return f.number(dst, number{tag: tagDecimal, text: appendSeconds(text, magnitude(d))})
}

func (secondsNode) decode(r *reader, p addr) (Unknown, error) {
	start := r.pos
	n, err := r.number("a number of seconds")
	if err != nil {
		return nil, err
	}
	ok := n.finite()
	if ok {
		*as[time.Duration](p), ok = parseSeconds(n.decimal())
	}
	if !ok {
		return nil, errorAt(start, "out of range: must be a finite number of seconds within 292 years, got %v", n)
	}
	return nil, nil
}

func (secondsNode) schema([]node) Schema { return Schema{"type": "number"} }

type durationNode struct{ leaf }

// encode signs each part of a negative duration, as Java does.
func (durationNode) encode(dst []byte, f form, p addr, _ Unknown) []byte {
	d, text := *as[time.Duration](p), append(make([]byte, 0, 48), "PT"...)
	if hours := d / time.Hour; hours != 0 {
		text = append(strconv.AppendInt(text, int64(hours), 10), 'H')
	}
	if minutes := d % time.Hour / time.Minute; minutes != 0 {
		text = append(strconv.AppendInt(text, int64(minutes), 10), 'M')
	}
	if rest := d % time.Minute; rest != 0 || d == 0 {
		if rest < 0 {
			text = append(text, '-')
		}
		text = append(appendSeconds(text, magnitude(rest)), 'S')
	}
	return f.text(dst, view(text))
}

func (durationNode) decode(r *reader, p addr) (Unknown, error) {
	start := r.pos
	text, err := r.text()
	if err != nil {
		return nil, err
	}
	d, ok := parseDuration(view(text))
	if !ok {
		return nil, errorAt(start, `must be a duration such as "PT1M30S", within 292 years, got %s`, quoted(view(text)))
	}
	*as[time.Duration](p) = d
	return nil, nil
}

func parseDuration(text string) (time.Duration, bool) {
	text, negative := strings.CutPrefix(strings.ToUpper(text), "-")
	text, ok := strings.CutPrefix(text, "P")
	days, clock, hasClock := strings.Cut(text, "T")
	if !ok || text == "" || hasClock && clock == "" {
		return 0, false
	}
	var total time.Duration
	for _, unit := range [...]struct {
		rest    *string
		letter  string
		seconds time.Duration
	}{{&days, "D", 86400}, {&clock, "H", 3600}, {&clock, "M", 60}, {&clock, "S", 1}} {
		count, rest, found := strings.Cut(*unit.rest, unit.letter)
		if !found {
			continue
		}
		*unit.rest = rest
		part, ok := parseCount(count)
		if !ok || part > math.MaxInt64/unit.seconds || part < math.MinInt64/unit.seconds {
			return 0, false
		}
		sum := total + part*unit.seconds
		if (sum < total) != (part < 0) {
			return 0, false
		}
		total = sum
	}
	if negative {
		total = -total
	}
	return total, days == "" && clock == "" && (!negative || total != math.MinInt64)
}

// parseCount reads the number before a unit, as if the unit were seconds. Unlike JSON it may have leading zeros.
func parseCount(text string) (time.Duration, bool) {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	if whole == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return 0, false
	}
	return parseSeconds(text)
}

func (durationNode) schema([]node) Schema { return Schema{"type": "string", "format": "duration"} }
