package worldtest_test

import (
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

// In a test, pass its t in place of nil.
func Example() {
	w := worldtest.New(nil, `{"Name": "market"}`, trade.Plugin)
	shop := w.Spawn(worldtest.At(5, 0, 0), trade.WalletType.With(trade.Wallet{}))
	w.Spawn(worldtest.At(-5, 0, 0), trade.WalletType.With(trade.Wallet{Coins: 3}),
		trade.TraderType.With(trade.Trader{Every: 1}))
	w.CheckCuts(10)

	w.Step(2) // The first coin has arrived, and the second is on its way.
	fmt.Println(worldtest.Get(w, shop, trade.WalletType).Coins)

	w.Crash(w.NodeOf(shop))
	w.Run(time.Second)
	fmt.Println(worldtest.Get(w, shop, trade.WalletType).Coins)
	// Output:
	// 1
	// 3
}

func ExampleWorld_Join() {
	w := worldtest.New(nil, `{"Name": "lobby"}`, world.Players)
	fmt.Println(w.Join("Ann").Command("/hlep"))
	// Output: [There is no command "hlep" (did you mean "help"?). Try /help.]
}
