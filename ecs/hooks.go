package ecs

type hooks struct {
	add, remove []hook
	// commands is what hooks have queued. It is applied once the change that fired them is complete.
	commands *CommandBuffer
}

type hook struct {
	query Query
	// component is set if the hook also fires when that component alone comes or goes.
	component *Type
	run       func(e Entity, reason uint8)
}

// OnAdd calls f after an entity that the query selects has been added. Hooks run in the order of registration. They
// may write components, and change structure through the buffer, which is applied before the adding returns.
func (s *Store) OnAdd(q Query, f func(cb *CommandBuffer, e Entity, reason AddReason)) {
	h := s.ensureHooks()
	h.add = append(h.add, hook{query: q, run: func(e Entity, reason uint8) { f(h.commands, e, AddReason(reason)) }})
}

// OnRemove calls f before an entity that the query selects is removed. Its buffer is applied after the removal.
func (s *Store) OnRemove(q Query, f func(cb *CommandBuffer, e Entity, reason RemoveReason)) {
	h := s.ensureHooks()
	run := func(e Entity, reason uint8) { f(h.commands, e, RemoveReason(reason)) }
	h.remove = append(h.remove, hook{query: q, run: run})
}

// OnAdd calls f after the component has come: with an entity, for that entity's reason, or by itself, for [Spawn].
func (c ComponentType[T]) OnAdd(s *Store, f func(cb *CommandBuffer, e Entity, value *T, reason AddReason)) {
	s.OnAdd(All(c), func(cb *CommandBuffer, e Entity, reason AddReason) { f(cb, e, c.Get(s, e), reason) })
	s.hooks.add[len(s.hooks.add)-1].component = c.Type
}

// OnRemove calls f before the component goes: with an entity, for that entity's reason, or by itself, for [Remove].
func (c ComponentType[T]) OnRemove(s *Store, f func(cb *CommandBuffer, e Entity, value *T, reason RemoveReason)) {
	s.OnRemove(All(c), func(cb *CommandBuffer, e Entity, reason RemoveReason) { f(cb, e, c.Get(s, e), reason) })
	s.hooks.remove[len(s.hooks.remove)-1].component = c.Type
}

func (s *Store) ensureHooks() *hooks {
	if s.hooks == nil {
		s.hooks = &hooks{commands: NewCommandBuffer(s)}
	}
	return s.hooks
}

func (s *Store) entitiesAdded(reason AddReason, added ...Entity) {
	for _, e := range added {
		s.runHooks(s.hooks.add, e, nil, uint8(reason))
	}
	s.hooks.commands.Apply()
}

func (s *Store) componentAdded(e Entity, t *Type) {
	if s.hooks != nil {
		s.runHooks(s.hooks.add, e, t, uint8(Spawn))
		s.hooks.commands.Apply()
	}
}

// runHooks runs those for one component of an entity or, if that is nil, for the whole of it.
func (s *Store) runHooks(list []hook, e Entity, component *Type, reason uint8) {
	t, _ := s.locate(e)
	s.still(func() {
		for i := range list {
			if h := &list[i]; (component == nil || component == h.component) && h.query.selects(t) {
				h.run(e, reason)
			}
		}
	})
}
