package item_test

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/meta"
)

var Wear = meta.RegisterPersistent(item.StackMeta, "wear", codec.Integer, nil)

func Example() {
	type Inventory struct{ Slots []item.Stack }
	inventoryCodec := codec.Derive(Inventory{})

	inventory := Inventory{Slots: []item.Stack{{ID: "Axe", Quantity: 1}}}
	axe := &inventory.Slots[0]
	*Wear.Get(&axe.Meta, axe) += 3

	var loaded Inventory
	_, err := inventoryCodec.DecodeBinary(inventoryCodec.AppendBinary(nil, &inventory, nil), &loaded)
	fmt.Println(string(inventoryCodec.AppendJSON(nil, &loaded, nil)), err)
	// Output: {"Slots":[{"Id":"Axe","Quantity":1,"Meta":{"wear":3}}]} <nil>
}

func ExampleInventory() {
	bag, stone := new(item.Inventory), item.Stack{ID: "Stone", Quantity: 2}
	bag.Add(stone)
	bag.Add(stone)
	slot := bag.Find("Stone")
	fmt.Println(bag.TakeOne(slot).Quantity, bag.At(slot).Quantity, bag.Fits(stone))

	var none *item.Inventory
	fmt.Println(none.Find("Stone"), none.At(0), none.Fits(stone))
	// Output:
	// 1 3 true
	// -1 <nil> false
}
