package dungeon_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/examples/recipes/dungeon"
	"github.com/worldmesh/worldmesh/game/instance"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var gate = ecs.Vec3{X: 300, Z: -40}

// town returns a world in which ada and bo stand at the gate, with empty wallets.
func town(t *testing.T) (w *worldtest.World, ada, bo *worldtest.Player) {
	w = worldtest.New(t, `{"Name": "town", "TickRate": 10}`, world.Players, trade.Plugin, instance.Plugin, dungeon.Plugin)
	w.AddFile("crypt.json")
	ada, bo = w.Join("ada"), w.Join("bo")
	for _, player := range []*worldtest.Player{ada, bo} {
		worldtest.Put(w, player.Ref, trade.WalletType, trade.Wallet{})
		w.Teleport(player.Ref, gate)
	}
	return w, ada, bo
}

func atTheGate(w *worldtest.World, player *worldtest.Player) bool {
	return w.WorldOf(player.Ref) == "town" && worldtest.Get(w, player.Ref, ecs.TransformType).Position == gate
}

func TestAPartySharesOneCryptAndOneTreasureThoughNodesAreKilled(t *testing.T) {
	for moment := time.Duration(0); moment < 250*time.Millisecond; moment += 35 * time.Millisecond {
		for node := range worldtest.Nodes {
			w, ada, bo := town(t)
			both := func(command string) {
				ada.StartCommand(command)
				bo.StartCommand(command)
				w.Run(moment)
				w.Crash(node)
				w.Run(3 * time.Second)
				w.Restart(node)
			}
			both("/delve wolves")
			if got := fmt.Sprintln(w.Worlds(), w.WorldOf(ada.Ref), w.WorldOf(bo.Ref)); got !=
				"[town crypt-wolves] crypt-wolves crypt-wolves\n" {
				t.Fatalf("with node %d killed after %v, the worlds and the players' are %s", node, moment, got)
			}
			both("/loot")
			coins := worldtest.Get(w, ada.Ref, trade.WalletType).Coins + worldtest.Get(w, bo.Ref, trade.WalletType).Coins
			if coins != 50 || len(w.Worlds()) != 1 || !atTheGate(w, ada) || !atTheGate(w, bo) {
				t.Fatalf("with node %d killed after %v, the worlds are %q, and the town has\n%s",
					node, moment, w.Worlds(), w.Export())
			}
		}
	}
}

func TestPartiesAreApartAndAnEmptyCryptCloses(t *testing.T) {
	w, ada, bo := town(t)
	ada.Command("/delve wolves")
	bo.Command("/delve bears")
	if ada.Sees(bo.Ref) || len(w.Refs()) != 0 || len(w.In("crypt-bears").Refs()) != 2 {
		t.Fatalf("the parties are in %q and %q", w.WorldOf(ada.Ref), w.WorldOf(bo.Ref))
	}
	ada.Command("/flee")
	bo.Leave()
	if w.Run(50 * time.Second); len(w.Worlds()) != 3 {
		t.Errorf("before their minute is up, the worlds are %q", w.Worlds())
	}
	w.Run(12 * time.Second)
	if bo = w.Join("bo"); len(w.Worlds()) != 1 || !atTheGate(w, ada) || !atTheGate(w, bo) {
		t.Errorf("the worlds are %q, and the town has\n%s", w.Worlds(), w.Export())
	}
}

func TestAPlayerWithNoWalletStillGetsTheTreasure(t *testing.T) {
	w, ada, _ := town(t)
	worldtest.Remove(w, ada.Ref, trade.WalletType)
	ada.Command("/delve wolves")
	ada.Command("/loot")
	if coins := worldtest.Get(w, ada.Ref, trade.WalletType).Coins; coins != 50 {
		t.Errorf("ada has %d coins", coins)
	}
}
