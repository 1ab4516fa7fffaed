// Package waiting has the two things that a background loop needs: to pause, and to be woken.
package waiting

import (
	"context"
	"time"
)

// Sleep waits for d, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Nudge wakes whoever receives from a buffered channel, unless a nudge is waiting there already.
func Nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
