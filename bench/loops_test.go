package main

import (
	"math"
	"testing"
)

func TestPlainFlockSeesWhatASearchOfEveryPairSees(t *testing.T) {
	f := newFlock(300, 64)
	for range 20 {
		f.tick()
	}
	f.sort()
	at, heading := f.sorted.at, f.sorted.heading
	for i := range at {
		var pullX, pullZ, seen float64
		for j := range at {
			dx, dz := math.Remainder(at[j].X-at[i].X, f.width), math.Remainder(at[j].Z-at[i].Z, f.width)
			if distance := math.Hypot(dx, dz); distance < 8 && i != j {
				weight := map[bool]float64{true: 0.015, false: 0.03}[distance < 2]
				pullX, pullZ, seen = pullX+weight*dx+0.05*heading[j].X, pullZ+weight*dz+0.05*heading[j].Z, seen+1
			}
		}
		want := math.Atan2(heading[i].Z+pullZ/max(seen, 1), heading[i].X+pullX/max(seen, 1))
		if got := f.steer(i); math.Hypot(got.X-pace*math.Cos(want), got.Z-pace*math.Sin(want)) > 1e-9 {
			t.Fatalf("boid %d heads for %v, not at an angle of %v", i, got, want)
		}
	}
}
