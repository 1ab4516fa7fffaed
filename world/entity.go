package world

import (
	"encoding/binary"
	"fmt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/only"
	"github.com/worldmesh/worldmesh/meta"
)

// Entity is the entity that a system, handler or hook is visiting: the only one that it may change, and its way to
// everything else. It is good only until that code returns. What lasts is its [Entity.Ref].
//
// Components that it already has are changed in place, through [Get]. [Put], [Remove], [Entity.Despawn] and the like
// take effect, in order, once the running system has finished or the running handler has returned.
type Entity struct {
	// With at most four fields, 32 bytes and no array, the compiler keeps an Entity in registers.
	worker     *worker
	ref        refWords
	generation uint32
	// index is the entity's among the worker's rows, or noRow.
	index int32
}

// refWords is an [ecs.Ref] in a form that fits in registers.
type refWords struct{ head, tail uint64 }

// noRow is the index of a [Site] or a [Chunk].
const noRow = -1

func (e Entity) live() *worker {
	e.worker.checkGeneration(e.generation)
	return e.worker
}

// row returns where a live entity is in the store, or zero for a block or a chunk.
func (e Entity) row() ecs.Entity {
	if e.index == noRow {
		return ecs.Entity{}
	}
	return e.worker.rows.Entity(int(e.index))
}

// rows returns the rows among which the entity is, and panics unless it is live and has one.
func (e Entity) rows() *ecs.Batch {
	if e.live(); e.index == noRow {
		panic("world: a block or a chunk has none of an entity's components; use BlockComponent for a block's")
	}
	return &e.worker.rows
}

// Ref returns the entity's UUID.
func (e Entity) Ref() (ref ecs.Ref) {
	binary.LittleEndian.PutUint64(ref[:8], e.ref.head)
	binary.LittleEndian.PutUint64(ref[8:], e.ref.tail)
	return ref
}

// World returns the world that the entity is in.
func (e Entity) World() *World { return e.worker.world }

// Now returns the number of the running tick. The first is 1.
func (e Entity) Now() int64 { return e.live().patch.tick }

// Dt returns the length of a tick, in seconds.
func (e Entity) Dt() float64 { return e.worker.world.dt }

// Position returns where the entity stands, or the origin if it has no Transform.
func (e Entity) Position() ecs.Vec3 {
	if t := Get(e, ecs.TransformType); t != nil {
		return t.Position
	}
	return ecs.Vec3{}
}

// Get returns an entity's component, to read and to change, or nil if it has none.
func Get[T any](e Entity, t ecs.ComponentType[T]) *T {
	return t.At(only.Engine{}, e.rows(), int(e.index))
}

// Has reports whether an entity has a component.
func Has(e Entity, t ecs.Component) bool { return e.rows().Has(t) }

// Meta returns an entity's value for a key of [ecs.EntityMeta], to read and to change. If there is none, it first
// stores the key's default.
func Meta[T any](e Entity, key meta.Key[ecs.Ref, T]) *T { return key.Get(e.Meta(), e.Ref()) }

// Meta returns all of the entity's meta, for a key's other verbs.
func (e Entity) Meta() *meta.Store[ecs.Ref] {
	w := e.live()
	if w.helping != nil {
		return w.metas.of(w.patch.store, e.row())
	}
	return w.patch.store.Meta(e.row())
}

// Put gives an entity a component, or replaces the one that it has.
func Put[T any](e Entity, t ecs.ComponentType[T], value T) {
	p := e.live().patch
	p.world.game.mustKnow(t)
	e.later(func(row ecs.Entity) { p.lifecycle.reshape(row, func() { t.Put(p.store, row, value) }) })
}

// Remove takes a component from an entity, if it has it.
func Remove(e Entity, t ecs.Component) {
	p := e.live().patch
	e.later(func(row ecs.Entity) { p.lifecycle.reshape(row, func() { t.Untyped().Remove(p.store, row) }) })
}

// Despawn removes the entity from the world. Its riders are set down, and messages to it return to their senders.
func (e Entity) Despawn() {
	w := e.live()
	e.later(w.patch.lifecycle.despawn)
	mark(&w.doomed, e.row())
}

// Despawned reports whether Despawn has been called, and has yet to take effect.
func (e Entity) Despawned() bool {
	_, doomed := e.live().doomed[e.row()]
	return doomed
}

// Spawn adds an entity to the world from the next tick, wherever its Transform says, and returns its UUID, which is
// derived as [Entity.Rand] is. The holder is copied at once, and may be used again. Its own Ref is ignored, with a
// warning. If it has a [NameType], that gives the UUID instead, and nothing is spawned if the name is taken.
func (e Entity) Spawn(h *ecs.Holder) ecs.Ref {
	w := e.live()
	if ref, named := w.world.namedRef(h); named {
		e.spawnNamed(h, ref)
		return ref
	}
	ref := w.patch.draws.next(e.row(), e.Ref()).Ref()
	parcel := w.world.spawning(h, ref)
	parcel.Tick = w.patch.tick
	w.out.send(parcel)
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
