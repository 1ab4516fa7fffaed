package trade_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "market", "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 32, "MaxZ": 32},
		"Spawns": [{"Count": 20, "Components": {"Wallet": {"Coins": 5}, "Trader": {}}}]}`, trade.Plugin)
	w.Step(30)
	w.Settle() // The last tick's coins are still on their way.
	coins := w.Figure(trade.Coins)
	fmt.Println(coins.Sum, "coins; some have grown rich:", coins.Max > 5)
	// Output: 100 coins; some have grown rich: true
}

func ExampleFormatCoins() {
	fmt.Println(trade.FormatCoins(1), "and", trade.FormatCoins(30))
	// Output: 1 coin and 30 coins
}
