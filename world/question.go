package world

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

// Question asks something of an entity wherever it is. The answer comes as a message, two ticks later. It is a [Part],
// and so is a handler of its answers, which registers it too.
type Question[T any] struct {
	ask    *Message[struct{}]
	answer *Message[T]
	reply  Handler
}

// Answer is the outcome of a [Question].
type Answer[T any] struct {
	// About is the entity that was asked.
	About ecs.Ref
	// Found is false if that entity is gone or does not match the question's query. Value is then zero.
	Found bool
	Value T
}

// Where asks for an entity's position. Every game has it.
var Where = DefineQuestion("world.Where", ecs.All(ecs.TransformType), ecs.Vec3Codec, Entity.Position)

// Empty is the codec of a message or a component that has nothing to say but that it is there.
var Empty = codec.Builder(struct{}{})

// DefineQuestion returns a question that entities matching a query answer.
func DefineQuestion[T any](name string, query ecs.Query, c codec.Codec[T], answer func(Entity) T) *Question[T] {
	q := &Question[T]{ask: DefineMessage(name, Empty), answer: DefineMessage(name+":answer", c)}
	q.reply = q.ask.Handle(query, func(e Entity, from ecs.Ref, _ struct{}) {
		if !from.IsZero() {
			q.answer.Send(e, from, answer(e))
		}
	})
	if answer == nil {
		q.reply.call = nil
	}
	return q
}

// DefineCopy returns a question that asks for a copy of one component.
func DefineCopy[T any](name string, t ecs.ComponentType[T]) *Question[T] {
	var c codec.Codec[T]
	if t.Type != nil { // or else the game reports it
		c = t.Codec()
	}
	return DefineQuestion(name, ecs.All(t), c, func(e Entity) T { return *Get(e, t) })
}

// Ask puts the question from the entity that is being visited.
func (q *Question[T]) Ask(e Entity, about ecs.Ref) { q.ask.Send(e, about, struct{}{}) }

// Answered returns a part that calls handle for each answer to an asker that matches a query.
func (q *Question[T]) Answered(query ecs.Query, handle func(Entity, Answer[T])) Part {
	return part(func(r *registrar) {
		r.calls("the handler of", q.answer.name, handle != nil)
		found := q.answer.Handle(query, func(e Entity, about ecs.Ref, value T) {
			handle(e, Answer[T]{about, true, value})
		})
		missed := q.ask.Returned(func(e Entity, about ecs.Ref, _ struct{}) { handle(e, Answer[T]{About: about}) })
		missed.query = query
		q.register(r)
		found.register(r)
		missed.register(r)
	})
}

func (q *Question[T]) register(r *registrar) {
	if r.claim("question", q.ask.name, q) {
		q.reply.register(r)
		q.answer.register(r)
	}
}
