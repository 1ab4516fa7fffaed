package actors_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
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
	if found := len(r.everyone()); found != 6000 {
		b.Fatalf("%d entities", found)
	}
}

// BenchmarkImport puts entities that have UUIDs into a paused world, as many at a time as an import does.
func BenchmarkImport(b *testing.B) {
	r := plainRig(b)
	r.files = []string{worldOf("w")}
	node := must(r.tryStart(b.Context(), "a"))
	must(node.Pause(b.Context(), "w"))
	const count = 10_000
	for b.Loop() {
		var window errgroup.Group
		window.SetLimit(1024)
		for n := range count {
			holder, _, err := node.Game().Components().DecodeDocument([]byte(standing(n, n%512, `, "Health": {}`)))
			must(0, err)
			holder.Ref = ecs.Ref(uuid.New())
			parcel, once := engine.Arrival(node.World("w"), holder, ecs.Spawn), actors.Once{Key: holder.Ref.String()}
			window.Go(func() error { return node.Inject(b.Context(), once, "w", parcel) })
		}
		must(0, window.Wait())
	}
	b.ReportMetric(float64(b.N*count)/b.Elapsed().Seconds(), "entities/s")
}
