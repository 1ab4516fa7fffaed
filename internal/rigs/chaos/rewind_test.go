//go:build chaos && unix

package chaos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	store "github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/table"
)

// TestRewindIsFinishedWhateverFails begins each fault in the middle of a rewind, on the node that was asked for it.
func TestRewindIsFinishedWhateverFails(t *testing.T) {
	for name, redis := range map[string]func(testing.TB) *testrig.Failover{
		"redis": func(testing.TB) *testrig.Failover { return nil }, "redis cluster": testrig.StartFailoverCluster,
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("WORLDMESH_ARCHIVE", "file://"+t.TempDir())
			random := rand.New(rand.NewPCG(*seed, 0))
			c := startCluster(t, torus(random), redis(t))
			for range *rounds {
				for _, f := range faults {
					needsOneRedis := strings.Contains(f.name, "Redis") || strings.Contains(f.name, "every process")
					if strings.Contains(f.name, *only) && (c.redis != nil || !needsOneRedis) {
						c.rewindThrough(f, c.nodes[random.IntN(len(c.nodes))], random)
					}
				}
			}
			c.audit("--redis", c.redisURL)
		})
	}
}

// askRewind waits longer than other calls do, since the archive must first reach the instant.
func askRewind(n *node, body, key string) (int, []byte) {
	return callWith(&http.Client{Timeout: testrig.Patience}, n, http.MethodPost, "/v1/rewind", body, key)
}

// keptInstant returns the body of a request for a rewind to the present, once that is possible.
func (c *cluster) keptInstant(n *node) (body string) {
	testrig.Eventually(c.t, "history to keep the present", func() error {
		time.Sleep(100 * time.Millisecond) // The nodes' times differ by far less.
		body = fmt.Sprintf(`{"To": %q}`, time.Now().Format(time.RFC3339Nano))
		if status, reply := askRewind(n, strings.Replace(body, "{", `{"Preview": true,`, 1), ""); status != http.StatusOK {
			return fmt.Errorf("%d %s\n%s", status, reply, n.Output())
		}
		return nil
	})
	return body
}

func (c *cluster) rewindThrough(f fault, victim *node, random *rand.Rand) {
	xp, honest := "/v1/entities/"+uuidOf(0)+"/meta/xp", fmt.Sprint(random.IntN(1000))
	c.insist(http.MethodPut, xp, honest)
	body := c.keptInstant(victim)
	c.insist(http.MethodPut, xp, "1000000")
	c.insist(http.MethodPut, "/v1/entities/"+uuidOf(1)+"/components/Wallet", `{"Coins": 1000000}`)

	storage, err := store.InspectRedis(c.t.Context(), c.redisURL, store.RedisOptions{})
	if err != nil {
		c.t.Fatal(err)
	}
	defer storage.Close()
	timelines, err := table.Find(c.t.Context(), storage)
	if err != nil {
		c.t.Fatal(err)
	}
	key, first := fmt.Sprint(random.Uint64()), uint64(0)
	if status, err := timelines.Timeline(c.t.Context()); err == nil {
		first = status.Timeline
	}
	go askRewind(victim, body, key)
	for deadline := time.Now().Add(testrig.Patience); ; {
		if status, err := timelines.Timeline(c.t.Context()); err == nil && status.Timeline != first {
			break
		} else if time.Now().After(deadline) {
			c.t.Fatalf("the rewind did not begin:\n%s", victim.Output())
		}
	}
	time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
	status, _ := timelines.Timeline(c.t.Context())
	end := f.begin(c, victim)
	time.Sleep(*outage)
	end()
	c.awaitReady()
	c.awaitWrites(f.name)
	if got := string(bytes.TrimSpace(c.insist(http.MethodGet, xp, ""))); got != honest {
		c.t.Fatalf("after a rewind through %q the xp is %s, and was %s", f.name, got, honest)
	}
	var done struct{ Undo time.Time }
	if _, reply := askRewind(victim, body, key); json.Unmarshal(reply, &done) != nil || done.Undo.IsZero() {
		c.t.Errorf("a repeat of the request got %s", reply)
	}
	c.t.Logf("%s: in the middle: %t", f.name, status.Intention != nil)
}
