package main

import (
	"slices"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/worldtest"
)

func TestAPlayerCatchesAcrossABorder(t *testing.T) {
	w := worldtest.New(t, `{"Name": "test"}`, plugins...)
	ann := w.Join("Ann")
	hands := HandsType.Default()
	hands.Potatoes = 1
	w.Spawn(worldtest.At(-3, 0, 0), HandsType.With(hands))

	w.Step(11) // It is thrown in tick 10, and caught in the next.

	if told := ann.Command("/score"); !slices.Equal(told, []string{"Hot!", "Catches: 1"}) {
		t.Errorf("Ann was told %q", told)
	}
}

func TestNoPotatoIsLostInACrash(t *testing.T) {
	w := worldtest.Load(t, "world.json", plugins...)
	for node := range worldtest.Nodes {
		w.Run(time.Second)
		w.Crash(node)
		w.Run(time.Second)
		w.Restart(node)
	}
	if held := w.Figure(Held).Sum; held != 20 {
		t.Errorf("%v potatoes, want 20", held)
	}
}

func TestTheCutDoesNotShow(t *testing.T) {
	worldtest.Load(t, "world.json", plugins...).CheckCuts(60)
}
