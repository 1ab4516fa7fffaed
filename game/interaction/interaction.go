// Package interaction describes something that an entity does to the world, such as a swing of an axe, so that
// plugins which know nothing of each other can add to it. It has two meta registries, with their usual keys.
package interaction

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/meta"
)

// A Context is who acts, and on what. The steps of one action share it.
type Context struct {
	Actor ecs.Ref
	Meta  meta.Store[*Context]
}

// An Interaction is one step of an action.
type Interaction struct {
	Name string
	Meta meta.Store[*Interaction]
}

// The registries, to which plugins add keys of their own.
var (
	ContextMeta = meta.NewRegistry[*Context]()
	Meta        = meta.NewRegistry[*Interaction]()
)

// Vec4 is a place where something was hit.
type Vec4 struct{ X, Y, Z, W float64 }

// The keys of a [Context]. Where having no target matters, read them with GetIfPresent.
var (
	TargetEntity = contextKey[ecs.Ref]("target_entity")
	HitLocation  = contextKey[Vec4]("hit_location")
	HitDetail    = contextKey[string]("hit_detail")
	// TargetBlock is the block to act on, and TargetBlockRaw the cell that was pointed at. They differ for a block
	// that fills several cells.
	TargetBlock    = contextKey[ecs.BlockPos]("target_block")
	TargetBlockRaw = contextKey[ecs.BlockPos]("target_block_raw")
	TargetSlot     = contextKey[int]("target_slot")
)

func contextKey[T any](name string) meta.Key[*Context, T] {
	return meta.Register[*Context, T](ContextMeta, nil, meta.Named(name))
}

// The keys of an [Interaction].
var (
	// TimeShift is how many seconds into the step it starts.
	TimeShift = meta.Register[*Interaction, float32](Meta, nil, meta.Named("time_shift"))
	// Damage is what the step does to its target.
	Damage = meta.Register[*Interaction, combat.Hit](Meta, nil, meta.Named("damage"))
)

// The codecs let a context or an interaction travel in a message, or wait in a component.
var (
	contextCodec = codec.Builder(Context{},
		codec.Field("Actor", ecs.RefCodec, func(c *Context) *ecs.Ref { return &c.Actor }),
		codec.Field("Meta", ContextMeta.Codec(), func(c *Context) *meta.Store[*Context] { return &c.Meta }),
	)
	interactionCodec = codec.Builder(Interaction{},
		codec.Field("Name", codec.String, func(i *Interaction) *string { return &i.Name }),
		codec.Field("Meta", Meta.Codec(), func(i *Interaction) *meta.Store[*Interaction] { return &i.Meta }),
	)
)

// Codec returns the codec of a Context, with its meta.
func (Context) Codec() codec.Codec[Context] { return contextCodec }

// Codec returns the codec of an Interaction, with its meta.
func (Interaction) Codec() codec.Codec[Interaction] { return interactionCodec }

// Strike returns the entity that the step hurts, and the body of the [combat.Damage] message to send it. A hit with
// no source is credited to the actor. ok is false if the step has no target or does no damage.
func (i *Interaction) Strike(c *Context) (target ecs.Ref, hit combat.Hit, ok bool) {
	ref, aimed := TargetEntity.GetIfPresent(&c.Meta)
	damage, hurts := Damage.GetIfPresent(&i.Meta)
	if !aimed || !hurts || ref.IsZero() {
		return target, hit, false
	}
	if hit = *damage; hit.Source.IsZero() {
		hit.Source = c.Actor
	}
	return *ref, hit, true
}
