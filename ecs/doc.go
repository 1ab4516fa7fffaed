// Package ecs is an archetype entity-component store whose entities can be saved, sent and read by other builds.
//
// # Components
//
//   - [Define] makes a [ComponentType] from a name and a codec. A [Registry] holds those that a build knows.
//   - Get, Peek, Put, Ensure, Has and Remove work on an entity, and on a [Holder] through [ComponentType.In].
//
// # Entities
//
//   - A [Store] holds entities. An [EntityStore] also finds them by [Ref] and by network id.
//   - [Store.Create], [Store.Add] and [Store.AddBatch] make them; [Store.Remove] and [Store.Discard] take them out.
//   - An [Entity] is a fast handle within one store. A [Ref] is the only thing to keep.
//   - [Store.Meta] attaches data by the keys of [EntityMeta].
//
// # Logic
//
//   - A [Query] selects entities, and [Store.Batches] with [ComponentType.Column] hands them over as plain slices.
//   - A [CommandBuffer] queues changes of structure, and each [Event], during a loop.
//   - A [Schedule] runs each [System] in its declared order. A [Resource] is a store's singleton.
//   - [Store.OnAdd], [ComponentType.OnAdd] and their OnRemove twins react to what comes and goes, and are told why.
//
// # Saving and sending
//
//   - [Store.AppendBinary] and [Store.AddBinary] move an entity between stores, processes and builds.
//   - [Store.AppendDocument] and [Registry.DecodeDocument] do the same in JSON, for people.
//   - Components, fields and meta that a build does not know are carried untouched through both.
//   - [Store.Changes] reports what needs saving, with nothing marked by hand.
//
// # Mistakes
//
// Bad data is an error. A mistake in the program, such as using a dead entity or changing structure during a loop,
// panics with a sentence that says what to do instead, and leaves the store usable.
package ecs
