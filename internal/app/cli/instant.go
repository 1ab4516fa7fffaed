package cli

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/node/archive"
)

// instant is a flag that gives a time, or how long ago.
type instant struct {
	given bool
	text  string
}

// UnmarshalText is called by the parser.
func (i *instant) UnmarshalText(text []byte) error {
	*i = instant{true, string(text)}
	_, err := archive.ParseInstant(i.text, time.Time{})
	return err
}

func (i instant) at(now time.Time) time.Time {
	at, _ := archive.ParseInstant(i.text, now) // The parser has checked it.
	return at
}
