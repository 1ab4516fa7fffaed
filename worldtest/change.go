package worldtest

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/meta"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// At returns a Transform at a position, for [World.Spawn].
func At(x, y, z float64) ecs.Value {
	return ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: x, Y: y, Z: z}})
}

// Spawn adds an entity, and returns its UUID, which is the same in every run of the test.
func (w *World) Spawn(components ...ecs.Value) ecs.Ref {
	w.t.Helper()
	for _, value := range components {
		if value.Type() != nil {
			w.mustKnow(value.Type())
		}
	}
	w.mustBeOpen()
	h := ecs.NewHolder(components...)
	h.Ref = w.unique()
	if name := world.NameType.In(h).Get(); name != nil {
		h.Ref = w.build().RefOf(*name)
	}
	edit := wire.Edit{Verb: wire.Spawn, Ref: h.Ref, Body: h.AppendDocument(nil)}
	w.check(engine.CheckEdit(w.build().Game(), &edit))
	w.submit(shard.Order{Task: shard.TaskEdit, Edit: edit, Site: engine.SpawnSite(w.build(), h)})
	return h.Ref
}

// Despawn removes an entity.
func (w *World) Despawn(ref ecs.Ref) {
	w.t.Helper()
	w.edit(wire.Edit{Verb: wire.Remove, Ref: ref})
}

// Put gives an entity a component, or replaces the one that it has.
func Put[T any](w *World, ref ecs.Ref, component ecs.ComponentType[T], value T) {
	w.t.Helper()
	w.mustKnow(component)
	body := encode(w, component.Name(), component.Codec(), value)
	w.edit(wire.Edit{Verb: wire.PutComponent, Ref: ref, Name: component.Name(), Body: body})
}

// Remove takes a component from an entity.
func Remove(w *World, ref ecs.Ref, component ecs.Component) {
	w.t.Helper()
	w.mustKnow(component)
	w.edit(wire.Edit{Verb: wire.RemoveComponent, Ref: ref, Name: component.Untyped().Name()})
}

// PutMeta sets an entity's value for a key.
func PutMeta[T any](w *World, ref ecs.Ref, key meta.Key[ecs.Ref, T], value T) {
	w.t.Helper()
	w.mustTravel(key.Name(), key.Lifetime())
	var values meta.Store[ecs.Ref]
	key.Put(&values, value)
	body, _ := ecs.EntityMeta.GetJSON(&values, key.Name())
	w.edit(wire.Edit{Verb: wire.PutMeta, Ref: ref, Name: key.Name(), Body: body})
}

// Send has an entity handle a message from outside the game, so the sender that its handler is given is zero.
func Send[T any](w *World, to ecs.Ref, message *world.Message[T], value T) {
	w.t.Helper()
	body := encode(w, message.Name(), message.Codec(), value)
	w.edit(wire.Edit{Verb: wire.Deliver, Ref: to, Name: message.Name(), Body: body})
}

// PutBlock replaces everything at the block's position.
func (w *World) PutBlock(block world.Block) {
	w.t.Helper()
	edit := wire.Edit{Verb: wire.PutBlock, Block: [3]int32{block.At.X, block.At.Y, block.At.Z}}
	edit.Body = block.AppendDocument(nil)
	w.submit(shard.Order{Task: shard.TaskEdit, Edit: edit, Site: w.here.Site(&edit)})
}

func encode[T any](w *World, name string, c codec.Codec[T], value T) []byte {
	w.t.Helper()
	json, err := c.EncodeJSON(&value)
	if err != nil {
		w.t.Fatalf("worldtest: %s: %v", name, err)
	}
	return json
}

func (w *World) edit(edit wire.Edit) {
	w.t.Helper()
	w.submit(shard.Order{Task: shard.TaskEdit, Edit: edit})
}

func (w *World) submit(order shard.Order) {
	w.t.Helper()
	order.Key = shard.OrderKey(w.unique())
	w.write(func(done func(shard.Outcome)) { w.cluster.Submit(order, done) })
}

// write carries out a request in a world at rest, and all that follows from it.
func (w *World) write(start func(done func(shard.Outcome))) {
	w.t.Helper()
	w.Settle()
	w.check(w.cluster.Await(start))
	w.Settle()
}

func (w *World) unique() ecs.Ref {
	w.serial++
	return engine.DeriveRef(w.cluster.Build(), "worldtest", w.serial)
}
