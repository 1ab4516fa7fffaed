// Package shop swaps items for coins. It shows a trade between two entities that may be on different nodes: each takes
// what it gives out of its own pockets and puts it in a message, so nothing is ever in two places.
package shop

import (
	"errors"
	"fmt"
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

// Shop sells what is in its entity's inventory, one item at a time, and keeps the coins in its wallet.
type Shop struct {
	// Prices is by item. One with no price is not for sale.
	Prices map[string]int64
}

// ShopType is the component of a shop. It needs an inventory and a wallet too.
var ShopType = ecs.Define("Shop", codec.Builder(Shop{},
	codec.Field("Prices", codec.Map(coins), func(s *Shop) *map[string]int64 { return &s.Prices }),
))

var coins = codec.Long.With(codec.AtLeast[int64](0))

// Offer is the most that a buyer will pay. The item is named by [interaction.HitDetail].
var Offer = meta.Register[*interaction.Context, int64](interaction.ContextMeta, nil,
	meta.Named("offer"), meta.WithCodec(coins))

// bid carries a buyer's coins to a shop.
type bid struct {
	Aim   interaction.Aim
	Item  string `codec:",nonempty"`
	Coins int64  `codec:",min=0"`
}

// goods carries what a buyer gets back: an item and the change, or all of their coins.
type goods struct {
	Stacks []item.Stack
	Coins  int64 `codec:",min=0"`
	Note   string
}

var (
	bidding  = world.DefineMessage("shop.Bid", codec.Derive(bid{}))
	delivery = world.DefineMessage("shop.Goods", codec.Derive(goods{}))
)

// Plugin adds shops, and the interaction "buy", to a game.
var Plugin = world.Plugin{
	Name:       "shop",
	Parallel:   true,
	Needs:      []string{"interaction", "item", "trade"},
	Components: []ecs.Component{ShopType},
	Meta:       []meta.AnyKey{Offer},
	Parts: []world.Part{
		world.Visible(ShopType),
		interaction.Rule{Name: "buy", Range: 8, Cooldown: 0.1, Do: buy}.Part(),
		bidding.Handle(ecs.All(ShopType, item.InventoryType, trade.WalletType), sell),
		bidding.Returned(func(e world.Entity, _ ecs.Ref, b bid) {
			receive(e, ecs.Ref{}, goods{Coins: b.Coins, Note: "Cannot buy: there is no such shop."})
		}),
		bidding.Fleeting(),
		delivery.Handle(ecs.Query{}, receive),
		delivery.Returned(receive),
	},
}

func buy(e world.Entity, use *interaction.Use) error {
	c := &use.Context
	b := bid{Aim: use.Aim, Item: *interaction.HitDetail.Get(&c.Meta, c), Coins: *Offer.Get(&c.Meta, c)}
	wallet := world.Get(e, trade.WalletType)
	switch {
	case b.Item == "" || b.Coins < 0:
		return errors.New("name an item and make an offer")
	case wallet == nil || wallet.Coins < b.Coins:
		return fmt.Errorf("you do not have %s", trade.FormatCoins(b.Coins))
	case !world.Get(e, item.InventoryType).Fits(item.Stack{ID: b.Item, Quantity: 1}):
		return errors.New("your inventory is full")
	}
	wallet.Coins -= b.Coins
	bidding.Send(e, *interaction.TargetEntity.Get(&c.Meta, c), b)
	return nil
}

func sell(e world.Entity, buyer ecs.Ref, b bid) {
	stock, till := world.Get(e, item.InventoryType), world.Get(e, trade.WalletType)
	price, priced := world.Get(e, ShopType).Prices[b.Item]
	slot, reply := stock.Find(b.Item), goods{Coins: b.Coins}
	switch {
	case !b.Aim.Reaches(e):
		reply.Note = fmt.Sprintf("Cannot buy: %v.", interaction.ErrTooFar)
	case !priced || slot < 0:
		reply.Note = fmt.Sprintf("Cannot buy: the shop has no %.64q to sell.", b.Item)
	case till.Coins > math.MaxInt64-price:
		reply.Note = "Cannot buy: the shop has no room for more coins."
	case price > b.Coins:
		reply.Note = fmt.Sprintf("Cannot buy: it costs %s.", trade.FormatCoins(price))
	default:
		till.Coins += price
		reply.Stacks, reply.Coins = []item.Stack{stock.TakeOne(slot)}, b.Coins-price
		reply.Note = fmt.Sprintf("Bought %s for %s.", b.Item, trade.FormatCoins(price))
	}
	delivery.Send(e, buyer, reply)
}

func receive(e world.Entity, _ ecs.Ref, g goods) {
	for _, stack := range g.Stacks {
		item.Give(e, stack)
	}
	switch wallet := world.Get(e, trade.WalletType); {
	case wallet == nil:
		world.Put(e, trade.WalletType, trade.Wallet{Coins: g.Coins})
	case wallet.Coins > math.MaxInt64-g.Coins: // A payment to oneself waits for room.
		trade.Pay.Send(e, e.Ref(), trade.Payment{Amount: g.Coins})
	default:
		wallet.Coins += g.Coins
	}
	e.Tell("%s", g.Note)
}
