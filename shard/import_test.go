package shard_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/node/past"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// The numbers of an entity that a market gains after its backup, and of an offline player who comes with the backup.
const latecomer, sleeperIn = 100, 101

// restorer backs a market up and puts it back, while anything may fail.
type restorer struct {
	*market
	history *simulator.History
	// readTime and deaf are given to each export, and lost counts those that had to be repeated.
	readTime time.Duration
	deaf     float64
	lost     int
}

func newRestorer(t testing.TB, seed uint64) *restorer {
	r := &restorer{market: newMarket(t, seed), readTime: time.Millisecond}
	r.history, r.Faults = r.KeepHistory(), r.someFaults()
	r.Faults.Skew, r.Faults.Haunt = time.Duration(r.Rand.Int64N(int64(30*time.Millisecond))), 0.1
	_ = r.Run(time.Duration(r.Rand.Int64N(int64(time.Second)))) // An error stays in the cluster.
	return r
}

// capture repeats an export until one succeeds, with fewer faults each time, and requires all the traders and coins.
func (r *restorer) capture() (tick int64, parcels []wire.Parcel) {
	defer func(faults simulator.Faults) { r.Faults = faults }(r.Faults)
	for deaf := r.deaf; ; deaf /= 2 {
		tick, lines, err := r.ExportRunning(r.readTime, deaf)
		if errors.Is(err, past.ErrLost) {
			r.Faults.Crash, r.Faults.Usurp, r.lost = r.Faults.Crash/2, r.Faults.Usurp/2, r.lost+1
			continue
		}
		var coins int64
		refs := map[ecs.Ref]int{}
		for _, line := range lines {
			some, unread := engine.ImportLine(r.world, line.JSON)
			parcels, err = append(parcels, some...), cmp.Or(err, unread)
			for _, rest := range strings.Split(string(line.JSON), `"Wallet":{"Coins":`)[1:] {
				var n int64
				_, unread = fmt.Sscanf(rest, "%d", &n)
				coins, err = coins+n, cmp.Or(err, unread)
			}
		}
		for _, parcel := range parcels {
			if parcel.Kind == wire.Message {
				coins++
			}
			for _, id := range parcel.Carries {
				if refs[id.Ref]++; refs[id.Ref] > 1 {
					r.Failf("the export has %v twice", id.Ref)
				}
			}
		}
		if err != nil || len(refs) != traders || coins != traders*startCoins {
			r.Failf("the export has %d coins and the traders %v (%v)", coins, refs, err)
		}
		return tick, parcels
	}
}

// restore starts to import a backup in place of the market. Its tiers give a region several batches.
func (r *restorer) restore(tick int64, parcels []wire.Parcel, mortality float64) *simulator.Import {
	r.After(40*time.Second, func() { r.Faults.Crash, r.Faults.Usurp = 0, 0 }) // Some storms never let a world rest.
	draft := &bulk.Draft{Kind: bulk.Export, World: "w", Tick: tick + 1000, Clear: true}
	defer draft.Close()
	for i, parcel := range parcels {
		draft.Add(parcel, i%3, i)
	}
	player, _, _ := r.world.Game().Components().DecodeDocument([]byte(mover(sleeperIn, 0, 0, 0, 0, ""))) // It is valid.
	r.Check = nil                                                                                        // The world is whole only before and after. Nothing may be doubled at any time.
	return r.Import(draft, mortality, func(homes region.HomeSet) {
		draft.Admit(bulk.Subject{Ref: player.Ref, Player: player.AppendBinary(nil, false)}, homes.Of(player.Ref))
	})
}

// conclude ends an import, and requires the world to be the old one or the new, and to go on.
func (r *restorer) conclude(im *simulator.Import) (committed bool) {
	committed, _ = im.Conclude()
	r.Check, r.boarding = r.check, true
	tick := r.Tick()
	_ = r.Run(time.Second)
	players, err := r.OfflinePlayers()
	_, old := r.Audit().Entities[refOf(latecomer)]
	if err != nil || old == committed || bytes.Contains(players, []byte(refOf(sleeperIn).String())) != committed {
		r.Failf("committed: %t; the old world's entity is there: %t; the players are %s (%v)", committed, old, players, err)
	}
	if r.Tick() == tick || committed != (tick >= 1000) {
		r.Failf("the clock went from %d to %d", tick, r.Tick())
	}
	return committed
}

func (r *restorer) spawn(n int) {
	if outcome, _ := r.Do(r.spawnOrder(n, 5, 5)); outcome.Cause != 0 {
		r.Failf("a spawn was refused: %v", outcome.Err())
	}
}

func eachSeed(t *testing.T, share uint64, run func(r *restorer)) {
	t.Helper()
	chosen := []uint64{39} // Its riders wait for each other, in a ring, as the world is held.
	for seed := range max(*seeds/share, 1) {
		chosen = append(chosen, *firstSeed+seed)
	}
	for _, seed := range chosen {
		r := newRestorer(t, seed)
		run(r)
		r.Faults = simulator.Faults{}
		_ = r.Run(time.Second) // An error stays.
		_ = r.Pause()
		r.boarding, r.coins = false, nil
		if r.Audit(); r.Run(0) != nil {
			t.Fatalf("%v\nreplay: go test ./shard -run %s -seed %d -seeds 1", r.Run(0), t.Name(), seed)
		}
	}
}

func TestExportOfARunningMarketIsWholeWhateverFails(t *testing.T) {
	t.Parallel()
	lost := 0
	eachSeed(t, 10, func(r *restorer) {
		r.readTime, r.Faults.Stall = 100*time.Millisecond, 0.1
		r.Faults.Skew = time.Duration(r.Rand.Int64N(int64(time.Second)))
		for _, r.deaf = range []float64{0, 0.5} {
			r.capture() // The audit of each commit shows that an export hides no change from storage.
		}
		lost += r.lost
	})
	if t.Log(lost); *seeds >= 200 && lost == 0 {
		t.Error("no node that missed word of an export replaced a log, so that case is not tested")
	}
}

func TestImportEndsInTheOldWorldOrTheNewWhateverFails(t *testing.T) {
	t.Parallel()
	outcomes, deaths := map[bool]int{}, 0
	eachSeed(t, 10, func(r *restorer) {
		tick, parcels := r.capture()
		r.spawn(latecomer)
		im := r.restore(tick, parcels, 0.05*r.Rand.Float64())
		outcomes[r.conclude(im)]++
		r.spawn(latecomer + 2) // The homes have thawed.
		deaths += im.Deaths
	})
	if t.Log(outcomes, deaths); *seeds >= 200 && (len(outcomes) < 2 || deaths < 10) {
		t.Error("too few imports were cut short for that to test anything")
	}
}

func TestRewindIntoAnImportEndsInTheOldWorldOrTheNew(t *testing.T) {
	t.Parallel()
	stages := map[wire.ImportStage]int{}
	eachSeed(t, 10, func(r *restorer) {
		tick, parcels := r.capture()
		r.spawn(latecomer)
		im := r.restore(tick, parcels, 0)
		r.conclude(im)
		during := map[wire.ImportStage][]uint64{}
		_ = r.history.EachInstant(func(at *simulator.Instant) error {
			stage := at.Clocks["w"].Import.Stage
			during[stage] = append(during[stage], at.Stamp)
			return nil
		})
		stage := []wire.ImportStage{wire.Checking, wire.Clearing, wire.Writing, wire.Writing}[r.Rand.IntN(4)]
		if len(during[stage]) == 0 { // The run has failed.
			r.Failf("history has no instant at stage %d", stage)
			return
		}
		stages[stage]++
		r.Check = nil
		_, _, _ = r.Rewind(during[stage][r.Rand.IntN(len(during[stage]))])
		_ = r.Run(time.Second) // No node has taken the import over yet, and the world must wait for one.
		if r.conclude(im) != (stage != wire.Checking) {
			r.Failf("the import was at stage %d", stage)
		}
	})
	if *seeds >= 200 && len(stages) < 3 {
		t.Errorf("rewinds went only to the stages %v", stages)
	}
}

func TestPrefabGoesIntoARunningWorldOnceWhateverFails(t *testing.T) {
	t.Parallel()
	const count = 12
	eachSeed(t, 10, func(r *restorer) {
		draft := &bulk.Draft{Kind: bulk.Prefab, World: "w"}
		defer draft.Close()
		var documents []string
		for n := range count { // They leave their regions at once, so only its place in the import tells one that it had them.
			documents = append(documents, mover(latecomer+n, float64(8*n-32), float64(5*n), 300, 100, ""))
		}
		if err := r.populate(documents)(func(p wire.Parcel) { draft.Add(p, draft.Entities()%3, 0) }); err != nil {
			t.Fatal(err)
		}
		committed, _ := r.Import(draft, 0.1*r.Rand.Float64(), nil).Conclude()
		_ = r.Run(time.Second)
		if placed := len(r.Audit().Entities) - traders; committed && placed != count || !committed && placed != 0 {
			r.Failf("committed: %t; %d entities were placed", committed, placed)
		}
	})
}
