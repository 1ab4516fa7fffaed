package gateway_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/client"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/bots"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const movers = torus + `, "Spawns": [{"Count": 40, "Speed": 20}]}`

// keepsSight returns a check that a view of the whole torus holds the same entities as it does now.
func keepsSight(g *guest, count int) func(*client.View) error {
	ids := map[uint64]bool{}
	g.await("every entity in view", func(v *client.View) bool {
		for id := range v.Entities {
			ids[id] = true
		}
		return len(v.Entities) == count
	})
	return func(v *client.View) error {
		for id := range v.Entities {
			if !ids[id] {
				return fmt.Errorf("entity %d is new", id)
			}
		}
		if len(v.Entities) != count {
			return fmt.Errorf("%d entities are in view, not %d", len(v.Entities), count)
		}
		return nil
	}
}

func area(text string) (a cluster.Area) {
	if err := a.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return a
}

func TestViewHoldsThroughCrossingsAndTheDeathOfTheRegionsNode(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil, movers)
	a, b := r.start("a", area("w:0,0,64,128")), r.start("b", area("w:64,0,128,128"))
	ada := join(t, client.Config{}, a)
	ada.always(keepsSight(ada, 41))
	for _, column := range []int{1, 3, 0, 2} {
		ada.walkInto(column)
	}
	b.Kill()
	r.start("c", area("w:64,0,128,128"))
	ada.walkInto(1)
	ada.await("an input applied, on the first connection", func(v *client.View) bool {
		return v.Applied > 0 && v.Reconnects == 0 && v.Self == ada.id
	})
}

func TestGuestCarriesOnAtAnotherNodeWhenTheirOwnGoes(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil, torus+"}")
	a, b, c := r.start("a"), r.start("b"), r.start("c")
	ada, bo := join(t, client.Config{Name: "ada"}, a, b, c), join(t, client.Config{Name: "bo"}, c)
	bo.always(keepsSight(bo, 2))
	for _, end := range []func(){a.gateway.Close, b.Kill} {
		end()
		if err := ada.Command(patient(t), "/pay guest-bo 3"); err != nil {
			t.Fatal(err)
		}
		ada.walkInto(1)
	}
	ada.await("the same player at the third node", func(v *client.View) bool {
		return v.Node == "c" && v.Self == ada.id
	})
	bo.await("each payment made once", func(v *client.View) bool {
		var wallet trade.Wallet
		return v.Private.Get("Wallet", &wallet) && wallet.Coins == 106
	})
}

func TestSecondLoginTakesOverAndLeavingLogsOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil, torus+"}")
	a, b := r.start("a"), r.start("b")
	ada := client.Config{Token: sign("ada", time.Hour)}
	first, bo := join(t, ada, a), join(t, client.Config{}, a)
	bo.always(keepsSight(bo, 2))
	second := join(t, ada, b)
	testrig.Until(t, "the first client's end", func() bool { return errors.Is(first.Err(), client.ErrTakenOver) })
	if second.walkInto(1); second.id != first.id {
		t.Errorf("the player's id went from %d to %d", first.id, second.id)
	}
	if err := second.Chat(patient(t), "<b>bye"); err != nil {
		t.Fatal(err)
	}
	bo.hear("ada: <b>bye")
	if err := second.Send(patient(t), "Damage", nil); !errors.Is(err, client.ErrRefused) {
		t.Errorf("a message that is no input got %v", err)
	}
	bo.always(nil)
	if err := second.Leave(patient(t)); err != nil {
		t.Fatal(err)
	}
	bo.await("the leaver gone", func(v *client.View) bool { return len(v.Entities) == 1 })
}

func TestOnlyDeclaredComponentsAreSentAndPrivateOnesToTheirOwner(t *testing.T) {
	t.Parallel()
	a := newRig(t, nil, torus+`, "Entities": [{"Components": {"Transform": {}, "Wallet": {"Coins": 777},
		"Trader": {"Every": 1000000}, "Unknown": {}, "Health": {"Value": 5, "Hidden": 1}}}]}`).start("a")
	ada, bo := join(t, client.Config{Name: "ada"}, a), join(t, client.Config{Name: "bo"}, a)
	a.write(t, ada.id, wire.Edit{Verb: wire.PutComponent, Name: "Wallet", Body: []byte(`{"Coins": 4242}`)})
	a.write(t, ada.id, wire.Edit{Verb: wire.PutComponent, Name: "Health", Body: []byte(`{"Value": 7}`)})
	ada.await("her own wallet", func(v *client.View) bool { return bytes.Contains(v.Private, []byte("4242")) })
	bo.await("her health", func(v *client.View) bool {
		return len(v.Entities) == 3 && bytes.Contains(v.Entities[ada.id].Components, []byte(`"Value":7`))
	})
	bo.View(func(v *client.View) {
		for id, e := range v.Entities {
			want := map[uint64]string{
				ada.id: `{"PlayerRef":{"Username":"guest-ada"},"Health":{"Value":7,"Max":100},` +
					`"Velocity":{"Velocity":{"X":0,"Y":0,"Z":0}}}`,
				bo.id: string(e.Components),
			}[id]
			if want == "" {
				want = `{"Health":{"Value":5,"Max":100}}`
			}
			if string(e.Components) != want {
				t.Errorf("entity %d shows %s, want %s", id, e.Components, want)
			}
		}
		if private := string(v.Private); !strings.Contains(private, `"Coins":100`) ||
			strings.Contains(private, "4242") {
			t.Errorf("the other player's private components are %s", private)
		}
	})
}

var bedrock = world.Terrain(func(_ *world.World, _ ecs.ChunkPos, blocks *ecs.BlockChunk) {
	blocks.FillLayers(0, 2, ecs.Cell{Name: "Rock"})
})

func TestBlocksAndTerrainAreSeenAndLookingMakesNoRegions(t *testing.T) {
	t.Parallel()
	a := newRig(t, []world.Part{bedrock}, plain+`, "Blocks": [{"X": -3, "Y": -40, "Z": 70, "Name": "Gold"}]}`,
		torus+"}").start("a")
	ada := join(t, client.Config{}, a)
	shows := func(name string, x, y, z int32) {
		t.Helper()
		ada.await(fmt.Sprintf("%q at %d %d %d", name, x, y, z), func(v *client.View) bool {
			return v.Block(x, y, z).Name == name
		})
	}
	shows("Gold", -3, -40, 70)
	shows("Rock", -60, 1, -60)
	for _, name := range []string{"Stone", "Empty"} {
		a.write(t, 0, wire.Edit{
			Verb: wire.PutBlock, World: "plain", Block: [3]int32{40, 1, 5},
			Body: fmt.Appendf(nil, `{"Name": %q}`, name),
		})
		shows(strings.TrimPrefix(name, "Empty"), 40, 1, 5)
	}
	shows("Rock", 41, 1, 5)
	a.write(t, ada.id, wire.Edit{Verb: wire.Teleport, Body: []byte(`{"X": 5000, "Y": 64, "Z": 5000}`)})
	shows("Rock", 5000, 0, 5000)
	shows("", -3, -40, 70)

	regions := string(must(json.Marshal(a.Status(patient(t)).Regions)))
	if !strings.Contains(regions, `"-1_2"`) || strings.Contains(regions, `"-2_-2"`) {
		t.Errorf("the gold's region should exist, and not one where there is only terrain: %s", regions)
	}
	if err := ada.Command(patient(t), "/world w"); err != nil {
		t.Fatal(err)
	}
	ada.await("the other world, on the first connection", func(v *client.View) bool {
		return v.World.Name == "w" && v.World.Wrap && v.Player() != nil && v.Reconnects == 0
	})
	shows("", 5000, 0, 5000)
}

func TestListOfARunningWorldMissesNobodyWhoIsCrossing(t *testing.T) {
	t.Parallel()
	a := newRig(t, nil, torus+`, "Spawns": [{"Count": 100, "Speed": 60}]}`).start("a")
	for range 10 {
		seen := map[string]bool{}
		for _, entity := range must(a.Entities(patient(t), "w")) {
			seen[string(entity.JSON[:46])] = true
		}
		if len(seen) != 100 {
			t.Fatalf("%d entities were listed", len(seen))
		}
	}
}

func TestBotsCrossBordersAndLeave(t *testing.T) {
	t.Parallel()
	a := newRig(t, nil, movers).start("a")
	config := bots.Config{Servers: []string{a.url}, Count: 5, Duration: 3 * time.Second, Rate: 5}
	report, err := bots.Run(t.Context(), config)
	if err != nil || report.Bots != 5 || report.Crossings == 0 || report.LatencyMs.P50 <= 0 ||
		report.Disconnects+report.Doubles+report.Strays > 0 {
		t.Fatalf("got %+v, %v", report, err)
	}
	testrig.Until(t, "the bots gone", func() bool { return len(must(a.Entities(patient(t), "w"))) == 40 })
}

func TestALoginCannotChooseAnInstance(t *testing.T) {
	t.Parallel()
	s := newRig(t, nil, torus+"}", `{"Name": "plain"}`, `{"Name": "crypt", "Template": true}`).start("a")
	must(0, s.MakeInstance(patient(t), "", world.InstanceSpec{Template: "crypt", Name: "party"}))
	for asked, want := range map[string]string{"plain": "plain", "party": "w", s.World("party").ID(): "w"} {
		join(t, client.Config{World: asked}, s).View(func(v *client.View) {
			if v.World.Name != want {
				t.Errorf("a login that asked for %q is in %q, want %q", asked, v.World.Name, want)
			}
		})
	}
}
