package service

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
)

func jobOf(try func(context.Context) ([]byte, error)) engine.Job {
	job := engine.Job{Try: try, Fail: func(err error) []byte { return []byte(err.Error()) }}
	job.Timeout, job.Attempts, job.InFlight = time.Second, 6, 2
	job.Backoff, job.MaxBackoff = time.Second, 6*time.Second
	return job
}

func TestWaitsDoubleUpToTheirLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var times []time.Time
		reply, _ := new(Caller).Do(t.Context(), "s", jobOf(func(context.Context) ([]byte, error) {
			times = append(times, time.Now())
			return nil, errors.New("down")
		}))
		if len(times) != 6 || string(reply) != "down" {
			t.Fatalf("%d attempts ended in %q", len(times), reply)
		}
		for i, most := range []float64{1, 2, 4, 6, 6} {
			if wait := times[i+1].Sub(times[i]).Seconds(); wait < most/2 || wait > most {
				t.Errorf("wait %d took %v s, and should take up to %v", i, wait, most)
			}
		}
	})
}

func TestCallsQueueForTheirSlotsWithoutTimingOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var caller Caller
		var running atomic.Int64
		job := jobOf(func(context.Context) ([]byte, error) {
			if now := running.Add(1); now > 2 {
				t.Errorf("%d attempts are in flight", now)
			}
			time.Sleep(900 * time.Millisecond)
			running.Add(-1)
			return []byte("ok"), nil
		})
		job.Attempts = 1
		var calls sync.WaitGroup
		for range 50 {
			calls.Go(func() {
				if reply, err := caller.Do(t.Context(), "s", job); string(reply) != "ok" {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	})
}

func TestAServiceThatHangsFailsAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var caller Caller
		var started atomic.Int64
		release := make(chan struct{})
		job := jobOf(func(context.Context) ([]byte, error) {
			started.Add(1)
			<-release
			return []byte("ok"), nil
		})
		if reply, _ := caller.Do(t.Context(), "hangs", job); !strings.Contains(string(reply), "hang") || started.Load() != 2 {
			t.Errorf("%d attempts began, and the reply is %q", started.Load(), reply)
		}
		for want, try := range map[string]func(context.Context) ([]byte, error){
			"ok":                  func(context.Context) ([]byte, error) { return []byte("ok"), nil },
			"within 1s":           func(ctx context.Context) ([]byte, error) { <-ctx.Done(); return nil, ctx.Err() },
			"ended its goroutine": func(context.Context) ([]byte, error) { runtime.Goexit(); return nil, nil },
		} {
			if reply, _ := caller.Do(t.Context(), "other", jobOf(try)); !strings.Contains(string(reply), want) {
				t.Errorf("want %q, got %q", want, reply)
			}
		}
		close(release)
		if reply, err := caller.Do(t.Context(), "hangs", job); string(reply) != "ok" {
			t.Errorf("the service did not recover: %v", err)
		}
	})
}

func TestACallWhoseOwnerStopsIsLeftPending(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	job := jobOf(func(context.Context) ([]byte, error) {
		cancel()
		return nil, context.Canceled
	})
	job.Attempts = 1
	if reply, _ := new(Caller).Do(ctx, "s", job); reply != nil {
		t.Errorf("it was given up, with %q", reply)
	}
}
