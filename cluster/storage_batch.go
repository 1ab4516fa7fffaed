package cluster

import (
	"context"
	"slices"
	"sync"
)

// storageBatchBytes ends a batch, so that its time and memory are bounded however many calls wait.
const storageBatchBytes = 16 << 20

// storageBatcher lets concurrent calls share one write or one round trip. It adds no delay: a call starts a batch if
// none is running, and otherwise joins the next. Its queue is bounded by the number of callers, since each waits.
type storageBatcher[Call any] struct {
	// run handles a batch. Its error goes to those calls, and to those that queued meanwhile, which would otherwise
	// wait out a timeout of their own.
	run func(calls []Call, bytes int) error

	mu      sync.Mutex
	queue   []*storageWaiter[Call]
	running bool
}

type storageWaiter[Call any] struct {
	call  Call
	bytes int
	done  chan error
}

// do waits for a call to be run. After an error the call may still be in use, so its results must not be read.
func (b *storageBatcher[Call]) do(ctx context.Context, call Call, bytes int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	waiter := &storageWaiter[Call]{call, bytes, make(chan error, 1)}
	b.mu.Lock()
	b.queue = append(b.queue, waiter)
	if !b.running {
		b.running = true
		go b.drain()
	}
	b.mu.Unlock()

	select {
	case err := <-waiter.done:
		return err
	case <-ctx.Done():
		b.mu.Lock()
		defer b.mu.Unlock()
		b.queue = slices.DeleteFunc(b.queue, func(w *storageWaiter[Call]) bool { return w == waiter })
		return ctx.Err()
	}
}

func (b *storageBatcher[Call]) drain() {
	for {
		batch, bytes := b.next()
		if len(batch) == 0 {
			return
		}
		calls := make([]Call, len(batch))
		for i, waiter := range batch {
			calls[i] = waiter.call
		}
		err := b.run(calls, bytes)
		if err != nil {
			b.mu.Lock()
			batch, b.queue = append(batch, b.queue...), nil
			b.mu.Unlock()
		}
		for _, waiter := range batch {
			waiter.done <- err
		}
	}
}

// next takes a batch from the queue. If it is empty, the caller must stop draining.
func (b *storageBatcher[Call]) next() (batch []*storageWaiter[Call], bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := 0
	for ; n < len(b.queue) && bytes < storageBatchBytes; n++ {
		bytes += b.queue[n].bytes
	}
	batch = slices.Clone(b.queue[:n])
	b.queue, b.running = slices.Delete(b.queue, 0, n), n > 0
	return batch, bytes
}
