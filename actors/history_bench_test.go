//go:build unix

package actors_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// BenchmarkArchive serves so many drifters in so many regions, with no archive and with one in a folder. An iteration is a
// second. The archive's cost is the difference in cores, or its share of a profile.
func BenchmarkArchive(b *testing.B) {
	for _, size := range []struct{ entities, width int }{{62_500, 1024}, {1_000_000, 4096}, {1_000_000, 2048}} {
		for _, place := range []string{"none", "folder"} {
			b.Run(fmt.Sprintf("%d-in-%d/%s", size.entities, size.width*size.width>>16, place), func(b *testing.B) {
				r := plainRig(b)
				r.files = []string{fmt.Sprintf(`{"Name": "w", "Wrap": true, "Bounds": {"MaxX": %d, "MaxZ": %[1]d},
					"Spawns": [{"Count": %d, "Speed": 4}]}`, size.width, size.entities)}
				benchmarkArchive(b, r, place != "none")
			})
		}
	}
}

func benchmarkArchive(b *testing.B, r *rig, keep bool) {
	kept := archive.Archive{Objects: objects.Folder(b.TempDir())}
	if keep {
		r.configure = func(c *actors.Config) {
			c.Archive = &archive.Config{Archive: kept, Keep: archive.Retention{Instants: 24 * time.Hour}}
		}
	}
	r.start("a")
	time.Sleep(5 * time.Second)
	var first, last *archive.History
	if keep {
		testrig.Until(b, "history to begin", func() bool {
			first, _ = kept.History(b.Context())
			return first != nil && first.Newest() > 0
		})
	}
	used, behind := testrig.ProcessorTime(), time.Duration(0)
	for b.Loop() {
		for range 10 {
			if time.Sleep(time.Second / 10); keep {
				last = must(kept.History(b.Context()))
				behind = max(behind, time.Since(archive.Time(last.Newest())))
			}
		}
	}
	b.ReportMetric((testrig.ProcessorTime()-used).Seconds()/b.Elapsed().Seconds(), "cores")
	if keep {
		hours := archive.Time(last.Newest()).Sub(archive.Time(first.Newest())).Hours()
		b.ReportMetric(behind.Seconds(), "s-behind-at-most")
		b.ReportMetric(float64(last.Bytes()-first.Bytes())/1e9/hours, "GB/h")
		b.ReportMetric(float64(len(last.Kept())-1), "gaps")
	}
}
