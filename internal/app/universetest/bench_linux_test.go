package universetest

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/client"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/internal/rigs/hytalerig"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// Run these with -benchtime 1x. Each has one server, on the embedded file.

var columns = flag.Int("columns", 20_000, "the size of the world in the benchmarks")

// importLand imports a world of hills, and reports the speed and the memory of both processes.
func importLand(b *testing.B, count int) (_ *server, folder string) {
	s, folder := serve(b), filepath.Join(b.TempDir(), "land")
	hytalerig.WriteWorld(b, folder, `{"Seed": 1}`, hytalerig.Lands(count))
	command, start := program("import", folder, "--server", s.url), time.Now()
	var peak float64
	for running := testrig.Start(b, command); !running.Exited(); time.Sleep(10 * time.Millisecond) {
		peak = max(peak, peakMegabytes(command.Process.Pid))
	}
	if !command.ProcessState.Success() {
		b.Fatal("the import failed")
	}
	b.ReportMetric(float64(count)/time.Since(start).Seconds(), "columns/s")
	b.ReportMetric(peak, "command-MB")
	b.ReportMetric(peakMegabytes(s.command.Process.Pid), "server-MB")
	used := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	b.ReportMetric(milliseconds(used)/float64(count), "command-cpu-ms/column")
	return s, folder
}

// stop reports the size of all that the server has stored, its archive included.
func (s *server) stop(b *testing.B, name, source string) {
	must(0, s.Signal(syscall.SIGTERM))
	testrig.Until(b, "the server to stop", s.Exited)
	data, files := filepath.Join(s.folder, "data"), float64(sizeOf(source))
	b.ReportMetric(float64(sizeOf(data))/files, name+"/files")
	b.ReportMetric(float64(sizeOf(filepath.Join(data, "archive")))/files, name+"-archive/files")
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMegabytes returns the most memory that a process has had, with the pages of any file that it has mapped.
func peakMegabytes(process int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process)) // It may have ended.
	if match := peakLine.FindSubmatch(status); match != nil {
		return float64(must(strconv.Atoi(string(match[1])))) * 1024 / 1e6
	}
	return 0
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// BenchmarkLand imports a world, restarts the server, wakes some regions, and takes the world to a second server.
func BenchmarkLand(b *testing.B) {
	for b.Loop() {
		s, folder := importLand(b, *columns)
		s.stop(b, "storage", folder)
		used := s.command.ProcessState.UserTime() + s.command.ProcessState.SystemTime()
		b.ReportMetric(milliseconds(used)/float64(*columns), "server-cpu-ms/column")
		startAndWake(b, s)
		exportAndRestore(b, s, folder)
	}
}

func startAndWake(b *testing.B, s *server) {
	start := time.Now()
	s.start()
	s.expect("/readyz", 200, "")
	s.expect("/v1/worlds", 200, `"land"`)
	b.ReportMetric(milliseconds(time.Since(start)), "start-ms")

	var cluster struct{ Regions []struct{ World string } }
	_, body := s.get("/v1/cluster")
	must(0, json.Unmarshal([]byte(body), &cluster))
	awake := slices.DeleteFunc(cluster.Regions, func(r struct{ World string }) bool { return r.World != "land" })
	b.ReportMetric(float64(len(awake)), "regions-awake")

	var slowest time.Duration
	for i := range 9 {
		start = time.Now()
		s.expect(fmt.Sprintf("/v1/worlds/land/blocks/%d/%d/%d", i%3*512+100, 114, i/3*512+100), 200, `"Name"`)
		slowest = max(slowest, time.Since(start))
	}
	b.ReportMetric(milliseconds(slowest), "wake-ms")
}

func exportAndRestore(b *testing.B, s *server, folder string) {
	backup, start := filepath.Join(b.TempDir(), "land.jsonl"), time.Now()
	s.run(words("export", "--world", "land", "--out", backup), 0)
	b.ReportMetric(time.Since(start).Seconds(), "export-s")
	b.ReportMetric(peakMegabytes(s.command.Process.Pid), "export-MB")
	b.ReportMetric(float64(must(os.Stat(backup)).Size())/float64(sizeOf(folder)), "export/files")
	s.Kill()

	s, start = serve(b), time.Now()
	s.run(words("import", backup), 0)
	b.ReportMetric(time.Since(start).Seconds(), "restore-s")
	b.ReportMetric(peakMegabytes(s.command.Process.Pid), "restore-MB")
	s.stop(b, "restored", folder)
}

// BenchmarkWalkIntoSleepingRegion reports the longest time for which a walking player's client sees them stand still.
// Their way is dry, and has no cliff where the hills repeat.
func BenchmarkWalkIntoSleepingRegion(b *testing.B) {
	for b.Loop() {
		s, _ := importLand(b, 900)
		file := filepath.Join(b.TempDir(), ada.String()+".json")
		hytalerig.Write(b, file, []byte(`{"Components": {"Transform": {"Position": {"X": 400, "Y": 135, "Z": 433.5}},
			"Player": {"PlayerData": {"World": "land"}}}}`))
		s.run(words("import", file), 0)
		c := s.logIn(ada, client.Config{})
		var last ecs.Vec3
		var longest time.Duration
		for moved, steered := time.Now(), (time.Time{}); last.X < 540; time.Sleep(2 * time.Millisecond) { // The border is at 512.
			if time.Since(steered) > 250*time.Millisecond {
				must(c.Input("Walk", player.Heading{X: 1}))
				steered = time.Now()
			}
			if _, at := whereabouts(c); at.X != last.X {
				if last.X > 405 {
					longest = max(longest, time.Since(moved))
				}
				last, moved = at, time.Now()
			} else if time.Since(moved) > 10*time.Second {
				b.Fatalf("the player is stuck at %v", at)
			}
		}
		b.ReportMetric(milliseconds(longest), "longest-wait-ms")
	}
}
