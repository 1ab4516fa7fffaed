package main

import (
	"encoding/binary"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
)

var (
	positionType = ecs.Define("Position", codec.Derive(position{}))
	velocityType = ecs.Define("Velocity", codec.Derive(velocity{}))
	healthType   = ecs.Define("Health", codec.Derive(health{}))
	moving       = ecs.All(positionType, velocityType)
)

type mesh struct {
	store                     *ecs.Store
	entities, random, created []ecs.Entity
}

func registry() *ecs.Registry {
	r := ecs.NewRegistry()
	if err := r.Add(positionType, velocityType, healthType); err != nil {
		panic(err)
	}
	return r
}

func newBareStore(order []int) store { return fill(ecs.NewStore(registry()), order) }

// newEntityStore keeps up both indexes. Its UUIDs are computed, as a world's are, not drawn from the system.
func newEntityStore(order []int) store {
	var count uint64
	s := ecs.NewEntityStore(registry(), ecs.EntityStoreConfig{NewRef: func() (ref ecs.Ref) {
		count++
		binary.LittleEndian.PutUint64(ref[:], count)
		return ref
	}})
	s.ByNetworkID(1)
	return fill(s, order)
}

func fill(s *ecs.Store, order []int) store {
	m := &mesh{store: s, created: make([]ecs.Entity, len(order))}
	for i := range order {
		h := ecs.NewHolder(positionType.With(position{X: float64(i)}), velocityType.With(velocity{1, 2}))
		m.entities = append(m.entities, s.Add(h, ecs.Spawn))
	}
	m.random = shuffled(m.entities, order)
	return store{m.iterate, m.get, m.createAndRemove, m.addAndRemove}
}

func (m *mesh) iterate() {
	for b := range m.store.Batches(moving) {
		positions, velocities := positionType.Column(b), velocityType.PeekColumn(b)
		for i := range positions {
			positions[i].X += velocities[i].X
			positions[i].Y += velocities[i].Y
		}
	}
}

func (m *mesh) get() (sum float64) {
	for _, e := range m.random {
		sum += positionType.Get(m.store, e).X
	}
	return sum
}

func (m *mesh) createAndRemove() {
	template := ecs.NewHolder(positionType.With(position{}), velocityType.With(velocity{}))
	for i := range m.created {
		m.created[i] = m.store.Add(template, ecs.Spawn)
	}
	for _, e := range m.created {
		m.store.Discard(e, ecs.Remove)
	}
}

func (m *mesh) addAndRemove() {
	for _, e := range m.entities {
		healthType.Put(m.store, e, health{})
	}
	for _, e := range m.entities {
		healthType.Remove(m.store, e)
	}
}
