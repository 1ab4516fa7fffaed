package item

import (
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/world"
)

// An inventory has room for MaxSlots stacks, and like items gather in stacks of up to MaxQuantity.
const (
	MaxSlots    = 36
	MaxQuantity = 100
)

// Inventory is the stacks that an entity carries. No slot is empty: when a stack runs out, the later ones move up.
// A nil Inventory, as [world.Get] gives for an entity that has none, holds nothing and has no room.
type Inventory struct{ Slots []Stack }

// InventoryType has a prefix, so that it cannot be mistaken for a component in a file from another server.
var InventoryType = ecs.Define("item.Inventory", codec.Builder(Inventory{},
	codec.Field("Slots", codec.Array(stackCodec), func(inv *Inventory) *[]Stack { return &inv.Slots }),
))

// Damage is what a stack adds to an attack that is made with it.
var Damage = meta.RegisterPersistent(StackMeta, "damage", codec.Double.With(codec.AtLeast(0.0)), nil)

// Plugin adds inventories to a game.
var Plugin = world.Plugin{
	Name:       "item",
	Parallel:   true,
	Components: []ecs.Component{InventoryType},
	Meta:       []meta.AnyKey{Damage},
	Parts:      []world.Part{world.Private(InventoryType), gift.Handle(ecs.All(), receive)},
}

// At returns the stack in a slot, to read and to change, or nil if there is none.
func (inv *Inventory) At(slot int) *Stack {
	if inv == nil || slot < 0 || slot >= len(inv.Slots) {
		return nil
	}
	return &inv.Slots[slot]
}

// Find returns the first slot that holds an item, or -1.
func (inv *Inventory) Find(id string) int {
	if inv == nil {
		return -1
	}
	return slices.IndexFunc(inv.Slots, func(s Stack) bool { return s.ID == id })
}

// Fits reports whether there is room for a stack. Ask before starting what will yield one.
func (inv *Inventory) Fits(stack Stack) bool {
	return inv != nil && (len(inv.Slots) < MaxSlots || slices.ContainsFunc(inv.Slots, stack.joins))
}

// joins reports whether a stack can be added to another. One with meta is like no other.
func (s Stack) joins(other Stack) bool {
	plain := s.Meta.Len() == 0 && other.Meta.Len() == 0
	return plain && s.ID == other.ID && int64(s.Quantity)+int64(other.Quantity) <= MaxQuantity
}

// Add takes a stack in, even if it does not fit: what is already on its way must not be lost.
func (inv *Inventory) Add(stack Stack) {
	if i := slices.IndexFunc(inv.Slots, stack.joins); i >= 0 {
		inv.Slots[i].Quantity += stack.Quantity
	} else {
		inv.Slots = append(inv.Slots, stack)
	}
}

// TakeOne removes one item from a slot that holds a stack, and returns it with a copy of that stack's meta.
func (inv *Inventory) TakeOne(slot int) Stack {
	from := &inv.Slots[slot]
	taken := Stack{ID: from.ID, Quantity: 1, Meta: from.Meta.Clone()}
	if from.Quantity--; from.Quantity <= 0 {
		inv.Slots = slices.Delete(inv.Slots, slot, slot+1)
	}
	return taken
}

// Give adds a stack to the inventory of the entity that is being visited. An entity that has none gets it, with the
// stack, in the next tick.
func Give(e world.Entity, stack Stack) {
	if inv := world.Get(e, InventoryType); inv != nil {
		inv.Add(stack)
	} else {
		gift.Send(e, e.Ref(), stack)
	}
}

// gift is a message because, of two calls of [world.Put] in one handler, only the last would count.
var gift = world.DefineMessage("item.Gift", stackCodec)

func receive(e world.Entity, _ ecs.Ref, stack Stack) {
	if world.Has(e, InventoryType) {
		Give(e, stack)
	} else {
		world.Put(e, InventoryType, Inventory{Slots: []Stack{stack}})
	}
}
