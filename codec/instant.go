package codec

import (
	"encoding/binary"
	"time"
)

// Instant is the codec of a moment, as ISO 8601 in UTC with 0, 3, 6 or 9 decimals. It reads any offset from UTC.
var Instant = newCodec[time.Time](instantNode{})

type instantNode struct{ leaf }

func (instantNode) encode(dst []byte, f form, p addr, _ Unknown) []byte {
	t := *as[time.Time](p)
	if f == jsonForm {
		return append(appendInstant(append(dst, '"'), t), '"')
	}
	dst = binary.LittleEndian.AppendUint64(append(dst, tagInstant), uint64(t.Unix()))
	return binary.LittleEndian.AppendUint32(dst, uint32(t.Nanosecond()))
}

func instantFrom(payload []byte) time.Time {
	seconds, nanoseconds := binary.LittleEndian.Uint64(payload), binary.LittleEndian.Uint32(payload[8:])
	return time.Unix(int64(seconds), int64(nanoseconds)).UTC()
}

func appendInstant(dst []byte, t time.Time) []byte {
	layout := "2006-01-02T15:04:05.000000000"
	for unit := 1000; unit <= 1e9 && t.Nanosecond()%unit == 0; unit *= 1000 {
		layout = layout[:len(layout)-3]
	}
	if t.Nanosecond() == 0 {
		layout = layout[:len(layout)-1]
	}
	return append(t.UTC().AppendFormat(dst, layout), 'Z')
}

func (n instantNode) decode(r *reader, p addr) (Unknown, error) {
	start := r.pos
	if r.at(tagInstant) {
		b, err := r.payload()
		if err == nil {
			*as[time.Time](p) = instantFrom(b)
		}
		return nil, err
	}
	text, err := r.text()
	if err != nil {
		return nil, err
	}
	t, err := time.Parse(time.RFC3339Nano, string(text))
	if err != nil {
		return nil, errorAt(start, `must be an instant such as "2030-01-31T08:00:00Z", got %s`, quoted(view(text)))
	}
	if *as[time.Time](p) = t.UTC(); r.validating {
		return nil, placed(n.validate(p), start)
	}
	return nil, nil
}

func (instantNode) validate(p addr) error {
	if year := as[time.Time](p).UTC().Year(); year < 0 || year > 9999 {
		return errorAt(0, "must be in a year from 0 to 9999, got %d", year)
	}
	return nil
}

func (instantNode) schema([]node) Schema { return Schema{"type": "string", "format": "date-time"} }
