// Package dungeon is a recipe for a dungeon of which each party has its own copy, with a treasure that is won once.
//
// The dungeon is the template crypt.json, which is served beside the game's world. Nothing here remembers who is inside
// or where they came from: the engine takes them back when the copy is deleted, or has stood empty for a minute.
package dungeon

import (
	"errors"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/instance"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
)

var open = world.DefineMessage("dungeon.Open", world.Empty)

// Plugin adds the commands /delve, /loot and /flee.
var Plugin = world.Plugin{
	Name:  "dungeon",
	Needs: []string{"instance", "trade"},
	Parts: []world.Part{
		world.Command{Name: "delve", Usage: "<party>", Summary: "takes you to your party's crypt", Run: delve},
		world.Command{Name: "loot", Summary: "opens its chest, which brings the roof down", Run: inCrypt(loot)},
		world.Command{Name: "flee", Summary: "takes you out of it", Run: inCrypt(func(e world.Entity) { e.GoBack() })},
		open.Handle(ecs.All(trade.WalletType), payOut),
	},
}

// delve takes the party's name on trust. A game would take it from a component that only its own rules can set.
func delve(call world.Call) error {
	if call.Text == "" {
		return world.ErrUsage
	}
	instance.Enter(call.Entity, world.InstanceSpec{Template: "crypt", Name: "crypt-" + call.Text, EmptySeconds: 60})
	return nil
}

func inCrypt(do func(world.Entity)) func(world.Call) error {
	return func(call world.Call) error {
		if call.World().Template() != "crypt" {
			return errors.New("you are not in a crypt")
		}
		do(call.Entity)
		return nil
	}
}

// loot finds the chest by its name, which gives another UUID in each instance.
func loot(e world.Entity) {
	if !world.Has(e, trade.WalletType) { // The coins would return to a chest that is gone.
		world.Put(e, trade.WalletType, trade.Wallet{})
	}
	open.Send(e, e.World().RefOf("chest"), struct{}{})
}

func payOut(chest world.Entity, player ecs.Ref, _ struct{}) {
	if treasure := world.Get(chest, trade.WalletType); treasure.Coins > 0 {
		trade.Pay.Send(chest, player, trade.Payment{Amount: treasure.Coins})
		treasure.Coins = 0
		instance.Delete(chest, chest.World())
	}
}
