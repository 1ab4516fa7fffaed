package ecs

import (
	"github.com/worldmesh/worldmesh/internal/base/cache"
	"github.com/worldmesh/worldmesh/internal/base/only"
)

// Pick appends some of the batch's entities, by index, for a caller that is about to remove them. It also reads what
// removing will read: the cache misses overlap here, where there they would come one after another.
func (b Batch) Pick(dst []Entity, indexes []int) []Entity {
	t := b.live()
	s, slots := t.store, t.slots[b.first:b.end]
	for _, i := range indexes {
		dst = append(dst, s.entityIn(slots[i]))
		if ids := s.ids; ids != nil {
			s.touched += ids.bySlot[slots[i]].hops + ids.byRef.first(hashRef(t.refs[int(b.first)+i]))
		}
	}
	return dst
}

// Arrange moves entities to the front of their batches, in the order given, so that loops visit them in that order.
// None may be given twice. It counts as a change of structure, and changes nothing else.
func (s *Store) Arrange(entities []Entity) {
	s.mustBeStill("arrange entities")
	placed := make([]uint32, len(s.tables))
	for _, e := range entities {
		t, row := s.locate(e)
		if front := placed[t.index]; row != front {
			t.swap(row, front)
		}
		placed[t.index]++
	}
	s.version++
}

// swap exchanges two rows, by way of the spare one after the last.
func (t *table) swap(a, b uint32) {
	spare := t.push(t.slots[a])
	t.copyRow(spare, a)
	t.copyRow(a, b)
	t.pull(b)
}

// Prefetch is for the engine alone. It prepares for a number of visits to entities in no order: lookups by Ref, and
// reads of components too if those are asked for. If the store is small beside that number, it is read into the
// processor's cache in one sweep. It changes nothing.
func (s *Store) Prefetch(_ only.Engine, visits int, components bool) {
	const bytesPerVisit, cacheSize = 512, 4 << 20
	each := func(visit func([]byte)) {
		visit(bytesOf(s.slots))
		if s.ids != nil && !components {
			visit(bytesOf(s.ids.byRef.entries))
		}
		for _, t := range s.tables {
			visit(bytesOf(t.refs))
			for i := 0; components && i < len(t.columns); i++ {
				visit(bytesAt(t.columns[i].base, uintptr(t.len())*t.columns[i].size))
			}
		}
	}
	size := 0
	if each(func(b []byte) { size += len(b) }); size <= min(visits*bytesPerVisit, cacheSize) {
		each(cache.Load)
	}
}
