package actors

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/shard"
)

// idleReads is how many clocks of worlds that are not running on a node it reads in a round.
const idleReads = 16

var errUnpopulated = errors.New("the world is not populated")

// worldClock keeps a node's copy of one world's clock in step with the world's record in storage.
type worldClock struct {
	storage cluster.Storage
	now     func() time.Time
	// fresh is the record as the world's file has it, for storage that has none. A made world's is as it was stored.
	fresh worldrecord.Record
	// changed is called after each change that regions must act on.
	changed func()
	// used is set when a region has followed the clock since it was last read from storage.
	used atomic.Bool

	mu      sync.Mutex
	replica pause.Replica
	// current is a copy of the replica's clock, which is read at every tick of every region.
	current atomic.Pointer[shard.Clock]
}

func (c *worldClock) get() shard.Clock {
	if clock := c.current.Load(); clock != nil {
		return *clock
	}
	return shard.Clock{}
}

func (c *worldClock) markUsed() {
	if !c.used.Load() {
		c.used.Store(true)
	}
}

func (c *worldClock) update(change func(*pause.Replica)) {
	c.mu.Lock()
	before := c.replica.Clock()
	change(&c.replica)
	after := c.replica.Clock()
	c.current.Store(&after)
	c.mu.Unlock()
	if after.Version != before.Version || !after.Since.Equal(before.Since) { // Storage can go back, and reuse one.
		c.changed()
	}
}

// read adopts the stored clock.
func (c *worldClock) read(ctx context.Context) error {
	var token uint64
	c.update(func(r *pause.Replica) { token = r.BeginRead() })
	record, err := worldrecord.Read(ctx, c.storage, c.fresh.ID())
	if err != nil {
		return err
	}
	if open := record.Stage() == worldrecord.Open; !open && c.fresh.Made != nil {
		return worldrecord.ErrClosed
	} else if !open {
		return errUnpopulated
	}
	c.update(func(r *pause.Replica) { r.EndRead(token, record.Clock) })
	return nil
}

// changeRecord stores an edit of the world's record, and adopts its clock.
func (c *worldClock) changeRecord(
	ctx context.Context, edit func(*worldrecord.Record) error,
) (*worldrecord.Record, error) {
	record, err := worldrecord.Change(ctx, c.storage, c.now(), c.fresh, edit)
	if err == nil {
		c.update(func(r *pause.Replica) { r.Adopt(record.Clock) })
	}
	return record, err
}

// change stores an edit of the clock, and returns the result.
func (c *worldClock) change(ctx context.Context, edit pause.Edit) (shard.Clock, error) {
	record, err := c.changeRecord(ctx, func(record *worldrecord.Record) error { return edit(&record.Clock, c.now()) })
	if err != nil {
		return shard.Clock{}, err
	}
	return record.Clock, nil
}

// followClocks keeps the worlds' clocks current until ctx ends, in case the node misses word of a change. Each round
// reads those that are in use, and a few of the others in turn, so a thousand idle worlds cost no more than a few.
func (r *registry) followClocks(ctx context.Context) {
	for first := 0; waiting.Sleep(ctx, pause.ReadEvery); first += idleReads {
		var reads errgroup.Group
		reads.SetLimit(idleReads)
		worlds := r.all()
		for i := range worlds {
			if w := worlds[(first+i)%len(worlds)]; w.clock.used.Swap(false) || i < idleReads {
				reads.Go(func() error { w.refreshClock(); return nil })
			}
		}
		_ = reads.Wait()
	}
}

// refreshClock reads a world's clock. If storage has lost the whole world, it says so or populates it again.
func (w *hostedWorld) refreshClock() {
	if err := w.clock.read(w.life); errors.Is(err, worldrecord.ErrClosed) {
		_, _ = w.learn(w.life, w.Spec().Name) // The next round tries again.
		return
	} else if errors.Is(err, errUnpopulated) && w.lost != nil {
		w.lost()
		return
	} else if errors.Is(err, errUnpopulated) {
		w.store.log.Error("storage no longer has the world, so it starts again from its file", "world", w.ID())
		if err := w.open(); err != nil {
			w.store.log.Error("opening a world", "world", w.ID(), "error", err)
		}
	}
	var repair pause.Edit
	if w.clock.update(func(r *pause.Replica) { repair = r.Repair(w.clock.now()) }); repair == nil {
		return
	}
	rewound := pause.Unstarted(w.clock.get())
	clock, err := w.clock.change(w.life, repair)
	if err != nil { // The next round tries again.
		return
	}
	if !rewound {
		w.store.log.Warn(
			"the world's clock is out of step with the time, as after a wall clock was set back; it goes on",
			"world", w.ID(), "tick", clock.Tick)
	}
	w.spreadClock(w.life)
}

// setRate gives a world's clock the rate in its file.
func (w *hostedWorld) setRate() (err error) {
	if rate := w.Spec().TickRate; w.clock.get().Rate != rate {
		_, err = w.clock.change(w.life, pause.SetRate(rate))
	}
	return err
}

// spreadClock tells every node a world's clock, and returns the status of its regions on those that answer. A node
// that misses it reads it from storage soon after.
func (w *hostedWorld) spreadClock(ctx context.Context) (running []shard.Status) {
	question := statusQuestion{w.ID(), new(w.clock.get())}
	for _, report := range poll[nodeReport](ctx, w.peers, statusLimit, methodStatus, question) {
		for _, r := range report.regions() {
			running = append(running, r.Status)
		}
	}
	return running
}
