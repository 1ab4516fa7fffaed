package gateway_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/bots"
	"github.com/worldmesh/worldmesh/world"
)

const (
	benchBots = 1000
	benchTime = 15 * time.Second
	// botsServer, in the environment, makes the test binary run the bots, so that their memory is not the server's.
	botsServer = "WORLDMESH_TEST_BOTS_SERVER"
)

func TestMain(m *testing.M) {
	if os.Getenv(botsServer) == "" {
		os.Exit(m.Run())
	}
	report, err := bots.Run(context.Background(), bots.Config{
		Servers: []string{os.Getenv(botsServer)}, Count: benchBots, Duration: benchTime, Rate: 5,
		Joined: func() { fmt.Println("joined") },
	})
	if err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(report)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func liveMemory() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

// BenchmarkThousandBots walks 1,000 bots among 20,000 moving entities, on one node. The bots start scattered over the
// world, or all at one point. Memory is all that the server gains with them, feeds and players' entities included.
func BenchmarkThousandBots(b *testing.B) {
	scatter := world.OnJoin(func(join *world.Join) error {
		at := ecs.Vec3{X: 2048 * rand.Float64(), Z: 2048 * rand.Float64()}
		ecs.TransformType.In(join.Holder).Ensure().Position = at
		return nil
	})
	b.Run("scattered", func(b *testing.B) { walkBots(b, scatter) })
	b.Run("crowded", func(b *testing.B) { walkBots(b) })
}

func walkBots(b *testing.B, parts ...world.Part) {
	s := newRig(b, parts, `{"Name": "w", "Wrap": true, "Bounds": {"MaxX": 2048, "MaxZ": 2048},
		"SpawnPoint": {"X": 1024, "Y": 64, "Z": 1024},
		"Spawns": [{"Count": 20000, "Speed": 4, "Components": {"Health": {}}}]}`).start("a")
	if entities := len(must(s.Entities(patient(b), "w"))); entities < 19_000 {
		b.Fatalf("there are %d entities", entities)
	}
	for b.Loop() {
		before, report := liveMemory(), bots.Report{}
		child := exec.CommandContext(b.Context(), os.Args[0])
		child.Env, child.Stderr = append(os.Environ(), botsServer+"="+s.url), os.Stderr
		output := bufio.NewReader(must(child.StdoutPipe()))
		if err := child.Start(); err != nil {
			b.Fatal(err)
		}
		_, _ = output.ReadString('\n') // Without it there is no report either.
		time.Sleep(benchTime - time.Second)
		during, unread := liveMemory(), json.NewDecoder(output).Decode(&report)
		if err := errors.Join(unread, child.Wait()); err != nil || report.Disconnects+report.Doubles+report.Strays > 0 {
			b.Errorf("got %+v, %v", report, err)
		}
		b.ReportMetric(report.LatencyMs.P50, "p50-ms")
		b.ReportMetric(report.LatencyMs.P99, "p99-ms")
		b.ReportMetric(report.SteadyLatencyMs.P99, "steady-p99-ms")
		b.ReportMetric((during-before)/benchBots/1000, "kB/connection")
		b.ReportMetric(float64(report.Crossings), "crossings")
		b.ReportMetric(float64(report.Flickers), "flickers")
		b.ReportMetric(float64(report.Unseen), "unseen")
	}
}
