package guild_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/examples/recipes/guild"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// wolves returns a world in which ada leads a guild, bo is a member, and each has 100 coins.
func wolves(t *testing.T) (w *worldtest.World, ada, bo *worldtest.Player) {
	w = worldtest.New(t, `{"Name": "w"}`, world.Players, trade.Plugin, guild.Plugin)
	ada, bo = w.Join("ada"), w.Join("bo")
	for _, player := range []*worldtest.Player{ada, bo} {
		worldtest.Put(w, player.Ref, trade.WalletType, trade.Wallet{Coins: 100})
		player.Command("/guild Wolves")
	}
	return w, ada, bo
}

func TestTheBankPaysEachCoinOnceThoughANodeIsKilled(t *testing.T) {
	for moment := time.Duration(0); moment < 200*time.Millisecond; moment += 20 * time.Millisecond {
		for node := range worldtest.Nodes {
			w, ada, bo := wolves(t)
			bo.Command("/deposit 50")
			ada.StartCommand("/withdraw 40")
			ada.StartCommand("/withdraw 40")
			bo.StartCommand("/deposit 5")
			w.Run(moment)
			w.Crash(node)
			w.Run(3 * time.Second)
			bank := w.Refs(guild.GuildType)[0]
			got := fmt.Sprint(worldtest.Get(w, ada.Ref, trade.WalletType), worldtest.Get(w, bo.Ref, trade.WalletType),
				worldtest.Get(w, bank, trade.WalletType))
			if got != "{140} {45} {15}" {
				t.Fatalf("with node %d killed after %v, ada, bo and the bank have %s", node, moment, got)
			}
		}
	}
}

func TestOnlyTheFounderWithdrawsAndOnlyMembersHearTheChat(t *testing.T) {
	w, ada, bo := wolves(t)
	if told := bo.Command("/withdraw 1"); fmt.Sprint(told) != "[Only the leader may withdraw.]" {
		t.Errorf("bo was told %q", told)
	}
	cy := w.Join("cy")
	cy.Command("/guild Bears")
	bo.Command("/g")
	bo.Command("/g tonight")
	if heard := fmt.Sprint(worldtest.Received(ada, guild.Chat), worldtest.Received(cy, guild.Chat)); heard != "[{bo tonight}] []" {
		t.Errorf("ada and cy heard %s", heard)
	}
}
