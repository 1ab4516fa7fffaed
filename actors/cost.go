package actors

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/cores"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
)

// worthMeasuring is the least work for which processor time is read, which takes two system calls. Shorter work goes by
// the clock, and is taken to have been held up if it seems longer.
const worthMeasuring = 200 * time.Microsecond

// cost measures the processor time that a region takes. The actor writes it, and the [ledger] reads the atomic fields.
type cost struct {
	cores cores.Account
	// costly says, for messages and for turns, whether the last was worth measuring.
	costly [2]bool
	// tick is a moving average of the processor time of one.
	tick time.Duration
	turn atomic.Int64

	// These count from when the ledger last read them.
	listed         atomic.Bool
	ticking, other atomic.Int64 // nanoseconds
	ticks, skipped atomic.Int64
}

// measure runs one piece of work, which began at start, and returns its processor time.
func (c *cost) measure(turn bool, start time.Time, work func()) (took time.Duration) {
	costly := &c.costly[count(turn)]
	if *costly {
		took = cores.Measure(work)
	} else {
		work()
		took = min(time.Since(start), worthMeasuring)
	}
	if *costly = took >= worthMeasuring; *costly {
		took += c.cores.Helped()
	}
	if turn {
		c.turn.Store(int64(took))
	}
	return took
}

// lastTurn returns the processor time of the region's last turn.
func (c *cost) lastTurn() time.Duration { return time.Duration(c.turn.Load()) }

// ledger lists the regions that have done any work since it was last read, so that the idle ones are not visited.
type ledger struct {
	mu     sync.Mutex
	worked []*host
}

func (l *ledger) charge(h *host, took time.Duration, ticks, skipped int64) {
	c := &h.cost
	if ticks == 0 {
		c.other.Add(int64(took))
	} else {
		c.ticking.Add(int64(took))
		c.ticks.Add(ticks)
		c.tick += (took/time.Duration(ticks) - c.tick) / 8
	}
	if skipped > 0 {
		c.skipped.Add(skipped)
	}
	if !c.listed.Load() {
		c.listed.Store(true)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.worked = append(l.worked, h)
	}
}

// usage is what one region did in a period.
type usage struct {
	*host
	// used is its processor time in a second, and needed what that would be if it skipped no tick.
	used, needed time.Duration
	// tick is the processor time of one tick.
	tick           time.Duration
	ticks, skipped int64
}

// read returns the work done since the last call, which was so long ago.
func (l *ledger) read(period time.Duration) []usage {
	l.mu.Lock()
	worked := l.worked
	l.worked = make([]*host, 0, len(worked))
	l.mu.Unlock()
	perSecond := func(nanoseconds int64) time.Duration { return time.Duration(float64(nanoseconds) / period.Seconds()) }
	all := make([]usage, len(worked))
	for i, h := range worked {
		c := &h.cost
		c.listed.Store(false)
		ticking, other := c.ticking.Swap(0), c.other.Swap(0)
		u := usage{host: h, used: perSecond(ticking + other), ticks: c.ticks.Swap(0), skipped: c.skipped.Swap(0)}
		if u.needed, u.tick = u.used, time.Duration(ticking/max(u.ticks, 1)); u.skipped > 0 {
			u.needed = perSecond(other) + u.tick*time.Duration(h.clock().Rate)
		}
		all[i] = u
	}
	return all
}

// reportCosts tells the leader, and the node's metrics, what its regions cost. It does so each second until the node
// ends.
func (set *hosts) reportCosts() {
	for last := time.Now(); waiting.Sleep(set.life, time.Second); {
		period := time.Since(last)
		last = last.Add(period)
		usages := set.ledger.read(period)
		costs := make(map[region.Key]time.Duration, len(usages))
		for _, u := range usages {
			costs[u.key] = u.needed
		}
		set.peers.members.Report(costs)
		set.telemetry.sample(usages, period)
		set.telemetry.slow.update(usages, set.peers.name, set.log)
	}
}
