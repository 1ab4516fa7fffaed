package ecs

// CommandBuffer queues changes to a store while it is being looped over, and applies them later, in order. A command
// for an entity that has gone by its turn is skipped. Once warm, it queues components and events without allocating.
type CommandBuffer struct {
	store    *Store
	commands []command
	// next is the first command not yet started.
	next     int
	applying bool
	// puts and events hold the commands' values: a *queue[T] by component id, and by event id.
	puts, events []any
}

type command struct {
	// entity is zero for a command that needs none.
	entity Entity
	action action
	// operand is a reason, or an index into the action's values.
	operand int
}

type action interface {
	apply(cb *CommandBuffer, e Entity, operand int)
}

// NewCommandBuffer returns an empty buffer for a store.
func NewCommandBuffer(s *Store) *CommandBuffer { return &CommandBuffer{store: s} }

// Store returns the buffer's store, for reading components. Queued commands do not show in it.
func (cb *CommandBuffer) Store() *Store { return cb.store }

// Len returns the number of commands that wait.
func (cb *CommandBuffer) Len() int { return len(cb.commands) - cb.next }

// Add queues [Store.Add]. The holder is read when the command is applied, so leave it as it is until then.
func (cb *CommandBuffer) Add(h *Holder, reason AddReason) {
	cb.commands = append(cb.commands, command{action: (*adding)(h), operand: int(reason)})
}

// Remove queues the removal of an entity.
func (cb *CommandBuffer) Remove(e Entity, reason RemoveReason) { cb.queue(e, removing{}, int(reason)) }

// Run queues a function, which may change the store's structure.
func (cb *CommandBuffer) Run(f func(*Store)) {
	cb.commands = append(cb.commands, command{action: running(f)})
}

// PutLater queues [ComponentType.Put].
func (c ComponentType[T]) PutLater(cb *CommandBuffer, e Entity, value T) {
	q := queueAt[T](&cb.puts, c.id)
	if q.deliver == nil {
		q.deliver = func(cb *CommandBuffer, e Entity, value *T) { c.Put(cb.store, e, *value) }
	}
	q.push(cb, e, value)
}

// EnsureLater queues [ComponentType.Ensure].
func (t *Type) EnsureLater(cb *CommandBuffer, e Entity) { cb.queue(e, (*ensuring)(t), 0) }

// RemoveLater queues [Type.Remove].
func (t *Type) RemoveLater(cb *CommandBuffer, e Entity) { cb.queue(e, (*detaching)(t), 0) }

// Apply carries out the commands, and any that they queue in turn. If one panics, it is dropped and the rest wait for
// the next Apply. Called from within a command, it does nothing.
func (cb *CommandBuffer) Apply() {
	if cb.applying || len(cb.commands) == 0 {
		return
	}
	cb.store.mustBeStill("apply a CommandBuffer")
	cb.applying = true
	defer func() { cb.applying = false }()
	for cb.next < len(cb.commands) {
		c := cb.commands[cb.next]
		cb.next++
		if c.entity.IsZero() || cb.store.Alive(c.entity) {
			c.action.apply(cb, c.entity, c.operand)
		}
	}
	cb.Reset()
}

// Reset drops the commands that wait.
func (cb *CommandBuffer) Reset() {
	for _, c := range cb.commands {
		if q, ok := c.action.(interface{ reset() }); ok {
			q.reset()
		}
	}
	clear(cb.commands)
	cb.commands, cb.next = cb.commands[:0], 0
}

func (cb *CommandBuffer) queue(e Entity, a action, operand int) {
	if e.IsZero() {
		panic(deadEntity(e))
	}
	cb.commands = append(cb.commands, command{e, a, operand})
}

type (
	adding    Holder
	removing  struct{}
	running   func(*Store)
	ensuring  Type
	detaching Type
)

func (h *adding) apply(cb *CommandBuffer, _ Entity, reason int) {
	cb.store.Add((*Holder)(h), AddReason(reason))
}

func (removing) apply(cb *CommandBuffer, e Entity, reason int) {
	cb.store.Discard(e, RemoveReason(reason))
}

func (f running) apply(cb *CommandBuffer, _ Entity, _ int)    { f(cb.store) }
func (t *ensuring) apply(cb *CommandBuffer, e Entity, _ int)  { cb.store.ensure(e, (*Type)(t)) }
func (t *detaching) apply(cb *CommandBuffer, e Entity, _ int) { cb.store.detach(e, (*Type)(t)) }

// queue holds the values of one kind of command, unboxed.
type queue[T any] struct {
	values  []T
	deliver func(*CommandBuffer, Entity, *T)
}

func queueAt[T any](queues *[]any, id uint32) *queue[T] {
	q := place(queues, id)
	if *q == nil {
		*q = new(queue[T])
	}
	return (*q).(*queue[T])
}

func (q *queue[T]) push(cb *CommandBuffer, e Entity, value T) {
	cb.queue(e, q, len(q.values))
	q.values = append(q.values, value)
}

func (q *queue[T]) apply(cb *CommandBuffer, e Entity, i int) { q.deliver(cb, e, &q.values[i]) }

func (q *queue[T]) reset() {
	clear(q.values)
	q.values = q.values[:0]
}
