//go:build unix

package actors_test

import (
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

// benchmarkLoad starts one node, lets it settle, and reports what it then takes. An iteration is five seconds.
func benchmarkLoad(b *testing.B, r *rig, settle time.Duration) {
	var telemetry *cluster.Telemetry
	r.configure = func(c *actors.Config) { telemetry = c.Telemetry }
	r.start("a")
	time.Sleep(settle)
	metric := func(name string) float64 {
		line := regexp.MustCompile(`(?m)^worldmesh_` + name + ` (\S+)$`).FindStringSubmatch(scrape(telemetry))
		if line == nil {
			b.Fatalf("there is no metric %s", name)
		}
		return must(strconv.ParseFloat(line[1], 64))
	}
	ticks, skipped, used := metric("tick_seconds_count"), metric("ticks_skipped_total"), testrig.ProcessorTime()
	for b.Loop() {
		time.Sleep(5 * time.Second)
	}
	seconds := b.Elapsed().Seconds()
	b.ReportMetric((testrig.ProcessorTime()-used).Seconds()/seconds, "cores")
	b.ReportMetric((metric("tick_seconds_count")-ticks)/seconds, "ticks/s")
	b.ReportMetric((metric("ticks_skipped_total")-skipped)/seconds, "skipped/s")
	b.ReportMetric(metric("regions"), "regions")
}

// BenchmarkAwakeRegions has 10,000 regions with a mover each, which should make 300,000 ticks a second.
func BenchmarkAwakeRegions(b *testing.B) {
	var movers []string
	for n := range 10_000 {
		movers = append(movers, fmt.Sprintf(`{"Components": {"Transform": {"Position": {"X": %d, "Z": %d}},
			"Velocity": {"Velocity": {"X": 0.05}}}}`, n%100*32+16, n/100*32+16))
	}
	r := plainRig(b)
	r.files = []string{worldOf("w", movers...)}
	benchmarkLoad(b, r, 20*time.Second)
}

// BenchmarkWalkers has 2,000 walkers scattered over an endless world.
func BenchmarkWalkers(b *testing.B) {
	r := plainRig(b)
	r.files = []string{`{"Name": "w",
		"Spawns": [{"Count": 2000, "Speed": 8, "Area": {"MinX": 0, "MinZ": 0, "MaxX": 65536, "MaxZ": 65536}}]}`}
	benchmarkLoad(b, r, 25*time.Second)
}

// BenchmarkIdleWorlds has 1,000 worlds in which nothing happens. World-wide state keeps one home of each awake.
func BenchmarkIdleWorlds(b *testing.B) {
	r := plainRig(b)
	r.plugins = []world.Plugin{{Name: "price", Parts: []world.Part{world.DefineShared("Price", codec.Long)}}}
	r.files = nil
	for n := range 1000 {
		r.files = append(r.files, worldOf(fmt.Sprint("w", n), standing(n, 16, "")))
	}
	r.files[0] = worldOf("w", standing(0, 16, `, "Velocity": {}`))
	benchmarkLoad(b, r, 20*time.Second)
}

// BenchmarkRecovery times how long the regions of a killed node take to answer from another.
func BenchmarkRecovery(b *testing.B) {
	r := plainRig(b)
	var connections []func()
	r.configure = func(c *actors.Config) { connections = append(connections, c.NATS.Close) }
	nodes := r.start("0", "1", "2")
	for n := 0; b.Loop(); n++ {
		connections[n]() // or the node would say goodbye
		nodes[n].Kill()
		for trader := range traders {
			must(r.read(id(trader)))
		}
		b.StopTimer()
		nodes = append(nodes, r.start(fmt.Sprint(n+3))...)
		b.StartTimer()
	}
}
