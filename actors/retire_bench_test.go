//go:build unix

package actors_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// BenchmarkStorageOfWalkers has 2,000 walkers on an endless world, in the embedded file. An iteration is a minute.
// Growth is the size of the stored records after the last, over their size after the first.
func BenchmarkStorageOfWalkers(b *testing.B) {
	dir, r := b.TempDir(), newRig(b, testrig.StartNATS(b).URL, "")
	r.storage = must(cluster.OpenFile(dir))
	r.files = []string{`{"Name": "w",
		"Spawns": [{"Count": 2000, "Speed": 8, "Area": {"MinX": 0, "MinZ": 0, "MaxX": 65536, "MaxZ": 65536}}]}`}
	r.start("a")
	var sizes []float64
	for b.Loop() {
		used := testrig.ProcessorTime()
		time.Sleep(time.Minute)
		cores, regions, bytes := (testrig.ProcessorTime() - used).Minutes(), must(r.storage.List(b.Context())), 0
		for _, info := range regions {
			for _, record := range must(r.storage.Read(b.Context(), info.Fence.Region)).Records {
				bytes += len(record)
			}
		}
		sizes = append(sizes, float64(bytes))
		fmt.Printf("minute %d: %.2f cores, %d regions, %d KiB of records, a file of %d KiB\n", // b.Log keeps ten lines.
			len(sizes), cores, len(regions), bytes>>10, must(os.Stat(filepath.Join(dir, storeFile))).Size()>>10)
	}
	b.ReportMetric(sizes[len(sizes)-1]/sizes[0], "growth")
}
