package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestInitWritesAGameOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "game")
	if out := mustCall(t, "init", dir, "--worldmesh", "../../.."); strings.Contains(out, "go mod tidy") {
		t.Errorf("a step is left to do:\n%s", out)
	}
	if got := call("init", dir); got.status != exitUsage || !strings.Contains(got.stderr, "main.go") {
		t.Errorf("the second time: %+v", got)
	}
}

func TestInitSaysWhatIsLeftWhenItCannotFetch(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("PATH", "")
	got := call("init", ".")
	if _, err := os.Stat("main.go"); err != nil || got.status != exitDone ||
		!strings.Contains(got.stdout, "go mod edit -replace") || !strings.Contains(got.stderr, "--worldmesh") {
		t.Errorf("%v, %+v", err, got)
	}
}
