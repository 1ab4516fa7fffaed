package ecs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
)

func TestCommandsApplyInOrderAndSkipTheDead(t *testing.T) {
	s := countingStore(components)
	a, b, cb := s.Create(), s.Create(), ecs.NewCommandBuffer(s)
	PurseType.PutLater(cb, a, Purse{1})
	PurseType.RemoveLater(cb, a)
	PurseType.EnsureLater(cb, a)
	HealthType.PutLater(cb, a, Health{1, 1})
	HealthType.PutLater(cb, a, Health{2, 2})
	cb.Remove(b, ecs.Remove)
	cb.Add(drifter(), ecs.Spawn)
	PurseType.PutLater(cb, b, Purse{9})
	cb.Remove(b, ecs.Remove)
	cb.Apply()
	expectText(t, s.Copy(a).AppendComponents(nil), `{"Health":{"Value":2,"Max":2},"Purse":{"Coins":0}}`)
	if s.Len() != 2 || s.Count(ecs.All(PurseType)) != 1 || cb.Len() != 0 {
		t.Errorf("%d entities, %d with a purse, %d commands left", s.Len(), s.Count(ecs.All(PurseType)), cb.Len())
	}
}

func TestCommandsAfterOneThatPanicsRunOnce(t *testing.T) {
	s := ecs.NewStore(components)
	cb := ecs.NewCommandBuffer(s)
	cb.Add(drifter(), ecs.Spawn)
	cb.Run(func(*ecs.Store) { panic("game bug") })
	cb.Add(drifter(), ecs.Spawn)
	expectPanic(t, "game bug", cb.Apply)
	if cb.Apply(); s.Len() != 2 {
		t.Errorf("%d entities, want 2", s.Len())
	}
}

func TestHooksAreToldWhy(t *testing.T) {
	s := countingStore(components)
	var log []string
	adds := map[ecs.AddReason]string{ecs.Spawn: "spawn", ecs.Load: "load", ecs.MigrateIn: "in"}
	removes := map[ecs.RemoveReason]string{ecs.Remove: "remove", ecs.Unload: "unload", ecs.MigrateOut: "out"}
	s.OnAdd(ecs.None(FrozenType), func(_ *ecs.CommandBuffer, _ ecs.Entity, r ecs.AddReason) {
		log = append(log, adds[r])
	})
	s.OnRemove(ecs.Query{}, func(_ *ecs.CommandBuffer, _ ecs.Entity, r ecs.RemoveReason) {
		log = append(log, removes[r])
	})
	PurseType.OnAdd(s, func(_ *ecs.CommandBuffer, _ ecs.Entity, p *Purse, r ecs.AddReason) {
		log = append(log, fmt.Sprint(adds[r], p.Coins))
	})
	PurseType.OnRemove(s, func(_ *ecs.CommandBuffer, _ ecs.Entity, p *Purse, r ecs.RemoveReason) {
		log = append(log, fmt.Sprint(removes[r], p.Coins))
	})
	s.Create(FrozenType)
	e := s.Create()
	PurseType.Put(s, e, Purse{1})
	PurseType.Put(s, e, Purse{2})
	e = s.Add(s.Remove(e, ecs.MigrateOut), ecs.MigrateIn)
	e = addBinary(t, s, s.Remove(e, ecs.Unload).AppendBinary(nil, false), false)
	PurseType.Remove(s, e)
	template := s.Copy(s.Create(FrozenType, PurseType))
	s.AddBatch(template, 1, ecs.Spawn, func(b ecs.Batch) { PurseType.Column(b)[0].Coins = 7 })
	expectText(t, []byte(strings.Join(log, " ")),
		"spawn spawn1 out out2 in in2 unload unload2 load load2 remove2 spawn0 spawn7")
}

func TestHooksChangeStructureThroughTheirBuffer(t *testing.T) {
	s := countingStore(components)
	HealthType.OnAdd(s, func(cb *ecs.CommandBuffer, e ecs.Entity, _ *Health, _ ecs.AddReason) {
		expectPanic(t, "CommandBuffer", func() { PurseType.Ensure(s, e) })
		PurseType.EnsureLater(cb, e)
	})
	PurseType.OnAdd(s, func(cb *ecs.CommandBuffer, e ecs.Entity, _ *Purse, _ ecs.AddReason) {
		FrozenType.EnsureLater(cb, e)
	})
	e := s.Create()
	HealthType.Ensure(s, e).Value = 3 // the hooks have moved the entity twice by now
	expectText(t, s.Copy(e).AppendComponents(nil), `{"Frozen":{},"Health":{"Value":3,"Max":100},"Purse":{"Coins":0}}`)
}

func TestEachStoreHasItsOwnResource(t *testing.T) {
	score := ecs.DefineResource(func() int { return 10 })
	a, b := ecs.NewStore(components), ecs.NewStore(components)
	*score.Get(a)++
	if score.Has(b) || *score.Get(a) != 11 || *score.Get(b) != 10 || !score.Remove(a) || *score.Get(a) != 10 {
		t.Errorf("scores are %d and %d", *score.Get(a), *score.Get(b))
	}
}
