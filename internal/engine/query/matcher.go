package query

import (
	"bytes"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/expression"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Matcher is shown entities one at a time, and keeps the best of those that match. The first error ends its work, and
// comes back from [Best.Matches].
type Matcher struct {
	*Best
	// Spent rises with the work that has been done, by about 1 for every 10 ns.
	Spent int

	evaluator     *expression.Evaluator
	reads, orders []cell
	key           []byte
	// scratch holds an entity that came in binary, while it is looked at.
	scratch *ecs.EntityStore
}

// NewMatcher returns a matcher that passes over all that is not before a [Best.Cutoff], which may be nil.
func (q *Query) NewMatcher(cutoff []byte) *Matcher {
	m := &Matcher{Best: q.NewBest()}
	if m.cutoff = cutoff; q.where != nil {
		m.evaluator = q.where.NewEvaluator()
	}
	for i := range q.reads {
		m.reads = append(m.reads, newCell(&q.reads[i]))
	}
	for i := range q.orders {
		m.orders = append(m.orders, newCell(&q.orders[i].name))
	}
	return m
}

// Resident looks at an entity in a region's store.
func (m *Matcher) Resident(store *ecs.EntityStore, row ecs.Entity, in region.Key) {
	if m.matches(store.BatchOf(row), region.NameOf(in.World)) {
		m.keep(store.Ref(row), store.AppendBinary(nil, row, true), in)
	}
}

// Stored looks at an entity in binary: one that is asleep, offline, or between two regions.
func (m *Matcher) Stored(entity []byte, transient bool, in region.Key) {
	if m.scratch == nil {
		m.scratch = ecs.NewEntityStore(m.query.components, ecs.EntityStoreConfig{})
	}
	m.Spent += 30 + len(entity)/2
	row, err := m.scratch.AddBinary(entity, ecs.Load, transient)
	if err != nil {
		m.Fail(wire.Refuse(wire.Failed, "an entity of region %s cannot be read: %v", in, err))
		return
	}
	if m.matches(m.scratch.BatchOf(row), region.NameOf(in.World)) {
		if ref := m.scratch.Ref(row); transient {
			m.keep(ref, bytes.Clone(entity), in)
		} else {
			m.keep(ref, m.scratch.AppendBinary(nil, row, false), in)
		}
	}
	m.scratch.Discard(row, ecs.Unload)
}

func (m *Matcher) keep(ref ecs.Ref, entity []byte, in region.Key) {
	m.Spent += 50 + len(entity)/4
	m.Add(Match{ref, in, bytes.Clone(m.key), entity})
}

// matches also leaves the entity's place in the order in m.key.
func (m *Matcher) matches(entity ecs.Batch, world string) bool {
	q := m.query
	if m.Spent += 5; m.err != nil || !entity.Matches(q.needs) {
		return false
	}
	defer func() {
		if cause := recover(); cause != nil { // A list is read through its codec, which may be game code.
			m.Fail(wire.Refuse(wire.Failed, "reading entity %v panicked: %v", entity.Refs()[0], cause))
		}
	}()
	m.key = m.key[:0]
	for i := range q.orders {
		column := m.orders[i].read(&q.orders[i].name, entity, world)
		if column == nil {
			return false
		}
		m.key = appendKey(m.key, column, q.orders[i].descending)
	}
	m.key = append(m.key, entity.Refs()[0][:]...)
	m.Spent += len(m.key) / 4
	return m.wants(m.key) && (q.where == nil || m.holds(entity, world))
}

func (m *Matcher) holds(entity ecs.Batch, world string) bool {
	q, text := m.query, 0
	for i := range q.reads {
		column := m.reads[i].read(&q.reads[i], entity, world)
		if column == nil {
			return false
		}
		if m.evaluator.Set(q.reads[i].text, valueOf(column)); len(column.Texts) > 0 {
			text += len(column.Texts[0])
		}
	}
	cost := q.where.Terms() * text
	if m.Spent += 10*len(q.reads) + 2*q.where.Terms() + cost/8 + text; cost > MaxCost {
		m.Fail(wire.Refuse(wire.Invalid, "where: %d terms over the %d bytes of text in entity %v cost more than %d",
			q.where.Terms(), text, entity.Refs()[0], MaxCost))
		return false
	}
	holds, err := m.evaluator.Holds()
	if err != nil {
		m.Fail(wire.Refuse(wire.Invalid, "where: for entity %v, %v", entity.Refs()[0], err))
	}
	return holds
}
