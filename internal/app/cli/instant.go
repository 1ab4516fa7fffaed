package cli

import (
	"fmt"
	"time"
)

// instant is a flag's time: one in RFC 3339, or a duration ago. The zero value is a flag that was not given.
type instant struct {
	given bool
	time  time.Time
	ago   time.Duration
}

// UnmarshalText is called by the parser.
func (i *instant) UnmarshalText(text []byte) error {
	if at, err := time.Parse(time.RFC3339, string(text)); err == nil {
		*i = instant{given: true, time: at}
	} else if ago, err := time.ParseDuration(string(text)); err == nil && ago >= 0 {
		*i = instant{given: true, ago: ago}
	} else {
		return fmt.Errorf("%.60q is neither a time, such as 2026-03-01T14:05:00Z, nor how long ago, such as 10m", text)
	}
	return nil
}

func (i instant) at(now time.Time) time.Time {
	if i.time.IsZero() {
		return now.Add(-i.ago)
	}
	return i.time
}
