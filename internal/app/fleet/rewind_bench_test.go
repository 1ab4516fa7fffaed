package fleet

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// BenchmarkRewind takes a million entities on Redis back. It times the preview that the command shows, the request, and
// from the request until every entity is served again. Run it with -benchtime 1x.
func BenchmarkRewind(b *testing.B) {
	const count = 1_000_000
	for speed, name := range []string{"Still", "Moving"} {
		b.Run(name, func(b *testing.B) {
			crowd := fmt.Sprintf(`{"Count": %d, "Speed": %d, "Components": {"Wallet": {"Coins": 1}}}`, count, speed)
			config := configOf(b, herd(4096, crowd), objects.Folder(b.TempDir()))
			config.NATS, config.Redis, config.Node.Archive.Round = testrig.StartNATS(b).URL, testrig.StartRedis(b).URL, 0
			f := start(b, config)
			awaitServed := func() { // Some are crossing a border.
				for must(f.Node()).Status(b.Context()).Worlds[0].Entities < count*999/1000 {
					time.Sleep(50 * time.Millisecond)
				}
			}
			awaitServed()
			kept(b, f)
			b.ReportMetric(testrig.PeakMegabytes(func() { time.Sleep(8 * time.Second) }), "serving-MB")
			before := kept(b, f)
			for b.Loop() {
				b.ReportMetric(testrig.PeakMegabytes(func() {
					began := time.Now()
					must(f.Summarize(b.Context(), before))
					b.ReportMetric(time.Since(began).Seconds(), "preview-s")
					began = time.Now()
					must(f.Rewind(b.Context(), "", before))
					b.ReportMetric(time.Since(began).Seconds(), "ready-s")
					awaitServed()
					b.ReportMetric(time.Since(began).Seconds(), "served-s")
					kept(b, f) // History starts again with a copy of everything.
				}), "rewinding-MB")
			}
		})
	}
}
