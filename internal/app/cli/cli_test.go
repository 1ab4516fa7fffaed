package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

var testGame = []world.Plugin{motion.Plugin, trade.Plugin, flock.Plugin}

// childVariable turns the test binary into the program, with as many of the test game's plugins as it has characters.
const childVariable = "CLI_TEST_PLUGINS"

func TestMain(m *testing.M) {
	if plugins := os.Getenv(childVariable); plugins != "" {
		os.Exit(Main(os.Args, os.Stdout, os.Stderr, testGame[:len(plugins)]))
	}
	if os.Getenv(storedVariable) != "" {
		os.Exit(Main(os.Args, os.Stdout, os.Stderr, storedGame))
	}
	os.Exit(m.Run())
}

type outcome struct {
	status         int
	stdout, stderr string
}

// call runs a command line in this process.
func call(args ...string) outcome {
	var stdout, stderr strings.Builder
	status := Main(append([]string{"worldmesh"}, args...), &stdout, &stderr, testGame)
	return outcome{status, stdout.String(), stderr.String()}
}

// mustCall returns the output of a command line that has to succeed.
func mustCall(t *testing.T, args ...string) string {
	t.Helper()
	got := call(args...)
	if got.status != exitDone {
		t.Fatalf("%q: %+v", args, got)
	}
	return got.stdout
}

// child is the program in a process of its own.
type child struct {
	*testrig.Process
	command *exec.Cmd
}

func startChild(t *testing.T, plugins int, args ...string) child {
	t.Helper()
	command := exec.Command(os.Args[0], args...)
	command.Env = append(os.Environ(), childVariable+"="+strings.Repeat("x", plugins))
	return child{testrig.Start(t, command), command}
}

// expect waits for the process to end with a status, having printed some text.
func (c child) expect(t *testing.T, status int, text string) {
	t.Helper()
	testrig.Until(t, "a process to exit", c.Exited)
	if got := c.command.ProcessState.ExitCode(); got != status || !strings.Contains(c.Output(), text) {
		t.Errorf("want status %d and %q, got %d and:\n%s", status, text, got, c.Output())
	}
}

func writeFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "world.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryCommandHasAnExampleAndEveryFlagAVariable(t *testing.T) {
	for _, command := range kong.Must(&commands{}, kong.Vars{"version": ""}).Model.Children {
		help := mustCall(t, command.Name, "--help")
		if !strings.Contains(help, "  worldmesh "+command.Name) || !strings.Contains(help, "Example") ||
			help != mustCall(t, "help", command.Name) {
			t.Errorf("the help of %s is:\n%s", command.Name, help)
		}
		for _, flag := range command.Flags {
			if name := "$WORLDMESH_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_")); !flag.Hidden &&
				!strings.Contains(help, name) {
				t.Errorf("the help of %s does not have %s", command.Name, name)
			}
		}
	}
}

func TestExamplesNameTheGamesOwnBinary(t *testing.T) {
	var help strings.Builder
	Main([]string{filepath.Join("bin", "chess.exe"), "serve", "--help"}, &help, &help, testGame)
	got := help.String()
	if !strings.Contains(got, "  chess serve --nodes 3") || strings.Contains(got, "worldmesh serve") {
		t.Error(got)
	}
}

func TestManualHasEveryFlag(t *testing.T) {
	var manual string
	pages, _ := filepath.Glob("../../../docs/*/*.md")
	for _, page := range pages {
		manual += readFile(t, page)
	}
	for _, command := range kong.Must(&commands{}, kong.Vars{"version": ""}).Model.Children {
		for _, flag := range command.Flags {
			if !regexp.MustCompile("--" + flag.Name + "[` ]").MatchString(manual) {
				t.Errorf("the manual lacks %s --%s", command.Name, flag.Name)
			}
		}
	}
}

func TestFlagBeatsItsVariable(t *testing.T) {
	t.Setenv("WORLDMESH_TICKS", "7")
	path := writeFile(t, `{"Name": "w"}`)
	if got := mustCall(t, "run", path) + mustCall(t, "run", path, "--ticks", "2"); !strings.HasPrefix(got, "tick 7:") ||
		!strings.Contains(got, "tick 2:") {
		t.Error(got)
	}
}

func TestBadUsageIsOneLineWithStatusTwo(t *testing.T) {
	path := writeFile(t, `{"Name": "w"}`)
	run := func(flags ...string) []string { return slices.Concat([]string{"run", path, "--ticks", "1"}, flags) }
	cluster := func(flags ...string) []string { return run(append(flags, "--nats", "nats://127.0.0.1:1")...) }
	for want, args := range map[string][]string{
		`did you mean "run"`:     {"runn"},
		`did you mean "--nodes"`: run("--node", "2"),
		`did you mean "--seed"`:  run("-seed=2"),
		"-v: a flag is a word":   {"-v"},
		"both be standard":       run("--out", "-", "--stats", "-"),
		"is read once for each":  {"run", os.DevNull, "--ticks", "1", "--check-cuts"},
		"missing flags: --ticks": {"run", path},
		"--ticks must be":        run("--ticks=-1"),
		"--nodes must be":        run("--nodes", "0"),
		"--region-chunks must":   run("--region-chunks", "0"),
		"--every needs":          run("--every", "5"),
		"the same file":          run("--out", path),
		"nowhere":                run("--out", filepath.Join(t.TempDir(), "nowhere", "out")),
		"not an export":          run("--resume", writeFile(t, `{}`)),
		"Cohesion":               run("--set", "flock.Cohesio=1"),
		"gone.json":              {"run", "gone.json", "--ticks", "1"},
		"beyond loopback":        cluster("--mesh-listen", "0.0.0.0:0"),
		"a host and a port":      cluster("--mesh-listen", "7400"),
		"needs all of":           cluster("--mesh-cert", path),
	} {
		got := call(args...)
		if got.status != exitUsage || got.stdout != "" || !strings.Contains(got.stderr, want) ||
			strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%q: want %q, got %+v", args, want, got)
		}
	}
}

func TestSecretFileReadsAlikeHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{"ab\n", "\ufeffab\r\n", "\xff\xfea\x00b\x00\r\x00\n\x00"} {
		if got, err := secret("redis", "", writeFile(t, content)); got != "ab" {
			t.Errorf("%q gives %q, %v", content, got, err)
		}
	}
}

func TestVersionNamesFormatsAndPlugins(t *testing.T) {
	_, table, _ := strings.Cut(readFile(t, "../../../docs/reference/guarantees.md"), "## Format versions")
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| (\\d+)").FindAllStringSubmatch(table, -1) {
		listed = append(listed, row[1]+" "+row[2])
	}
	want := "\nformats: " + strings.Join(listed, ", ") + "\nplugins: flock, motion, trade\n"
	if got := mustCall(t, "version"); !strings.HasSuffix(got, want) {
		t.Errorf("the manual has:%sand the program:\n%s", want, got)
	}
	if got := mustCall(t, "version", "--json"); !strings.Contains(got, `"Export":1,"Wire":2,"Record":2,"World":1,`) {
		t.Error(got)
	}
}
