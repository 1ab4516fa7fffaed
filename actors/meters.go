package actors

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/metric"
	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/internal/region"
)

// meters holds a node's instruments. None has a label for an entity or a region.
type meters struct {
	tick, commit                              metric.Float64Histogram
	migrations, skipped, faults, hits, misses metric.Int64Counter
	storageErrors, undelivered                metric.Int64Counter

	// recent counts migrations since the last sample.
	recent              atomic.Int64
	load, migrationRate gauge
	crossings           atomic.Uint64

	complaints, slowest rate.Sometimes
}

type gauge struct{ bits atomic.Uint64 }

func (g *gauge) set(value float64) { g.bits.Store(math.Float64bits(value)) }
func (g *gauge) get() float64      { return math.Float64frombits(g.bits.Load()) }

func newMeters(n *Node) (*meters, error) {
	meter, m := n.config.Telemetry.Meter(), &meters{}
	m.complaints.Interval, m.slowest.Interval = 5*time.Second, time.Second
	var failed error
	counter := func(name, description string) metric.Int64Counter {
		c, err := meter.Int64Counter("worldmesh."+name, metric.WithDescription(description))
		if failed = errors.Join(failed, err); err == nil {
			c.Add(context.Background(), 0) // An alert needs the series before the first event.
		}
		return c
	}
	histogram := func(name, description string) metric.Float64Histogram {
		h, err := meter.Float64Histogram("worldmesh."+name, metric.WithDescription(description), metric.WithUnit("s"))
		failed = errors.Join(failed, err)
		return h
	}
	observe := func(name, description string, value func() float64) {
		_, err := meter.Float64ObservableGauge("worldmesh."+name, metric.WithDescription(description),
			metric.WithFloat64Callback(func(_ context.Context, o metric.Float64Observer) error {
				o.Observe(value())
				return nil
			}))
		failed = errors.Join(failed, err)
	}
	total := func(of func(*host) int) func() float64 {
		return func() (sum float64) {
			for _, h := range n.hosted() {
				sum += float64(of(h))
			}
			return sum
		}
	}
	m.tick = histogram("tick", "Time that one region takes for one tick.")
	m.commit = histogram("commit", "Time that storage takes for one commit.")
	m.migrations = counter("migrations", "Entities that left a region of this node.")
	m.skipped = counter("ticks.skipped", "Ticks that regions skipped because they were too far behind.")
	m.faults = counter("faults", "Panics in game code, and entities or parcels that were set aside.")
	m.undelivered = counter("messages.undelivered", "Messages that found nobody, other than dead letters.")
	m.hits = counter("directory.hits", "Lookups that the directory answered.")
	m.misses = counter("directory.misses", "Lookups that the directory could not answer.")
	m.storageErrors = counter("storage.errors", "Storage operations that failed.")
	observe("entities", "Entities in this node's regions.",
		total(func(h *host) int { return h.account.Load().Entities }))
	observe("outbox.depth", "Parcels sent and not acknowledged.",
		total(func(h *host) int { return h.account.Load().Outbox }))
	observe("regions", "Regions of the map on this node.", total(func(h *host) int {
		return count(!h.key.ID.IsHome())
	}))
	observe("regions.stopped", "Regions whose stored state cannot be read.",
		total(func(h *host) int { return count(h.account.Load().stopped) }))
	observe("regions.unreadable", "Regions in which something waits for a build that can read it.",
		total(func(h *host) int { return count(h.account.Load().Unreadable != "") }))
	observe("dead_letters", "Messages that neither their targets nor their senders could take.",
		total(func(h *host) int { return h.account.Load().DeadLetters }))
	observe("tick.load", "Time that this node's regions take, in seconds a second.", m.load.get)
	return m, failed
}

func count(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

func (m *meters) migrated(entities int64) {
	m.migrations.Add(context.Background(), entities)
	m.recent.Add(entities)
}

func (m *meters) lookedUp(found bool) {
	if found {
		m.hits.Add(context.Background(), 1)
	} else {
		m.misses.Add(context.Background(), 1)
	}
}

// sample updates the rates, from the regions' costs over the last period.
func (m *meters) sample(costs map[region.Key]time.Duration, period time.Duration) {
	var load time.Duration
	for _, cost := range costs {
		load += cost
	}
	m.load.set(load.Seconds())
	m.migrationRate.set(float64(m.recent.Swap(0)) / period.Seconds())
}
