package player

import (
	"errors"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/world"
)

// Both writes are conditional, so of the players who want one cell in one tick, exactly one gets it.
var (
	placed = world.DefineBlockOutcome("player.Placed")
	broken = world.DefineBlockOutcome("player.Broken")
)

var building = []world.Part{
	interaction.Rule{Name: "place", Range: 8, Cooldown: 0.1, Do: place}.Part(),
	interaction.Rule{Name: "break", Range: 8, Cooldown: 0.1, Do: dig}.Part(),
	placed.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, outcome world.BlockOutcome) {
		if !outcome.Done {
			item.Give(e, item.Stack{ID: outcome.Wanted.Name, Quantity: 1})
			e.Tell("Cannot place: there is no room there.")
		}
	}),
	broken.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, outcome world.BlockOutcome) {
		if outcome.Done && outcome.Found.Name != "" {
			item.Give(e, item.Stack{ID: outcome.Found.Name, Quantity: 1})
		} else {
			e.Tell("Cannot break: that block is not there.")
		}
	}),
}

// place puts one item from the target slot in the target block, if that is empty.
func place(e world.Entity, use *interaction.Use) error {
	c, inventory := &use.Context, world.Get(e, item.InventoryType)
	slot := *interaction.TargetSlot.Get(&c.Meta, c)
	at, aimed := interaction.TargetBlock.GetIfPresent(&c.Meta)
	stack := inventory.At(slot)
	if !aimed || stack == nil {
		return errors.New("choose a block, and a slot with something in it")
	}
	block := world.Block{At: *at, Cell: ecs.Cell{Name: stack.ID}, Only: world.SolidPart}
	if stack.Meta.Len() > 0 || stack.ID == "Empty" {
		return errors.New("that item is not a block")
	}
	if e.World().CheckBlock(&block) != nil {
		return errors.New("it cannot go there")
	}
	inventory.TakeOne(slot)
	e.PlaceBlockIf("", block, placed)
	return nil
}

// dig clears the target block, if it is still the one that the hit detail names.
func dig(e world.Entity, use *interaction.Use) error {
	c := &use.Context
	name := *interaction.HitDetail.Get(&c.Meta, c)
	at, aimed := interaction.TargetBlock.GetIfPresent(&c.Meta)
	if !aimed || name == "" {
		return errors.New("choose a block, and say what it is")
	}
	if !world.Get(e, item.InventoryType).Fits(item.Stack{ID: name, Quantity: 1}) {
		return errors.New("your inventory is full")
	}
	e.PlaceBlockIf(name, world.Block{At: *at, Only: world.SolidPart}, broken)
	return nil
}
