package main

import (
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
)

func animal(n int, x, z float64, species ecs.ComponentType[struct{}], fertility float64) *ecs.Holder {
	return scene.At(n, x, z, species.With(struct{}{}), animalType.With(Animal{Energy: 10, Fertility: fertility}),
		motion.VelocityType.With(motion.Velocity{}))
}

func play(t *testing.T, ticks int, animals ...*ecs.Holder) scene.State {
	return scene.Scene{Plugins: []world.Plugin{motion.Plugin, meadow}, Entities: animals}.Run(t, ticks)
}

func TestTwoWolvesAcrossABorderShareOneMeal(t *testing.T) {
	s := play(t, 3, animal(1, 31.8, 5, wolfType, 0), animal(2, 32.2, 5, wolfType, 0), animal(3, 32, 5, sheepType, 0))
	first, second := scene.Get(t, s, 1, animalType).Energy, scene.Get(t, s, 2, animalType).Energy
	if first != 27 || second != 7 || len(s.Entities) != 2 {
		t.Errorf("the wolves have %v and %v energy, among %d animals", first, second, len(s.Entities))
	}
}

func TestTwoSheepShareOneTuft(t *testing.T) {
	s := play(t, 2, animal(1, 32.1, 5.5, sheepType, 0), animal(2, 32.9, 5.5, sheepType, 0))
	first, second := scene.Get(t, s, 1, animalType).Energy, scene.Get(t, s, 2, animalType).Energy
	if first != 13 || second != 8 {
		t.Errorf("the sheep have %v and %v energy", first, second)
	}
}

func TestBirthsAndDeathsDoNotShowTheCut(t *testing.T) {
	var herd []*ecs.Holder
	for n := 1; n <= 80; n++ {
		species := sheepType
		if n%8 == 0 {
			species = wolfType
		}
		herd = append(herd, animal(n, float64(n%9)-4, float64(n/9)-4, species, 0.1))
	}
	s := play(t, 30, herd...)
	founders := 0
	for _, h := range herd {
		if s.Entities[h.Ref] != nil {
			founders++
		}
	}
	if founders == len(herd) || founders == len(s.Entities) {
		t.Errorf("%d of the founders are among %d animals", founders, len(s.Entities))
	}
}
