package actors

import (
	"context"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
)

// lifetime is a context that lasts as long as a node, and the goroutines that stop when it ends.
type lifetime struct {
	context.Context
	end  context.CancelFunc
	work sync.WaitGroup
}

func newLifetime() *lifetime {
	ctx, end := context.WithCancel(context.Background())
	return &lifetime{Context: ctx, end: end}
}

// every has do called in a goroutine of its own, with a pause before each call.
func (l *lifetime) every(pause time.Duration, do func()) {
	l.work.Go(func() {
		for waiting.Sleep(l, pause) {
			do()
		}
	})
}

// retry paces the attempts at one request.
type retry struct {
	attempts int
	start    time.Time
}

// patience returns how long the next attempt may take. It grows with the time spent so far, so that a slow answer is
// received in the end, while an owner that has died costs little.
func (r *retry) patience(m method) time.Duration {
	if r.start.IsZero() {
		r.start = time.Now()
	}
	if m == methodList || m == methodQuery || m == methodSaveAll || m == methodImport {
		return 5*firstPatience + time.Since(r.start)
	}
	return firstPatience + time.Since(r.start)/4
}

// again pauses, and reports whether another attempt is worth making.
func (r *retry) again(ctx context.Context, life context.Context) bool {
	r.attempts++
	return waiting.Sleep(ctx, min(time.Duration(r.attempts)*time.Millisecond, 25*time.Millisecond)) && life.Err() == nil
}
