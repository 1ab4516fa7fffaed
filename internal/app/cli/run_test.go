package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

const market = `{
	"Name": "market", "Wrap": true, "RegionChunks": 2, "Bounds": {"MinX": -96, "MinZ": -32, "MaxX": 128, "MaxZ": 96},
	"Spawns": [{"Count": 100, "Speed": 40, "Components": {"Boid": {"Speed": 40}, "Wallet": {"Coins": 3}, "Trader": {}}}]
}`

// exported runs a world in this process and returns the path of its export.
func exported(t *testing.T, path string, ticks int, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out.jsonl")
	mustCall(t, append([]string{"run", path, "--ticks", fmt.Sprint(ticks), "--out", out}, flags...)...)
	return out
}

func TestRunGivesTheSameBytesOnAnyCutAndAfterAResume(t *testing.T) {
	path := writeFile(t, market)
	want := readFile(t, exported(t, path, 40, "--region-chunks", "16", "--check-cuts"))
	half := exported(t, path, 15, "--nodes", "2")
	if readFile(t, exported(t, path, 40, "--nodes", "4", "--region-chunks", "1")) != want {
		t.Error("another cut differs")
	}
	if readFile(t, exported(t, path, 25, "--resume", half, "--nodes", "3")) != want {
		t.Error("a resumed run differs")
	}
	if readFile(t, exported(t, path, 40, "--set", "flock.Cohesion=0.5")) == want {
		t.Error("--set changes nothing")
	}
}

func TestRunSumsUpAndIsOtherwiseSilent(t *testing.T) {
	got := call("run", writeFile(t, market), "--ticks", "20", "--nodes", "3", "--json")
	var summary struct {
		Tick, Entities, Regions, Nodes, Migrations int
		Hash                                       string
	}
	if err := json.Unmarshal([]byte(got.stdout), &summary); err != nil || got.stderr != "" || summary.Tick != 20 ||
		summary.Entities != 100 || summary.Regions != 12 || summary.Nodes != 3 || summary.Migrations == 0 {
		t.Errorf("%+v", got)
	}
}

func TestOutputCalledDashHasStandardOutputToItself(t *testing.T) {
	path := writeFile(t, market)
	for _, flag := range []string{"--out", "--stats", "--record"} {
		file := filepath.Join(t.TempDir(), "file")
		summary := mustCall(t, "run", path, "--ticks", "2", flag, file)
		_, hash, _ := strings.Cut(summary, "hash")
		got := call("run", path, "--ticks", "2", flag, "-")
		if got.stdout != readFile(t, file) || !strings.HasSuffix(got.stderr, hash) {
			t.Errorf("%s: %.200v", flag, got)
		}
	}
}

func TestStatsAndRecordFollowTheTicks(t *testing.T) {
	stats, record := filepath.Join(t.TempDir(), "stats.csv"), filepath.Join(t.TempDir(), "record.jsonl")
	mustCall(t, "run", writeFile(t, market), "--ticks", "12", "--nodes", "2",
		"--stats", stats, "--record", record, "--every", "5", "--components", "Wallet")
	rows, err := csv.NewReader(strings.NewReader(readFile(t, stats))).ReadAll()
	if err != nil || len(rows) != 14 {
		t.Fatalf("%d rows, %v", len(rows), err)
	}
	coins := map[int]int{}
	for line := range strings.Lines(readFile(t, record)) {
		var sample struct {
			Tick       int
			Components map[string]struct{ Coins int }
		}
		if err := json.Unmarshal([]byte(line), &sample); err != nil || len(sample.Components) != 1 {
			t.Fatalf("%s: %v", line, err)
		}
		coins[sample.Tick] += sample.Components["Wallet"].Coins
	}
	if len(coins) != 3 || coins[0] != 300 {
		t.Errorf("recorded %v", coins)
	}
	for tick, sum := range coins {
		if got := rows[1+tick][slices.Index(rows[0], "Coins.Sum")]; got != fmt.Sprint(sum) {
			t.Errorf("tick %d: the figure is %s, and the recorded wallets hold %d", tick, got, sum)
		}
	}
}

func TestProcessesEachWriteTheWholeExportOverTLS(t *testing.T) {
	path, dir, nats, pem := writeFile(t, market), t.TempDir(), testrig.StartNATS(t), testrig.NewCertificate(t)
	args := []string{
		"run", path, "--ticks", "30", "--nodes", "3", "--nats", nats.URL,
		"--mesh-cert", pem.CertFile, "--mesh-key", pem.KeyFile, "--mesh-ca", pem.CertFile,
	}
	outs := []string{filepath.Join(dir, "a"), filepath.Join(dir, "b")}
	children := []child{startChild(t, 3, args...)}
	for _, out := range outs {
		children = append(children, startChild(t, 3, append(args, "--out", out)...))
	}
	for _, c := range children {
		c.expect(t, exitDone, "100 entities")
	}
	want := readFile(t, exported(t, path, 30))
	for _, out := range outs {
		if readFile(t, out) != want {
			t.Errorf("%s differs from the export of one process", out)
		}
	}
}

func TestNodeThatDiffersStopsEveryNode(t *testing.T) {
	t.Parallel()
	path, other, nats := writeFile(t, market), writeFile(t, `{"Name": "market"}`), testrig.StartNATS(t)
	for _, c := range []struct {
		want, path string
		plugins    int
	}{{"another world file", other, 3}, {"another set of plugins", path, 2}} {
		flags := []string{
			"--ticks", "5", "--nodes", "2", "--region-chunks", "2", "--nats", nats.URL, "--run-id", c.want,
		}
		usual := startChild(t, 3, append([]string{"run", path}, flags...)...)
		odd := startChild(t, c.plugins, append([]string{"run", c.path}, flags...)...)
		odd.expect(t, exitFailed, c.want)
		usual.expect(t, exitFailed, c.want)
	}
}

func TestNodeThatEndsStopsEveryNodeAndTheCheckpointResumes(t *testing.T) {
	t.Parallel()
	for want, signal := range map[string]os.Signal{"has died": os.Kill, "interrupt": os.Interrupt} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			path, out := writeFile(t, market), filepath.Join(t.TempDir(), "out.jsonl")
			args := []string{"run", path, "--ticks", "1000000000", "--nodes", "3", "--nats", testrig.StartNATS(t).URL}
			victim, bystander := startChild(t, 3, args...), startChild(t, 3, args...)
			writer := startChild(t, 3, append(args, "--out", out, "--checkpoint-every", "10")...)
			testrig.Eventually(t, "a checkpoint", func() error { _, err := os.Stat(out + ".checkpoint"); return err })
			if err := victim.Signal(signal); err != nil {
				t.Fatal(err)
			}
			bystander.expect(t, exitFailed, want)
			writer.expect(t, exitFailed, "--resume "+out+".checkpoint")
			if _, err := os.Stat(out); err == nil {
				t.Error("the failed run left an export")
			}
			var header struct{ Tick int }
			if err := json.NewDecoder(strings.NewReader(readFile(t, out+".checkpoint"))).Decode(&header); err != nil {
				t.Fatal(err)
			}
			resumed := exported(t, path, 5, "--resume", out+".checkpoint")
			if readFile(t, resumed) != readFile(t, exported(t, path, header.Tick+5)) {
				t.Error("the run from the checkpoint differs")
			}
		})
	}
}
