package sweep

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/tabular"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	_ "github.com/worldmesh/worldmesh/with/parquet"
	"github.com/worldmesh/worldmesh/world"
)

type walk struct {
	Stride float64 `codec:",min=0"`
	// FailAt is a tick at which the game panics.
	FailAt int64
}

var (
	distanceType = ecs.Define("Distance", codec.Double)
	walkSettings = world.DefineSettings(codec.Derive(walk{Stride: 1}))
)

// newConfig returns a sweep of 12 runs of a random walk. Its game calls began at the first tick of each.
func newConfig(t testing.TB, began func()) Config {
	t.Helper()
	step := func(e world.Entity) {
		settings := walkSettings.In(e.World())
		if e.Now() == settings.FailAt {
			panic("=tripped")
		}
		*world.Get(e, distanceType) += settings.Stride * e.Rand().Float64()
		if e.Now() == 1 && began != nil {
			began()
		}
	}
	game, err := world.NewGame(world.Plugin{
		Name: "walk", Components: []ecs.Component{distanceType},
		Parts: []world.Part{
			walkSettings, world.System{Name: "walk", Query: ecs.All(distanceType), Each: step},
			world.DefineFigure("Distance", distanceType, func(d *float64) float64 { return *d }),
		},
	})
	path := filepath.Join(t.TempDir(), "world.json")
	must(t, err, os.WriteFile(path, []byte(`{"Name": "w", "Entities": [{"Components": {"Distance": 0}}]}`), 0o600))
	return Config{
		Game: game, File: path, Vary: []string{"walk.Stride=0.5:1.5:0.5"}, Seeds: "1..4", Ticks: 20, Every: 1,
		Until: "Distance.Max > 3", Workers: 2, Log: slog.New(slog.DiscardHandler),
	}
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func newTables(t testing.TB, ending string) Tables {
	dir := t.TempDir()
	return Tables{Out: filepath.Join(dir, "out"+ending), Stats: filepath.Join(dir, "stats"+ending)}
}

func run(ctx context.Context, config Config, to Tables) (Summary, error) {
	s, err := New(config)
	if err != nil {
		return Summary{}, err
	}
	return s.Run(ctx, to)
}

func mustRun(t testing.TB, config Config, to Tables) Summary {
	t.Helper()
	summary, err := run(t.Context(), config, to)
	must(t, err)
	return summary
}

func (to Tables) content(t *testing.T) string {
	t.Helper()
	out, errOut := os.ReadFile(to.Out)
	stats, errStats := os.ReadFile(to.Stats)
	must(t, errOut, errStats)
	return string(out) + string(stats)
}

func readRows(t *testing.T, path string) [][]string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(content))).ReadAll()
	must(t, err)
	return rows
}

func TestValuesAreCountedInDecimalsAndTyped(t *testing.T) {
	for list, want := range map[string]axis{
		"0.55:0.63:0.04":      {values: []string{"0.55", "0.59", "0.63"}, kind: tabular.Decimal},
		"0.1:0.3:.1":          {values: []string{"0.1", "0.2", "0.3"}, kind: tabular.Decimal},
		"1e-5:2.5e-5:1e-5":    {values: []string{"0.00001", "0.00002"}, kind: tabular.Decimal},
		"1:-1:-1, 10":         {values: []string{"1", "0", "-1", "10"}, kind: tabular.Int},
		"true,false":          {values: []string{"true", "false"}, kind: tabular.Bool},
		`007,"a,\"b",Inf`:     {values: []string{"007", `"a,\"b"`, "Inf"}, kind: tabular.Text},
		`[1,2],{"X":1,"Z":2}`: {values: []string{"[1,2]", `{"X":1,"Z":2}`}, kind: tabular.Text},
	} {
		got, err := parseAxis("a.B=" + list)
		if err != nil || !slices.Equal(got.values, want.values) || got.kind != want.kind {
			t.Errorf("%s gives %+v, %v", list, got, err)
		}
	}
}

func TestBadInputIsRefusedBeforeAnythingRuns(t *testing.T) {
	vary := func(flags ...string) func(*Config) { return func(c *Config) { c.Vary = flags } }
	seeds := func(text string) func(*Config) { return func(c *Config) { c.Seeds = text } }
	for want, change := range map[string]func(*Config){
		`did you mean "Stride"`:                 vary("walk.Strid=1,2"),
		"--vary walk.Stride=-1: Settings.walk.": vary("walk.Stride=1,2,-1"),
		"must have the form":                    vary("Stride=1"),
		`from:to:step, or text in quotes`:       vary("walk.Stride=1..5"),
		`in quotes, as "0.1:0.5"`:               vary("walk.Stride=0.1:0.5"),
		"the step is 0":                         vary("walk.Stride=0:1:0"),
		"never gets from 1 to 0":                vary("walk.Stride=1:0:0.5"),
		"a value is missing":                    vary("walk.Stride=1,,2"),
		"0.50 is given twice":                   vary("walk.Stride=0.5,0.50"),
		"varied twice":                          vary("walk.Stride=1", "WALK.stride=2"),
		"too many values":                       vary("walk.Stride=0:1:1e-99"),
		"4004000 runs, and the limit is":        vary("walk.Stride=0:1:0.001", "walk.FailAt=1:1000:1"),
		"ends before it begins":                 seeds("5..1"),
		"a range such as":                       seeds("1-5"),
		"that is too many: the limit":           seeds("-9223372036854775808..9223372036854775807"),
		"would have no effect":                  func(c *Config) { c.Set = []string{"walk.Stride=2"} },
		`did you mean "Distance.Max"`:           func(c *Config) { c.Until = "Distanc.Max > 1" },
	} {
		config := newConfig(t, func() { t.Errorf("%s: a run began", want) })
		change(&config)
		if _, err := New(config); !jsonfile.IsBadInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestFailedRunIsARowAndTheTicksEndOnEachOutcome(t *testing.T) {
	config, to := newConfig(t, nil), newTables(t, ".csv")
	config.Vary, config.Every = []string{"walk.FailAt=0,2", "walk.Stride=0.5,1"}, 3
	if got := mustRun(t, config, to); got != (Summary{Runs: 16, Ran: 16, Failed: 8}) {
		t.Errorf("%+v", got)
	}
	rows, ticks := readRows(t, to.Out), readRows(t, to.Stats)
	const header = "walk.FailAt walk.Stride Seed Tick Hash Distance.Count Distance.Sum Distance.Min Distance.Max " +
		"Distance.Mean Error"
	if strings.Join(rows[0], " ") != header || len(rows) != 17 {
		t.Fatal(rows)
	}
	for i, row := range rows[1:] {
		hash, failure := row[4], row[10]
		switch {
		case !slices.Equal(row[:3], []string{fmt.Sprint(i / 8 * 2), []string{"0.5", "1"}[i/4%2], fmt.Sprint(1 + i%4)}):
			t.Errorf("row %d is out of order: %q", i, row)
		case i >= 8 && (hash != "" || row[3] != "2" || !strings.Contains(failure, "=tripped")):
			t.Errorf("a failed run gives %q", row)
		case i < 8 && (len(hash) != 32 || failure != "" || !slices.ContainsFunc(ticks, func(tick []string) bool {
			return slices.Equal(tick, slices.Concat(row[:4], row[5:10]))
		})):
			t.Errorf("%q is wrong, or is not among the ticks", row)
		}
	}
	if again := mustRun(t, config, to); again != (Summary{Runs: 16, Failed: 8}) {
		t.Errorf("started again: %+v", again)
	}
}

func TestInterruptedSweepDoesOnlyWhatIsMissing(t *testing.T) {
	for _, ending := range []string{".csv", ".parquet"} {
		whole, resumed := newTables(t, ending), newTables(t, ending)
		mustRun(t, newConfig(t, nil), whole)
		ctx, interrupt := context.WithCancel(t.Context())
		var begun atomic.Int32
		config := newConfig(t, func() {
			if begun.Add(1) == 6 {
				interrupt()
			}
		})
		config.Workers = 1
		if _, err := run(ctx, config, resumed); err == nil {
			t.Fatal("the sweep was not interrupted")
		}
		other := config
		other.Ticks++
		if _, err := run(t.Context(), other, resumed); !strings.Contains(fmt.Sprint(err), "differ in: --ticks)") {
			t.Errorf("another sweep on the same journal: %v", err)
		}
		if got := mustRun(t, config, resumed); got.Ran != 7 || resumed.content(t) != whole.content(t) {
			t.Errorf("%s: %+v, or other bytes", ending, got)
		}
		if _, err := os.Stat(resumed.journal()); err == nil {
			t.Error("the journal was left behind")
		}
	}
}

func TestResultOfAnotherSweepIsNeverOverwritten(t *testing.T) {
	for _, ending := range []string{".csv", ".parquet"} {
		config, to := newConfig(t, nil), newTables(t, ending)
		mustRun(t, config, to)
		want, stranger := to.content(t), filepath.Join(t.TempDir(), "mine"+ending)
		must(t, os.WriteFile(stranger, []byte("notes"), 0o600))
		config.Seeds = "1..5"
		for cause, tables := range map[string]Tables{
			"out" + ending + ": is from another sweep (they differ in: --seeds)": to,
			"stats" + ending + ": is from another sweep":                         {Out: stranger + "2", Stats: to.Stats},
			"is not known to be from this sweep":                                 {Out: stranger},
		} {
			_, err := run(t.Context(), config, tables)
			if !jsonfile.IsBadInput(err) || !strings.Contains(err.Error(), cause) {
				t.Errorf("want %q, got %v", cause, err)
			}
		}
		if to.content(t) != want {
			t.Error("the tables have changed")
		}
	}
}

func TestSharedSweepOutlastsARestartOfNATSAndGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	server, alone := testrig.StartNATS(t), newTables(t, ".parquet")
	var begun atomic.Int32
	reached, restarted := make(chan struct{}), make(chan struct{})
	config := newConfig(t, func() {
		if begun.Add(1) == 50 {
			close(reached)
			<-restarted
		}
	})
	config.Seeds = "1..400" // more than is queued at once
	var processes sync.WaitGroup
	tables := []Tables{newTables(t, ".parquet"), newTables(t, ".parquet"), {}}
	share := func(to Tables) (Summary, error) {
		conn, err := cluster.ConnectNATS(t.Context(), server.URL, nil)
		if err != nil {
			return Summary{}, err
		}
		defer conn.Close()
		s, err := New(config)
		if err != nil {
			return Summary{}, err
		}
		return s.Share(t.Context(), conn, to)
	}
	for _, to := range tables {
		processes.Go(func() {
			if _, err := share(to); err != nil {
				t.Error(err)
			}
		})
	}
	<-reached
	server.Restart()
	close(restarted)
	processes.Wait()
	late := newTables(t, ".parquet")
	if got, err := share(late); got != (Summary{Runs: 1200}) || err != nil {
		t.Errorf("a process that comes late: %+v, %v", got, err)
	}
	mustRun(t, config, alone)
	for i, to := range append(tables[:2], late) {
		if to.content(t) != alone.content(t) {
			t.Errorf("process %d wrote other bytes than one alone", i)
		}
	}
}

func TestEachRunIsQueuedOnceHoweverManyProcessesTry(t *testing.T) {
	const runs = 3000
	conn, err := nats.Connect(testrig.StartNATS(t).URL)
	must(t, err)
	defer conn.Close()
	var done [runs]atomic.Int32
	var processes sync.WaitGroup
	for range 4 {
		q, err := openQueue(t.Context(), conn, "test", runs)
		must(t, err)
		processes.Go(func() {
			err := q.drain(t.Context(), 2, func(int64) {}, func(_ context.Context, run int) error {
				done[run].Add(1)
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	processes.Wait()
	for run := range done {
		if times := done[run].Load(); times != 1 {
			t.Fatalf("run %d was done %d times", run, times)
		}
	}
}

func TestSweepKeepsNoRunOfATableThatChanged(t *testing.T) {
	conn, err := nats.Connect(testrig.StartNATS(t).URL)
	must(t, err)
	defer conn.Close()
	config, to, alone := newConfig(t, nil), newTables(t, ".csv"), newTables(t, ".csv")
	fill := func(distance string) error {
		return os.WriteFile(filepath.Join(filepath.Dir(config.File), "w.csv"), []byte("id,d\na,"+distance+"\n"), 0o600)
	}
	const file = `{"Name": "w", "Tables": [{"File": "w.csv", "Id": "id", "Columns": {"d": "Distance"}}]}`
	must(t, fill("0"), os.WriteFile(config.File, []byte(file), 0o600))
	share := func(distance string) error {
		s, err := New(config)
		if must(t, err); distance != "0" {
			must(t, fill(distance))
		}
		_, err = s.Share(t.Context(), conn, to)
		return err
	}
	if err := share("10"); !errors.Is(err, errInputsChanged) {
		t.Fatalf("the table changed, and the sweep gave %v", err)
	}
	must(t, fill("0"), share("0"))
	if mustRun(t, config, alone); to.content(t) != alone.content(t) {
		t.Error("with the table put back, the sweep has runs of the changed one")
	}
}

func TestOnlyOtherSweepsThatFinishedLongAgoArePruned(t *testing.T) {
	ctx := t.Context()
	conn, err := nats.Connect(testrig.StartNATS(t).URL)
	must(t, err)
	defer conn.Close()
	var q *queue
	for _, name := range []string{"finished", "going", "own"} {
		q, err = openQueue(ctx, conn, name, 1)
		must(t, err)
		must(t, q.put(ctx, key{}, []byte("outcome")))
		if name == "going" {
			q.extend(0)
		} else {
			must(t, q.drain(ctx, 1, func(int64) {}, func(context.Context, int) error { return nil }))
		}
	}
	left := func(before time.Time) (names []string) {
		must(t, q.prune(ctx, before))
		for name := range q.js.StreamNames(ctx).Name() {
			names = append(names, name)
		}
		return names
	}
	if got := left(time.Now().Add(-retention)); len(got) != 6 {
		t.Errorf("a recent sweep has gone: %q", got)
	}
	if got := left(time.Now().Add(time.Hour)); len(got) != 4 || strings.Contains(fmt.Sprint(got), "finished") {
		t.Errorf("left: %q", got)
	}
}

// BenchmarkSmallRuns sweeps 100 entities for 100 ticks, on all cores. Its heap should not grow with -benchtime.
func BenchmarkSmallRuns(b *testing.B) {
	config := newConfig(b, nil)
	must(b, os.WriteFile(config.File, []byte(`{"Name": "w", "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 64, "MaxZ": 64},
		"Spawns": [{"Count": 100, "Components": {"Distance": 0}}]}`), 0o600))
	config.Vary, config.Seeds, config.Until, config.Ticks, config.Every = nil, fmt.Sprint("1..", b.N), "", 100, 0
	config.Workers = runtime.GOMAXPROCS(0)
	s, err := New(config)
	must(b, err)
	var memory runtime.MemStats
	s.Progress = func(done int64) {
		if done == s.Runs() {
			runtime.GC()
			runtime.ReadMemStats(&memory)
		}
	}
	b.ResetTimer()
	_, err = s.Run(b.Context(), Tables{Out: newTables(b, ".csv").Out})
	must(b, err)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "runs/s")
	b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MiB")
}
