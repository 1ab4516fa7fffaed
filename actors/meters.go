package actors

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"github.com/worldmesh/worldmesh/cluster"
)

// telemetry holds a node's tracer and its instruments. No instrument has a label for an entity, and only that of slow
// worlds has one for a region.
type telemetry struct {
	tracer trace.Tracer

	tick, commit                                  metric.Float64Histogram
	migrations, skipped, faults, hits, misses     metric.Int64Counter
	storageErrors, undelivered, skippedByArrivals metric.Int64Counter
	serviceFailures                               metric.Int64Counter
	serviceAttempt                                metric.Float64Histogram

	load      gauge
	departed  worldRates
	crossings atomic.Uint64
	slow      slowWorlds

	complaints, slowest rate.Sometimes
}

type gauge struct{ bits atomic.Uint64 }

func (g *gauge) set(value float64) { g.bits.Store(math.Float64bits(value)) }
func (g *gauge) get() float64      { return math.Float64frombits(g.bits.Load()) }

// worldRates counts something in each world, and gives its rate over the last period.
type worldRates struct {
	mu            sync.Mutex
	recent, rates map[string]float64
}

func (r *worldRates) add(world string, n int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recent == nil {
		r.recent = map[string]float64{}
	}
	r.recent[world] += float64(n)
}

func (r *worldRates) sample(period time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rates, r.recent = r.recent, nil
	for world := range r.rates {
		r.rates[world] /= period.Seconds()
	}
}

// get returns a map that never changes.
func (r *worldRates) get() map[string]float64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.rates
}

// newTelemetry holds the hosts weakly, since the process's metrics outlive a node that a rewind has ended.
func newTelemetry(source *cluster.Telemetry, hosted weak.Pointer[hosts]) (*telemetry, error) {
	meter, t := source.Meter(), &telemetry{tracer: source.Tracer()}
	t.complaints.Interval, t.slowest.Interval = 5*time.Second, time.Second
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
			if set := hosted.Value(); set != nil {
				for _, h := range set.all() {
					sum += float64(of(h))
				}
			}
			return sum
		}
	}
	t.tick = histogram("tick", "Time that one region takes for one tick.")
	t.commit = histogram("commit", "Time that storage takes for one commit.")
	t.serviceAttempt = histogram("service.attempt", "Time that one attempt at a call to a service takes.")
	t.serviceFailures = counter("service.failures", "Calls to services that were given up.")
	t.migrations = counter("migrations", "Entities that left a region of this node.")
	t.skipped = counter("ticks.skipped", "Ticks that regions skipped because they were too far behind.")
	t.skippedByArrivals = counter("arrivals.ticks.skipped", "Ticks that entities skipped because they arrived too late.")
	t.faults = counter("faults", "Panics in game code, and entities or parcels that were set aside.")
	t.undelivered = counter("messages.undelivered", "Messages that found nobody, other than dead letters.")
	t.hits = counter("directory.hits", "Lookups that the directory answered.")
	t.misses = counter("directory.misses", "Lookups that the directory could not answer.")
	t.storageErrors = counter("storage.errors", "Storage operations that failed.")
	observe("entities", "Entities in this node's regions.",
		total(func(h *host) int { return h.summary.Load().Entities }))
	observe("outbox.depth", "Parcels sent and not acknowledged.",
		total(func(h *host) int { return h.summary.Load().Outbox }))
	observe("regions", "Regions of the map on this node.", total(func(h *host) int {
		return count(!h.key.ID.IsHome())
	}))
	observe("regions.stopped", "Regions whose stored state cannot be read.",
		total(func(h *host) int { return count(h.summary.Load().stopped) }))
	observe("regions.unreadable", "Regions in which something waits for a build that can read it.",
		total(func(h *host) int { return count(h.summary.Load().Unreadable != "") }))
	observe("dead_letters", "Messages that neither their targets nor their senders could take.",
		total(func(h *host) int { return h.summary.Load().DeadLetters }))
	observe("tick.load", "Processor time that this node's regions take, in seconds a second.", t.load.get)
	return t, errors.Join(failed, t.slow.observe(meter))
}

func count(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

func (t *telemetry) migrated(world string, entities int64) {
	t.migrations.Add(context.Background(), entities)
	t.departed.add(world, entities)
}

func (t *telemetry) lookedUp(found bool) {
	if found {
		t.hits.Add(context.Background(), 1)
	} else {
		t.misses.Add(context.Background(), 1)
	}
}

// sample updates the rates, from what the regions did in the last period.
func (t *telemetry) sample(usages []usage, period time.Duration) {
	var load time.Duration
	for _, u := range usages {
		load += u.used
	}
	t.load.set(load.Seconds())
	t.departed.sample(period)
}
