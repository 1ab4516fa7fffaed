package world

import (
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

// componentCommand puts or removes a component of another entity.
type componentCommand struct {
	Component string
	Value     []byte
}

var (
	putCommand     = DefineMessage("world.Put", codec.Derive(componentCommand{}))
	removeCommand  = DefineMessage("world.Remove", codec.Derive(componentCommand{}))
	despawnCommand = DefineMessage("world.Despawn", Empty)
)

// SendPut is [Put] for any entity, near or far. It goes as a message, and comes to nothing if that entity is gone.
func SendPut[T any](from Entity, to ecs.Ref, t ecs.ComponentType[T], value T) {
	from.live().world.game.mustKnow(t)
	putCommand.Send(from, to, componentCommand{t.Name(), t.Codec().AppendBinary(nil, &value, nil)})
}

// SendRemove is [Remove] for any entity, near or far.
func SendRemove(from Entity, to ecs.Ref, t ecs.Component) {
	removeCommand.Send(from, to, componentCommand{Component: t.Untyped().Name()})
}

// SendDespawn is [Entity.Despawn] for any entity, near or far. Two entities that despawn each other both go; where only
// one should, as when one absorbs the other, send a message and let its handler decide.
func SendDespawn(from Entity, to ecs.Ref) { despawnCommand.Send(from, to, struct{}{}) }

func remoteCommands() []Part {
	return []Part{
		putCommand.Handle(ecs.Query{}, func(e Entity, from ecs.Ref, c componentCommand) {
			p := e.worker.patch
			e.later(func(row ecs.Entity) { p.lifecycle.reshape(row, func() { p.lifecycle.putBinary(row, from, c) }) })
		}),
		removeCommand.Handle(ecs.Query{}, func(e Entity, _ ecs.Ref, c componentCommand) {
			p := e.worker.patch
			e.later(func(row ecs.Entity) { p.lifecycle.reshape(row, func() { p.store.RemoveNamed(row, c.Component) }) })
		}),
		despawnCommand.Handle(ecs.Query{}, func(e Entity, _ ecs.Ref, _ struct{}) { e.Despawn() }),
	}
}

func (lc *lifecycle) putBinary(row ecs.Entity, from ecs.Ref, c componentCommand) {
	err := fmt.Errorf("this build does not know component %.80q", c.Component)
	if t := lc.world.game.components.Lookup(c.Component); t != nil {
		err = t.PutBinary(lc.store, row, c.Value)
	}
	if err != nil {
		m := message{stamp: stamp{from: from}, to: lc.store.Ref(row), row: row, name: putCommand.name}
		m.value = putCommand.encode(lc.worker, c)
		lc.timers.park(&m, err)
	}
}
