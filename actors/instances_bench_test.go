//go:build unix

package actors_test

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// instanceBench is one node on Redis, with a template of one region.
type instanceBench struct {
	*rig
	node   *actors.Node
	server *testrig.Redis
}

func newInstanceBench(b *testing.B, spawn string) *instanceBench {
	server := testrig.StartRedis(b)
	r := newRig(b, testrig.StartNATS(b).URL, server.URL).withTemplate(
		`{"Name": "crypt", "Template": true, "Bounds": {"MaxX": 128, "MaxZ": 128}, "Spawns": [` + spawn + `]}`)
	r.plugins, r.files = []world.Plugin{world.Players}, []string{`{"Name": "w"}`}
	bench := &instanceBench{r, must(r.tryStart(b.Context(), "a")), server}
	must(0, bench.make(-1)) // What happens only once is not counted.
	must(bench.node.Entities(b.Context(), partyName(-1)))
	must(0, bench.delete(-1))
	return bench
}

func partyName(n int) string { return fmt.Sprint("party", n) }

func (i *instanceBench) make(n int) error {
	return i.node.MakeInstance(i.t.Context(), "", world.InstanceSpec{Template: "crypt", Name: partyName(n)})
}

func (i *instanceBench) delete(n int) error {
	return i.node.DeleteWorld(i.t.Context(), actors.Once{}, partyName(n))
}

// each calls do with some numbers, a few at once.
func each(from, count int, do func(int) error) {
	var group errgroup.Group
	group.SetLimit(16)
	for n := range count {
		group.Go(func() error { return do(from + n) })
	}
	must(0, group.Wait())
}

func (i *instanceBench) redisFigure(name string) float64 {
	return must(strconv.ParseFloat(regexp.MustCompile(name + `[:=]([\d.]+)`).FindStringSubmatch(i.server.Do("INFO"))[1], 64))
}

func liveMegabytes() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc+memory.StackInuse) / 1e6
}

// BenchmarkInstanceOpens times an instance of 1,000 moving entities until it is open, and until its region has answered.
func BenchmarkInstanceOpens(b *testing.B) {
	bench := newInstanceBench(b, `{"Count": 1000, "Speed": 4, "Components": {"Health": {}, "Wallet": {"Coins": 5}}}`)
	var open, answering []float64
	for n := 0; b.Loop(); n++ {
		start := time.Now()
		must(0, bench.make(n))
		open = append(open, time.Since(start).Seconds()*1000)
		must(bench.node.Read(b.Context(), wire.Identity{}, wire.Edit{Verb: wire.GetBlock, World: partyName(n)}))
		answering = append(answering, time.Since(start).Seconds()*1000)
		must(0, bench.delete(n))
	}
	slices.Sort(open)
	slices.Sort(answering)
	b.ReportMetric(open[len(open)/2], "usual-open-ms")
	b.ReportMetric(open[len(open)-1], "slowest-open-ms")
	b.ReportMetric(answering[len(answering)/2], "usual-answer-ms")
}

// BenchmarkIdleInstances has a node host 1,000 instances of 100 still entities. Its figures are the whole process's,
// which includes the NATS server. Run it with -benchtime 1x.
func BenchmarkIdleInstances(b *testing.B) {
	bench := newInstanceBench(b, `{"Count": 100, "Components": {"Wallet": {"Coins": 5}}}`)
	each(0, 1000, bench.make)
	for len(bench.node.Status(b.Context()).Regions) > 0 {
		time.Sleep(2 * time.Second)
	}
	time.Sleep(12 * time.Second) // The plan, and the node's index, let go of a region some time after it sleeps.
	redisTime := func() float64 { return bench.redisFigure("used_cpu_sys") + bench.redisFigure("used_cpu_user") }
	used, redisUsed := testrig.ProcessorTime(), redisTime()
	for b.Loop() {
		time.Sleep(10 * time.Second)
	}
	b.ReportMetric(100*(testrig.ProcessorTime()-used).Seconds()/b.Elapsed().Seconds(), "%-of-a-core")
	b.ReportMetric(100*(redisTime()-redisUsed)/b.Elapsed().Seconds(), "redis-%-of-a-core")
	b.ReportMetric(liveMegabytes(), "live-MB")
}

// BenchmarkInstancesComeAndGo makes and deletes 250 instances of 10 moving entities in each iteration, and reports how
// much more there is of everything afterwards. For 10,000, run it with -benchtime 40x.
func BenchmarkInstancesComeAndGo(b *testing.B) {
	const atOnce = 250
	bench := newInstanceBench(b, `{"Count": 10, "Speed": 4}`)
	settled := func() map[string]float64 {
		bench.awaitNoLeftovers()
		time.Sleep(8 * time.Second) // As in BenchmarkIdleInstances.
		return map[string]float64{
			"live-MB": liveMegabytes(), "goroutines": float64(runtime.NumGoroutine()),
			"redis-keys": bench.redisFigure("db0:keys"), "redis-MB": bench.redisFigure("used_memory_dataset") / 1e6,
		}
	}
	before := settled()
	for from := 0; b.Loop(); from += atOnce {
		each(from, atOnce, bench.make)
		each(from, atOnce, bench.delete)
	}
	for name, after := range settled() {
		b.ReportMetric(after-before[name], "more-"+name)
	}
}
