//go:build chaos && unix

package chaos

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	store "github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

const (
	traders    = 120
	startCoins = 100
)

func uuidOf(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n+1) }

// cluster is three processes, each of which reaches Redis and NATS, and is reached by the others, through links that
// can be cut.
type cluster struct {
	t      *testing.T
	binary string
	nats   *testrig.NATS
	// redis is the one server, unless the test brings its own deployment.
	redis    *testrig.Redis
	failover *testrig.Failover
	redisURL string
	nodes    []*node
}

type node struct {
	*testrig.Process
	url   string
	args  []string
	links []*toxiproxy.Proxy
}

func build(t *testing.T) (binary string) {
	binary = filepath.Join(t.TempDir(), "worldmesh")
	if out, err := exec.Command("go", "build", "-o", binary, "../../../cmd/worldmesh").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return binary
}

// startCluster starts its own Redis, unless it is given one that fails over.
func startCluster(t *testing.T, file []byte, failover *testrig.Failover) *cluster {
	dir := t.TempDir()
	c := &cluster{t: t, binary: build(t), nats: testrig.StartNATS(t), failover: failover}
	if failover != nil {
		c.redisURL = failover.URL
	} else {
		c.redis = testrig.StartRedis(t)
		c.redisURL = c.redis.URL
	}
	world := filepath.Join(dir, "world.json")
	if err := os.WriteFile(world, file, 0o600); err != nil {
		t.Fatal(err)
	}
	proxies := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	for i := range 3 {
		listen, mesh := testrig.Address(testrig.FreePort(t)), testrig.Address(testrig.FreePort(t))
		n := &node{url: "http://" + listen}
		link := func(to string) string {
			proxy := toxiproxy.NewProxy(proxies, to, testrig.Address(testrig.FreePort(t)), to)
			if err := proxy.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(proxy.Stop)
			n.links = append(n.links, proxy)
			return proxy.Listen
		}
		n.args = []string{
			"serve", world, "--name", fmt.Sprint("n", i), "--listen", listen, "--mesh-listen", mesh,
			"--mesh-advertise", link(mesh), "--nats", "nats://" + link(strings.TrimPrefix(c.nats.URL, "nats://")),
		}
		if failover != nil {
			n.args = append(n.args, "--redis", failover.URL, "--wait-replicas", "1")
		} else {
			n.args = append(n.args, "--redis", "redis://"+link(testrig.Address(c.redis.Port)))
		}
		c.nodes = append(c.nodes, n)
		c.start(n)
	}
	c.awaitReady()
	return c
}

// inEachWorld runs a test on a small world, whose regions are all busy, and on a wide one, whose regions retire and come
// back all the time.
func inEachWorld(t *testing.T, redis func(testing.TB) *testrig.Failover, faults func(*cluster, *rand.Rand)) {
	for name, file := range map[string]func(*rand.Rand) []byte{"torus": torus, "wide": wide} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(*seed, 0))
			c := startCluster(t, file(random), redis(t))
			c.underLoad(func() {
				if name == "wide" {
					c.awaitRetirements()
				}
				faults(c, random)
			})
		})
	}
}

func torus(random *rand.Rand) []byte {
	return market(random, `"Wrap": true, "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 256, "MaxZ": 256},`,
		func(int) (x, z, vx, vz int) { return random.IntN(256), random.IntN(256), 30, random.IntN(30) })
}

// wide has traders follow each other along roads on an endless map. A region stands empty for about 14 s between two.
func wide(random *rand.Rand) []byte {
	const roads, gap, speed = 4, 250, 12
	return market(random, "", func(n int) (x, z, vx, vz int) {
		return -n/roads*gap - random.IntN(gap/5), n%roads*256 + random.IntN(64), speed, 0
	})
}

func market(random *rand.Rand, settings string, place func(n int) (x, z, vx, vz int)) []byte {
	var entities []string
	for n := range traders {
		x, z, vx, vz := place(n)
		entities = append(entities, fmt.Sprintf(`{"UUID": "%s", "Meta": {"xp": 0}, "Components": {"Wallet": {"Coins": %d},
			"Transform": {"Position": {"X": %d, "Z": %d}}, "Velocity": {"Velocity": {"X": %d, "Z": %d}},
			"Trader": {"Every": 10, "Partners": ["%s"]}}}`,
			uuidOf(n), startCoins, x, z, vx, vz, uuidOf(random.IntN(traders))))
	}
	return []byte(`{"Name": "w", "RegionChunks": 2, ` + settings + `"Entities": [` + strings.Join(entities, ",") + `]}`)
}

// awaitRetirements waits until a region has been made after another has left storage.
func (c *cluster) awaitRetirements() {
	storage, err := store.InspectRedis(c.t.Context(), c.redisURL, store.RedisOptions{})
	if err != nil {
		c.t.Fatal(err)
	}
	defer storage.Close()
	testrig.Until(c.t, "regions to retire", func() bool {
		time.Sleep(time.Second)
		listed, _ := storage.List(c.t.Context())
		return slices.ContainsFunc(listed, func(info store.Info) bool { return info.Fence.Incarnation > 0 })
	})
}

func (c *cluster) start(n *node) { n.Process = testrig.Start(c.t, exec.Command(c.binary, n.args...)) }

func (c *cluster) awaitReady() {
	for _, n := range c.nodes {
		testrig.Until(c.t, n.url+" to be ready", func() bool {
			if n.Exited() {
				c.t.Fatalf("a node exited by itself:\n%s", n.Output())
			}
			status, _ := call(n, http.MethodGet, "/readyz", "", "")
			return status == http.StatusOK
		})
	}
}

func (c *cluster) signal(p *testrig.Process, signal syscall.Signal) {
	if err := p.Signal(signal); err != nil {
		c.t.Fatalf("%v:\n%s", err, p.Output())
	}
}

// fault begins, and returns what ends it.
type fault struct {
	name  string
	begin func(c *cluster, victim *node) (end func())
}

var faults = []fault{
	{"kill a node", func(c *cluster, n *node) func() {
		n.Kill()
		return func() { c.start(n) }
	}},
	{"stop a node", func(c *cluster, n *node) func() {
		c.signal(n.Process, syscall.SIGTERM)
		testrig.Until(c.t, "a node to stop", n.Exited)
		return func() { c.start(n) }
	}},
	{"kill every process", func(c *cluster, _ *node) func() {
		c.redis.Kill()
		c.nats.Stop()
		for _, n := range c.nodes {
			n.Kill()
		}
		return func() {
			for _, n := range c.nodes {
				c.start(n)
			}
			c.nats.Start()
			c.redis.Start()
		}
	}},
	{"freeze a node", func(c *cluster, n *node) func() {
		c.signal(n.Process, syscall.SIGSTOP)
		return func() { c.signal(n.Process, syscall.SIGCONT) }
	}},
	{"kill Redis", func(c *cluster, _ *node) func() {
		c.redis.Kill()
		return c.redis.Start
	}},
	{"freeze Redis", func(c *cluster, _ *node) func() {
		c.signal(c.redis.Process, syscall.SIGSTOP)
		return func() { c.signal(c.redis.Process, syscall.SIGCONT) }
	}},
	{"wipe NATS", func(c *cluster, _ *node) func() {
		c.nats.Wipe()
		return c.nats.Start
	}},
	{"cut a node off from its peers", func(c *cluster, n *node) func() { return c.cut(n.links[0]) }},
	{"cut a node off from NATS", func(c *cluster, n *node) func() { return c.cut(n.links[1]) }},
	{"cut a node off from Redis", func(c *cluster, n *node) func() { return c.cut(n.links[2]) }},
	{"cut a node off altogether", func(c *cluster, n *node) func() { return c.cut(n.links...) }},
}

func (c *cluster) cut(links ...*toxiproxy.Proxy) (mend func()) {
	for _, link := range links {
		link.Stop()
	}
	return func() {
		for _, link := range links {
			if err := link.Start(); err != nil {
				c.t.Fatal(err)
			}
		}
	}
}

// awaitWrites waits until every node has taken writes, to enough entities that every shard of Redis has a part.
func (c *cluster) awaitWrites(after string) {
	var writers errgroup.Group
	for i := range 8 * len(c.nodes) {
		writers.Go(func() error {
			n, path := c.nodes[i%len(c.nodes)], "/v1/entities/"+uuidOf(traders-1-i)+"/meta/player_title"
			for deadline := time.Now().Add(testrig.Patience); ; time.Sleep(20 * time.Millisecond) {
				if status, reply := call(n, http.MethodPut, path, `"back"`, ""); status/100 == 2 {
					return nil
				} else if time.Now().After(deadline) {
					return fmt.Errorf("%d %s\n%s", status, reply, n.Output())
				}
			}
		})
	}
	if err := writers.Wait(); err != nil {
		c.t.Fatalf("no write works after %q: %v", after, err)
	}
}

// suffer goes through one fault, and fails unless every node then takes a write with no operator.
func (c *cluster) suffer(f fault, victim *node, length time.Duration) {
	end := f.begin(c, victim)
	time.Sleep(length)
	end()
	mended := time.Now()
	c.awaitReady()
	c.awaitWrites(f.name)
	c.t.Logf("%s for %.1f s: writes work %.1f s after", f.name, length.Seconds(), time.Since(mended).Seconds())
}
