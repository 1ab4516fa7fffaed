//go:build sdks

package sdktest

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func game(args ...string) *exec.Cmd {
	command := exec.Command(os.Args[0], args...)
	command.Env = append(os.Environ(), gameVariable+"=1")
	return command
}

// cluster is two nodes, each a process, on real NATS and Redis.
type cluster struct {
	urls  []string
	nodes map[string]*testrig.Process
}

func startCluster(t testing.TB) *cluster {
	c, nats, redis := &cluster{nodes: map[string]*testrig.Process{}}, testrig.StartNATS(t), testrig.StartRedis(t)
	archive := "file://" + filepath.ToSlash(t.TempDir())
	for _, name := range []string{"a", "b"} {
		address := testrig.Address(testrig.FreePort(t))
		c.urls = append(c.urls, "http://"+address)
		c.nodes[name] = testrig.Start(t, game("serve", "testdata/hills.json", "--name", name, "--listen", address,
			"--mesh-listen", "127.0.0.1:0", "--nats", nats.URL, "--redis", redis.URL, "--archive", archive))
	}
	for _, url := range c.urls {
		testrig.Eventually(t, "a ready node", func() error {
			reply, err := http.Get(url + "/readyz")
			if err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK {
				return nil
			}
			return fmt.Errorf("the nodes say:\n%s\n%s", c.nodes["a"].Output(), c.nodes["b"].Output())
		})
	}
	return c
}

// distant returns a way to the first node on which everything takes 100 to 200 ms, each way.
func (c *cluster) distant(t testing.TB) string {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	proxy := toxiproxy.NewProxy(server, "far", testrig.Address(testrig.FreePort(t)), c.urls[0][len("http://"):])
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(proxy.Stop)
	for _, way := range []string{"upstream", "downstream"} {
		const delay = `{"type": "latency", "stream": %q, "attributes": {"latency": 150, "jitter": 50}}`
		if _, err := proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(delay, way))); err != nil {
			t.Fatal(err)
		}
	}
	return "http://" + proxy.Listen
}

// play has a client's program act out each story. The program is given the story's name and the servers.
func play(t *testing.T, program ...string) {
	c := startCluster(t)
	tell := func(story string, servers ...string) {
		t.Run(story, func(t *testing.T) { c.run(t, append(append(program, story), servers...)) })
	}
	tell("PlaysWithAnother", c.urls...)
	tell("PredictsThroughDelay", c.distant(t))
	tell("StopsWhenRefusedOrReplaced", c.urls...)
	tell("GoesOnAfterARewind", c.urls...)
	tell("OutlivesItsNode", c.urls...)
}

// run logs what a program prints, and does what it asks for.
func (c *cluster) run(t *testing.T, program []string) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*testrig.Patience)
	defer cancel()
	command := exec.CommandContext(ctx, program[0], program[1:]...)
	output, err := command.StdoutPipe()
	if command.Stderr = command.Stdout; err != nil || command.Start() != nil {
		t.Fatalf("cannot run %q: %v", program, err)
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		t.Log(lines.Text())
		switch verb, object, _ := strings.Cut(lines.Text(), " "); verb {
		case "kill":
			c.nodes[object].Kill()
		case "rewind":
			if said, err := game("rewind", "--to", object, "--yes", "--server", c.urls[0]).CombinedOutput(); err != nil {
				t.Errorf("rewind: %v\n%s", err, said)
			}
		}
	}
	if err := command.Wait(); err != nil {
		t.Error(err)
	}
}
