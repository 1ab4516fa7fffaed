package actors

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/turns"
)

const (
	// lookEvery is the longest that the ticker goes without looking at its queue, for a turn that is stuck or a clock
	// that has been put forward.
	lookEvery = 25 * time.Millisecond
	// yieldEvery is how much work a goroutine does, turn after turn, before it lets the node's others run.
	yieldEvery = time.Millisecond
)

// A turnTaker is a region's actor, or a world with figures to announce.
type turnTaker interface {
	// takeTurn returns the processor time that the turn took. If the turn is not over, the taker will end it with
	// [ticker.finish].
	takeTurn() (took time.Duration, over bool)
}

type (
	turnEntry = turns.Entry[turnTaker]
	turnGroup = turns.Group[turnTaker]
)

// busyTickers counts the nodes of this process that are running turns. They share its cores.
var busyTickers atomic.Int32

// ticker drives a node's [turns.Queue] by the cluster's time.
type ticker struct {
	life *lifetime
	time *timekeeper
	// worldless is the group of the regions that are in no hosted world.
	worldless turnGroup

	mu    sync.Mutex
	queue turns.Queue[turnTaker]
	timer *time.Timer
	// looksAt is when the timer fires.
	looksAt turns.Moment
	workers int
}

func newTicker(life *lifetime, keeper *timekeeper) *ticker {
	t := &ticker{life: life, time: keeper}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.timer = time.AfterFunc(0, t.look)
	return t
}

// momentOf returns the first moment that is not before a time.
func momentOf(t time.Time) turns.Moment {
	return turns.Moment(t.Add(time.Millisecond - 1).UnixMilli())
}

// set has an entry given a turn at a moment, or earlier. Moment 0 is at once.
func (t *ticker) set(e *turnEntry, at turns.Moment) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue.Set(e, at)
	t.lookSooner()
}

// remove gives an entry no more turns.
func (t *ticker) remove(e *turnEntry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queue.Remove(e)
}

// finish ends a turn that outlasted its call of takeTurn.
func (t *ticker) finish(e *turnEntry, took time.Duration) {
	t.mu.Lock()
	t.queue.Finish(e, took)
	t.mu.Unlock()
	t.look()
}

// lookSooner brings the timer forward to the earliest alarm. The caller holds the lock.
func (t *ticker) lookSooner() {
	if next := t.queue.Next(); next < t.looksAt {
		t.looksAt = next
		t.timer.Reset(time.UnixMilli(int64(next)).Sub(t.time.now()))
	}
}

// look starts a goroutine for each turn that may begin, and sets the timer.
func (t *ticker) look() {
	if t.life.Err() != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.time.now()
	cores, nodes := runtime.GOMAXPROCS(0), max(int(busyTickers.Load())+count(t.workers == 0), 1)
	t.queue.Cores = (cores + nodes - 1) / nodes
	t.startAll(now)
	t.looksAt = min(t.queue.Next(), momentOf(now.Add(lookEvery)))
	t.timer.Reset(time.UnixMilli(int64(t.looksAt)).Sub(now))
}

func (t *ticker) startAll(now time.Time) {
	for e := t.take(now); e != nil; e = t.take(now) {
		if t.workers++; t.workers == 1 {
			busyTickers.Add(1)
		}
		go t.work(e)
	}
}

func (t *ticker) take(now time.Time) *turnEntry { return t.queue.Take(turns.Moment(now.UnixMilli())) }

// work runs turns for as long as one is waiting.
func (t *ticker) work(e *turnEntry) {
	growStack(0)
	for unbroken := time.Duration(0); e != nil; {
		took, over := e.Owner.takeTurn()
		next, alone := t.next(e, took, over)
		// A goroutine in another lane would not give the core back as soon.
		if e, unbroken = next, unbroken+took; unbroken > yieldEvery && alone && e != nil {
			runtime.Gosched()
			unbroken = 0
		}
	}
}

// next takes a worker from one turn to the next, which is nil if it is to end. It reports whether only one lane is busy.
func (t *ticker) next(last *turnEntry, took time.Duration, over bool) (e *turnEntry, alone bool) {
	now := t.time.now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if over {
		t.queue.Finish(last, took)
	}
	if t.life.Err() == nil {
		e = t.take(now)
	}
	if e != nil {
		t.startAll(now)
	} else if t.workers--; t.workers == 0 {
		busyTickers.Add(-1)
	}
	t.lookSooner()
	return e, t.queue.Lanes() == 1
}

// dispatcher runs one actor's mailbox. Like Proto.Actor's own it starts a goroutine whenever the empty mailbox gets a
// message, except inside lend. A goroutine for each tick would cost more than a small region's tick does.
type dispatcher struct {
	lent    atomic.Bool
	mailbox chan func()
}

// Schedule implements actor.Dispatcher.
func (d *dispatcher) Schedule(mailbox func()) {
	if d.lent.Swap(false) {
		d.mailbox <- mailbox
	} else {
		go func() { growStack(0); mailbox() }()
	}
}

// Throughput implements actor.Dispatcher.
func (*dispatcher) Throughput() int { return 300 }

// lend calls send, which posts a message, and runs the mailbox on the calling goroutine until it is empty. It returns
// false at once if the mailbox is running already.
func (d *dispatcher) lend(send func()) bool {
	d.lent.Store(true)
	if send(); d.lent.Swap(false) {
		return false
	}
	(<-d.mailbox)()
	return true
}
