package shard_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/node/past"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// linesWith counts those that have some text.
func linesWith(lines []wire.Line, text string) (count int) {
	for _, line := range lines {
		if bytes.Contains(line.JSON, []byte(text)) {
			count++
		}
	}
	return count
}

// Each spawn is the last commit of a region that is otherwise idle, on a node whose clock may be a minute behind.
func TestExportHasWhatWasAcknowledgedThoughClocksDisagree(t *testing.T) {
	t.Parallel()
	for seed := range uint64(5) {
		s := newStage(t, seed, plain, nil)
		s.Faults = simulator.Faults{Skew: time.Minute, Stall: 0.5}
		for n := range 4 {
			x := float64(32 * s.Rand.IntN(8))
			order := s.spawnOrder(n, x, 5)
			order.Edit.Body = []byte(still(n, x, ""))
			if outcome, err := s.Do(order); err != nil || outcome.Cause != 0 {
				t.Fatal(err, outcome.Err())
			}
			_ = s.Run(time.Duration(n%2) * time.Minute) // Its region sleeps. An error stays.
			if _, lines, err := s.ExportRunning(time.Millisecond, 0); err != nil || len(lines) != n+1 {
				t.Fatalf("seed %d: the export has %d entities after %d spawns (%v)", seed, len(lines), n+1, err)
			}
		}
	}
}

// Storage has a stamp from a minute ahead, so until they hear of it the regions go on committing below the export's,
// while their logs are read and their entities cross.
func TestExportHasTheCommitsThatLandLateWithEarlyStamps(t *testing.T) {
	t.Parallel()
	const count = 6
	for seed := range uint64(5) {
		var documents []string
		for n := range count {
			documents = append(documents, mover(n, float64(16*n-32), 5, 320, 0, ""))
		}
		s := newStage(t, seed, torus, documents)
		_ = s.Run(time.Duration(seed) * 100 * time.Millisecond) // An error stays.
		s.RaiseStamp(s.Now().Add(time.Minute))
		_, lines, err := s.ExportRunning(100*time.Millisecond, 0)
		for n := range count {
			if times := linesWith(lines, refOf(n).String()); err != nil || times != 1 {
				t.Errorf("seed %d: the export has entity %d %d times (%v)", seed, n, times, err)
			}
		}
	}
}

// One entity walks through empty regions, which would retire behind it long before the last log is read.
func TestSlowExportKeepsItsRegionsOrFindsOutThatTheyWent(t *testing.T) {
	t.Parallel()
	for _, deaf := range []float64{0, 1} {
		lost := 0
		for seed := range uint64(3) {
			s := newStage(t, seed, plain, []string{mover(0, 5, 5, 2, 0, "")})
			_ = s.Run(40 * time.Second) // An error stays.
			tick, lines, err := s.ExportRunning(time.Minute, deaf)
			if errors.Is(err, past.ErrLost) {
				lost++
			} else if err != nil || len(lines) != 1 || tick > s.Tick()-100 {
				t.Errorf("seed %d: the export of tick %d has %d lines at tick %d (%v)", seed, tick, len(lines), s.Tick(), err)
			}
		}
		if (lost > 0) != (deaf > 0) {
			t.Errorf("%d exports were lost when %v of the nodes missed word of them", lost, deaf)
		}
	}
}

var moodType = ecs.Define("Mood", codec.Long, ecs.Transient)

func TestExportOfARunningWorldHasTransientDataThatACrashStillDrops(t *testing.T) {
	t.Parallel()
	const count = 12
	var documents []string
	for n := range count {
		trader := fmt.Sprintf(`, "Mood": 7, "Wallet": {"Coins": 99}, "Trader": {"Partners": ["%s"], "Every": 1}`,
			refOf((n+1)%count))
		documents = append(documents, mover(n, float64(8*n-32), float64(5*n), float64(n%2*40), 0, trader))
	}
	s := newStage(t, 1, torus, nil, world.Plugin{Name: "mood", Components: []ecs.Component{moodType}})
	for n, document := range documents {
		order := s.spawnOrder(n, float64(8*n-32), float64(5*n))
		order.Edit.Body = []byte(document)
		if outcome, err := s.Do(order); err != nil || outcome.Cause != 0 {
			t.Fatal(err, outcome.Err())
		}
	}
	s.Faults.Stall = 0.5 // Regions commit again between their snapshots and the instant.
	if _, lines, err := s.ExportRunning(time.Millisecond, 0); err != nil || linesWith(lines, `"Mood":7`) != count {
		t.Errorf("%d of %d entities have their mood in the export (%v)", linesWith(lines, `"Mood":7`), count, err)
	}
	s.Crash(func(region.Key) bool { return true })
	if _, lines, err := s.ExportRunning(time.Millisecond, 0); err != nil || linesWith(lines, `"Mood"`) != 0 {
		t.Errorf("%d entities have their mood after a crash (%v)", linesWith(lines, `"Mood"`), err)
	}
}
