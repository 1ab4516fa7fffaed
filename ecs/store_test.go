package ecs_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

func TestStructureCannotChangeDuringALoop(t *testing.T) {
	s := countingStore(components)
	e := s.Create(HealthType)
	cb := ecs.NewCommandBuffer(s)
	cb.Remove(e, ecs.Remove)
	for range s.Batches(ecs.Query{}) {
		for _, change := range []func(){
			func() { s.Create() },
			func() { s.AddBatch(drifter(), 2, ecs.Spawn, nil) },
			func() { _, _ = s.AddBinary(drifter().AppendBinary(nil, true), ecs.Load, true) },
			func() { s.Remove(e, ecs.Remove) },
			func() { PurseType.Ensure(s, e) },
			func() { HealthType.Remove(s, e) },
			cb.Apply,
		} {
			expectPanic(t, "queue it on a CommandBuffer", change)
		}
		HealthType.Put(s, e, Health{1, 2})
	}
	if s.Len() != 1 || *HealthType.Get(s, e) != (Health{1, 2}) || PurseType.Has(s, e) {
		t.Errorf("the store holds %s", s.AppendDocument(nil, e))
	}
}

func TestStoreIsUsableAfterAPanicOrABreakInALoop(t *testing.T) {
	s := ecs.NewStore(components)
	s.Create(HealthType)
	expectPanic(t, "game bug", func() {
		for range s.Batches(ecs.Query{}) {
			for range s.Entities(ecs.Query{}) {
				panic("game bug")
			}
		}
	})
	for range s.Entities(ecs.Query{}) {
		break
	}
	if s.Create(); s.Len() != 2 {
		t.Errorf("%d entities, want 2", s.Len())
	}
}

func TestDeadEntityNeverGivesAnothersData(t *testing.T) {
	s := countingStore(components)
	dead := s.Create(HealthType)
	ref := s.Ref(dead)
	s.Discard(dead, ecs.Remove)
	s.Create(HealthType)
	larger := ecs.NewStore(components)
	larger.Create()
	for _, e := range []ecs.Entity{dead, {}, larger.Create()} {
		expectPanic(t, "check Store.Alive", func() { HealthType.Get(s, e) })
		expectPanic(t, "check Store.Alive", func() { HealthType.Peek(s, e) })
		expectPanic(t, "check Store.Alive", func() { HealthType.Put(s, e, Health{}) })
		expectPanic(t, "check Store.Alive", func() { s.Meta(e) })
		expectPanic(t, "check Store.Alive", func() { s.Discard(e, ecs.Remove) })
	}
	if _, err := ref.Validate(s); !errors.Is(err, ecs.ErrAbsent) {
		t.Errorf("validating a removed Ref gave %v", err)
	}
}

func TestMisuseSaysWhatToDoInstead(t *testing.T) {
	s, bare := countingStore(registryOf(HealthType)), ecs.NewStore(components)
	e := s.Create(HealthType)
	expectPanic(t, "Purse is not in this store's registry; pass it to Registry.Add", func() { PurseType.Ensure(s, e) })
	expectPanic(t, "Registry.Add", func() { s.Create(PurseType) })
	expectPanic(t, "ByRef first", func() { s.Add(s.Copy(e), ecs.Load) })
	expectPanic(t, "NewEntityStore", func() { bare.Ref(bare.Create()) })
	expectPanic(t, "TrackChanges", func() { s.Changes(true, nil, nil) })
	expectPanic(t, "ecs.Define", func() { s.Count(ecs.All(ecs.ComponentType[Purse]{})) })
	kept := slices.Collect(s.Batches(ecs.Query{}))[0]
	s.Create()
	expectPanic(t, "loop over the query again", func() { HealthType.Column(kept) })
	if s.Len() != 2 {
		t.Errorf("%d entities, want 2", s.Len())
	}
}

func TestRegistryRefusesTwoComponentsOfOneName(t *testing.T) {
	r := registryOf(HealthType, HealthType)
	for _, name := range []string{"Health", "HEALTH", "transform", "", strings.Repeat("n", ecs.MaxNameLength+1)} {
		if _, err := ecs.Register(r, name, codec.Long); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	if names := r.Names(); !slices.Equal(names, []string{"Health", "Transform"}) {
		t.Errorf("names are %v", names)
	}
}

func TestStoreHoldsOverAThousandComponentTypes(t *testing.T) {
	r, all := ecs.NewRegistry(), new(ecs.Holder)
	var types []ecs.ComponentType[int64]
	for i := range 1200 {
		c, err := ecs.Register(r, fmt.Sprint("C", i), codec.Long)
		if err != nil {
			t.Fatal(err)
		}
		types = append(types, c)
		c.In(all).Put(int64(i))
	}
	s := countingStore(r)
	e := addBinary(t, s, all.AppendBinary(nil, true), true)
	for i, c := range types {
		s.Create(c)
		if got := *c.Get(s, e); got != int64(i) || s.Count(ecs.All(c)) != 2 {
			t.Fatalf("%s is %d, on %d entities", c.Name(), got, s.Count(ecs.All(c)))
		}
	}
}

func TestCopiesShareNothing(t *testing.T) {
	s, template := countingStore(components), new(ecs.Holder)
	BackpackType.In(template).Ensure()
	badgesKey.Put(template.Meta(), []string{"first"})
	before := string(template.AppendDocument(nil))
	a, b := s.Add(template, ecs.Spawn), s.Add(template, ecs.Spawn)
	copied, clone := s.Copy(a), template.Clone()

	BackpackType.Get(s, a).Items[0] = "crumbs"
	(*badgesKey.Get(s.Meta(a), s.Ref(a)))[0] = "last"
	BackpackType.In(clone).Get().Items[0] = "crumbs"

	expectText(t, template.AppendDocument(nil), before)
	for _, h := range []*ecs.Holder{copied, s.Copy(b), s.Copy(s.Create(BackpackType))} {
		document := string(h.AppendDocument(nil))
		if !strings.Contains(document, "bread") || strings.Contains(document, "last") {
			t.Errorf("a change shows in %s", document)
		}
	}
}

func TestEntitiesAreFoundByEitherIDAsThousandsComeAndGo(t *testing.T) {
	const n = 5000
	s := countingStore(components)
	s.AddBatch(drifter(), n, ecs.Spawn, nil)
	for i := uint64(1); i <= n; i += 3 {
		e, _ := s.ByNetworkID(i)
		s.Discard(e, ecs.Remove)
	}
	for i := uint64(1); i <= n; i++ {
		a, found := s.ByRef(numberedRef(i))
		if b, _ := s.ByNetworkID(i); a != b || found != (i%3 != 1) {
			t.Fatalf("entity %d is %v by Ref and %v by network id", i, a, b)
		}
	}
	if id := s.NetworkID(s.Create()); id != n+1 {
		t.Errorf("the next network id is %d, want one never used", id)
	}
}

func TestValidateFindsWhatGameCodeBroke(t *testing.T) {
	s := countingStore(components)
	e := s.Create(HealthType, ecs.TransformType)
	if err := s.Validate(e); err != nil {
		t.Fatal(err)
	}
	ecs.TransformType.Get(s, e).Position.X = math.NaN()
	if err := s.Validate(e); err == nil || !strings.HasPrefix(err.Error(), "Components.Transform.Position.X: ") {
		t.Errorf("got %v", err)
	}
}

func TestLoadedEntityCanBeMarkedCleanAndStillReportsItsRemoval(t *testing.T) {
	s := countingStore(components)
	before := s.Create(PurseType)
	s.TrackChanges()
	loaded := s.Add(ecs.NewHolder(PurseType.With(Purse{5})), ecs.Load)
	s.MarkClean(loaded)
	expect := func(want string) {
		t.Helper()
		var got []byte
		s.Changes(true, func(e ecs.Entity) { got = fmt.Append(got, "changed ", s.NetworkID(e), ";") },
			func(_ ecs.Ref, id uint64) { got = fmt.Append(got, "removed ", id, ";") })
		expectText(t, got, want)
	}
	PurseType.Get(s, before)
	expect("")
	PurseType.Get(s, loaded).Coins++
	expectPanic(t, "disk", func() { s.Changes(true, func(ecs.Entity) { panic("disk") }, nil) })
	expect("changed 2;")
	s.Discard(s.Add(s.Remove(loaded, ecs.MigrateOut), ecs.MigrateIn), ecs.Remove)
	s.MarkChanged(before)
	expect("removed 2;changed 1;")
}
