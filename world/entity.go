package world

import (
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/meta"
)

// Entity is the entity that a system, handler or hook is visiting: the only one that it may change, and its way to
// everything else. It is good only until that code returns. What lasts is its [Entity.Ref].
//
// Components that it already has are changed in place, through [Get]. [Put], [Remove], [Entity.Despawn] and the like
// take effect, in order, once the running system has finished or the running handler has returned.
type Entity struct {
	patch      *patch
	ref        ecs.Ref
	row        ecs.Entity
	generation uint64
}

func (p *patch) entity(row ecs.Entity) Entity { return Entity{p, p.store.Ref(row), row, p.generation} }

// actor returns an Entity for something that sends and draws like one, but has no components.
func (p *patch) actor(ref ecs.Ref) Entity {
	return Entity{patch: p, ref: ref, generation: p.generation}
}

const keptTooLong = "world: an Entity, Batch or Neighbour was kept past the call that it was given to, and by now " +
	"its entity may be elsewhere or gone; keep its Ref instead"

func (p *patch) checkGeneration(generation uint64) {
	if p == nil || p.generation != generation {
		panic(keptTooLong)
	}
}

func (e Entity) live() *patch {
	e.patch.checkGeneration(e.generation)
	return e.patch
}

// Ref returns the entity's UUID.
func (e Entity) Ref() ecs.Ref { return e.ref }

// World returns the world that the entity is in.
func (e Entity) World() *World { return e.patch.world }

// Now returns the number of the running tick. The first is 1.
func (e Entity) Now() int64 { return e.live().tick }

// Dt returns the length of a tick, in seconds.
func (e Entity) Dt() float64 { return e.patch.world.dt }

// Position returns where the entity stands, or the origin if it has no Transform.
func (e Entity) Position() ecs.Vec3 {
	if t := Get(e, ecs.TransformType); t != nil {
		return t.Position
	}
	return ecs.Vec3{}
}

// Get returns an entity's component, to read and to change, or nil if it has none.
func Get[T any](e Entity, t ecs.ComponentType[T]) *T { return t.Get(e.live().store, e.row) }

// Has reports whether an entity has a component.
func Has(e Entity, t ecs.Component) bool { return t.Untyped().Has(e.live().store, e.row) }

// Meta returns an entity's value for a key of [ecs.EntityMeta], to read and to change. If there is none, it first
// stores the key's default.
func Meta[T any](e Entity, key meta.Key[ecs.Ref, T]) *T { return key.Get(e.Meta(), e.ref) }

// Meta returns all of the entity's meta, for a key's other verbs.
func (e Entity) Meta() *meta.Store[ecs.Ref] { return e.live().store.Meta(e.row) }

// Put gives an entity a component, or replaces the one that it has.
func Put[T any](e Entity, t ecs.ComponentType[T], value T) {
	p := e.live()
	p.world.game.mustKnow(t)
	p.later(e, func() { p.reshape(e.row, func() { t.Put(p.store, e.row, value) }) })
}

// Remove takes a component from an entity, if it has it.
func Remove(e Entity, t ecs.Component) {
	p := e.live()
	p.later(e, func() { p.reshape(e.row, func() { t.Untyped().Remove(p.store, e.row) }) })
}

// Despawn removes the entity from the world. Its riders are set down, and messages to it return to their senders.
func (e Entity) Despawn() {
	p := e.live()
	p.later(e, func() { p.despawn(e.row) })
	p.doomed[e.row] = true
}

// Despawned reports whether Despawn has been called, and has yet to take effect.
func (e Entity) Despawned() bool { return e.live().doomed[e.row] }

// Spawn adds an entity to the world from the next tick, wherever its Transform says, and returns its UUID, which is
// derived as [Entity.Rand] is. The holder is copied at once, and may be used again. Its own Ref is ignored, with a
// warning.
func (e Entity) Spawn(h *ecs.Holder) ecs.Ref {
	p := e.live()
	ref := p.draw(e.ref).ref()
	parcel := p.world.spawning(h, ref)
	parcel.Tick = p.tick
	p.send(parcel)
	return ref
}

func (g *Game) mustKnow(t ecs.Component) {
	if !g.components.Has(t) {
		panic(fmt.Sprintf("world: component %q is not registered; list it in its plugin's Components",
			t.Untyped().Name()))
	}
}

// mustKnowAll refuses a holder from game code whose components would otherwise be carried as unknown, and do nothing.
func (g *Game) mustKnowAll(h *ecs.Holder) {
	if t := g.components.Lacks(h); t != nil {
		g.mustKnow(t)
	}
}

// command is a change to the shape of the store, which waits until no game code is running.
type command struct {
	row   ecs.Entity
	apply func()
}

func (p *patch) later(e Entity, apply func()) {
	if e.row.IsZero() {
		panic("world: only an entity can be changed in this way, and this is not one")
	}
	p.commands = append(p.commands, command{e.row, apply})
}
