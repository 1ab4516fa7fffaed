package cli

import (
	"log/slog"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// parsed returns what a command line asks for and the flags that it is warned of, and runs nothing.
func parsed(t *testing.T, line string) (flags *commands, ignored string) {
	t.Helper()
	var log strings.Builder
	flags = &commands{}
	command, err := parse(flags, "worldmesh", strings.Fields(line), &app{stdout: &log, stderr: &log})
	if command == nil {
		t.Fatalf("%s: %v", line, err)
	}
	warnOfIgnoredFlags(command, slog.New(slog.NewTextHandler(&log, nil)))
	var names []string
	for _, warning := range regexp.MustCompile(`--(\S+) has no effect`).FindAllStringSubmatch(log.String(), -1) {
		names = append(names, warning[1])
	}
	return flags, strings.Join(names, " ")
}

func TestFlagsThatAModeIgnoresAreWarnedOfOnce(t *testing.T) {
	const run, tls = "run w.json --ticks 1 ", " --mesh-cert c --mesh-key k --mesh-ca a"
	player, prefab := writeFile(t, `{"Components": {}}`), writeFile(t, `{"version": 8}`)
	for _, c := range [][2]string{
		{run + "--nodes 2", ""},
		{run + "--nodes 2 --mesh-listen :1 --mesh-listen :2 --mesh-advertise h", "mesh-listen mesh-advertise"},
		{run + "--run-id default --join-timeout 1s" + tls, "run-id join-timeout mesh-cert mesh-key mesh-ca"},
		{run + "--nats n --nodes 2 --run-id x --mesh-listen :1 --mesh-trusted", ""},
		{run + "--nats n --nodes 2 --mesh-trusted" + tls, "mesh-trusted"},
		{run + "--nats n --mesh-listen localhost:1", "mesh-listen"},
		{run + "--components Velocity", "components"},
		{run + "--components Velocity --record r", ""},
		{"serve --nodes 3", ""},
		{"serve --cluster c --mesh-listen :1 --max-per-address 1", "max-per-address cluster mesh-listen"},
		{"serve --cluster c --mesh-listen :1 --max-per-address 1 --listen :1 --nats-file n" + tls, ""},
		{"verify --cluster c", "cluster"},
		{"verify --cluster c --redis r", ""},
		{"status --json --regions", "regions"},
		{"import --replace --world w --at 1,2,3 " + player, "world at"},
		{"import --replace --world w --at 1,2,3 " + prefab, "replace"},
		{"import --replace --world w --at 1,2,3 " + prefab + " " + player, ""},
	} {
		if _, ignored := parsed(t, c[0]); ignored != c[1] {
			t.Errorf("%s: warned of %q, want %q", c[0], ignored, c[1])
		}
	}
	t.Setenv("WORLDMESH_MESH_LISTEN", "127.0.0.1:0")
	got := call("run", writeFile(t, `{"Name": "w"}`), "--ticks", "1", "--nodes", "2")
	if got.status != exitDone || strings.Count(got.stderr, "--mesh-listen has no effect without --nats") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestFlagsMayStandAmongAListOfArguments(t *testing.T) {
	flags, _ := parsed(t, "--log-level warn serve a.json --data d b.json --allow-guests c.json --nodes=2 -- --e.json")
	if s := flags.Serve; !slices.Equal(s.Worlds, []string{"a.json", "b.json", "c.json", "--e.json"}) ||
		s.Storage.Data != "d" || s.Nodes != 2 || !s.Players.AllowGuests || flags.LogLevel != slog.LevelWarn {
		t.Errorf("got %+v", s)
	}
	flags, _ = parsed(t, "import a --at -1,2,3 serve --replace c")
	if i := flags.Import; !slices.Equal(i.Files, []string{"a", "serve", "c"}) || i.At != "-1,2,3" || !i.Replace {
		t.Errorf("got %+v", i)
	}
	for line, cause := range map[string]string{
		"serve a b --data": "--data", "serve a --dta d b": "unknown flag --dta", "run a --ticks 1 b": "unexpected",
	} {
		if got := call(strings.Fields(line)...); got.status != exitUsage || !strings.Contains(got.stderr, cause) {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestBallastTakesNothingFromTheMemoryLimit(t *testing.T) {
	const limit = 1 << 30
	t.Setenv("GOGC", "")
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(limit))
	undo := tuneCollector()
	during := debug.SetMemoryLimit(-1)
	if undo(); during != limit+ballastSize || debug.SetMemoryLimit(-1) != limit {
		t.Errorf("the limit was %d during a run, and %d after", during, debug.SetMemoryLimit(-1))
	}
}
