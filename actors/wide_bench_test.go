package actors_test

import (
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
)

// BenchmarkStillRegions populates 50,000 regions in the embedded file, proves UUIDs absent, spawns, and exports.
// Run it with -benchtime 1x.
func BenchmarkStillRegions(b *testing.B) {
	const regions = 50_000
	for b.Loop() {
		r := fileRig(b, b.TempDir())
		r.files = []string{wideFile(regions)}
		start := time.Now()
		node := r.startWide("a")[0]
		b.ReportMetric(time.Since(start).Seconds(), "ready-s")

		var took []time.Duration
		for n := range 200 {
			start = time.Now()
			if n%2 == 0 {
				must(0, r.spawn(n+1))
			} else if _, err := r.read(id(n + 1)); causeOf(err) != wire.Absent {
				b.Fatal(err)
			}
			took = append(took, time.Since(start))
		}
		b.ReportMetric(slices.Max(took).Seconds()*1000, "slowest-answer-ms")
		slices.Sort(took)
		b.ReportMetric(took[len(took)/4].Seconds()*1000, "usual-404-ms") // They are the quicker half.
		b.ReportMetric(took[len(took)*3/4].Seconds()*1000, "usual-spawn-ms")

		var memory runtime.MemStats
		r.files = nil
		runtime.GC()
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")

		start = time.Now()
		if _, lines, err := node.Export(b.Context(), "w"); err != nil || len(lines) != regions+100 {
			b.Fatal(len(lines), err)
		}
		b.ReportMetric(time.Since(start).Seconds(), "export-s")
		node.Kill()
	}
}

// BenchmarkStillRegionsOnRedis populates 50,000 regions on Redis, and exports them. Run it with -benchtime 1x.
func BenchmarkStillRegionsOnRedis(b *testing.B) {
	const regions = 50_000
	for b.Loop() {
		r := plainRig(b)
		r.files = []string{wideFile(regions)}
		start := time.Now()
		node := r.startWide("a")[0]
		b.ReportMetric(time.Since(start).Seconds(), "ready-s")

		start = time.Now()
		if _, lines, err := node.Export(b.Context(), "w"); err != nil || len(lines) != regions {
			b.Fatal(len(lines), err)
		}
		b.ReportMetric(time.Since(start).Seconds(), "export-s")
		node.Kill()
	}
}
