package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// ports counts the TCP ports that a process listens on.
func (c child) ports(t *testing.T) (count int) {
	const listening = "0A"
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", c.command.Process.Pid))
	held := map[string]bool{}
	for _, file := range files {
		target, _ := os.Readlink(file)
		held[target] = true
	}
	for line := range strings.Lines(readFile(t, "/proc/net/tcp")) {
		if socket := strings.Fields(line); socket[3] == listening && held["socket:["+socket[9]+"]"] {
			held["socket:["+socket[9]+"]"] = false // A table that is changing may list it again.
			count++
		}
	}
	return count
}

func TestOneNodeAloneOpensNoMeshPort(t *testing.T) {
	for nodes, want := range map[string]int{"1": 0, "2": 2} {
		stats := filepath.Join(t.TempDir(), "stats.csv")
		run := startChild(t, len(testGame),
			"run", writeFile(t, herd), "--ticks", "1000000000", "--nodes", nodes, "--stats", stats)
		testrig.Until(t, "the run to begin", func() bool { _, err := os.Stat(stats); return err == nil })
		if got := run.ports(t); got != want {
			t.Errorf("a run on %s nodes has %d ports, want %d", nodes, got, want)
		}
		_ = run.Signal(os.Kill)
	}
	if got := startServer(t, "--data", t.TempDir(), writeFile(t, herd)).ports(t); got != 2 {
		t.Errorf("a server of one node has %d ports, want those of HTTP and NATS", got)
	}
}
