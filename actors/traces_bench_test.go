package actors

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
	"weak"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// BenchmarkTelemetry reports what measuring and sampling add to the cheapest kind of tick: 4,000 entities that drift.
func BenchmarkTelemetry(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	collector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer collector.Close()
	b.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", collector.URL)
	game, err := world.NewGame(motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin, trade.Plugin, flock.Plugin)
	check(err)
	file, err := worldfile.Parse("world.json", []byte(`{"Name": "w", "Wrap": true,
		"Spawns": [{"Count": 4000, "Speed": 4}],
		"Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 256, "MaxZ": 256}}`), game, worldfile.Overrides{})
	check(err)
	source, err := cluster.StartTelemetry(b.Context(), "a", "test")
	check(err)
	defer source.Close()
	h := &host{parts: &parts{}}
	h.telemetry, err = newTelemetry(source, weak.Pointer[hosts]{})
	check(err)
	var finished func(string)
	config := engine.PatchConfig{Durable: true, Finished: func(step string) {
		if finished != nil {
			finished(step)
		}
	}}
	patch := engine.NewPatch(file.World, region.Cell(0, 0), config)
	check(file.Populate(func(p wire.Parcel) {
		_, err := patch.Accept(p)
		check(err)
	}))
	var bare, measured time.Duration
	for tick := int64(1); b.Loop(); tick += 2 {
		start := time.Now()
		finished = nil
		patch.Tick(tick)
		middle := time.Now()
		finished = h.watch.lap
		h.watch.reset(middle)
		patch.Tick(tick + 1)
		h.timeTicks(1)
		bare, measured = bare+middle.Sub(start), measured+time.Since(middle)
	}
	b.ReportMetric(100*(float64(measured)/float64(bare)-1), "%overhead")
}
