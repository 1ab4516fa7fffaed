package main

import (
	"github.com/yohamta/donburi"
	"github.com/yohamta/donburi/filter"
)

var (
	donburiPosition = donburi.NewComponentType[position]()
	donburiVelocity = donburi.NewComponentType[velocity]()
	donburiHealth   = donburi.NewComponentType[health]()
)

type donburiWorld struct {
	world                     donburi.World
	moving                    *donburi.Query
	entities, random, created []donburi.Entity
}

func newDonburi(order []int) store {
	d := &donburiWorld{world: donburi.NewWorld(), created: make([]donburi.Entity, len(order))}
	d.moving = donburi.NewQuery(filter.Contains(donburiPosition, donburiVelocity))
	for i := range order {
		e := d.world.Create(donburiPosition, donburiVelocity)
		donburiPosition.SetValue(d.world.Entry(e), position{X: float64(i)})
		donburiVelocity.SetValue(d.world.Entry(e), velocity{1, 2})
		d.entities = append(d.entities, e)
	}
	d.random = shuffled(d.entities, order)
	return store{d.iterate, d.get, d.createAndRemove, d.addAndRemove}
}

func (d *donburiWorld) iterate() {
	for entry := range d.moving.Iter(d.world) {
		p, v := donburiPosition.Get(entry), donburiVelocity.Get(entry)
		p.X += v.X
		p.Y += v.Y
	}
}

func (d *donburiWorld) get() (sum float64) {
	for _, e := range d.random {
		sum += donburiPosition.Get(d.world.Entry(e)).X
	}
	return sum
}

func (d *donburiWorld) createAndRemove() {
	for i := range d.created {
		d.created[i] = d.world.Create(donburiPosition, donburiVelocity)
	}
	for _, e := range d.created {
		d.world.Remove(e)
	}
}

func (d *donburiWorld) addAndRemove() {
	for _, e := range d.entities {
		d.world.Entry(e).AddComponent(donburiHealth)
	}
	for _, e := range d.entities {
		d.world.Entry(e).RemoveComponent(donburiHealth)
	}
}
