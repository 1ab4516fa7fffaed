package simulator_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/shard"
)

// cryptHistory makes and deletes crypts on nodes whose clocks are far apart. At every instant, one that is open must
// have all its ghouls: none is still to be stored, and none has gone with a deletion that is yet to come.
func cryptHistory(seed uint64, sabotage simulator.Sabotage) error {
	d := &delve{calm: true}
	game := d.game()
	meadow, populate := newWorld(game, "meadow", 10, 0)
	c := must(simulator.New(meadow, seed, populate))
	c.AddTemplate("crypt", crypt{})
	history, opened := c.KeepHistory(), 0
	c.Sabotage, c.Faults.Skew = sabotage, time.Duration(c.Rand.Int64N(int64(time.Second)))
	for range 20 {
		d.makeOrDelete(c, nil)
		_ = c.Run(200 * time.Millisecond) // An error stays, and is returned below.
	}
	err := cmp.Or(c.Run(0), history.EachInstant(func(at *simulator.Instant) error {
		contents, err := at.Contents()
		entities := shard.NewAudit(contents).Entities
		for _, record := range at.Made {
			if record.OpenID() == "" {
				continue
			}
			opened++
			for n := range uint64(3) {
				if _, ok := entities[engine.DeriveRef(must(record.World(game)), "ghoul", n)]; !ok {
					return fmt.Errorf("at stamp %d, %s is open and lacks a ghoul", at.Stamp, record.ID())
				}
			}
		}
		return err
	}))
	if err == nil && opened == 0 {
		err = fmt.Errorf("no instant has any of the %d crypts", d.made)
	}
	return err
}

func TestEveryInstantHasItsInstancesWhole(t *testing.T) {
	for seed := range *instanceSeeds {
		if err := cryptHistory(seed, simulator.Sabotage{}); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestSomeInstantIsBrokenIfADeletionHasNoStamp(t *testing.T) {
	for seed := range uint64(20) {
		err := cryptHistory(seed, simulator.Sabotage{Unstamped: simulator.Deletions})
		if strings.HasPrefix(fmt.Sprint(err), "at stamp") {
			return
		}
	}
	t.Error("20 seeds passed without it")
}
