package archive

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Latest stands for the newest instant that is kept.
const Latest = math.MaxUint64

const day = 24 * time.Hour

// Stamp returns a time as a commit has it: in microseconds since 1970.
func Stamp(t time.Time) uint64 { return uint64(max(t.UnixMicro(), 0)) }

// Time reverses [Stamp].
func Time(stamp uint64) time.Time { return time.UnixMicro(int64(stamp)).UTC() }

// Format returns a stamp in RFC 3339, exactly, so that it can be given back to a command.
func Format(stamp uint64) string { return Time(stamp).Format(time.RFC3339Nano) }

// before returns the stamp that is some time earlier, or 0.
func before(stamp uint64, d time.Duration) uint64 {
	return stamp - min(stamp, uint64(d.Microseconds()))
}

// ParsePeriod reads a length of time as Go writes it, or in whole days.
func ParsePeriod(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * day
	}
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%.40q is not a length of time, such as 90m, 12h or 7d", text)
	}
	return d, nil
}

// ParseInstant reads a time in RFC 3339, or how long before now.
func ParseInstant(text string, now time.Time) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if ago, err := ParsePeriod(text); err == nil {
		return now.Add(-ago), nil
	}
	return now, fmt.Errorf("%.60q is neither a time, such as 2026-03-01T14:05:00Z, nor how long ago, such as 10m", text)
}
