//go:build unix

package fleet

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

var benchEntities = flag.Int("entities", 1_000_000, "how many BenchmarkRewind takes back")

// BenchmarkRewind takes a million entities on Redis back. It times the preview that the command shows, and from the
// request until the process is ready and until every entity is served again. Run it with -benchtime 1x.
func BenchmarkRewind(b *testing.B) {
	for speed, name := range []string{"Still", "Moving"} {
		b.Run(name, func(b *testing.B) {
			crowd := fmt.Sprintf(`{"Count": %d, "Speed": %d, "Components": {"Wallet": {"Coins": 1}}}`, *benchEntities, speed)
			config := configOf(b, herd(4096, crowd), objects.Folder(b.TempDir()))
			config.NATS, config.Redis, config.Node.Archive.Round = testrig.StartNATS(b).URL, testrig.StartRedis(b).URL, 0
			f := start(b, config)
			awaitServed(b, f)
			kept(b, f)
			serving := testrig.PeakMegabytes(func() { time.Sleep(8 * time.Second) }) // Every region saves meanwhile.
			before := kept(b, f)
			for b.Loop() {
				b.ReportMetric(testrig.PeakMegabytes(func() { timeRewind(b, f, before) }), "rewinding-MB")
			}
			b.ReportMetric(serving, "serving-MB")
		})
	}
}

func timeRewind(b *testing.B, f *Fleet, to time.Time) {
	began := time.Now()
	must(f.Summarize(b.Context(), to))
	b.ReportMetric(time.Since(began).Seconds(), "preview-s")
	began, used := time.Now(), testrig.ProcessorTime()
	must(f.Rewind(b.Context(), "", to))
	b.ReportMetric(time.Since(began).Seconds(), "ready-s")
	awaitServed(b, f)
	b.ReportMetric(time.Since(began).Seconds(), "served-s")
	b.ReportMetric((testrig.ProcessorTime() - used).Seconds(), "served-cpu-s")
	kept(b, f) // History starts again with a copy of everything, which takes memory too.
}

// awaitServed allows for those that are crossing a border.
func awaitServed(b *testing.B, f *Fleet) {
	for must(f.Node()).Status(b.Context()).Worlds[0].Entities < *benchEntities*99/100 {
		time.Sleep(50 * time.Millisecond)
	}
}
