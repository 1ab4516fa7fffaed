package main

import (
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Schelling's model of segregation. Residents who have too few of their own group around them move somewhere else.
var schelling = world.Plugin{
	Name:       "schelling",
	Parallel:   true,
	Components: []ecs.Component{residentType, moodType},
	Parts: []world.Part{
		world.RandomOrder, schellingSettings, town, world.Populate(houseResidents),
		world.System{
			Name: "relocate", Query: ecs.All(residentType, moodType), Sees: []*world.View{town.View()}, Batch: relocate,
		},
		world.DefineFigure("Happy", moodType, func(m *Mood) float64 { return float64(m.Happy) }).OnDemand(),
	},
}

// Segregation is the model's settings. A resident wants at least Happy of its group within a square of Radius.
type Segregation struct {
	Agents, Radius, Happy int `codec:",min=0"`
}

// Resident is in Group 0 or 1.
type Resident struct{ Group uint8 }

// Mood has a Happy of 1 if the resident was content when it last looked around, and otherwise of 0.
type Mood struct{ Happy uint8 }

var (
	schellingSettings = world.DefineSettings(codec.Derive(Segregation{Agents: 800, Radius: 1, Happy: 3}))
	residentType      = ecs.Define("Resident", codec.Derive(Resident{}))
	moodType          = ecs.Define("Mood", codec.Derive(Mood{}))
	town              = world.DefineLattice("Town", residentType).
				Within(func(w *world.World) int { return schellingSettings.In(w).Radius })
)

func houseResidents(p *world.Population) error {
	h := ecs.NewHolder(moodType.With(Mood{}))
	return town.Scatter(p, schellingSettings.In(p.World()).Agents, func(i int) *ecs.Holder {
		residentType.In(h).Put(Resident{Group: uint8(i % 2)})
		return h
	})
}

func relocate(b world.Batch) {
	s, bounds := schellingSettings.In(b.World()), b.World().Spec().Bounds
	moods := world.Column(b, moodType)
	for i, self := range world.Column(b, residentType) {
		e, alike := b.Entity(i), 0
		for _, other := range town.Around(e, world.Square(s.Radius)) {
			if other.Group == self.Group {
				alike++
			}
		}
		if moods[i].Happy = 1; alike < s.Happy {
			moods[i].Happy = 0
			homes := randomCells(e.Rand(), bounds)
			town.Claim(e, homes[:]...)
		}
	}
}
