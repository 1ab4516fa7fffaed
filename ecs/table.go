package ecs

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// table holds the entities of one archetype: those with exactly the same components. Each is a row.
type table struct {
	store *Store
	index uint32
	// columns is sorted by component name, and each has room for cap(slots) rows.
	columns []column
	// byID points into columns, by component id.
	byID []*column
	// edges remembers, by component id, the table that differs from this one by that component alone.
	edges []*table
	// slots gives each row's place in Store.slots.
	slots []uint32
	// refs gives each row's UUID, in an entity store.
	refs []Ref
	// plain is set while a row can be moved as bytes alone: no column has pointers or a shadow.
	plain bool
	// flat is set in an entity store if every component is flat and persistent.
	flat bool
}

type column struct {
	base pointer
	size uintptr
	typ  *Type
	// tracked is set if the column has a shadow.
	tracked bool
	// suspect is set once any row has been handed out for writing, until the column is compared with its shadow.
	suspect flag
	// whole is set with suspect when every row was handed out. Otherwise only those whose slot is lent were.
	whole flag
	// shadow has shadowSize bytes a row: the value, or its hash, as last reported. It is empty unless tracked.
	shadow     []byte
	shadowSize int
}

// flag is 0 or 1. Goroutines that work on different rows of a column may raise its flags at the same time.
type flag uint32

func (f *flag) raise() {
	if atomic.LoadUint32((*uint32)(f)) == 0 { // a store would take the cache line from the other cores each time
		atomic.StoreUint32((*uint32)(f), 1)
	}
}

func (t *table) len() uint32 { return uint32(len(t.slots)) }

func (t *table) column(id uint32) *column {
	if int(id) < len(t.byID) {
		return t.byID[id]
	}
	return nil
}

// push adds a row, whose components the caller must set.
func (t *table) push(slot uint32) uint32 {
	row := len(t.slots)
	if row == cap(t.slots) {
		t.reserve(1)
	}
	t.slots = t.slots[:row+1]
	t.slots[row] = slot
	return uint32(row)
}

// reserve makes room for more rows. It leaves a quarter spare at most, since columns are most of a world's memory.
func (t *table) reserve(more int) {
	n := len(t.slots)
	if n+more <= cap(t.slots) {
		return
	}
	capacity := max(n+more, n+n/4, min(2*n, 256), 4)
	t.slots = append(make([]uint32, 0, capacity), t.slots...)
	if t.store.ids != nil {
		t.refs = resized(t.refs[:n], capacity)
	}
	for i := range t.columns {
		c := &t.columns[i]
		base := c.typ.values.allocate(capacity)
		c.typ.values.copy(base, c.base, n)
		c.base, c.shadow = base, resized(c.shadow, capacity*c.shadowSize)
	}
}

func resized[T any](old []T, n int) []T {
	values := make([]T, n)
	copy(values, old)
	return values
}

// pull deletes a row by moving the last one into its place.
func (t *table) pull(row uint32) {
	last := t.len() - 1
	if row != last {
		t.copyRow(row, last)
	}
	t.slots = t.slots[:last]
	if t.plain {
		return
	}
	for i := range t.columns {
		if c := &t.columns[i]; !c.typ.flat {
			c.typ.values.clear(c.at(last))
		}
	}
}

// copyRow moves an entity over another row, and leaves a stale copy behind.
func (t *table) copyRow(to, from uint32) {
	for i := range t.columns {
		c := &t.columns[i]
		if c.typ.assign(c.at(to), c.at(from)); !t.plain {
			copy(c.shadowOf(to), c.shadowOf(from))
		}
	}
	if t.refs != nil {
		t.refs[to] = t.refs[from]
	}
	t.slots[to] = t.slots[from]
	t.store.slots[t.slots[to]].row = to
}

// holds reports whether the known components among parts are exactly the table's.
func (t *table) holds(parts []part) bool {
	n := 0
	for i := range parts {
		if typ := parts[i].typ; typ != nil {
			if n == len(t.columns) || t.columns[n].typ != typ {
				return false
			}
			n++
		}
	}
	return n == len(t.columns)
}

// toggled returns the table that has typ if t lacks it, or lacks it if t has it.
func (t *table) toggled(typ *Type) *table {
	if int(typ.id) < len(t.edges) && t.edges[typ.id] != nil {
		return t.edges[typ.id]
	}
	var parts []part
	for i := range t.columns {
		if other := t.columns[i].typ; other != typ {
			parts = append(parts, part{typ: other})
		}
	}
	if t.column(typ.id) == nil {
		parts = append(parts, part{typ: typ})
		slices.SortFunc(parts, func(a, b part) int { return strings.Compare(a.typ.name, b.typ.name) })
	}
	next := t.store.tableFor(parts)
	*place(&t.edges, typ.id) = next
	return next
}

// place returns the address of an element, first growing the slice to hold it.
func place[T any](values *[]T, i uint32) *T {
	if missing := int(i) + 1 - len(*values); missing > 0 {
		*values = append(*values, make([]T, missing)...)
	}
	return &(*values)[i]
}

// tableFor returns the table for the known components among parts, which are sorted by name.
func (s *Store) tableFor(parts []part) *table {
	if s.recent != nil && s.recent.holds(parts) {
		return s.recent
	}
	key := make([]byte, 0, 64)
	for i := range parts {
		if typ := parts[i].typ; typ != nil {
			key = binary.AppendUvarint(key, uint64(typ.id))
		}
	}
	t := s.byKey[string(key)]
	if t == nil {
		t = s.newTable(parts)
		s.byKey[string(key)] = t
	}
	s.recent = t
	return t
}

func (s *Store) newTable(parts []part) *table {
	t := &table{store: s, index: uint32(len(s.tables)), plain: true, flat: s.ids != nil}
	for _, p := range parts {
		if p.typ == nil {
			continue
		}
		if !s.registry.Has(p.typ) {
			panic(fmt.Sprintf("ecs: component %s is not in this store's registry; "+
				"pass it to Registry.Add, or list it among its plugin's components", p.typ.name))
		}
		t.columns = append(t.columns, column{typ: p.typ, size: p.typ.size})
		t.plain = t.plain && p.typ.flat
		t.flat = t.flat && p.typ.flat && p.typ.saved()
	}
	for i := range t.columns {
		id := t.columns[i].typ.id
		*place(&t.byID, id) = &t.columns[i]
		with := place(&s.tablesWith, id)
		*with = append(*with, t)
	}
	if s.tracker != nil {
		t.track()
	}
	s.tables = append(s.tables, t)
	return t
}
