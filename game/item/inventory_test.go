package item_test

import (
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func TestEveryStackReachesAnEntityThatHadNoInventory(t *testing.T) {
	loot := world.DefineMessage("Loot", world.Empty)
	chest := world.Plugin{Name: "chest", Parts: []world.Part{
		loot.Handle(ecs.All(), func(e world.Entity, _ ecs.Ref, _ struct{}) {
			item.Give(e, item.Stack{ID: "Rope", Quantity: 1})
			item.Give(e, item.Stack{ID: "Lamp", Quantity: 1})
			item.Give(e, item.Stack{ID: "Rope", Quantity: 2})
		}),
	}}
	w := worldtest.New(t, `{"Name": "w"}`, item.Plugin, chest)
	finder := w.Spawn(worldtest.At(0, 0, 0))
	worldtest.Send(w, finder, loot, struct{}{})
	slots := worldtest.Get(w, finder, item.InventoryType).Slots
	if len(slots) != 2 || slots[0].Quantity != 3 || slots[1].ID != "Lamp" {
		t.Errorf("got %+v", slots)
	}
}
