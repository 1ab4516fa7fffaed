package shard_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// checkInstants requires every instant of a history to be a state that a crash could have left, and to pass a check.
func checkInstants(history *simulator.History, check func([]*shard.Contents, *shard.Audit) error) error {
	return history.EachInstant(func(at *simulator.Instant) error {
		regions, err := at.Contents()
		audit := shard.NewAudit(regions)
		for _, c := range regions {
			if clock := at.Clocks[c.Region().World]; clock.Paused && c.Tick() > clock.Tick {
				err = fmt.Errorf("region %s is at tick %d, and its world paused at %d", c.Region(), c.Tick(), clock.Tick)
			}
		}
		if err = cmp.Or(err, errors.Join(audit.Problems...)); err == nil && check != nil {
			err = check(regions, audit)
		}
		if err != nil {
			return fmt.Errorf("at stamp %d: %w", at.Stamp, err)
		}
		return nil
	})
}

// skewedMarket trades through faults and callers' writes, and is then stepped, on nodes whose clocks disagree.
func skewedMarket(t testing.TB, seed uint64, sabotage simulator.Sabotage) error {
	s := &storm{market: newMarket(t, seed), spawned: map[int]int{}}
	history, skew := s.KeepHistory(), time.Duration(s.Rand.Int64N(int64(40*time.Millisecond)))
	s.Unaudited, s.Sabotage, s.Faults = true, sabotage, s.someFaults()
	s.Faults.Skew, s.Faults.Raise = skew, float64(seed%2)/10
	s.callFor(time.Second)
	s.Faults = simulator.Faults{Skew: skew}
	return cmp.Or(s.Pause(), s.Step(2), checkInstants(history, s.checkContents))
}

// phoenix removes an entity and spawns its UUID again, over and over. No envelope links the two: the home that allows
// the spawn has only a survey's word that the entity has gone. That comes from its region, its node or the catalog,
// according to how long ago it went, and the clocks are further apart than any of those times.
func phoenix(t testing.TB, seed uint64, sabotage simulator.Sabotage) error {
	n := int(seed)
	s := newStage(t, seed, plain, nil)
	history := s.KeepHistory()
	s.Unaudited, s.Sabotage, s.Faults = true, sabotage, simulator.Faults{Skew: time.Minute, Stall: 0.5}
	spawn := func(done func(shard.Outcome)) {
		x := float64(32 * s.Rand.IntN(8))
		order := s.spawnOrder(n, x, 5)
		order.Edit.Body, order.Named = []byte(still(n, x, "")), false
		s.Submit(order, done)
	}
	for exists, round := false, 0; round < 4; round++ {
		if exists {
			_ = s.Run(8 * time.Second) // The home has heard the last of the region.
			remove := s.order(wire.Edit{Verb: wire.Remove, Ref: refOf(n)})
			remove.Named = false
			s.Submit(remove, func(shard.Outcome) {})
		}
		// A region remembers the removal for 35 s, and then sleeps.
		wait := []time.Duration{0, 15 * time.Second, 50 * time.Second}[s.Rand.IntN(3)]
		_ = s.Run(wait + time.Duration(s.Rand.Int64N(int64(10*time.Millisecond)))) // An error stays.
		for node := 0; node < 3 && wait == 50*time.Second; node++ {
			s.RestartNode(node)
		}
		_ = s.Await(spawn) // It may have overtaken the removal.
		_, exists = s.Audit().Entities[refOf(n)]
	}
	return cmp.Or(s.Run(0), checkInstants(history, nil))
}

func TestEveryInstantIsWholeThoughClocksDisagree(t *testing.T) {
	for name, run := range map[string]func(testing.TB, uint64, simulator.Sabotage) error{
		"market": skewedMarket, "phoenix": phoenix,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := *firstSeed; seed < *firstSeed+max(*seeds/20, 1); seed++ {
				if err := run(t, seed, simulator.Sabotage{}); err != nil {
					t.Fatalf("%v\nreplay: go test ./shard -run EveryInstant/%s -seed %d -seeds 1", err, name, seed)
				}
			}
		})
	}
}

func TestSomeInstantIsBrokenIfAKindOfMessageHasNoStamp(t *testing.T) {
	for name, c := range map[string]struct {
		run      func(testing.TB, uint64, simulator.Sabotage) error
		sabotage simulator.Sabotage
	}{
		"envelopes":        {skewedMarket, simulator.Sabotage{BeforeReceive: shard.IgnoreStamp}},
		"raised commits":   {skewedMarket, simulator.Sabotage{Unstamped: simulator.Raises}},
		"world records":    {skewedMarket, simulator.Sabotage{Unstamped: simulator.Clocks}},
		"regions' answers": {phoenix, simulator.Sabotage{Unstamped: simulator.Answers}},
		"nodes' indexes":   {phoenix, simulator.Sabotage{Unstamped: simulator.Namings}},
		"the catalog":      {phoenix, simulator.Sabotage{Unstamped: simulator.Leads}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(100) {
				if err := c.run(t, seed, c.sabotage); err != nil && strings.HasPrefix(err.Error(), "at stamp") {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Error("100 seeds passed without it")
		})
	}
}
