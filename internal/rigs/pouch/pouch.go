// Package pouch is a small game in several builds, for the tests of upgrades. Build 1 counts gems, and build 2 counts
// shards, at ten to a gem. It keeps a count wherever a game can: in a component, a message, a block and shared state.
package pouch

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Pouch holds Gems up to version 1, and Shards from version 2.
type Pouch struct{ Gems, Shards int64 }

// Worth returns the contents in shards.
func (p Pouch) Worth() int64 { return 10*p.Gems + p.Shards }

var (
	gems   = codec.Field("Gems", codec.Long, func(p *Pouch) *int64 { return &p.Gems }).Until(1)
	shards = codec.Field("Shards", codec.Long, func(p *Pouch) *int64 { return &p.Shards }).Since(2)
)

// The builds. Unversioned is from before there was a Version, RolledBack is Old with a Downgrade, and Careless is New
// with a hook that panics on a pouch of seven gems.
var (
	Unversioned = build(Pouch{Gems: 1}, gems)
	Old         = build(Pouch{Gems: 1}, codec.Version[Pouch](1), gems)
	New         = build(Pouch{Shards: 10}, codec.Version[Pouch](2), gems, shards, codec.Upgrade(2, split))
	RolledBack  = build(Pouch{Gems: 1}, codec.Version[Pouch](1), gems, shards, codec.Downgrade(2, join))
	Careless    = build(Pouch{Shards: 10}, codec.Version[Pouch](2), gems, shards, codec.Upgrade(2, split),
		codec.AfterDecode(func(p *Pouch) {
			if p.Worth() == 70 {
				panic("unlucky")
			}
		}))
)

func split(p *Pouch) { *p = Pouch{Shards: p.Worth()} }
func join(p *Pouch)  { *p = Pouch{Gems: p.Worth() / 10} }

// Build is one version of the game.
type Build struct {
	Plugin world.Plugin
	Pouch  ecs.ComponentType[Pouch]
	Hoard  *world.Shared[Pouch]
	// Gather adds a gem to its target's pouch, and Give adds what it carries. Pass has its target give a gem to
	// another, and Tithe has it give one to the Hoard. A block with a pouch gains a gem at every tick.
	Gather, Tithe *world.Message[struct{}]
	Give          *world.Message[Pouch]
	Pass          *world.Message[ecs.Ref]
}

func build(gem Pouch, parts ...codec.Part[Pouch]) *Build {
	form := codec.Builder(Pouch{}, parts...)
	b := &Build{
		Pouch: ecs.Define("Pouch", form), Hoard: world.DefineShared("Hoard", form),
		Gather: world.DefineMessage("Gather", world.Empty), Tithe: world.DefineMessage("Tithe", world.Empty),
		Give: world.DefineMessage("Give", form), Pass: world.DefineMessage("Pass", ecs.RefCodec),
	}
	add := func(p *Pouch, more Pouch) { p.Gems, p.Shards = p.Gems+more.Gems, p.Shards+more.Shards }
	gain := func(e world.Entity, _ ecs.Ref, more Pouch) { add(world.Get(e, b.Pouch), more) }
	spend := func(e world.Entity) Pouch {
		gain(e, ecs.Ref{}, Pouch{-gem.Gems, -gem.Shards})
		return gem
	}
	hoard, holders := world.DefineChange("AddToHoard", b.Hoard, form, add), ecs.All(b.Pouch)
	b.Plugin = world.Plugin{Name: "pouch", Components: []ecs.Component{b.Pouch}, Parts: []world.Part{
		hoard, b.Give.Handle(holders, gain), b.Give.Returned(gain),
		b.Gather.Handle(holders, func(e world.Entity, from ecs.Ref, _ struct{}) { gain(e, from, gem) }),
		b.Pass.Handle(holders, func(e world.Entity, _, to ecs.Ref) { b.Give.Send(e, to, spend(e)) }),
		b.Tithe.Handle(holders, func(e world.Entity, _ ecs.Ref, _ struct{}) { hoard.Send(e, spend(e)) }),
		world.BlockSystem{Name: "grow", Block: "Geode", Each: func(s world.Site) {
			add(world.BlockComponent(s, b.Pouch), gem)
		}},
	}}
	return b
}
