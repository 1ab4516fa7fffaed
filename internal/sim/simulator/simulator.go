// Package simulator runs a whole cluster on one thread and in virtual time. It drives the state machines that real
// nodes do: the regions of package shard, and packages pause, lookup, broadcast, session and instancing. It stands where
// the actors, the network and storage would, and makes them fail. Every choice comes from one seed, so a run replays
// exactly.
package simulator

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/lookup"
	"github.com/worldmesh/worldmesh/internal/node/pause"
	"github.com/worldmesh/worldmesh/internal/node/session"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Faults says how often things go wrong. Each is a probability, and the zero value is a cluster where nothing does.
type Faults struct {
	// Per envelope, request or reply. A slow one is overtaken by later ones.
	Lose, Repeat, Slow float64
	// Per input to a region, or commit of one. After Usurp the former owner runs on, believing in its fence.
	Crash, Usurp, Handover float64
	// LoseCommitReply is per commit, which is then made again.
	LoseCommitReply float64
	// LoseNotice is per notice to a session, besides Lose.
	LoseNotice float64
	// Stall is per commit, which then takes up to 200 ms, however well the network does.
	Stall float64
	// Raise is per commit, whose stamp then goes up by as much as 50 ms.
	Raise float64
	// Haunt is per envelope, a copy of which then arrives up to half a minute later. It is also the share of usurped
	// owners that stay frozen for that long.
	Haunt float64
	// These are not probabilities. Jitter is the most by which a region hears the time late, and Skew is how far each
	// node's time is behind that of the one before it.
	Jitter, Skew time.Duration
}

// Sabotage takes a safeguard out, to show that the simulator notices.
type Sabotage struct {
	NoFence, SendBeforeCommit bool
	// With NoIncarnation a region starts as if none had retired before it. With LateCreate a world can be populated after
	// one has.
	NoIncarnation, LateCreate bool
	// With NoClaim an attempt at a rewind can write after another has taken over. With NoRewindFence the
	// regions commit until they are erased.
	NoClaim, NoRewindFence bool
	Omit                   Omission
	// Unstamped is the kind of message that loses its stamp. BeforeReceive can do that to envelopes.
	Unstamped Carrier
	// BeforeReceive may tamper with a region and the envelope that it is about to be given.
	BeforeReceive func(*shard.Region, *shard.Envelope)
}

func (s Sabotage) any() bool {
	return s.NoFence || s.SendBeforeCommit || s.NoIncarnation || s.LateCreate || s.Omit != 0 || s.Unstamped != 0 ||
		s.NoClaim || s.NoRewindFence || s.BeforeReceive != nil
}

// Cluster is a simulated cluster. Its fields may be changed between steps.
type Cluster struct {
	// World is the first of the worlds, and usually the only one.
	*World

	Faults   Faults
	Sabotage Sabotage
	// Check, if set, is given an audit of storage after every commit. An error ends the run.
	Check func(*shard.Audit) error
	// Stored, if set, is given every commit that lands.
	Stored func(*shard.Commit)
	// Opened, if set, is called at the end of a rewind, before any region is taken.
	Opened func()
	// Unaudited turns off the audit after every commit, which is most of the cost of a run.
	Unaudited bool
	// Fault, if set, is given what regions report of game code. Otherwise a report ends the run.
	Fault func(error)
	// Notice, if set, is given what regions tell players' sessions, as it leaves them.
	Notice func(wire.Notice)
	// Builds, if set, lists the builds of the nodes that may run a region of the first world, best first.
	Builds func(region.Key) []*world.World
	Rand   *rand.Rand
	// Homes is how many homes the cluster should have. They split when it rises.
	Homes int
	// Slack is every region's [shard.Config.Slack].
	Slack time.Duration
	// Envelopes counts those that regions have sent.
	Envelopes int
	// Probes counts the questions that surveys have put to regions.
	Probes int
	// Migrations counts those that regions have reported.
	Migrations int64

	worlds        []*World
	lastNetworkID uint64
	now           time.Time
	events        events
	serial        uint64
	err           error
	// putOff is the last reason that a request was given for trying again.
	putOff error

	// changes counts the times that a region's contents have changed other than by a tick, or a world has been hosted.
	changes uint64
	// resting is set while new worlds are to start paused.
	resting bool

	storage
	making
	// history is nil unless it is being kept.
	history *History
	// owners holds every running copy of a region, oldest first. There are several of one while a former owner lives.
	owners []*owner
	// taking holds the regions that are about to be taken.
	taking map[region.Key]bool
	// tooOld holds the builds that have found each region's data too new.
	tooOld map[region.Key][]*world.World

	custodians [nodes]*custodian
	caches     [nodes]lookup.Cache
	// exports is how many each node knows to be in progress.
	exports  [nodes]int
	sessions []*Session
	serials  session.Serials
	roster   *session.Roster
}

// New returns a running cluster that hosts one world, which populate fills.
func New(w *world.World, seed uint64, populate func(func(wire.Parcel)) error) (*Cluster, error) {
	c := &Cluster{
		Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(1<<30, 0), taking: map[region.Key]bool{},
		tooOld: map[region.Key][]*world.World{}, roster: session.NewRoster(),
		storage: storage{logs: map[region.Key]*log{}, retired: map[string]shard.Fence{}, generation: 1},
	}
	c.rewinding.records = map[string][]byte{}
	c.startCustodians()
	if _, err := c.AddWorld(w, populate); err != nil {
		return nil, err
	}
	c.pulse()
	c.every(pause.ReadEvery, func() bool {
		for _, w := range c.worlds {
			w.readClock()
		}
		return true
	})
	return c, c.err
}

// Now returns the virtual time.
func (c *Cluster) Now() time.Time { return c.now }

// After has do called in d of virtual time.
func (c *Cluster) After(d time.Duration, do func()) {
	c.serial++
	heap.Push(&c.events, event{c.now.Add(d), c.serial, do})
}

// every has do called after each period, until it returns false.
func (c *Cluster) every(period time.Duration, do func() bool) {
	c.After(period, func() {
		if do() {
			c.every(period, do)
		}
	})
}

// Failf ends the run with an error, unless it has one.
func (c *Cluster) Failf(format string, args ...any) { c.fail(fmt.Errorf(format, args...)) }

func (c *Cluster) fail(err error) {
	switch {
	case c.err != nil || err == nil:
	case strings.HasPrefix(err.Error(), "tick "): // A fault has its own.
		c.err = fmt.Errorf("at %w", err)
	default:
		c.err = fmt.Errorf("at tick %d: %w", c.Tick(), err)
	}
}

// Run lets d of virtual time pass, and returns the first thing that went wrong.
func (c *Cluster) Run(d time.Duration) error {
	end := c.now.Add(d)
	for c.err == nil && !c.events[0].at.After(end) { // The next pulse is always waiting.
		next := heap.Pop(&c.events).(event)
		c.now = next.at
		next.do()
	}
	c.now = end
	return c.err
}

// RunUntil runs until done reports true, and fails if that takes longer than limit.
func (c *Cluster) RunUntil(what string, limit time.Duration, done func() bool) error {
	for end := c.now.Add(limit); c.err == nil && !done(); _ = c.Run(10 * time.Millisecond) {
		if c.now.After(end) {
			c.Failf("not within %v: %s", limit, what)
		}
	}
	return c.err
}

func (c *Cluster) chance(p float64) bool { return p > 0 && c.Rand.Float64() < p }

func (c *Cluster) upTo(d time.Duration) time.Duration { return time.Duration(c.Rand.Int64N(int64(d))) }

type event struct {
	at     time.Time
	serial uint64
	do     func()
}

// events is a heap, earliest first.
type events []event

func (e events) Len() int      { return len(e) }
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)   { *e = append(*e, x.(event)) }

func (e events) Less(i, j int) bool {
	return e[i].at.Before(e[j].at) || e[i].at.Equal(e[j].at) && e[i].serial < e[j].serial
}

func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
