package actors_test

import (
	"bytes"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/node/worldrecord"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// machine is a node's wall clock, which is wrong by some amount, and its log.
type machine struct {
	wrong atomic.Int64
	mu    sync.Mutex
	log   bytes.Buffer
}

func (m *machine) set(wrong time.Duration) { m.wrong.Store(int64(wrong)) }

func (m *machine) Write(line []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.log.Write(line)
}

// awaitLine waits for a part of a line of the log, and then forgets the log.
func (m *machine) awaitLine(t *testing.T, part string) {
	t.Helper()
	testrig.Until(t, "the log to say "+part, func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		found := bytes.Contains(m.log.Bytes(), []byte(part))
		if found {
			m.log.Reset()
		}
		return found
	})
}

// onMachines has each of a rig's nodes run on the machine of its name.
func (r *rig) onMachines(names ...string) map[string]*machine {
	machines := map[string]*machine{}
	for _, name := range names {
		machines[name] = &machine{}
	}
	r.configure = func(config *actors.Config) {
		m := machines[config.Name]
		config.Log = slog.New(slog.NewTextHandler(m, nil))
		config.SetWallClock(func() time.Time { return time.Now().Add(time.Duration(m.wrong.Load())) })
	}
	return machines
}

// tickWatch follows the tick of world "w", which runs at 10 a second.
type tickWatch struct {
	t     *testing.T
	since time.Time
	// last is the furthest tick that has been seen.
	last int64
}

// ticksOn waits for every region to run further, and fails if a node's tick has gone back or outrun real time.
func (w *tickWatch) ticksOn(nodes ...*actors.Node) {
	w.t.Helper()
	from := w.last
	testrig.Until(w.t, "every region to tick", func() bool {
		all := true
		for _, node := range nodes {
			status := node.Status(w.t.Context())
			tick := status.Worlds[0].Tick
			// A start with the wall clock set back may add up to two seconds.
			if most := int64(10*time.Since(w.since).Seconds()) + 50; tick < w.last-1 || tick > most {
				w.t.Fatalf("node %s is at tick %d, and should be from %d to %d", node.Name(), tick, w.last, most)
			}
			w.last, all = max(w.last, tick), all && len(status.Regions) > 0
			for _, region := range status.Regions {
				all = all && region.Tick > from+3
			}
		}
		return all
	})
}

func TestWallClocksThatJumpChangeNoTick(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	machines, watch := r.onMachines("a", "b", "c"), &tickWatch{t: t, since: time.Now()}
	nodes := r.start("a", "b")
	gain := func(node *actors.Node) {
		edit := wire.Edit{Verb: wire.Deliver, Name: "GainXP", Body: []byte(`{"Amount": 1}`)}
		must(node.Write(t.Context(), actors.Once{Key: "once"}, id(0), edit))
	}
	r.granted[0]++
	for _, wrong := range []map[string]time.Duration{
		{"b": time.Hour}, {"b": 0}, {"a": -time.Hour},
		{"a": time.Hour, "b": time.Hour}, {"a": -time.Hour, "b": -time.Hour},
	} {
		gain(nodes[0])
		for name, by := range wrong {
			machines[name].set(by)
			machines[name].awaitLine(t, "the wall clock has jumped")
		}
		watch.ticksOn(nodes...)
		gain(nodes[1])
		must(0, r.grant(1))
		r.audit()
		must(nodes[1].Resume(t.Context(), "w"))
	}

	machines["c"].set(24 * time.Hour)
	nodes = append(nodes, r.start("c")...)
	machines["c"].awaitLine(t, "the wall clock disagrees")
	watch.ticksOn(nodes...)
	gain(nodes[2])
	r.audit()
}

func TestWallClockThatIsSetBackBetweenRunsChangesNoTick(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	r.files = []string{marketFile()}
	m, watch := r.onMachines("a")["a"], &tickWatch{t: t, since: time.Now()}
	node := r.start("a")[0]
	r.join(node, 500, "Ann")
	watch.ticksOn(node)
	node.Kill()

	m.set(-time.Hour)
	node = r.start("a")[0]
	m.awaitLine(t, "the wall clock disagrees")
	watch.ticksOn(node)
	ann := r.join(node, 500, "Ann") // This login is the later one, whatever the wall clock says.
	ann.run("/whoami")
	ann.await(wire.Said, "You are Ann")
}

// The release stored no time but the world's own clock, which may have been set by a wall clock that was ahead.
func TestWorldWhoseStoredClockIsAheadGoesOnTicking(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*shard.Clock){
		"it starts in an hour":  func(c *shard.Clock) { c.Since = c.Since.Add(time.Hour) },
		"its regions are ahead": func(c *shard.Clock) { c.Tick = 0 },
		"its hold ends in an hour": func(c *shard.Clock) {
			c.Paused, c.Brief, c.Hold, c.Until = true, true, shard.HoldOrders, time.Now().Add(time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := plainRig(t)
			m := r.onMachines("a")["a"]
			node := r.start("a")[0]
			const far = 36_000
			watch := &tickWatch{t: t, since: time.Now().Add(-time.Hour), last: must(node.SkipTo(t.Context(), "w", far))}
			watch.ticksOn(node)
			must(0, node.Stop(t.Context(), false))
			storage := must(cluster.OpenRedis(t.Context(), r.redis, cluster.RedisOptions{Cluster: "test"}))
			defer storage.Close()
			edit := func(w *worldrecord.Record) error { spoil(&w.Clock); return nil }
			must(worldrecord.Change(t.Context(), storage, time.Now(), worldrecord.Record{Name: "w"}, edit))

			node = r.start("a")[0]
			m.awaitLine(t, "the world's clock is out of step")
			testrig.Until(t, "the tick to be back", func() bool {
				return node.Status(t.Context()).Worlds[0].Tick >= watch.last
			})
			watch.ticksOn(node)
			r.audit()
		})
	}
}
