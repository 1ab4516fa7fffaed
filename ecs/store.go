package ecs

import "fmt"

// Entity is a slot and a generation in one [Store]. It is fast, and meaningless in any other store: keep a [Ref]
// instead. The zero Entity is never alive.
type Entity struct{ slot, generation uint32 }

// IsZero reports whether e is the zero Entity.
func (e Entity) IsZero() bool { return e == Entity{} }

// Slot returns a small number that no other live entity of the store has, for indexing a side table.
func (e Entity) Slot() int { return int(e.slot) }

// String returns the slot and the generation.
func (e Entity) String() string { return fmt.Sprintf("entity %d.%d", e.slot, e.generation) }

// AddReason tells hooks why an entity or a component came.
type AddReason uint8

// RemoveReason tells hooks why an entity or a component went.
type RemoveReason uint8

const (
	Spawn     AddReason = iota + 1 // it is new
	Load                           // it comes from storage
	MigrateIn                      // it comes from another store
)

const (
	Remove     RemoveReason = iota + 1 // it is gone for good
	Unload                             // it goes to storage
	MigrateOut                         // it goes to another store
)

// Store holds entities grouped by archetype, each component in a contiguous column. It is for one goroutine at a time.
//
// Adding or removing an entity or a component changes the store's structure. That may not happen during a loop over
// the store or in a hook; queue it on a [CommandBuffer] instead.
type Store struct {
	// slots is indexed by Entity.slot. The first is never used, so that 0 can mean none.
	slots []slot
	// free is the first unused slot. Each links to the next by its row.
	free   uint32
	count  int
	tables []*table
	// loops counts the loops and hooks in progress.
	loops int
	// version rises with each change of structure.
	version uint64

	registry   *Registry
	byKey      map[string]*table
	tablesWith [][]*table // by component id
	recent     *table

	ids     *identities // nil in a bare store
	extras  []*extra    // by slot, and only as long as it has needed to be
	tracker *tracker    // nil until TrackChanges
	hooks   *hooks      // nil until there is one
	// attached holds resources and event handlers, by their id.
	attached []any

	// viewed, decoded and spare are reused, so that encoding and decoding a row allocate nothing.
	viewed, decoded Holder
	spare           spares
	// touched keeps the compiler from dropping the reads that Batch.Pick makes ahead of time.
	touched uint32
}

// slot says where an entity is. Its generation is odd while it is in use.
type slot struct {
	generation, table, row uint32
	// lent is set once any of the entity's components has been handed out by itself, until it has been compared.
	lent bool
}

// NewStore returns a bare store, whose entities have no UUID and no network id. See [NewEntityStore] for those.
func NewStore(r *Registry) *Store {
	return &Store{registry: r, slots: []slot{{generation: 2}}, byKey: map[string]*table{}}
}

// Registry returns the components that the store can hold.
func (s *Store) Registry() *Registry { return s.registry }

// Len returns the number of entities.
func (s *Store) Len() int { return s.count }

// Slots returns a number above every entity's [Entity.Slot], for sizing a side table.
func (s *Store) Slots() int { return len(s.slots) }

// Alive reports whether the entity is in the store.
func (s *Store) Alive(e Entity) bool {
	return int(e.slot) < len(s.slots) && s.slots[e.slot].generation == e.generation
}

// Add makes an entity from a deep copy of the holder, which can therefore serve as a template. In an entity store the
// entity gets whichever ids the holder lacks, and a Ref that is there already is a panic.
func (s *Store) Add(h *Holder, reason AddReason) Entity {
	s.mustBeStill("add an entity")
	e, ok := s.insert(h, s.tableFor(h.parts), false)
	if !ok {
		panic(fmt.Sprintf("ecs: entity %s is in the store already; look for it with ByRef first, "+
			"or clear the holder's Ref to add a copy", h.Ref))
	}
	if s.hooks != nil {
		s.entitiesAdded(reason, e)
	}
	return e
}

// Create spawns an entity with the default of each component.
func (s *Store) Create(components ...Component) Entity {
	h := Holder{parts: s.viewed.parts[:0]}
	for _, c := range components {
		t := c.Untyped()
		h.set(part{name: t.name, typ: t, value: t.initial})
	}
	s.viewed.parts = h.parts
	return s.Add(&h, Spawn)
}

// AddBatch makes n entities from a template, each with ids of its own. It passes them to fill, if that is not nil,
// before any hook sees them.
func (s *Store) AddBatch(template *Holder, n int, reason AddReason, fill func(Batch)) {
	s.mustBeStill("add entities")
	if n <= 0 {
		return
	}
	h := *template
	h.Ref, h.NetworkID = Ref{}, 0
	t := s.tableFor(h.parts)
	t.reserve(n)
	first := t.len()
	for range n {
		if _, ok := s.insert(&h, t, false); !ok {
			panic("ecs: NewRef gave a Ref that is in the store already; it must give a new one each time")
		}
	}
	b := Batch{t, first, t.len(), s.version}
	if fill != nil {
		s.still(func() { fill(b) })
	}
	if s.hooks != nil {
		added := make([]Entity, n)
		for i := range added {
			added[i] = b.Entity(i)
		}
		s.entitiesAdded(reason, added...)
	}
}

// Remove takes an entity out of the store and returns all that it had.
func (s *Store) Remove(e Entity, reason RemoveReason) *Holder {
	s.leave(e, reason)
	h := s.Copy(e)
	s.erase(e)
	return h
}

// Discard is Remove for a caller that does not want the holder.
func (s *Store) Discard(e Entity, reason RemoveReason) {
	s.leave(e, reason)
	s.erase(e)
}

// insert adds a row to t, unless the holder's Ref is taken. With take, it does not copy what the holder points to.
// Components that the holder lacks stay as they are in the table's spare row.
func (s *Store) insert(h *Holder, t *table, take bool) (Entity, bool) {
	var id claim
	if s.ids != nil {
		if id = s.claim(h); id.taken {
			return Entity{}, false
		}
	}
	i := s.free
	if i == 0 {
		i = uint32(len(s.slots))
		s.slots = append(s.slots, slot{})
	}
	at := &s.slots[i]
	s.free = at.row
	row := t.push(i)
	*at = slot{generation: at.generation + 1, table: t.index, row: row}
	s.count++
	s.version++
	n, extras := 0, h.meta != noMeta
	for j := range h.parts {
		p := &h.parts[j]
		extras = extras || p.typ == nil || p.kept != nil
		if p.typ == nil {
			continue
		}
		if dst := t.columns[n].at(row); take || p.typ.flat {
			p.typ.assign(dst, p.value)
		} else {
			p.typ.values.clone(dst, p.value)
		}
		n++
	}
	if s.ids != nil {
		t.refs[row] = id.ref
		s.ids.add(i, id, h.Hops)
	}
	if extras {
		s.keepExtras(i, h, take)
	}
	s.changed(i)
	return Entity{i, at.generation}, true
}

func (s *Store) leave(e Entity, reason RemoveReason) {
	s.mustBeStill("remove an entity")
	if s.hooks != nil {
		s.runHooks(s.hooks.remove, e, nil, uint8(reason))
	}
}

func (s *Store) erase(e Entity) {
	t, row := s.locate(e)
	if s.ids != nil {
		s.release(e.slot, t.refs[row])
	}
	if s.tracker != nil {
		s.tracker.marks[e.slot] &= queued
	}
	if int(e.slot) < len(s.extras) {
		s.extras[e.slot] = nil
	}
	t.pull(row)
	s.slots[e.slot] = slot{generation: e.generation + 1, row: s.free}
	if e.generation+1 != 0 { // a slot that has used every generation is retired
		s.free = e.slot
	}
	s.count--
	s.version++
	if s.hooks != nil {
		s.hooks.commands.Apply()
	}
}

func (s *Store) locate(e Entity) (*table, uint32) {
	if !s.Alive(e) {
		panic(deadEntity(e))
	}
	at := &s.slots[e.slot]
	return s.tables[at.table], at.row
}

func (s *Store) entityIn(slot uint32) Entity { return Entity{slot, s.slots[slot].generation} }

// read returns the address of a component, or nil.
func (s *Store) read(e Entity, id uint32) pointer {
	t, row := s.locate(e)
	if c := t.column(id); c != nil {
		return c.at(row)
	}
	return nil
}

// write is read for a caller that may change the component.
func (s *Store) write(e Entity, id uint32) pointer {
	t, row := s.locate(e)
	c := t.column(id)
	if c == nil {
		return nil
	}
	s.slots[e.slot].lent, c.suspect = true, 1
	return c.at(row)
}

// attach returns the address of a component. If it had to be added, the caller sets it and calls componentAdded.
func (s *Store) attach(e Entity, typ *Type) (p pointer, added bool) {
	from, row := s.locate(e)
	if from.column(typ.id) != nil {
		return s.write(e, typ.id), false
	}
	s.mustBeStill("add a component")
	to := from.toggled(typ)
	row = s.move(e.slot, from, row, to)
	s.dropExtra(e.slot, typ.name)
	return to.byID[typ.id].at(row), true
}

func (s *Store) ensure(e Entity, typ *Type) pointer {
	p, added := s.attach(e, typ)
	if !added {
		return p
	}
	typ.clone(p, typ.initial)
	s.componentAdded(e, typ)
	if !s.Alive(e) {
		return nil
	}
	return s.write(e, typ.id)
}

func (s *Store) detach(e Entity, typ *Type) bool {
	from, row := s.locate(e)
	if from.column(typ.id) == nil {
		return false
	}
	s.mustBeStill("remove a component")
	if s.hooks != nil {
		s.runHooks(s.hooks.remove, e, typ, uint8(Remove))
	}
	s.move(e.slot, from, row, from.toggled(typ))
	s.dropExtra(e.slot, typ.name)
	if s.hooks != nil {
		s.hooks.commands.Apply()
	}
	return true
}

// move takes a row to another table, with the components that both have, and returns its new row.
func (s *Store) move(slot uint32, from *table, row uint32, to *table) uint32 {
	moved := to.push(slot)
	for i := range from.columns {
		src := &from.columns[i]
		if dst := to.column(src.typ.id); dst != nil {
			src.typ.assign(dst.at(moved), src.at(row))
		}
	}
	if from.refs != nil {
		to.refs[moved] = from.refs[row]
	}
	from.pull(row)
	at := &s.slots[slot]
	at.table, at.row = to.index, moved
	s.version++
	s.changed(slot)
	return moved
}

// still runs f with changes of structure forbidden, and allows them again however f ends.
func (s *Store) still(f func()) {
	s.loops++
	defer func() { s.loops-- }()
	f()
}

func (s *Store) mustBeStill(action string) {
	if s.loops > 0 {
		panic(busyStore(action))
	}
}

// deadEntity and busyStore are panic values. They build their sentence late so that the checks can be inlined.
type (
	deadEntity Entity
	busyStore  string
)

func (e deadEntity) Error() string {
	return fmt.Sprintf("ecs: %v is not alive in this store; check Store.Alive first, "+
		"or keep its Ref and look it up with ByRef", Entity(e))
}

func (action busyStore) Error() string {
	return fmt.Sprintf("ecs: cannot %s during a loop over the store or in a hook; "+
		"queue it on a CommandBuffer and apply that afterwards", string(action))
}
