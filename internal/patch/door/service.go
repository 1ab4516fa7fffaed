package door

import (
	"context"
	"errors"
	"time"
)

// Job is the work of one call to a service, for a driver to do apart from any tick.
type Job struct {
	Limits
	// Try makes one attempt, and returns the value of the message that replies. It runs game code.
	Try func(context.Context) (reply []byte, _ error)
	// Fail returns the reply for a call that is given up.
	Fail func(error) (reply []byte)
}

// Limits is world.ServiceLimits.
type Limits struct {
	Timeout             time.Duration
	Attempts            int
	Backoff, MaxBackoff time.Duration
	InFlight            int
}

// Final is an error that another attempt would not mend.
type Final struct{ Err error }

func (f Final) Error() string { return f.Err.Error() }
func (f Final) Unwrap() error { return f.Err }

// ErrNoReply is how a test leaves a call pending.
var ErrNoReply = errors.New("no reply came")
