package main

import "github.com/mlange-42/arche/ecs"

// arche uses Arche's id-based API, which is its fastest.
type arche struct {
	world                      ecs.World
	position, velocity, health ecs.ID
	entities, random, created  []ecs.Entity
}

func newArche(order []int) store {
	a := &arche{world: ecs.NewWorld(), created: make([]ecs.Entity, len(order))}
	w := &a.world
	a.position, a.velocity = ecs.ComponentID[position](w), ecs.ComponentID[velocity](w)
	a.health = ecs.ComponentID[health](w)
	for i := range order {
		e := w.NewEntity(a.position, a.velocity)
		*(*position)(w.Get(e, a.position)) = position{X: float64(i)}
		*(*velocity)(w.Get(e, a.velocity)) = velocity{1, 2}
		a.entities = append(a.entities, e)
	}
	a.random = shuffled(a.entities, order)
	return store{a.iterate, a.get, a.createAndRemove, a.addAndRemove}
}

func (a *arche) iterate() {
	q := a.world.Query(ecs.All(a.position, a.velocity))
	for q.Next() {
		p, v := (*position)(q.Get(a.position)), (*velocity)(q.Get(a.velocity))
		p.X += v.X
		p.Y += v.Y
	}
}

func (a *arche) get() (sum float64) {
	for _, e := range a.random {
		sum += (*position)(a.world.Get(e, a.position)).X
	}
	return sum
}

func (a *arche) createAndRemove() {
	for i := range a.created {
		a.created[i] = a.world.NewEntity(a.position, a.velocity)
	}
	for _, e := range a.created {
		a.world.RemoveEntity(e)
	}
}

func (a *arche) addAndRemove() {
	for _, e := range a.entities {
		a.world.Add(e, a.health)
	}
	for _, e := range a.entities {
		a.world.Remove(e, a.health)
	}
}
