package ecs_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/worldmesh/worldmesh/ecs"
)

// TestMain fixes the seed of the property tests. Pass -rapid.seed=0 for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A modelled component is one whose value stands for one small number.
type modelled struct {
	typ    *ecs.Type
	put    func(*ecs.Store, ecs.Entity, int)
	later  func(*ecs.CommandBuffer, ecs.Entity, int)
	peek   func(*ecs.Store, ecs.Entity) int
	change func(*ecs.Store, ecs.Entity, int)
	column func(b ecs.Batch, i, n int)
}

func model[T any](c ecs.ComponentType[T], get func(*T) int, set func(*T, int)) modelled {
	value := func(n int) T { v := c.Default(); set(&v, n); return v }
	return modelled{
		typ:    c.Type,
		put:    func(s *ecs.Store, e ecs.Entity, n int) { c.Put(s, e, value(n)) },
		later:  func(cb *ecs.CommandBuffer, e ecs.Entity, n int) { c.PutLater(cb, e, value(n)) },
		peek:   func(s *ecs.Store, e ecs.Entity) int { return get(c.Peek(s, e)) },
		change: func(s *ecs.Store, e ecs.Entity, n int) { set(c.Get(s, e), n) },
		column: func(b ecs.Batch, i, n int) { set(&c.Column(b)[i], n) },
	}
}

var modelledComponents = []modelled{
	model(PurseType, func(p *Purse) int { return int(p.Coins) }, func(p *Purse, n int) { p.Coins = int64(n) }),
	model(StunnedType, func(s *Stunned) int { return int(s.Ticks) }, func(s *Stunned, n int) { s.Ticks = int32(n) }),
	model(BackpackType, func(b *Backpack) int { return len(b.Items[0]) },
		func(b *Backpack, n int) { b.Items[0] = "abc"[:n] }),
	model(ecs.TransformType, func(t *ecs.Transform) int { return int(t.Position.Z) },
		func(t *ecs.Transform, n int) { t.Position.Z = float64(n) }),
}

type modelEntity struct {
	handle    ecs.Entity
	networkID uint64
	// values has a number for each component, and under nil the number of badges, if there are any.
	values, reported map[*ecs.Type]int
	restructured     bool
}

// storeModel does to a plain map whatever it does to a store.
type storeModel struct {
	store    *ecs.EntityStore
	entities map[ecs.Ref]*modelEntity
	removed  map[ecs.Ref]bool
	dead     []ecs.Entity
}

func (m *storeModel) pick(t *rapid.T) (ecs.Ref, *modelEntity, modelled, int) {
	if len(m.entities) == 0 {
		t.Skip()
	}
	ref := rapid.SampledFrom(slices.SortedFunc(maps.Keys(m.entities), ecs.Ref.Compare)).Draw(t, "ref")
	c := modelledComponents[rapid.IntRange(0, len(modelledComponents)-1).Draw(t, "component")]
	return ref, m.entities[ref], c, rapid.IntRange(0, 3).Draw(t, "value")
}

func (x *modelEntity) put(typ *ecs.Type, n int) {
	_, had := x.values[typ]
	x.values[typ], x.restructured = n, x.restructured || !had
}

func (m *storeModel) Spawn(t *rapid.T) {
	template := ecs.NewHolder(PurseType.With(Purse{1}), BackpackType.With(Backpack{[]string{"ab"}}))
	m.store.AddBatch(template, rapid.SampledFrom([]int{1, 1, 2, 3, 70}).Draw(t, "count"), ecs.Spawn, func(b ecs.Batch) {
		for i, ref := range b.Refs() {
			values := map[*ecs.Type]int{PurseType.Type: 1, BackpackType.Type: 2}
			m.entities[ref] = &modelEntity{b.Entity(i), m.store.NetworkID(b.Entity(i)), values, nil, true}
		}
	})
}

func (m *storeModel) Discard(t *rapid.T) {
	ref, x, _, _ := m.pick(t)
	m.store.Discard(x.handle, ecs.Remove)
	delete(m.entities, ref)
	m.removed[ref], m.dead = true, append(m.dead, x.handle)
}

func (m *storeModel) LeaveAndReturn(t *rapid.T) {
	_, x, _, _ := m.pick(t)
	m.dead, x.restructured = append(m.dead, x.handle), true
	if rapid.Bool().Draw(t, "as a holder") {
		x.handle = m.store.Add(m.store.Remove(x.handle, ecs.MigrateOut), ecs.MigrateIn)
		return
	}
	bytes := m.store.AppendBinary(nil, x.handle, true)
	m.store.Discard(x.handle, ecs.MigrateOut)
	var err error
	if x.handle, err = m.store.AddBinary(bytes, ecs.MigrateIn, true); err != nil {
		t.Fatal(err)
	}
}

func (m *storeModel) Put(t *rapid.T) {
	_, x, c, n := m.pick(t)
	if rapid.Bool().Draw(t, "later") {
		cb := ecs.NewCommandBuffer(m.store)
		c.later(cb, x.handle, n)
		cb.Apply()
	} else {
		c.put(m.store, x.handle, n)
	}
	x.put(c.typ, n)
}

func (m *storeModel) RemoveComponent(t *rapid.T) {
	_, x, c, _ := m.pick(t)
	_, had := x.values[c.typ]
	if c.typ.Remove(m.store, x.handle) != had {
		t.Fatalf("Remove of %s did not return %v", c.typ.Name(), had)
	}
	delete(x.values, c.typ)
	x.restructured = x.restructured || had
}

func (m *storeModel) ChangeInPlace(t *rapid.T) {
	if _, x, c, n := m.pick(t); c.typ.Has(m.store, x.handle) {
		c.change(m.store, x.handle, n)
		x.put(c.typ, n)
	}
}

func (m *storeModel) ChangeColumn(t *rapid.T) {
	_, _, c, n := m.pick(t)
	for b := range m.store.Batches(ecs.All(c.typ)) {
		i := rapid.IntRange(0, b.Len()-1).Draw(t, "row")
		c.column(b, i, n)
		m.entities[b.Refs()[i]].put(c.typ, n)
	}
}

func (m *storeModel) ChangeMeta(t *rapid.T) {
	ref, x, _, n := m.pick(t)
	*moodKey.Get(m.store.Meta(x.handle), ref) = fmt.Sprint(n)
	if n == 0 {
		badgesKey.Remove(m.store.Meta(x.handle))
		delete(x.values, nil)
	} else {
		*badgesKey.Get(m.store.Meta(x.handle), ref), x.values[nil] = make([]string, n), n
	}
}

func (x *modelEntity) differs(continuous bool) bool {
	for typ, n := range x.values {
		ignored := typ != nil && (typ.Is(ecs.Transient) || typ.Is(ecs.Continuous) && !continuous)
		if !ignored && x.reported[typ] != n {
			return true
		}
	}
	return x.restructured || x.values[nil] != x.reported[nil]
}

func (m *storeModel) Changes(t *rapid.T) {
	continuous := rapid.Bool().Draw(t, "continuous")
	changed, removed := map[ecs.Ref]int{}, map[ecs.Ref]bool{}
	m.store.Changes(continuous,
		func(e ecs.Entity) { changed[m.store.Ref(e)]++ },
		func(ref ecs.Ref, _ uint64) { removed[ref] = true })
	for ref, x := range m.entities {
		if want := x.differs(continuous); want != (changed[ref] == 1) || changed[ref] > 1 {
			t.Fatalf("%s was reported %d times; changed: %v", ref, changed[ref], want)
		} else if want {
			x.reported, x.restructured = maps.Clone(x.values), false
		}
	}
	if !maps.Equal(removed, m.removed) {
		t.Fatalf("removed %v, want %v", removed, m.removed)
	}
	clear(m.removed)
}

func (m *storeModel) Check(t *rapid.T) {
	s, selected := m.store, 0
	q := ecs.All(PurseType).Any(BackpackType, ecs.TransformType).None(StunnedType)
	for ref, x := range m.entities {
		byRef, _ := s.ByRef(ref)
		byID, _ := s.ByNetworkID(x.networkID)
		if byRef != x.handle || byID != x.handle || s.Ref(x.handle) != ref {
			t.Fatalf("%s is %v by Ref and %v by network id, want %v", ref, byRef, byID, x.handle)
		}
		has := func(c ecs.Component) bool { _, ok := x.values[c.Untyped()]; return ok }
		for _, c := range modelledComponents {
			if c.typ.Has(s, x.handle) != has(c.typ) || has(c.typ) && c.peek(s, x.handle) != x.values[c.typ] {
				t.Fatalf("%s has the wrong %s: %s", ref, c.typ.Name(), s.AppendDocument(nil, x.handle))
			}
		}
		if badges, ok := badgesKey.GetIfPresent(s.PeekMeta(x.handle)); ok != (x.values[nil] > 0) {
			t.Fatalf("%s has badges %v, want %d", ref, badges, x.values[nil])
		}
		if has(PurseType) && (has(BackpackType) || has(ecs.TransformType)) && !has(StunnedType) {
			selected++
		}
	}
	if s.Len() != len(m.entities) || s.Count(q) != selected || s.Contains(q) != (selected > 0) {
		t.Fatalf("%d entities with %d selected, want %d with %d", s.Len(), s.Count(q), len(m.entities), selected)
	}
	if slices.ContainsFunc(m.dead, s.Alive) {
		t.Fatal("a removed entity's handle is alive")
	}
	for ref := range m.removed {
		if _, ok := s.ByRef(ref); ok {
			t.Fatalf("%s is found after its removal", ref)
		}
	}
}

func TestStoreAndItsChangesAgreeWithAPlainMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &storeModel{store: countingStore(components), entities: map[ecs.Ref]*modelEntity{},
			removed: map[ecs.Ref]bool{}}
		m.store.TrackChanges()
		for range 4 {
			t.Repeat(rapid.StateMachineActions(m))
		}
	})
}
