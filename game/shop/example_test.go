package shop_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/shop"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func Example() {
	w := worldtest.New(nil, `{"Name": "town"}`,
		world.Players, shop.Plugin, interaction.Plugin, item.Plugin, trade.Plugin)
	baker := w.Spawn(worldtest.At(2, 64, 0),
		shop.ShopType.With(shop.Shop{Prices: map[string]int64{"Bread": 3}}),
		item.InventoryType.With(item.Inventory{Slots: []item.Stack{{ID: "Bread", Quantity: 10}}}),
		trade.WalletType.With(trade.Wallet{}))
	ann := w.Join("Ann")
	worldtest.Put(w, ann.Ref, trade.WalletType, trade.Wallet{Coins: 5})
	worldtest.Put(w, ann.Ref, item.InventoryType, item.Inventory{})

	buy := interaction.Request{Name: "buy"}
	interaction.TargetEntity.Put(&buy.Meta, baker)
	interaction.HitDetail.Put(&buy.Meta, "Bread")
	shop.Offer.Put(&buy.Meta, 5)
	worldtest.Input(ann, interaction.Interact, buy)
	fmt.Println(ann.Told(), worldtest.Get(w, ann.Ref, trade.WalletType).Coins)
	// Output: [Bought Bread for 3 coins.] 2
}
