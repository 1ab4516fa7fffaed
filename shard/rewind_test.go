package shard_test

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/shard"
)

func rowsOf(regions []*shard.Contents) map[region.Key]map[string][]byte {
	rows := map[region.Key]map[string][]byte{}
	for _, c := range regions {
		if len(c.Rows) > 0 {
			rows[c.Region()] = c.Rows
		}
	}
	return rows
}

// rewinder takes a market back while its regions are running and anything may fail, and checks what it comes to.
type rewinder struct {
	*market
	history  *simulator.History
	attempts int
	// networkIDs has every one that was ever stored, on any timeline.
	networkIDs map[uint64]ecs.Ref
}

func (r *rewinder) rewind(to uint64) (end uint64) {
	calm := r.Faults
	// An attempt has some forty steps, and a region has thousands of inputs.
	r.Faults.Crash, r.Faults.Usurp, r.Faults.Haunt = 0.03*r.Rand.Float64(), 0.03*r.Rand.Float64(), 0.1
	// Until the last region is fenced, a commit may land on the timeline that is abandoned.
	var abandoned, written []*shard.Contents
	r.Check = func(audit *shard.Audit) error { abandoned = r.Contents(); return r.check(audit) }
	r.Opened = func() { written, r.Check = r.Contents(), r.check }
	abandoned = r.Contents()
	end, attempts, err := r.Rewind(to)
	if r.Faults, r.attempts = calm, r.attempts+attempts; err != nil {
		return 0
	}
	for at, want := range map[uint64][]*shard.Contents{to: written, end: abandoned} {
		if kept, err := r.history.At(at).Contents(); err != nil || !reflect.DeepEqual(rowsOf(kept), rowsOf(want)) {
			r.Failf("after a rewind to %d that ended at %d, history and storage differ at %d (%v)", to, end, at, err)
		}
	}
	then := r.history.At(to).Clocks["w"]
	if tick := then.Due(time.UnixMicro(int64(to))); r.Tick() < tick || r.Tick() > tick+1 {
		r.Failf("the world goes on from tick %d, and was at %d", r.Tick(), tick)
	}
	return end
}

func (r *rewinder) check(audit *shard.Audit) error {
	for _, c := range r.Contents() {
		for _, id := range c.Residents {
			if other := cmp.Or(r.networkIDs[id.NetworkID], id.Ref); other != id.Ref {
				return fmt.Errorf("%v has the network id that %v had", id.Ref, other)
			}
			r.networkIDs[id.NetworkID] = id.Ref
		}
	}
	return r.market.check(audit)
}

// runRewinds goes back to before a spawn, trades on from there, and then undoes that.
func runRewinds(t testing.TB, seed uint64, sabotage simulator.Sabotage) (*rewinder, error) {
	r := &rewinder{market: newMarket(t, seed), networkIDs: map[uint64]ecs.Ref{}}
	r.history, r.Check, r.Sabotage, r.Faults = r.KeepHistory(), r.check, sabotage, r.someFaults()
	r.Faults.Skew, r.Faults.Haunt = time.Duration(r.Rand.Int64N(int64(30*time.Millisecond))), 0.02
	spawnAndTrade := func(n int) { // An error stays in the cluster.
		_, _ = r.Do(r.spawnOrder(n, 5, 5))
		_ = r.Run(700 * time.Millisecond)
	}
	has := func(n int) bool { _, ok := r.Audit().Entities[refOf(n)]; return ok }

	_ = r.Run(200*time.Millisecond + time.Duration(r.Rand.Int64N(int64(500*time.Millisecond))))
	before := uint64(r.Now().Add(-3 * r.Faults.Skew).UnixMicro())
	spawnAndTrade(100)
	end := r.rewind(before)
	if spawnAndTrade(101); has(100) || !has(101) {
		r.Failf("after the rewind, the first spawn is there: %t, and the second: %t", has(100), has(101))
	}
	r.rewind(end)
	if spawnAndTrade(102); !has(100) || has(101) {
		r.Failf("after the undoing, the first spawn is there: %t, and the second: %t", has(100), has(101))
	}
	r.Faults = simulator.Faults{}
	return r, cmp.Or(r.Pause(), checkInstants(r.history, r.checkContents))
}

func TestRewindEndsInThePastWhateverFails(t *testing.T) {
	t.Parallel()
	attempts, runs := 0, max(*seeds/20, 1)
	for seed := *firstSeed; seed < *firstSeed+runs; seed++ {
		r, err := runRewinds(t, seed, simulator.Sabotage{})
		if err != nil {
			t.Fatalf("%v\nreplay: go test ./shard -run RewindEnds -seed %d -seeds 1", err, seed)
		}
		attempts += r.attempts
	}
	if t.Logf("%d rewinds took %d attempts", 2*runs, attempts); runs >= 10 && attempts < int(3*runs) {
		t.Error("too few attempts were cut short for that to test anything")
	}
}

func TestSimulatorNoticesAMissingSafeguardOfRewinding(t *testing.T) {
	for name, sabotage := range map[string]simulator.Sabotage{
		"claim":                 {NoClaim: true},
		"fencing every head":    {NoRewindFence: true},
		"timeline on envelopes": {BeforeReceive: shard.IgnoreTimeline},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(50) {
				if _, err := runRewinds(t, seed, sabotage); err != nil && !strings.Contains(err.Error(), "not within") {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Error("50 seeds passed without it")
		})
	}
}

// The regions that were retired or asleep at an instant are so again, and those that have gone since come back.
func TestRewindPassesOverSleepsAndRetirements(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/100, 1); seed++ {
		walk, err := runRamble(t, seed, simulator.Sabotage{})
		r := &rewinder{market: walk.market, history: walk.history, networkIDs: map[uint64]ecs.Ref{}}
		r.rewind(uint64(r.Now().Add(-time.Duration(r.Rand.Int64N(int64(rambleTime / 2)))).UnixMicro()))
		_ = r.Run(5 * time.Second)
		if err = cmp.Or(err, r.Pause(), walk.checkForgotten()); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
