package worldtest_test

import (
	"context"
	"fmt"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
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

func ExampleWorld_Add() {
	town := worldtest.New(nil, `{"Name": "town"}`, trade.Plugin)
	mine := town.Add(`{"Name": "mine"}`)
	miner := town.Spawn(worldtest.At(0, 64, 0))
	mine.Teleport(miner, ecs.Vec3{Y: 12})
	fmt.Println(town.Worlds(), town.WorldOf(miner))
	// Output: [town mine] mine
}

// A node dies while a command is on its way, and the command still counts once.
func ExamplePlayer_StartCommand() {
	votes := ecs.Define("Votes", codec.Int)
	w := worldtest.New(nil, `{"Name": "hall"}`, world.Players, world.Plugin{
		Name: "poll", Components: []ecs.Component{votes},
		Parts: []world.Part{world.Command{Name: "vote", Run: func(call world.Call) error {
			*world.Get(call.Entity, votes)++
			return nil
		}}},
	})
	ada := w.Join("ada")
	worldtest.Put(w, ada.Ref, votes, 0)
	node := w.NodeOf(ada.Ref)
	ada.StartCommand("/vote")
	w.Crash(node)
	w.Run(5 * time.Second)
	fmt.Println(worldtest.Get(w, ada.Ref, votes))
	// Output: 1
}

// The test stands in for a service. The handler of its reply looks at the blocks.
func ExampleReply() {
	advice := world.DefineService("Advice", world.Empty, codec.String,
		func(context.Context, string, struct{}) (string, error) { panic("this one would go to the network") })
	w := worldtest.New(nil, `{"Name": "field"}`, world.Players, world.Plugin{Name: "advice", Parts: []world.Part{
		world.Command{Name: "ask", Run: func(call world.Call) error {
			advice.Call(call.Entity, struct{}{})
			return nil
		}},
		advice.Replied(ecs.All(), func(e world.Entity, reply world.Reply[struct{}, string]) {
			e.Tell("%s the %s.", reply.Value, e.Block(world.BlockAt(e.Position())).Name)
		}).Seeing(world.Blocks),
	}})
	worldtest.Reply(w, advice, func(string, struct{}) (string, error) { return "Water", nil })
	ada := w.Join("ada")
	at := world.BlockAt(worldtest.Get(w, ada.Ref, ecs.TransformType).Position)
	w.PutBlock(world.Block{At: at, Cell: ecs.Cell{Name: "Wheat"}})
	fmt.Println(ada.Command("/ask"))
	// Output: [Water the Wheat.]
}

// A ghost pays nobody and vanishes, so the payment has nowhere to return to.
func ExampleWorld_TakeDeadLetters() {
	w := worldtest.New(nil, `{"Name": "attic"}`, trade.Plugin, world.Plugin{Name: "ghost", Parts: []world.Part{
		world.System{Name: "haunt", Query: ecs.All(ecs.TransformType), Each: func(e world.Entity) {
			trade.Pay.Send(e, e.World().RefOf("nobody"), trade.Payment{Amount: 9})
			e.Despawn()
		}},
	}})
	w.Spawn(worldtest.At(0, 0, 0))
	w.Step(3)
	for _, letter := range w.TakeDeadLetters() {
		fmt.Println(letter.Message, letter.Value)
	}
	// Output: Pay {"Amount":9}
}

// A wallet is private, so only its owner's client has it.
func ExampleSeen() {
	w := worldtest.New(nil, `{"Name": "market"}`, world.Players, trade.Plugin)
	ada, bo := w.Join("ada"), w.Join("bo")
	worldtest.Put(w, ada.Ref, trade.WalletType, trade.Wallet{Coins: 5})
	fmt.Println(worldtest.Seen(ada, ada.Ref, trade.WalletType))
	fmt.Println(worldtest.Seen(bo, ada.Ref, trade.WalletType))
	fmt.Println(bo.Sees(ada.Ref))
	// Output:
	// {5} true
	// {0} false
	// true
}

// One node moves to a build that has a new field, and the others stay behind.
func ExampleWorld_UpgradeNode() {
	type Before struct{ Fuel int }
	type After struct{ Fuel, Range int }
	before, after := ecs.Define("Torch", codec.Derive(Before{})), ecs.Define("Torch", codec.Derive(After{Range: 4}))
	w := worldtest.New(nil, `{"Name": "cave"}`, world.Plugin{Name: "light", Components: []ecs.Component{before}})
	torch := w.Spawn(worldtest.At(0, 0, 0), before.With(Before{Fuel: 60}))
	w.UpgradeNode(w.NodeOf(torch), world.Plugin{Name: "light", Components: []ecs.Component{after}})
	fmt.Printf("%+v\n", worldtest.Get(w, torch, after))
	// Output: {Fuel:60 Range:4}
}
