package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	// DefaultRound is the usual time between two of a node's segments.
	DefaultRound = 2 * time.Second
	// These bound the waits for the archive when a node starts, and when it stops.
	checkLimit = 3 * time.Second
	leaveLimit = 3 * time.Second
	baseLimit  = 12 * time.Second
	// trimsAtOnce is how many logs a node trims at a time. They share transactions.
	trimsAtOnce = 256
)

// Config says where history is kept, and for how long.
type Config struct {
	Archive
	Keep Retention
	// SetAside, if set, is called for an archive that is another cluster's. It makes room for this one's.
	SetAside func() error
	// Round, unless zero, replaces [DefaultRound]. The other periods are in proportion to it.
	Round time.Duration
}

// Node is what a [Copier] needs to know of the node that it is a part of.
type Node struct {
	// ID is the node's name as an owner in storage, and Cluster is the cluster's name.
	ID, Cluster string
	// Now returns the cluster's time.
	Now func() time.Time
	// Peers returns the IDs of the nodes that are alive, if this one leads them. Otherwise it returns nil.
	Peers func() []string
	Log   *slog.Logger
}

// Copier is a node's storage, and copies what is written there to an archive. Call Join before the first write, and Run
// once the node is in its cluster.
type Copier struct {
	cluster.Storage
	*Lag
	config Config
	node   Node
	table  table.Store
	queue  *queue
	// signature is the node's among a history's Writers.
	signature string
	// founder is set by Join, if it has begun the history.
	founder bool
	// original is set once the node has found the archive to be as storage remembers it.
	original atomic.Bool

	// reporting is held for a report. reported is when the last that succeeded began, as a time since started.
	reporting sync.Mutex
	reported  atomic.Int64
	// hurried is until when, likewise, the register is looked at often.
	hurried atomic.Int64
	// publishing is held while the manifest is written, so that an older one does not land on a newer.
	publishing sync.Mutex
	// These follow the register.
	watermark, wanted atomic.Uint64

	// life ends when the node leaves, or is killed.
	life       context.Context
	end        context.CancelFunc
	work       sync.WaitGroup
	uploadNow  chan struct{}
	complaints rate.Sometimes
}

// Lag is how far an archive is behind. It is apart from its [Copier] so that a metric can keep it, and not the whole node.
type Lag struct {
	started time.Time
	clock   func() time.Time
	// published follows the register.
	published atomic.Uint64
}

// Behind returns the age of the newest instant that could be restored from the archive, or else of the node.
func (l *Lag) Behind() time.Duration {
	if published := l.published.Load(); published != 0 {
		return max(l.clock().Sub(Time(published)), 0)
	}
	return time.Since(l.started)
}

// NewCopier wraps storage. Nothing goes on once ctx has ended.
func NewCopier(ctx context.Context, storage cluster.Storage, config Config, node Node) *Copier {
	if config.Round == 0 {
		config.Round = DefaultRound
	}
	c := &Copier{
		Storage: storage, config: config, node: node, queue: newQueue(), signature: rand.Text()[:8],
		Lag:       &Lag{started: time.Now(), clock: node.Now},
		uploadNow: make(chan struct{}, 1), complaints: rate.Sometimes{Interval: 10 * time.Second},
	}
	c.life, c.end = context.WithCancel(ctx)
	return c
}

// Vet fails with [ErrForeign] if the node must not start with this archive. One that cannot be reached is only logged.
func (c *Copier) Vet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	err := c.config.Check(ctx, c.Storage)
	if errors.Is(err, ErrForeign) && !errors.Is(err, errNewer) && c.config.SetAside != nil {
		return c.config.SetAside()
	} else if errors.Is(err, ErrForeign) {
		return err
	}
	c.complain(err)
	return nil
}

// Join enters the node in the register, and begins the history of empty storage. It calls only storage.
func (c *Copier) Join(ctx context.Context) (err error) {
	if c.table, err = table.Find(ctx, c.Storage); err != nil {
		return err
	}
	var founded string
	r, err := changeRegister(ctx, c.Storage, func(r *register) error {
		if !r.unused {
			return errUnchanged
		}
		if empty, err := isEmpty(ctx, c.Storage); !empty {
			return cmp.Or(err, errUnchanged)
		}
		r.found(c.node.Cluster, c.now())
		founded = r.History.Archive
		return nil
	})
	if err != nil {
		return err
	}
	if founded != "" && founded == r.History.Archive {
		c.founder = true
	}
	return c.reportUnless(ctx, nil)
}

// Run starts the copier's goroutines.
func (c *Copier) Run() {
	c.hurry()
	c.repeat(c.pace(c.config.Round/4), c.follow)
	c.repeat(c.pace(c.config.Round/8), (&leader{Copier: c, silent: map[string]silence{}}).step)
	c.repeat(func() time.Duration { return c.config.Round * 2 }, (&thinner{Copier: c}).step)
}

// repeat calls step now and after each pause, until the copier ends.
func (c *Copier) repeat(pause func() time.Duration, step func(context.Context) error) {
	c.work.Go(func() {
		for c.complain(step(c.life)); waiting.Sleep(c.life, pause()); {
			c.complain(step(c.life))
		}
	})
}

// hurry shortens the pauses for a while. A span takes several exchanges to begin, and no instant is kept meanwhile.
func (c *Copier) hurry() { c.hurried.Store(int64(time.Since(c.started) + 2*c.config.Round)) }

func (c *Copier) pace(usual time.Duration) func() time.Duration {
	return func() time.Duration {
		if time.Since(c.started) < time.Duration(c.hurried.Load()) {
			return c.config.Round / 80
		}
		return usual
	}
}

// Wait returns once the goroutines have ended, or one has been stuck for long in a call that cannot be cancelled.
func (c *Copier) Wait() {
	done := make(chan struct{})
	go func() { c.work.Wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(leaveLimit):
	}
}

// Leave copies the node's last writes, and takes it out of the register. It must write no more. If that fails, the
// node counts as dead, and those writes are copied from storage.
func (c *Copier) Leave(ctx context.Context) {
	defer c.end()
	c.awaitBase(ctx)
	ctx, cancel := context.WithTimeout(ctx, leaveLimit)
	defer cancel()
	last := c.now()
	for raise(&c.wanted, last); ; waiting.Sleep(ctx, 2*time.Millisecond) {
		var copied bool
		c.queue.locked(func() { copied = c.queue.stint == nil || c.queue.stint.through >= last })
		if copied {
			break
		}
		if waiting.Nudge(c.uploadNow); ctx.Err() != nil {
			c.node.Log.Warn("the archive lacks this node's last writes, which will be copied from storage")
			return
		}
	}
	c.end()
	c.reporting.Lock()
	defer c.reporting.Unlock()
	var verified bool
	r, err := changeRegister(ctx, c.Storage, func(r *register) error {
		if verified = c.enter(r).Through > 0; verified {
			r.Parted = max(r.Parted, last)
		}
		delete(r.Members, c.node.ID)
		return nil
	})
	if err == nil && verified && len(r.Members) == 0 {
		err = errors.Join(c.publishLast(ctx), c.trim(ctx, r))
	}
	if err != nil {
		c.node.Log.Warn("the archive's last seconds will be kept once a node has started", "error", err)
	}
}

// publishLast writes the manifest of a cluster that has stopped.
func (c *Copier) publishLast(ctx context.Context) error {
	_, err := c.republish(ctx, func(r *register) bool { return r.Open && len(r.Members) == 0 })
	return err
}

// awaitBase gives a span that has just begun the time to become whole. If the cluster stopped before that, the newest
// instant in its archive would be from before the gap or the rewind.
func (c *Copier) awaitBase(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, baseLimit)
	defer cancel()
	for {
		r, _, err := readRegister(ctx, c.Storage)
		if err == nil && (r.History.Newest() == 0 || r.Open && r.span().From != 0) {
			return
		} else if err == nil && r.Restored && errors.Is(c.config.Check(ctx, c.Storage), ErrForeign) {
			return
		} else if !waiting.Sleep(ctx, c.config.Round/40) {
			c.node.Log.Warn("the archive lacks what this cluster has done since its last gap, rewind or restore")
			return
		}
	}
}

// now returns the cluster's time as a stamp, or the node's highest if that is ahead.
func (c *Copier) now() uint64 {
	now := Stamp(c.node.Now())
	c.queue.locked(func() { now = max(now, c.queue.highest) })
	return now
}

// History returns what the archive holds. It may be a few seconds ahead of the manifest.
func (c *Copier) History(ctx context.Context) (*History, error) {
	r, _, err := readRegister(ctx, c.Storage)
	if err != nil {
		return nil, err
	}
	return &r.History, nil
}

// At is [Archive.At] for a running cluster. If the archive has not reached the instant yet, it hurries the nodes, and
// waits until the manifest has it.
func (c *Copier) At(ctx context.Context, stamp uint64) (*State, error) {
	if now := c.now(); stamp > now+uint64(c.config.Round.Microseconds()) {
		return nil, wire.Refuse(wire.Invalid,
			"the instant %s is in the future: the cluster's time is %s", Format(stamp), Format(now))
	}
	for patience := time.Now().Add(8 * c.config.Round); ; {
		r, err := changeRegister(ctx, c.Storage, func(r *register) error {
			if r.Wanted >= stamp || r.Published >= stamp {
				return errUnchanged
			}
			r.Wanted = stamp
			return nil
		})
		if err != nil {
			return nil, err
		}
		late := time.Now().After(patience)
		if r.Published >= stamp || r.Restored || late {
			switch _, _, standing, err := c.config.compare(ctx, c.Storage); {
			case err != nil:
				return nil, err
			case standing == ahead && late:
				return nil, c.config.shared()
			case standing != ahead && r.Published >= stamp: // A rewind must not write over what storage does not know of.
				return c.config.at(ctx, &r.History, stamp)
			}
		}
		if late || !waiting.Sleep(ctx, c.config.Round/40) {
			return nil, c.config.refuse(wire.Unavailable, nil, "has not reached %s yet: it is %v behind",
				Format(stamp), c.Behind().Round(time.Second))
		}
	}
}

// leased reports whether the node's last report is so recent that the leader cannot have struck it off.
func (c *Copier) leased() bool {
	return time.Since(c.started)-time.Duration(c.reported.Load()) < 2*c.config.Round
}

// reportUnless brings the node's entry in the register up to date, unless needless is given and says so.
func (c *Copier) reportUnless(ctx context.Context, needless func() bool) error {
	if c.table == nil || needless != nil && needless() {
		return nil
	}
	c.reporting.Lock()
	defer c.reporting.Unlock()
	if c.life.Err() != nil || needless != nil && needless() { // Another caller has just reported.
		return c.life.Err()
	}
	start := time.Since(c.started)
	var entered member
	var edits int
	r, err := changeRegister(ctx, c.Storage, func(r *register) error {
		c.queue.locked(func() { edits = c.queue.edits })
		entered = *c.enter(r)
		return nil
	})
	if err != nil {
		return err
	}
	c.reported.Store(int64(start))
	c.queue.locked(func() {
		c.queue.told = edits
		if s := c.queue.stint; s != nil && s.folder == entered.Log {
			if c.queue.marked = entered.Unrecoverable; !s.joined {
				s.joined = true
				c.work.Go(func() { c.upload(s) })
			}
		}
	})
	c.published.Store(r.Published)
	return nil
}

// enter writes the node's entry, having joined the open span or given up one that has ended.
func (c *Copier) enter(r *register) *member {
	q, now := c.queue, c.now()
	q.mu.Lock()
	defer q.mu.Unlock()
	m, open, s := r.Members[c.node.ID], r.span(), q.stint
	if m == nil {
		m = &member{}
		r.Members[c.node.ID] = m
	}
	if m.Beat = max(now, m.Beat+1); open == nil {
		q.replace(nil)
		q.swaps = nil // The next base will have their outcome.
		return m
	}
	struck := s != nil && s.span == open.ID && s.joined && m.Log != s.folder
	if struck && max(q.unrecoverable, q.unfenced) > s.through {
		r.Open = false
		return m
	}
	if s == nil || s.span != open.ID || struck {
		s = &stint{span: open.ID, folder: newFolder(now, "log"), generation: open.Generation, timeline: open.Timeline}
		s.ctx, s.cancel = context.WithCancel(c.life)
		q.replace(s)
	}
	if m.Log != s.folder {
		open.addLog(s.folder, &log{After: open.Through})
		if q.floor = max(q.floor, open.Through); open.From == 0 {
			open.Joined = max(open.Joined, now, q.highest)
			r.Wanted = max(r.Wanted, open.Joined)
			raise(&c.wanted, open.Joined)
		}
	}
	copied := max(s.through, open.Through)
	m.Log, m.Through, m.Swaps, m.Unrecoverable = s.folder, s.through, q.swapsAfter(copied), q.unrecoverable > copied
	for _, w := range m.Swaps {
		r.witness(w)
	}
	q.marked = q.marked && m.Unrecoverable
	open.Logs[s.folder].End = s.end
	if s.tooFarBehind(time.Duration(now-min(now, open.Through))*time.Microsecond, c.config.Round) {
		c.node.Log.Error("the archive is too far behind, so history will have a gap", "since", Format(open.Through))
		r.Open = false
	} else if s.moved.IsZero() || open.Through > s.watermark {
		s.moved, s.watermark = time.Now(), open.Through
	}
	return m
}

// follow acts on what others have written in the register.
func (c *Copier) follow(ctx context.Context) error {
	r, _, err := readRegister(ctx, c.Storage)
	if err != nil {
		return err
	}
	c.published.Store(r.Published)
	open, s := r.span(), c.queue.current()
	changed := (open == nil) != (s == nil) || open != nil && open.ID != s.span
	if changed {
		c.hurry()
	} else if open != nil && open.whole() && r.Published >= open.From {
		c.hurried.Store(0)
	}
	quiet := time.Since(c.started) - time.Duration(c.reported.Load())
	var untold bool
	c.queue.locked(func() { untold = c.queue.told < c.queue.edits })
	if changed || untold || quiet > c.config.Round*5/4 {
		if err := c.reportUnless(ctx, nil); err != nil {
			return err
		}
	}
	if m := r.Members[c.node.ID]; m != nil && m.Through < r.Wanted {
		raise(&c.wanted, r.Wanted)
		waiting.Nudge(c.uploadNow)
	}
	if open == nil && c.queue.current() != nil {
		return nil // A span has opened since the register was read.
	}
	return c.trim(ctx, r)
}

// trim drops from storage the records that snapshots have replaced, as far as the archive has them or never will.
func (c *Copier) trim(ctx context.Context, r *register) error {
	watermark := uint64(Latest)
	if open := r.span(); open != nil {
		watermark = open.Through
		c.watermark.Store(watermark)
	}
	var trims errgroup.Group
	trims.SetLimit(trimsAtOnce)
	for _, t := range c.queue.pass(watermark) {
		trims.Go(func() error { return c.table.(table.Trimmer).Trim(ctx, t) }) // What fails waits for the next.
	}
	return trims.Wait()
}

func (c *Copier) complain(err error) {
	if err != nil && c.life.Err() == nil && !errors.Is(err, context.Canceled) && !errors.Is(err, cluster.ErrFenced) {
		c.complaints.Do(func() { c.node.Log.Error("history is not being kept", "error", err) })
	}
}

// raise makes a number at least some value.
func raise(n *atomic.Uint64, value uint64) {
	for old := n.Load(); old < value && !n.CompareAndSwap(old, value); {
		old = n.Load()
	}
}
