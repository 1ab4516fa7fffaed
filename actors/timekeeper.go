package actors

import (
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/steady"
)

// timekeeper is a node's copy of the cluster's time. Whatever is stored, or compared between nodes, goes by this and
// never by time.Now, which is only for measuring durations.
type timekeeper struct {
	wall    func() time.Time
	started time.Time

	mu    sync.Mutex
	clock steady.Clock
	// agreed is set once the time is the cluster's, and no longer this node's guess. Until then no region starts.
	agreed bool
}

func newTimekeeper(wall func() time.Time) *timekeeper {
	if wall == nil {
		wall = time.Now
	}
	k := &timekeeper{wall: wall, started: time.Now()}
	k.set(wall())
	return k
}

func (k *timekeeper) read() steady.Reading {
	for {
		// A process that is frozen between the two clocks would otherwise see a jump.
		before := time.Since(k.started)
		if r := (steady.Reading{Wall: k.wall(), Uptime: time.Since(k.started)}); r.Uptime-before < time.Millisecond {
			return r
		}
	}
}

func (k *timekeeper) set(now time.Time) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.clock = steady.New(now, k.read())
}

func (k *timekeeper) now() time.Time {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.clock.At(time.Since(k.started))
}

func (k *timekeeper) isAgreed() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.agreed
}

func (k *timekeeper) agree() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.agreed = true
}

// observe looks at the wall clock, and catches up with another node's time unless that is zero.
func (k *timekeeper) observe(other time.Time) (mark steady.Mark, jump, step time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	jump, step = k.clock.Observe(k.read()), k.clock.CatchUp(other)
	return k.clock.Mark(), jump, step
}
