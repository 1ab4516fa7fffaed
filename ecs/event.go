package ecs

// Event is something that happens to an entity, such as damage. Its handlers run when the [CommandBuffer] that it was
// emitted through is applied.
type Event[T any] struct{ handlers Resource[[]handler[T]] }

type handler[T any] struct {
	query Query
	run   func(*CommandBuffer, Entity, *T)
}

// DefineEvent returns a new kind of event. Call it once, for a package-level variable.
func DefineEvent[T any]() Event[T] { return Event[T]{DefineResource[[]handler[T]](nil)} }

// Listen calls f for each such event whose entity the query selects. Handlers run in the order of registration, and
// each sees what earlier ones did to the value. They may write components, and change structure through the buffer.
func (v Event[T]) Listen(s *Store, q Query, f func(cb *CommandBuffer, e Entity, value *T)) {
	handlers := v.handlers.Get(s)
	*handlers = append(*handlers, handler[T]{q, f})
}

// Emit queues the event for an entity.
func (v Event[T]) Emit(cb *CommandBuffer, e Entity, value T) {
	q := queueAt[T](&cb.events, v.handlers.id)
	if q.deliver == nil {
		q.deliver = v.deliver
	}
	q.push(cb, e, value)
}

func (v Event[T]) deliver(cb *CommandBuffer, e Entity, value *T) {
	s := cb.store
	s.still(func() {
		for _, h := range *v.handlers.Get(s) {
			if h.query.Matches(s, e) {
				h.run(cb, e, value)
			}
		}
	})
}
