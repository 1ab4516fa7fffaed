package api

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// Run these with -benchtime 1x. Each has one node on Redis.

func bulkRig(b *testing.B) *rig {
	config := fleet.Config{NATS: testrig.StartNATS(b).URL, Redis: testrig.StartRedis(b).URL}
	return newRig(b, config, Guard{}, `{"Name": "w", "Wrap": true, "Bounds": {"MaxX": 4096, "MaxZ": 4096}}`).start()
}

// listFile writes a file of some elements between a head and a tail, and returns it open.
func listFile(b *testing.B, head string, count int, element func(n int) string, tail string) *os.File {
	file := must(os.Create(filepath.Join(b.TempDir(), "list")))
	out := bufio.NewWriter(file)
	_, _ = out.WriteString(head) // The error sticks.
	for n := range count {
		_, _ = out.WriteString(element(n))
	}
	_, _ = out.WriteString(tail)
	must(0, out.Flush())
	must(file.Seek(0, io.SeekStart))
	return file
}

func exportFile(b *testing.B, count int, line func(n int) string) *os.File {
	const header = `{"Format":"worldmesh-export","Version":1,"Tick":0,"World":"w","Map":"torus 0,0 to 4096,4096"}`
	return listFile(b, header+"\n", count, line, fmt.Sprintf(`{"End":{"Lines":%d}}`, count))
}

// transfer makes a request, and reports under a name how long it took and the most memory that the process had.
func (r *rig) transfer(b *testing.B, name, method, path string, body io.Reader) {
	start := time.Now()
	b.ReportMetric(testrig.PeakMegabytes(func() {
		reply := must(http.DefaultClient.Do(must(http.NewRequest(method, r.url+path, body))))
		defer reply.Body.Close()
		if reply.StatusCode != http.StatusOK {
			b.Fatalf("%s: %s", reply.Status, must(io.ReadAll(reply.Body)))
		}
		must(io.Copy(io.Discard, reply.Body))
	}), name+"-MB")
	b.ReportMetric(time.Since(start).Seconds(), name+"-s")
}

// BenchmarkEntities imports some that drift, serves them, and exports them while they run. It reports the longest
// that a reader of one entity waits, before the exports and during them.
func BenchmarkEntities(b *testing.B) {
	for _, c := range []struct{ entities, side, exports int }{{10_000, 512, 20}, {100_000, 1280, 5}, {1_000_000, 4096, 1}} {
		b.Run(fmt.Sprint(c.entities), func(b *testing.B) {
			for b.Loop() {
				importAndExport(b, c.entities, float64(c.side), c.exports)
			}
		})
	}
}

func importAndExport(b *testing.B, entities int, side float64, exports int) {
	r := bulkRig(b)
	r.transfer(b, "import", http.MethodPost, "/v1/worlds/w/import", exportFile(b, entities, func(int) string {
		return fmt.Sprintf(`{"UUID":"%s","Components":{"Transform":{"Position":{"X":%v,"Y":0,"Z":%v}},`+
			`"Velocity":{"Velocity":{"X":0.1,"Y":0,"Z":0}},"Wallet":{"Coins":1}}}`+"\n",
			uuid.New(), side*rand.Float64(), side*rand.Float64())
	}))
	r.expect("POST /v1/worlds/w/entities", `{"UUID": "`+ada+`", "Components": {"Transform": {}}}`, 201, "")
	b.ReportMetric(r.longestRead(func() {
		b.ReportMetric(testrig.PeakMegabytes(func() { time.Sleep(6 * time.Second) }), "serving-MB") // Each region saves once.
	}), "serving-wait-ms")
	b.ReportMetric(r.longestRead(func() {
		for range exports {
			r.transfer(b, "export", http.MethodGet, "/v1/worlds/w/export", nil)
		}
	}), "export-wait-ms")
}

// longestRead reads an entity about once a tick during some work, and returns the slowest reply in milliseconds.
func (r *rig) longestRead(work func()) float64 {
	var longest time.Duration
	var reader sync.WaitGroup
	ctx, stop := context.WithCancel(context.Background())
	reader.Go(func() {
		for waiting.Sleep(ctx, 30*time.Millisecond) {
			start := time.Now()
			r.call("GET /v1/entities/"+ada, "")
			longest = max(longest, time.Since(start))
		}
	})
	work()
	stop()
	reader.Wait()
	return float64(longest.Milliseconds())
}

func BenchmarkOfflinePlayers(b *testing.B) {
	for b.Loop() {
		r := bulkRig(b)
		r.transfer(b, "import", http.MethodPost, "/v1/worlds/w/import", exportFile(b, 200_000, func(n int) string {
			return fmt.Sprintf(`{"Player":{"UUID":"%s","Components":{"Nameplate":{"Text":"Player %d"},`+
				`"Transform":{"Position":{"X":1,"Y":64,"Z":2}},"Wallet":{"Coins":%[2]d}},"Meta":{"xp":3}}}`+"\n",
				uuid.New(), n)
		}))
		r.transfer(b, "export", http.MethodGet, "/v1/worlds/w/export", nil)
	}
}

func BenchmarkPrefabOfFiveMillionBlocks(b *testing.B) {
	for b.Loop() {
		block := func(n int) string {
			return fmt.Sprintf(`,{"x":%d,"y":%d,"z":%d,"name":"Rock_Stone%d"}`, n/10_000, n%20, n/20%500, n%7)
		}
		file := listFile(b, `{"version":8,"blocks":[`+block(0)[1:], 5_000_000-1, block, "]}")
		bulkRig(b).transfer(b, "import", http.MethodPost, "/v1/worlds/w/prefabs", file)
	}
}
