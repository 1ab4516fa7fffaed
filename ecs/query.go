package ecs

import (
	"iter"
	"slices"
)

// Query selects entities by their components. It is an immutable value that works on any store, and the zero Query
// selects every entity.
type Query struct {
	all, none []*Type
	// any holds groups, each of which must have a member present.
	any [][]*Type
	// zero is set if it was given a zero ComponentType. That is refused only at its use, where a game can say whose
	// mistake it is.
	zero bool
}

// All selects the entities that have every one of the components.
func All(components ...Component) Query { return Query{}.All(components...) }

// Any selects the entities that have at least one of the components.
func Any(components ...Component) Query { return Query{}.Any(components...) }

// None selects the entities that have none of the components.
func None(components ...Component) Query { return Query{}.None(components...) }

// All narrows the query to the entities that have every one of the components.
func (q Query) All(components ...Component) Query {
	q.all = q.with(q.all, components)
	return q
}

// Any narrows the query to the entities that have at least one of the components.
func (q Query) Any(components ...Component) Query {
	group := q.with(nil, components)
	q.any = append(slices.Clip(q.any), group)
	return q
}

// None narrows the query to the entities that have none of the components.
func (q Query) None(components ...Component) Query {
	q.none = q.with(q.none, components)
	return q
}

// Types returns every component that the query mentions, with nil for a zero [ComponentType].
func (q Query) Types() []*Type {
	types := slices.Concat(q.all, slices.Concat(q.any...), q.none)
	if q.zero {
		return append(types, nil)
	}
	return types
}

// Matches reports whether the query selects the entity.
func (q Query) Matches(s *Store, e Entity) bool {
	t, _ := s.locate(e)
	return q.selects(t)
}

func (q *Query) with(types []*Type, components []Component) []*Type {
	types = slices.Grow(slices.Clip(types), len(components))
	for _, c := range components {
		if c == nil || c.Untyped() == nil {
			q.zero = true
		} else {
			types = append(types, c.Untyped())
		}
	}
	return types
}

func (q *Query) selects(t *table) bool {
	if q.zero {
		panic("ecs: a query names a zero ComponentType; make it with ecs.Define before building the query")
	}
	for _, typ := range q.all {
		if t.column(typ.id) == nil {
			return false
		}
	}
	for _, group := range q.any {
		if !t.hasAny(group) {
			return false
		}
	}
	return !t.hasAny(q.none)
}

func (t *table) hasAny(types []*Type) bool {
	for _, typ := range types {
		if t.column(typ.id) != nil {
			return true
		}
	}
	return false
}

// candidates returns the shortest list at hand that holds every table that the query selects.
func (s *Store) candidates(q *Query) []*table {
	tables := s.tables
	for _, typ := range q.all {
		if int(typ.id) >= len(s.tablesWith) {
			return nil
		}
		if with := s.tablesWith[typ.id]; len(with) < len(tables) {
			tables = with
		}
	}
	return tables
}

// Batches loops over the entities that the query selects, one archetype at a time. No batch is empty. The order
// depends on the store's history.
func (s *Store) Batches(q Query) iter.Seq[Batch] {
	return func(yield func(Batch) bool) { s.eachBatch(&q, yield) }
}

func (s *Store) eachBatch(q *Query, yield func(Batch) bool) {
	s.loops++
	defer func() { s.loops-- }()
	for _, t := range s.candidates(q) {
		if t.len() > 0 && q.selects(t) && !yield(Batch{t, 0, t.len(), s.version}) {
			return
		}
	}
}

// Entities loops over the entities that the query selects, one by one. [Store.Batches] is faster.
func (s *Store) Entities(q Query) iter.Seq[Entity] {
	return func(yield func(Entity) bool) {
		s.eachBatch(&q, func(b Batch) bool {
			for _, slot := range b.table.slots {
				if !yield(s.entityIn(slot)) {
					return false
				}
			}
			return true
		})
	}
}

// Count returns the number of entities that the query selects, without visiting them.
func (s *Store) Count(q Query) int {
	n := 0
	for b := range s.Batches(q) {
		n += b.Len()
	}
	return n
}

// Contains reports whether the query selects any entity.
func (s *Store) Contains(q Query) bool {
	return slices.ContainsFunc(s.candidates(&q), func(t *table) bool { return t.len() > 0 && q.selects(t) })
}

// Batch is a run of entities that have the same components. [ComponentType.Column] gives each component as a plain
// slice. A batch is good until the store's structure next changes. While nothing else changes the store, several
// goroutines may each use a [Batch.Slice] of their own.
type Batch struct {
	table      *table
	first, end uint32
	version    uint64
}

// Len returns the number of entities in the batch.
func (b Batch) Len() int { return int(b.end - b.first) }

// Entity returns the batch's i-th entity.
func (b Batch) Entity(i int) Entity { return b.table.store.entityIn(b.live().slots[b.first:b.end][i]) }

// Slot is quicker than Entity(i).Slot(), and gives the same.
func (b Batch) Slot(i int) int { return int(b.live().slots[b.first:b.end][i]) }

// Refs returns the UUID of each entity in the batch. The caller must not change them.
func (b Batch) Refs() []Ref {
	b.table.store.identities()
	return b.live().refs[b.first:b.end:b.end]
}

// Has reports whether the batch's entities have the component.
func (b Batch) Has(c Component) bool { return b.column(c.Untyped().id) != nil }

// Matches reports whether the query selects the batch's entities.
func (b Batch) Matches(q Query) bool { return q.selects(b.table) }

// Slice returns the entities from i up to j as a batch.
func (b Batch) Slice(i, j int) Batch {
	_ = b.live().slots[b.first:b.end:b.end][i:j]
	return Batch{b.table, b.first + uint32(i), b.first + uint32(j), b.version}
}

// BatchOf returns a batch of one entity.
func (s *Store) BatchOf(e Entity) Batch {
	t, row := s.locate(e)
	return Batch{t, row, row + 1, s.version}
}

func (b Batch) column(id uint32) *column {
	if b.first == b.end { // there may be no row to point at
		return nil
	}
	return b.live().column(id)
}

func (b Batch) live() *table {
	if b.version != b.table.store.version {
		panic("ecs: this batch is out of date, since the store's structure has changed; " +
			"loop over the query again instead of keeping a batch")
	}
	return b.table
}
