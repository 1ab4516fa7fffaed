package shard_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/pouch"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

const (
	miners    = 6
	startGems = 6 // One more makes the careless build's codec panic.
)

// rollout is a cluster of miners whose three nodes change their builds, back and forth, through faults.
type rollout struct {
	*stage
	t     testing.TB
	nodes [3]*world.World
	// gathered counts the gems whose gathering was acknowledged, and open the requests that have no outcome yet.
	gathered, open int
	panics         int
}

func newRollout(t testing.TB, seed uint64) *rollout {
	var documents []string
	for n := range miners {
		gems := fmt.Sprintf(`, "Pouch": {"Gems": %d}`, startGems)
		documents = append(documents, mover(n, float64(15*n-30), 5, float64(30*n), 20, gems))
	}
	r := &rollout{stage: newStage(t, seed, torus, documents, pouch.Old.Plugin), t: t}
	r.nodes = [3]*world.World{r.world, r.world, r.world}
	r.Builds = func(key region.Key) []*world.World {
		own := xxh3.HashString(key.String()) % 3
		return []*world.World{r.nodes[own], r.nodes[(own+1)%3], r.nodes[(own+2)%3]}
	}
	r.Fault = func(err error) {
		if r.panics++; !strings.Contains(err.Error(), "unlucky") {
			r.Failf("%w", err)
		}
	}
	return r
}

func (r *rollout) build(b *pouch.Build) *world.World {
	game, err := world.NewGame(b.Plugin, motion.Plugin, world.Players)
	if err == nil {
		r.world, err = game.World(torus)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return r.world
}

func (r *rollout) upgrade(node int, b *pouch.Build) {
	r.nodes[node] = r.build(b)
	r.Roll(r.world)
}

func (r *rollout) call() {
	edit := wire.Edit{Verb: wire.Deliver, Ref: refOf(r.Rand.IntN(miners)), Name: "Gather"}
	if r.Rand.IntN(2) == 0 {
		edit.Name, edit.Body = "Pass", fmt.Appendf(nil, `"%v"`, refOf(r.Rand.IntN(miners+1)))
	}
	r.open++
	r.Submit(r.order(edit), func(outcome shard.Outcome) {
		r.open--
		if err := outcome.Err(); err == nil && edit.Name == "Gather" {
			r.gathered++
		} else if err != nil && !strings.Contains(err.Error(), "unlucky") {
			r.Failf("a request was refused: %w", err)
		}
	})
}

// finish gives every node the new build, and counts the shards.
func (r *rollout) finish() error {
	r.Faults = simulator.Faults{}
	for node := range r.nodes {
		r.upgrade(node, pouch.New)
	}
	_ = r.RunUntil("every caller has a reply", 25*time.Second, func() bool { return r.open == 0 })
	_ = r.Run(2 * time.Second) // An error stays, and is returned below.
	_ = r.Pause()
	lines, err := r.Export()
	var worth int64
	for _, line := range lines {
		h, _, err := r.world.Game().Components().DecodeDocument(line.JSON)
		if err != nil || strings.Contains(string(line.JSON), "SetAside") {
			return errors.Join(fmt.Errorf("%s is left over", line.JSON), err)
		}
		worth += pouch.New.Pouch.In(h).Get().Worth()
	}
	if want := int64(10 * (miners*startGems + r.gathered)); err == nil && worth != want {
		return fmt.Errorf("there are %d shards, not %d", worth, want)
	}
	return err
}

func TestMixedBuildsAndPanickingCodecsLoseNothingWhateverFails(t *testing.T) {
	panics := 0
	for seed := *firstSeed; seed < *firstSeed+(*seeds+3)/4; seed++ {
		r := newRollout(t, seed)
		r.Faults = simulator.Faults{Lose: 0.03, Repeat: 0.1, Slow: 0.01, Crash: 0.003, Usurp: 0.002, Handover: 0.002}
		soon := func() time.Duration { return time.Duration(r.Rand.Int64N(int64(2 * time.Second))) }
		for range 30 {
			r.After(soon(), r.call)
		}
		for range 4 {
			next := []*pouch.Build{pouch.Old, pouch.New, pouch.Careless}[r.Rand.IntN(3)]
			r.After(soon(), func() { r.upgrade(r.Rand.IntN(len(r.nodes)), next) })
		}
		_ = r.Run(2 * time.Second)
		if err := r.finish(); err != nil {
			t.Fatalf("%v\nreplay: go test ./shard -run MixedBuilds -seed %d -seeds 1", err, seed)
		}
		panics += r.panics
	}
	if panics == 0 && *seeds >= 100 {
		t.Error("no codec ever panicked")
	}
}

func TestARecordThatMakesACodecPanicRefusesOnlyItsOwnLogin(t *testing.T) {
	for _, inHome := range []bool{true, false} {
		r := newRollout(t, 1)
		old, careless := r.build(pouch.Old), r.build(pouch.Careless)
		running := old
		r.Builds = func(key region.Key) []*world.World {
			if key.World == "" && !inHome {
				return []*world.World{old}
			}
			return []*world.World{running}
		}
		login := func(n int) (session *simulator.Session, err error) {
			err = r.Await(func(done func(shard.Outcome)) { session = r.Join(world.PlayerRef{UUID: refOf(n)}, done) })
			return session, err
		}
		do := func(edit wire.Edit) string {
			outcome, err := r.Do(r.order(edit))
			if err != nil || outcome.Cause != 0 {
				t.Fatal(err, outcome.Err())
			}
			return string(outcome.Body)
		}
		r.Roll(old)
		ann, _ := login(100)
		do(wire.Edit{Verb: wire.PutComponent, Ref: ann.Ref, Name: "Pouch", Body: []byte(`{"Gems": 7}`)})
		_ = r.Await(ann.Leave)

		running = careless
		r.Roll(careless)
		if _, err := login(100); err == nil || !strings.Contains(err.Error(), "panicked at pouch.go") {
			t.Errorf("the login ended with %v", err)
		}
		for n := 101; n < 120; n++ {
			if _, err := login(n); err != nil {
				t.Fatal(err)
			}
		}

		running = old
		r.Roll(old)
		_ = r.Run(time.Second)
		if _, err := login(100); err != nil {
			t.Fatal(err)
		}
		got := do(wire.Edit{Verb: wire.GetEntity, Ref: ann.Ref})
		if !strings.Contains(got, `"Gems":7`) || strings.Contains(got, "SetAside") || r.panics == 0 {
			t.Errorf("after %d reports, the player is %s", r.panics, got)
		}
	}
}
