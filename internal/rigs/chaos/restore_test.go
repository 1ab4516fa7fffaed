//go:build chaos && unix

package chaos

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// startEmbedded returns a cluster that is one process, and the folder with its storage and its archive.
func startEmbedded(t *testing.T, file []byte) (*cluster, string) {
	data, listen := t.TempDir(), testrig.Address(testrig.FreePort(t))
	world := filepath.Join(t.TempDir(), "world.json")
	if err := os.WriteFile(world, file, 0o600); err != nil {
		t.Fatal(err)
	}
	n := &node{url: "http://" + listen, args: []string{"serve", world, "--listen", listen, "--data", data, "--nodes", "2"}}
	c := &cluster{t: t, binary: build(t), nodes: []*node{n}}
	c.start(n)
	c.awaitReady()
	return c, data
}

// state returns what verify says of a stopped cluster's storage.
func (c *cluster) state(storage ...string) (report string, halfway bool) {
	out, _ := exec.Command(c.binary, append([]string{"verify", "--json"}, storage...)...).CombinedOutput()
	return string(out), bytes.Contains(out, []byte("in the middle"))
}

func isWhole(report string) bool {
	return strings.Contains(report, fmt.Sprintf(`"Entities":%d,`, traders)) && strings.Contains(report, `"Problems":[]`)
}

func TestEmbeddedRewindThatIsKilledEndsInTheOldStateOrTheNew(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	c, data := startEmbedded(t, torus(random))
	n, xp := c.nodes[0], func(i int) string { return "/v1/entities/" + uuidOf(i) + "/meta/xp" }
	// The delay follows how long a rewind takes on this machine, so that some kills come in its middle.
	for cut, delay := 0, 10*time.Millisecond; cut < 3**rounds; {
		c.insist(http.MethodPut, xp(0), "1")
		c.insist(http.MethodPut, xp(1), "1")
		body := c.keptInstant(n)
		c.insist(http.MethodPut, xp(0), "2")
		c.insist(http.MethodPut, xp(1), "2")
		go askRewind(n, body, "")
		for !strings.Contains(n.Output(), "rewinding the cluster") && !n.Exited() {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Duration(random.Int64N(int64(2 * delay))))
		n.Kill()
		report, halfway := c.state("--data", data)
		if !halfway && !isWhole(report) {
			t.Fatalf("storage has %s", report)
		}
		c.start(n)
		c.awaitReady()
		switch got := string(c.insist(http.MethodGet, xp(0), "")) + string(c.insist(http.MethodGet, xp(1), "")); {
		case got == "1\n1\n" && halfway:
			cut, delay = cut+1, delay*3/2
		case got == "1\n1\n":
			delay /= 2
		case got == "2\n2\n" && !halfway:
			delay *= 2
		default:
			t.Fatalf("the values are %q, after a kill in the middle: %t", got, halfway)
		}
	}
	c.audit("--data", data)
}

func TestRestoreThatIsKilledLeavesNothingOrEverything(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	c, data := startEmbedded(t, torus(random))
	c.keptInstant(c.nodes[0])
	c.signal(c.nodes[0].Process, syscall.SIGTERM)
	testrig.Until(t, "the node to stop", c.nodes[0].Exited)
	onRedis := func(url string) func() []string {
		return func() []string { return []string{"--redis", url, "--cluster", fmt.Sprint("copy", random.Uint32())} }
	}
	for name, fresh := range map[string]func() []string{
		"file":  func() []string { return []string{"--data", t.TempDir()} },
		"redis": onRedis(testrig.StartRedis(t).URL), "redis cluster": onRedis(testrig.StartRedisCluster(t).URL),
	} {
		kills := 0
		for cut, delay := 0, 100*time.Millisecond; cut < 3**rounds; kills++ {
			storage := fresh()
			args := append([]string{"restore", "--archive", filepath.Join(data, "archive")}, storage...)
			restore := testrig.Start(t, exec.Command(c.binary, args...))
			time.Sleep(delay/2 + time.Duration(random.Int64N(int64(delay))))
			restore.Kill()
			switch report, halfway := c.state(storage...); {
			case isWhole(report):
				delay = delay * 4 / 5
				continue
			case halfway:
				cut++
			default:
				delay = delay * 5 / 4
			}
			// This is refused unless the storage was empty, or known to be half filled.
			out, err := exec.Command(c.binary, args...).CombinedOutput()
			if report, _ := c.state(storage...); err != nil || !isWhole(report) {
				t.Fatalf("%s: the second restore said %s (%v), and storage has %s", name, out, err, report)
			}
		}
		t.Logf("%s: %d kills, %d of them in the middle", name, kills, 3**rounds)
	}
}
