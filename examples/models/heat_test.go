package main

import (
	"math"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/worldtest"
)

// With a Rate of 1, heat is the chance that a simple random walk is in a cell. After 2n steps in the plane, such a walk
// is back at its start with chance (C(2n, n) / 4^n)^2. Source: W. Feller, An Introduction to Probability Theory and Its
// Applications, volume 1, section XIV.7.
func TestHeatSpreadsAsARandomWalkDoes(t *testing.T) {
	w := worldtest.New(t, `{"Name": "w", "RegionChunks": 1, "Wrap": true, "Bounds": {"MaxX": 45, "MaxZ": 50},
		"Settings": {"heat": {"Rate": 1, "Sources": [{"Amount": 0.25}, {"X": 45, "Amount": 0.75}]}}}`, heatModel)
	w.CheckCuts(5)
	w.Step(20)
	want := math.Pow(184756/math.Pow(4, 10), 2)
	if got := worldtest.Field(w, heat, ecs.BlockPos{}); math.Abs(got-want) > 1e-15 {
		t.Errorf("the source has %v, for %v", got, want)
	}
	if got := w.Figure(heatFigure); got.Count != 45*50 || math.Abs(got.Sum-1) > 1e-15 {
		t.Errorf("the heat is %+v", got)
	}
}
