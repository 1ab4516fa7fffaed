// Package counters numbers what each entity does, without a lookup by UUID.
package counters

import "github.com/worldmesh/worldmesh/ecs"

// Table numbers what each entity does within some span of time, such as its sends in a tick. Workers that visit
// different entities may count at the same time, after a call of Reserve.
type Table struct {
	// span numbers the spans, so that starting one clears nothing: a counter of another span stands for zero.
	span   uint32
	bySlot []counter
	// byRef counts for blocks and chunks, and for entities that have left the store.
	byRef map[ecs.Ref]uint64
}

type counter struct {
	row     ecs.Entity
	span, n uint32
}

// Reset starts a new span.
func (c *Table) Reset() {
	if c.span++; c.span == 0 {
		clear(c.bySlot)
	}
	if len(c.byRef) > 0 {
		clear(c.byRef)
	}
}

// Reserve makes room for so many of the store's slots.
func (c *Table) Reserve(slots int) {
	if missing := slots - len(c.bySlot); missing > 0 {
		c.bySlot = append(c.bySlot, make([]counter, missing)...)
	}
}

// Next returns how many calls there have been for an entity in this span. Its row is zero if it is not in the store.
func (c *Table) Next(row ecs.Entity, ref ecs.Ref) uint64 {
	if row.IsZero() {
		n := c.byRef[ref]
		c.put(ref, n+1)
		return n
	}
	c.Reserve(row.Slot() + 1)
	at := &c.bySlot[row.Slot()]
	if at.row != row || at.span != c.span {
		*at = counter{row: row, span: c.span}
		if len(c.byRef) > 0 {
			at.n = uint32(c.byRef[ref])
		}
	}
	at.n++
	return uint64(at.n - 1)
}

// Detach keeps the count of an entity that is about to lose its row.
func (c *Table) Detach(row ecs.Entity, ref ecs.Ref) {
	if slot := row.Slot(); slot < len(c.bySlot) && c.bySlot[slot].row == row && c.bySlot[slot].span == c.span {
		c.put(ref, uint64(c.bySlot[slot].n))
	}
}

func (c *Table) put(ref ecs.Ref, n uint64) {
	if c.byRef == nil {
		c.byRef = map[ecs.Ref]uint64{}
	}
	c.byRef[ref] = n
}
