// Package trade passes coins between wallets. No coin is ever made or lost on the way, which makes it a good probe of
// a cluster: whatever crashes, the coins add up.
package trade

import (
	"fmt"
	"math"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Wallet holds coins.
type Wallet struct{ Coins int64 }

// WalletType is the component of anybody who can be paid.
var WalletType = ecs.Define("Wallet", codec.Builder(Wallet{},
	codec.Field("Coins", codec.Long, func(w *Wallet) *int64 { return &w.Coins }, codec.AtLeast[int64](0)),
))

// FormatCoins words an amount for a player: "1 coin", "30 coins".
func FormatCoins(amount int64) string {
	if amount == 1 {
		return "1 coin"
	}
	return fmt.Sprintf("%d coins", amount)
}

// Trader pays one coin every so many ticks: to a partner, or, having none, to any other wallet within reach.
type Trader struct {
	Partners []ecs.Ref
	Every    int64
}

// TraderType is the component of a trader. It needs a wallet too.
var TraderType = ecs.Define("Trader", codec.Builder(Trader{Every: 1},
	codec.Field("Partners", codec.Array(ecs.RefCodec), func(t *Trader) *[]ecs.Ref { return &t.Partners }),
	codec.Field("Every", codec.Long, func(t *Trader) *int64 { return &t.Every }, codec.AtLeast[int64](1)),
))

// Payment is coins on their way. Whoever sends one takes them from a wallet first.
type Payment struct{ Amount int64 }

// Pay carries a payment. One for an entity that is gone, or has no wallet, returns to the payer.
var Pay = world.DefineMessage("Pay", codec.Builder(Payment{},
	codec.Field("Amount", codec.Long, func(p *Payment) *int64 { return &p.Amount }, codec.AtLeast[int64](0)),
))

// Received happens to an entity that has been paid, with the coins that its wallet had room for.
var Received = world.DefineEvent[Payment]("Received")

// Coins sums up the wallets. Coins on their way are in none.
var Coins = world.DefineFigure("Coins", WalletType, func(w *Wallet) float64 { return float64(w.Coins) })

var wallets = world.DefineView("Wallets", ecs.All(WalletType))

// Plugin adds wallets and traders to a game.
var Plugin = world.Plugin{
	Name:       "trade",
	Parallel:   true,
	Components: []ecs.Component{WalletType, TraderType},
	Parts: []world.Part{
		world.Private(WalletType),
		world.System{Name: "trade", Query: ecs.All(TraderType, WalletType), Sees: []*world.View{wallets}, Each: trade},
		Pay.Handle(ecs.All(WalletType), receive),
		Pay.Returned(refund),
		Coins,
	},
}

func trade(e world.Entity) {
	trader, wallet := world.Get(e, TraderType), world.Get(e, WalletType)
	if e.Now()%max(trader.Every, 1) != 0 || wallet.Coins < 1 {
		return
	}
	if payee, ok := choose(e, trader.Partners); ok {
		wallet.Coins--
		Pay.Send(e, payee, Payment{Amount: 1})
	}
}

func choose(e world.Entity, partners []ecs.Ref) (ecs.Ref, bool) {
	if len(partners) > 0 {
		return partners[e.Rand().IntN(len(partners))], true
	}
	if near := wallets.Near(e, e.World().Reach()); len(near) > 0 {
		return near[e.Rand().IntN(len(near))].Ref(), true
	}
	return ecs.Ref{}, false
}

// receive takes what the wallet has room for, and sends the rest back.
func receive(e world.Entity, payer ecs.Ref, payment Payment) {
	if taken := deposit(e, payer, payment.Amount); taken > 0 {
		Received.Emit(e, Payment{Amount: taken})
	}
}

func refund(e world.Entity, _ ecs.Ref, payment Payment) {
	if world.Has(e, WalletType) {
		deposit(e, e.Ref(), payment.Amount)
	} else {
		world.Put(e, WalletType, Wallet{Coins: payment.Amount})
	}
}

// deposit fills the wallet, and returns what does not fit to its owner. An entity's own coins wait until there is room.
func deposit(e world.Entity, owner ecs.Ref, amount int64) (taken int64) {
	wallet := world.Get(e, WalletType)
	taken = min(amount, math.MaxInt64-max(wallet.Coins, 0))
	wallet.Coins += taken
	switch rest := (Payment{Amount: amount - taken}); {
	case rest.Amount == 0, owner.IsZero():
	case owner == e.Ref():
		Pay.After(e, int64(e.World().Spec().TickRate), rest)
	default:
		Pay.Send(e, owner, rest)
	}
	return taken
}
