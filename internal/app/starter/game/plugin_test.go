package main

import (
	"testing"

	"github.com/worldmesh/worldmesh/worldtest"
)

func TestWanderersKeepCountThroughACrash(t *testing.T) {
	w := worldtest.Load(t, "world.json", plugins...)
	wanderer := w.Refs(WandererType)[0]

	w.Step(45)
	w.Crash(w.NodeOf(wanderer))
	w.Step(45)

	if got := worldtest.Get(w, wanderer, WandererType).Turns; got != 3 {
		t.Errorf("%d turns in 90 ticks, want 3", got)
	}
}

func TestTheCutDoesNotShow(t *testing.T) {
	worldtest.Load(t, "world.json", plugins...).CheckCuts(90)
}
