// Package service makes calls to a game's services: it limits, times and repeats the attempts. It keeps nothing that
// matters after a crash, since a call stays in its region until it is answered.
//
// This is where the engine waits for the outside, so unlike its neighbours it has goroutines and a clock.
package service

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
)

// Caller makes one node's calls. It is safe for concurrent use, and the zero value is ready.
type Caller struct {
	// Hasty leaves out the waits between attempts, for a driver whose time is not the wall clock's.
	Hasty bool
	// Attempted, if set, is told of each attempt as it ends.
	Attempted func(ctx context.Context, service string, took time.Duration, err error)

	lanes sync.Map // of *lane, by service
}

// lane keeps one service's attempts from holding up another's.
type lane struct {
	// slots has an element for each run of the service's function. overdue counts those that have outlived their timeouts.
	slots   chan struct{}
	overdue atomic.Int64
}

// Do makes a call, and returns its reply, with the error that it tells of. The reply is nil if the call is still
// pending: ctx has ended, or the error is [engine.ErrNoReply].
func (c *Caller) Do(ctx context.Context, service string, job engine.Job) (reply []byte, err error) {
	l := c.lane(service, job.InFlight)
	for attempt, wait := 1, job.Backoff; ; attempt, wait = attempt+1, 2*min(wait, job.MaxBackoff/2) {
		if err = l.enter(ctx, job.Timeout); err == nil {
			start := time.Now()
			if reply, err = l.try(ctx, job); c.Attempted != nil && ctx.Err() == nil {
				c.Attempted(ctx, service, time.Since(start), err)
			}
		}
		switch _, final := errors.AsType[engine.FinalError](err); {
		case err == nil, ctx.Err() != nil, errors.Is(err, engine.ErrNoReply):
			return reply, err
		case final || attempt >= job.Attempts:
			return job.Fail(err), err
		case wait > 0 && !c.Hasty:
			select { // Calls that failed together should not come back together.
			case <-time.After(wait - rand.N(wait)/2):
			case <-ctx.Done():
			}
		}
	}
}

func (c *Caller) lane(service string, slots int) *lane {
	l, ok := c.lanes.Load(service)
	if !ok {
		l, _ = c.lanes.LoadOrStore(service, &lane{slots: make(chan struct{}, slots)})
	}
	return l.(*lane)
}

// enter waits for a slot, for as long as any is likely to come free.
func (l *lane) enter(ctx context.Context, patience time.Duration) error {
	for ctx.Err() == nil {
		select {
		case l.slots <- struct{}{}:
			return nil
		case <-ctx.Done():
		case <-time.After(patience):
			if l.overdue.Load() >= int64(cap(l.slots)) {
				return fmt.Errorf("it was not tried, since %d earlier attempts hang and ignore their context", cap(l.slots))
			}
		}
	}
	return ctx.Err()
}

// try makes one attempt. The slot is given back when the function returns, however late that is.
func (l *lane) try(ctx context.Context, job engine.Job) ([]byte, error) {
	type result struct {
		reply []byte
		err   error
	}
	ctx, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()
	results, abandoned := make(chan result), make(chan struct{})
	go func() {
		r := result{err: errors.New("it ended its goroutine")}
		defer func() {
			select {
			case results <- r:
			case <-abandoned:
				l.overdue.Add(-1)
			}
			<-l.slots
		}()
		r.reply, r.err = job.Try(ctx)
	}()
	select {
	case r := <-results:
		if ctx.Err() == nil || !errors.Is(r.err, context.DeadlineExceeded) {
			return r.reply, r.err
		}
	case <-ctx.Done():
		l.overdue.Add(1)
		close(abandoned)
	}
	return nil, fmt.Errorf("it did not answer within %v", job.Timeout)
}
