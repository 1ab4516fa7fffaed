package shard_test

import (
	"flag"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

var (
	seeds     = flag.Uint64("seeds", 200, "how many seeds to simulate")
	firstSeed = flag.Uint64("seed", 1, "the first seed to simulate")
)

// storm runs a market through faults while callers write and read, lets it calm down, and checks what they were told.
type storm struct {
	*market
	// asked and granted count the gains of xp that were submitted for each trader, and acknowledged.
	asked, granted [traders]int
	spawned        map[int]int
	open           int
}

// someFaults gives each seed its own mix, so that a frequent fault does not hide the effects of a rare one.
func (s *stage) someFaults() simulator.Faults {
	upTo := func(most float64) float64 { return most * s.Rand.Float64() * float64(s.Rand.IntN(3)) / 2 }
	return simulator.Faults{
		Lose: upTo(0.1), Repeat: upTo(0.2), Slow: upTo(0.05), LoseCommitReply: upTo(0.2),
		Crash: upTo(0.02), Usurp: upTo(0.01), Handover: upTo(0.01), Jitter: time.Duration(upTo(2e7)),
	}
}

// callFor runs for a while, during which callers write and read. An error stays in the cluster.
func (s *storm) callFor(d time.Duration) {
	for range 20 {
		s.After(time.Duration(s.Rand.Int64N(int64(d))), s.call)
	}
	_ = s.Run(d)
}

func runStorm(t testing.TB, seed uint64, sabotage simulator.Sabotage) (*storm, error) {
	s := &storm{market: newMarket(t, seed), spawned: map[int]int{}}
	s.Sabotage, s.Faults = sabotage, s.someFaults()
	s.callFor(time.Second)
	s.Faults = simulator.Faults{}
	_ = s.RunUntil("every caller has a reply", 30*time.Second, func() bool { return s.open == 0 })
	if err := s.Pause(); err != nil {
		return s, err
	}
	s.checkCalm()
	return s, s.Run(0)
}

func (s *storm) submit(order shard.Order, done func(shard.Outcome)) {
	s.open++
	order.Named = s.Rand.IntN(2) == 0
	s.Submit(order, func(outcome shard.Outcome) {
		s.open--
		done(outcome)
	})
}

func (s *storm) call() {
	n := s.Rand.IntN(traders)
	must := func(outcome shard.Outcome) {
		if err := outcome.Err(); err != nil {
			s.Failf("a request for trader %d was refused: %v (cause %d)", n, err, outcome.Cause)
		}
	}
	switch s.Rand.IntN(6) {
	case 0:
		to := fmt.Sprintf(`{"X": %d, "Y": 0, "Z": %d}`, s.Rand.IntN(96)-32, s.Rand.IntN(64))
		s.submit(s.order(wire.Edit{Verb: wire.Teleport, Ref: refOf(n), Body: []byte(to)}), must)
	case 1:
		s.raceToSpawn(100 + n%2)
	case 2, 3:
		s.asked[n]++
		edit := wire.Edit{Verb: wire.Deliver, Ref: refOf(n), Name: "GainXP", Body: []byte(`{"Amount": 1}`)}
		s.submit(s.order(edit), func(outcome shard.Outcome) {
			must(outcome)
			s.granted[n]++
		})
	default:
		least := s.granted[n]
		s.open++
		s.Read(wire.Edit{Verb: wire.GetEntity, Ref: refOf(n)}, func(outcome shard.Outcome) {
			s.open--
			must(outcome)
			if xp := xpIn(string(outcome.Body)); xp < least || xp > s.asked[n] {
				s.Failf("trader %d was read with %d xp, after %d were granted and %d asked", n, xp, least, s.asked[n])
			}
		})
	}
}

func (s *storm) raceToSpawn(n int) {
	s.spawned[n] += 0
	for range 2 {
		s.submit(s.spawnOrder(n, s.Rand.Float64()*96-32, 5), func(outcome shard.Outcome) {
			if outcome.Cause == 0 {
				s.spawned[n]++
			} else if outcome.Cause != wire.Exists {
				s.Failf("a spawn was refused: %v", outcome.Err())
			}
		})
	}
}

func xpIn(json string) int {
	_, rest, _ := strings.Cut(json, `"xp":`)
	xp, _ := strconv.Atoi(rest[:max(strings.IndexAny(rest, ",}"), 0)])
	return xp
}

func (s *storm) checkCalm() {
	audit := s.Audit()
	for _, parcel := range audit.Pending {
		if parcel.Kind == wire.Arrival || parcel.Kind == wire.Message {
			s.Failf("a parcel of kind %d is pending in a world at rest", parcel.Kind)
		}
	}
	for n, granted := range s.granted {
		if copies := s.Meta(refOf(n)); len(copies) != min(granted, 1) || granted > 0 && xpIn(copies[0]) != granted {
			s.Failf("trader %d was granted %d xp, and storage holds %q", n, granted, copies)
		}
	}
	for n, times := range s.spawned {
		if _, exists := audit.Entities[refOf(n)]; times != 1 || !exists {
			s.Failf("%d spawns of one UUID succeeded, and it exists: %t", times, exists)
		}
	}
}

func TestNothingIsLostOrDoubledWhateverFails(t *testing.T) {
	const workers = 4
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // Audits make garbage, and little else.
	var group sync.WaitGroup
	for worker := range uint64(workers) {
		group.Go(func() {
			for seed := *firstSeed + worker; seed < *firstSeed+*seeds; seed += workers {
				if _, err := runStorm(t, seed, simulator.Sabotage{}); err != nil {
					t.Errorf("%v\nreplay: go test ./shard -run WhateverFails -seed %d -seeds 1", err, seed)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(3) {
		var ends [2]string
		for i := range ends {
			s, err := runStorm(t, seed, simulator.Sabotage{})
			if err != nil {
				t.Fatal(err)
			}
			ends[i] = fmt.Sprint(s.Now(), s.Rand.Uint64(), s.Audit().Entities)
		}
		if ends[0] != ends[1] {
			t.Errorf("seed %d ended as\n%s\nand then as\n%s", seed, ends[0], ends[1])
		}
	}
}

func TestSimulatorNoticesAMissingSafeguard(t *testing.T) {
	for name, sabotage := range map[string]simulator.Sabotage{
		"fence":              {NoFence: true},
		"cursor":             {BeforeReceive: shard.ForgetCursor},
		"remembered orders":  {BeforeReceive: shard.ForgetOrders},
		"commit before send": {SendBeforeCommit: true},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(50) {
				if _, err := runStorm(t, seed, sabotage); err != nil && !strings.Contains(err.Error(), "not within") {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Error("50 seeds passed without it")
		})
	}
}

func TestStorageThatGoesBackStaysConsistent(t *testing.T) {
	for seed := range uint64(10) {
		m := newMarket(t, seed)
		m.Faults = simulator.Faults{Slow: 0.2, Repeat: 0.2}
		_ = m.Run(time.Second) // An error stays, and is returned below.
		restore := m.Backup()
		_ = m.Run(time.Duration(m.Rand.Int64N(int64(500 * time.Millisecond))))
		restore()
		_ = m.Run(2 * time.Second)
		m.Faults = simulator.Faults{}
		if err := m.Pause(); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}
