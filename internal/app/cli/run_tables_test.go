package cli

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/app/optional"
	"github.com/worldmesh/worldmesh/internal/app/results"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	_ "github.com/worldmesh/worldmesh/with/parquet"
)

// readTable returns the rows of a CSV file, each by the names in its header.
func readTable(t *testing.T, path string) (rows []map[string]string) {
	t.Helper()
	lines, err := csv.NewReader(strings.NewReader(readFile(t, path))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range line {
			row[lines[0][i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

func TestUntilStopsAtTheFirstTickThatHoldsOnAnyCut(t *testing.T) {
	path, stats := writeFile(t, market), filepath.Join(t.TempDir(), "stats.csv")
	mustCall(t, "run", path, "--ticks", "200", "--stats", stats)
	first := slices.IndexFunc(readTable(t, stats), func(row map[string]string) bool {
		most, _ := strconv.ParseFloat(row["Coins.Max"], 64)
		return most >= 5
	})
	if first < 1 {
		t.Fatalf("the condition first holds at tick %d", first)
	}
	want := readFile(t, exported(t, path, first))
	for _, nodes := range []string{"1", "3"} {
		if readFile(t, exported(t, path, 200, "--until", "coins.max >= 5", "--nodes", nodes)) != want {
			t.Errorf("on %s nodes the run does not end as one of %d ticks does", nodes, first)
		}
	}
	if got := mustCall(t, "run", path, "--ticks", "3", "--until", "Tick > 5"); !strings.HasPrefix(got, "tick 3:") {
		t.Errorf("--ticks is no limit: %s", got)
	}
	got := call("run", path, "--ticks", "3", "--until", "Coins.Sum > 0")
	if !strings.HasPrefix(got.stdout, "tick 0:") || !strings.Contains(got.stderr, "held at the start") {
		t.Errorf("%+v", got)
	}
}

func TestRecordHasTheTickAtWhichUntilEndsTheRun(t *testing.T) {
	path, dir := writeFile(t, market), t.TempDir()
	for name, last := range map[string]string{"record.csv": "\n7,", "record.jsonl": `{"Tick":7,`} {
		record := filepath.Join(dir, name)
		count := func(flags ...string) int {
			mustCall(t, append([]string{"run", path, "--record", record, "--nodes", "2"}, flags...)...)
			return strings.Count(readFile(t, record), last)
		}
		want := count("--ticks", "7", "--every", "7")
		if got := count("--ticks", "99", "--every", "5", "--until", "Tick == 7"); got != want || want == 0 {
			t.Errorf("%s has %d rows of the last tick, want %d", name, got, want)
		}
		if got := count("--ticks", "7", "--every", "5"); got != 0 {
			t.Errorf("without --until, %s has %d rows of a tick that is no multiple of --every", name, got)
		}
	}
}

func TestExportNamedLikeATableGetsAWarning(t *testing.T) {
	got := call("run", writeFile(t, market), "--ticks", "0", "--out", filepath.Join(t.TempDir(), "final.csv"))
	if got.status != 0 || !strings.Contains(got.stderr, "for a table, use --stats or --record") {
		t.Errorf("%+v", got)
	}
}

func TestCheckOfCutsSaysWhenNoBorderCrossesTheWorld(t *testing.T) {
	for bounds, warns := range map[string]bool{
		`"MaxX": 32, "MaxZ": 10`: true, `"MaxX": 33, "MaxZ": 10`: false, `"MinZ": -5, "MaxX": 5, "MaxZ": 5`: false,
	} {
		got := call("run", writeFile(t, `{"Name": "small", "Bounds": {`+bounds+`}}`), "--ticks", "2", "--check-cuts")
		if got.status != 0 || strings.Contains(got.stderr, "no border") != warns {
			t.Errorf("%s: %+v", bounds, got)
		}
	}
}

func TestRecordedTableAgreesWithTheExportOnAnyCut(t *testing.T) {
	// The second crowd has no wallets.
	path := writeFile(t, strings.Replace(market, `}}}]`, `}}}, {"Count": 3000, "Speed": 0.1}]`, 1))
	record := func(flags ...string) (table, export string) {
		table = filepath.Join(t.TempDir(), "record.csv")
		flags = append(flags, "--record", table, "--every", "5", "--fields", "wallet.coins,Transform.Position")
		return table, exported(t, path, 10, flags...)
	}
	table, export := record("--region-chunks", "16")
	if other, _ := record("--region-chunks", "1", "--nodes", "3"); readFile(t, other) != readFile(t, table) {
		t.Error("another cut records other bytes")
	}
	var want []string
	for line := range strings.Lines(readFile(t, export)) {
		var entity struct {
			UUID       string
			Components struct {
				Wallet    struct{ Coins json.Number }
				Transform struct{ Position struct{ X float64 } }
			}
		}
		if err := json.Unmarshal([]byte(line), &entity); err == nil && entity.UUID != "" {
			c := entity.Components
			want = append(want, fmt.Sprint("10 ", entity.UUID, " ", c.Wallet.Coins, " ", c.Transform.Position.X))
		}
	}
	var got []string
	for _, row := range readTable(t, table) {
		cells := []string{row["Tick"], row["UUID"], row["Wallet.Coins"], row["Transform.Position.X"]}
		got = append(got, strings.Join(cells, " "))
	}
	if len(got) != 3*3100 || !slices.Equal(got[2*3100:], want) {
		t.Errorf("%d rows, which end\n%q\nand not\n%q", len(got), got[len(got)-3:], want[len(want)-3:])
	}
}

func TestRecordNamesThoseThatHaveNames(t *testing.T) {
	path := writeFile(t, `{"Name": "w", "Entities": [
		{"Components": {"Wallet": {"Coins": 1}}},
		{"Components": {"Wallet": {"Coins": 2}, "world.Name": "007"}},
		{"Components": {"Wallet": {"Coins": 3}, "Boid": {}}},
		{"Components": {"Wallet": {"Coins": 4}, "Boid": {}, "world.Name": "=Ann"}}]}`)
	for _, nodes := range []string{"1", "3"} {
		table := filepath.Join(t.TempDir(), "record.csv")
		mustCall(t, "run", path, "--ticks", "0", "--nodes", nodes, "--record", table, "--fields", "Wallet.Coins")
		var got []string
		for _, row := range readTable(t, table) {
			got = append(got, row["Wallet.Coins"]+row["Name"])
		}
		if slices.Sort(got); !slices.Equal(got, []string{"1", "2007", "3", "4'=Ann"}) {
			t.Errorf("on %s nodes: %q", nodes, got)
		}
	}
}

func TestProcessesEachRecordTheirOwnFields(t *testing.T) {
	path, dir, nats := writeFile(t, market), t.TempDir(), testrig.StartNATS(t)
	flags := func(name, fields string) []string {
		return []string{
			"run", path, "--ticks", "99", "--until", "Tick == 6",
			"--record", filepath.Join(dir, name+fields+".csv"), "--fields", fields,
		}
	}
	var children []child
	for _, fields := range []string{"Wallet", "Boid"} {
		mustCall(t, flags("alone", fields)...)
		children = append(children,
			startChild(t, 3, append(flags("shared", fields), "--nodes", "2", "--nats", nats.URL)...))
	}
	for i, fields := range []string{"Wallet.csv", "Boid.csv"} {
		children[i].expect(t, exitDone, "tick 6:")
		if readFile(t, filepath.Join(dir, "shared"+fields)) != readFile(t, filepath.Join(dir, "alone"+fields)) {
			t.Errorf("%s differs from the record of one process", fields)
		}
	}
}

func TestEveryResultRecordsItsOriginAndAResumeWarnsOfOtherSettings(t *testing.T) {
	path, dir := writeFile(t, market), t.TempDir()
	stats, record := filepath.Join(dir, "stats.csv"), filepath.Join(dir, "record.parquet")
	set := []string{"--seed", "77", "--set", "flock.Cohesion=0.5"}
	out := exported(t, path, 2, append(set, "--stats", stats, "--record", record)...)
	header, _, _ := strings.Cut(readFile(t, out), "\n")
	origins := [][]byte{[]byte(header)}
	for _, result := range []string{stats, record} {
		origin, err := results.ReadOrigin(result)
		if origins = append(origins, origin); err != nil {
			t.Fatal(err)
		}
	}
	for _, text := range origins {
		var origin struct {
			Build    string
			Seed     int
			Settings struct{ Flock map[string]float64 }
		}
		if err := json.Unmarshal(text, &origin); err != nil || origin.Build == "" || origin.Seed != 77 ||
			origin.Settings.Flock["Cohesion"] != 0.5 || len(origin.Settings.Flock) < 2 {
			t.Errorf("%s: %v", text, err)
		}
	}
	resume := []string{"run", path, "--ticks", "1", "--resume", out}
	if got := call(append(resume, set...)...); got.status != exitDone || got.stderr != "" {
		t.Errorf("with the same settings: %+v", got)
	}
	if got := call(append(resume, "--seed", "77")...); got.status != exitDone ||
		!strings.Contains(got.stderr, "made with flock.Cohesion 0.5 and resumes with") {
		t.Errorf("with other settings: %+v", got)
	}
}

func TestMisspeltFigureOrFieldIsRefusedBeforeAnyFileIsMade(t *testing.T) {
	path, dir := writeFile(t, market), t.TempDir()
	record := filepath.Join(dir, "record.csv")
	for want, flags := range map[string][]string{
		`did you mean "Coins.Max"`:    {"--until", "Coin.Max > 1", "--record", record},
		"needs one of .Count":         {"--until", "Coins > 1"},
		"write == to compare":         {"--until", "Coins.Sum = 0"},
		"expected bool":               {"--until", "Coins.Sum"},
		`did you mean "Wallet.Coins"`: {"--record", record, "--fields", "Wallet.Coin"},
		"its component has Wallet":    {"--record", record, "--fields", "Wallet.Money"},
		"--components: no component ": {"--record", record, "--components", "Purse"},
		"--fields needs --record":     {"--fields", "Wallet"},
		"ends in .csv or .parquet":    {"--record", record + ".jsonl", "--fields", "Wallet"},
	} {
		got := call(append([]string{"run", path, "--ticks", "1", "--stats", filepath.Join(dir, "s.csv")}, flags...)...)
		if made, _ := filepath.Glob(filepath.Join(dir, "*")); got.status != exitUsage ||
			!strings.Contains(got.stderr, want) || made != nil {
			t.Errorf("%q: want %q, got %+v and %q", flags, want, got, made)
		}
	}
}

func TestAGameBuiltWithoutParquetSaysHowToGetItBeforeItRuns(t *testing.T) {
	had := optional.Parquet
	optional.Parquet = nil
	defer func() { optional.Parquet = had }()
	path, out := writeFile(t, market), filepath.Join(t.TempDir(), "out.parquet")
	table, _ := json.Marshal(writeFile(t, "PAR1"))
	for _, args := range [][]string{
		{"run", path, "--stats", out},
		{"run", path, "--record", out},
		{"sweep", path, "--out", out},
		{"run", writeFile(t, `{"Name": "w", "Tables": [{"File": `+string(table)+`, "Id": "id"}]}`)},
	} {
		if got := call(append(args, "--ticks", "1")...); got.stdout != "" || !strings.Contains(got.stderr, `worldmesh/with/parquet"`) {
			t.Errorf("%v: %+v", args, got)
		}
	}
}
