package actors_test

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// BenchmarkDurableWrite reports the 99th percentile of a write to a moving entity on three nodes, in ticks at 30 Hz.
func BenchmarkDurableWrite(b *testing.B) {
	r := plainRig(b)
	r.start("a", "b", "c")
	var took []time.Duration
	for n := 0; b.Loop(); n++ {
		start := time.Now()
		must(0, r.grant(n%traders))
		took = append(took, time.Since(start))
	}
	slices.Sort(took)
	b.ReportMetric(took[len(took)*99/100].Seconds()*30, "p99-ticks")
}

// BenchmarkDurableCrossings has 6,000 entities change sides, between two regions on two nodes, as fast as they can.
func BenchmarkDurableCrossings(b *testing.B) {
	r := plainRig(b)
	r.files = []string{fmt.Sprintf(`{"Name": "w", "RegionChunks": 1, "Wrap": true,
		"Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 64, "MaxZ": 32},
		"Spawns": [{"Count": 6000, "Components": {"Velocity": {"Velocity": {"X": %d}}}}]}`, 32*30)}
	node := r.start("a", "b")[0]
	time.Sleep(2 * time.Second)
	var rate float64
	for b.Loop() {
		time.Sleep(time.Second)
		for _, status := range node.Status(b.Context()).Nodes {
			rate += status.MigrationsPerSecond
		}
	}
	b.ReportMetric(rate/float64(b.N), "crossings/s")
	if found := len(r.census()); found != 6000 {
		b.Fatalf("%d entities", found)
	}
}
