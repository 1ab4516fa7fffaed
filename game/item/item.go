// Package item has the stack of items that inventories are made of. It shows meta on a parent that is not an entity.
package item

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/meta"
)

// A Stack is some number of one item, with whatever plugins have attached to it.
type Stack struct {
	ID       string
	Quantity int32
	Meta     meta.Store[*Stack]
}

// StackMeta is the registry of keys for stacks.
var StackMeta = meta.NewRegistry[*Stack]()

var stackCodec = codec.Builder(Stack{Quantity: 1},
	codec.Field("Id", codec.String, func(s *Stack) *string { return &s.ID }, codec.NonEmpty[string]()),
	codec.Field("Quantity", codec.Integer, func(s *Stack) *int32 { return &s.Quantity }, codec.AtLeast[int32](1)),
	codec.Field("Meta", StackMeta.Codec(), func(s *Stack) *meta.Store[*Stack] { return &s.Meta }),
)

// Codec returns the codec of a Stack, with its meta. [codec.Derive] uses it for a component with stacks in it.
func (Stack) Codec() codec.Codec[Stack] { return stackCodec }
