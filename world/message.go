package world

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

// Message is a kind of message: the way for one entity to change another, near or far. One that is sent in a tick is
// handled exactly once, at the start of the next, in the order of the senders' UUIDs, or in [RandomOrder], and then of
// sending. If its target is gone by then, or no handler takes it, it returns to its sender a tick later.
//
// A message is a [Part], and so are its handlers, which register it too.
type Message[T any] struct {
	name  string
	codec codec.Codec[T]
}

// DefineMessage returns a kind of message. The HTTP API and exports know it by its name.
func DefineMessage[T any](name string, c codec.Codec[T]) *Message[T] { return &Message[T]{name, c} }

// Name returns the name that the message was defined with.
func (m *Message[T]) Name() string { return m.name }

// Codec returns the codec that the message was defined with.
func (m *Message[T]) Codec() codec.Codec[T] { return m.codec }

// Send sends a message from the entity that is being visited.
func (m *Message[T]) Send(from Entity, to ecs.Ref, value T) {
	w := from.live()
	w.out.sendMessage(&message{stamp: from.stamp(), to: to, name: m.name, value: m.encode(w, value)})
}

// Handle returns a part that calls handle for each such message whose target matches a query. The sender is zero for a
// message from outside the game. Several plugins may handle one message; they do so in the order of their names.
func (m *Message[T]) Handle(query ecs.Query, handle func(e Entity, from ecs.Ref, value T)) Handler {
	return Handler{kind: m, query: query, call: m.decoding(handle)}
}

// Returned returns a part that calls handle, on the sender, for each such message that could not be delivered.
// If the sender is gone too, a message that has such a handler is kept as a dead letter.
func (m *Message[T]) Returned(handle func(e Entity, to ecs.Ref, value T)) Handler {
	return Handler{kind: m, returned: true, call: m.decoding(handle)}
}

// Handler is a [Part] that reacts to a message, a [Signal] or a [Reply].
type Handler struct {
	kind     messageKind
	returned bool
	query    ecs.Query
	sees     []*View
	// call fails only if the value cannot be decoded, and has then done nothing.
	call  func(e Entity, other ecs.Ref, value []byte) error
	place string
	// brings, if set, registers what the handler's message is a part of.
	brings func(*registrar)
}

// Seeing returns the handler with leave to look through some views.
func (h Handler) Seeing(views ...*View) Handler {
	h.sees = views
	return h
}

func (h Handler) register(r *registrar) {
	if h.brings != nil {
		h.brings(r)
	}
	name := h.kind.Name()
	h.kind.register(r)
	r.calls("the handler of", name, h.call != nil)
	r.uses("the handler of", name, h.query)
	r.watch(h.query, h.sees)
	h.place = r.place("the handler of", name)
	switch route := r.game.messages[name]; {
	case route == nil:
	case h.returned:
		route.returns = append(route.returns, h)
	default:
		route.handlers = append(route.handlers, h)
	}
}

// messageKind is a [Message] of any type.
type messageKind interface {
	Part
	Name() string
	transcoder
}

// route is what one game does with one kind of message.
type route struct {
	name              string
	kind              messageKind
	index             int
	handlers, returns []Handler
	// Only the messages of links have these.
	urgency urgency
	missed  func(*outbox, message)
}

func (m *Message[T]) register(r *registrar) {
	if r.claim("message", m.name, m) {
		r.encodes("message", m.name, m.codec.Err())
		r.game.messages[m.name] = &route{name: m.name, kind: m, index: len(r.game.messages)}
	}
}

// scratch returns the worker's own T. A codec's argument always escapes, so a fresh one would be an allocation.
func (m *Message[T]) scratch(w *worker) *T {
	if last, _ := w.values.lastKind.(*Message[T]); last == m {
		return w.values.last.(*T)
	}
	route := w.world.game.messages[m.name]
	if route == nil || route.kind != messageKind(m) {
		panic(fmt.Sprintf("world: message %q is not registered; add it or a handler of it to a plugin's Parts, %s",
			m.name, orItsPlugin))
	}
	values := &w.values
	if values.byRoute == nil {
		values.byRoute = make([]any, len(w.world.game.messages))
	}
	if values.byRoute[route.index] == nil {
		values.byRoute[route.index] = new(T)
	}
	values.lastKind, values.last = m, values.byRoute[route.index]
	return values.last.(*T)
}

// messageValues holds a value of each kind of message. The last that was used is found without a lookup.
type messageValues struct {
	byRoute  []any
	lastKind messageKind
	last     any
}

// encode returns bytes that last until the next call.
func (m *Message[T]) encode(w *worker, value T) []byte {
	v := m.scratch(w)
	*v = value
	w.encoded = m.codec.AppendBinary(w.encoded[:0], v, nil)
	return w.encoded
}

func (m *Message[T]) decoding(handle func(Entity, ecs.Ref, T)) func(Entity, ecs.Ref, []byte) error {
	if handle == nil {
		return nil
	}
	return func(e Entity, other ecs.Ref, value []byte) error {
		v := m.scratch(e.worker)
		*v = *new(T) // what it held belongs to whoever sent or handled it
		if _, err := m.codec.DecodeCurrent(value, v); err != nil {
			return err
		}
		handle(e, other, *v)
		return nil
	}
}

func (m *Message[T]) toJSON(binary []byte) []byte          { return binaryToJSON(m.codec, binary) }
func (m *Message[T]) schema() codec.Schema                 { return m.codec.Schema() }
func (m *Message[T]) readable(binary []byte) error         { return readable(m.codec, binary) }
func (m *Message[T]) fromJSON(json []byte) ([]byte, error) { return binaryFromJSON(m.codec, json) }

// Messages returns the names of the messages that can be delivered from outside the game, sorted.
func (g *Game) Messages() []string {
	internal := func(name string) bool { return strings.HasPrefix(name, builtIn+".") }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.messages)), internal)
}
