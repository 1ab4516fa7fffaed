package world

// Event is something that happens to one entity, which other plugins can watch or change on the spot, as they can a
// death. Unlike a [Message] it never leaves the entity or the tick, so it needs no codec. Declare one as
//
//	var Dying = world.DefineEvent[Death]("Dying")
type Event[T any] struct{ name string }

// DefineEvent returns a kind of event. Its name appears in reports of faults.
func DefineEvent[T any](name string) *Event[T] { return &Event[T]{name} }

type listener struct {
	place string
	call  any // func(Entity, *T)
	// parallel is that of its plugin.
	parallel bool
}

// Listen returns a part that calls listen for each such event. Listeners run in the order of their plugins' names.
func (v *Event[T]) Listen(listen func(e Entity, event *T)) Part {
	return part(func(r *registrar) {
		r.calls("the listener for", v.name, listen != nil)
		l := listener{r.place("the listener for", v.name), listen, r.parallel}
		r.game.listeners[v] = append(r.game.listeners[v], l)
	})
}

// Emit runs the listeners, and returns the event as they have left it.
func (v *Event[T]) Emit(e Entity, event T) T {
	w := e.live()
	for _, l := range w.world.game.listeners[v] {
		from := w.patch.standing(e.row())
		call := func() { w.faults.guard(l.place, e.Ref(), func() { l.call.(func(Entity, *T))(e, &event) }) }
		if l.parallel {
			call()
		} else {
			w.alone(call)
		}
		w.noteMove(e.row(), from)
	}
	return event
}
