//go:build chaos && unix

package chaos

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

var (
	seed   = flag.Uint64("seed", 1, "chooses the world, and the order, victims and lengths of the faults")
	rounds = flag.Int("rounds", 1, "how many times to go through every kind of fault")
	only   = flag.String("only", "", "use only the faults whose names hold this text")
	outage = flag.Duration("outage", 6*time.Second, "the longest that a fault lasts")
)

// contested is how many entities the clients share. Few, so that their operations overlap.
const contested = 4

var client = &http.Client{Timeout: 2 * time.Second}

// call returns a reply's status and body. The status is 0 if there was no reply.
func call(n *node, method, path, body, key string) (int, []byte) {
	return callWith(client, n, method, path, body, key)
}

func callWith(client *http.Client, n *node, method, path, body, key string) (int, []byte) {
	request, err := http.NewRequest(method, n.url+path, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	reply, err := client.Do(request)
	if err != nil {
		return 0, nil
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	if err != nil {
		return 0, nil
	}
	return reply.StatusCode, data
}

// insist repeats a request with one key, on any node, until it succeeds. Only "try again" is an excuse.
func (c *cluster) insist(method, path, body string) []byte {
	key := strconv.FormatUint(rand.Uint64(), 16)
	deadline := time.Now().Add(*outage + testrig.Patience)
	for ; time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		switch status, reply := call(c.nodes[rand.IntN(len(c.nodes))], method, path, body, key); status {
		case http.StatusOK, http.StatusNoContent:
			return reply
		case 0, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		default:
			c.t.Errorf("%s %s: %d %s", method, path, status, reply)
			return nil
		}
	}
	c.t.Errorf("%s %s never succeeded", method, path)
	return nil
}

// operation is a read, a write or an increment of one entity's xp.
type operation struct {
	entity int
	verb   string
	value  int
}

var counter = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byEntity := map[int][]porcupine.Operation{}
		for _, op := range history {
			entity := op.Input.(operation).entity
			byEntity[entity] = append(byEntity[entity], op)
		}
		return slices.Collect(maps.Values(byEntity))
	},
	Init: func() any { return 0 },
	Step: func(state, input, output any) (bool, any) {
		switch op := input.(operation); op.verb {
		case "put":
			return true, op.value
		case "add":
			return true, state.(int) + 1
		default:
			return output == state, state
		}
	},
}

// work makes operations until stop is set, and returns their history.
func (c *cluster) work(id int, start time.Time, stop *atomic.Bool) (history []porcupine.Operation) {
	for n := 0; !stop.Load(); n++ {
		op := operation{rand.IntN(contested), []string{"put", "add", "get", "get"}[rand.IntN(4)], (n*10 + id) * 1000}
		path, called, read := "/v1/entities/"+uuidOf(op.entity), time.Since(start), 0
		switch op.verb {
		case "put":
			c.insist(http.MethodPut, path+"/meta/xp", strconv.Itoa(op.value))
		case "add":
			c.insist(http.MethodPost, path+"/messages/GainXP", `{"Amount": 1}`)
		default:
			read, _ = strconv.Atoi(string(bytes.TrimSpace(c.insist(http.MethodGet, path+"/meta/xp", ""))))
		}
		history = append(history, porcupine.Operation{
			ClientId: id, Input: op, Output: read, Call: int64(called), Return: int64(time.Since(start)),
		})
		time.Sleep(10 * time.Millisecond)
	}
	return history
}

func TestClientsSeeOneWorldWhateverFails(t *testing.T) {
	oneRedis := func(testing.TB) *testrig.Failover { return nil }
	inEachWorld(t, oneRedis, func(c *cluster, random *rand.Rand) {
		for range *rounds {
			for _, i := range random.Perm(len(faults)) {
				if !strings.Contains(faults[i].name, *only) {
					continue
				}
				time.Sleep(time.Second)
				victim := c.nodes[random.IntN(len(c.nodes))]
				early := time.Duration(random.Int64N(int64(min(*outage/2, 3*time.Second))))
				c.suffer(faults[i], victim, *outage-early)
			}
		}
	})
}

// underLoad has clients work during some faults, and then checks what they saw and what is stored.
func (c *cluster) underLoad(faults func()) {
	var (
		clients   sync.WaitGroup
		stop      atomic.Bool
		histories [6][]porcupine.Operation
	)
	start := time.Now()
	for id := range histories {
		clients.Go(func() { histories[id] = c.work(id, start, &stop) })
	}
	func() {
		defer clients.Wait()
		defer stop.Store(true)
		faults()
	}()

	history := slices.Concat(histories[:]...)
	if result := porcupine.CheckOperationsTimeout(counter, history, time.Minute); result != porcupine.Ok {
		c.t.Errorf("the history of %d operations is %s", len(history), result)
	}
	c.t.Logf("checked %d operations", len(history))
	c.audit("--redis", c.redisURL)
}

func TestModelRefusesAStaleRead(t *testing.T) {
	if porcupine.CheckOperations(counter, []porcupine.Operation{
		{Input: operation{verb: "add"}, Call: 0, Return: 1},
		{Input: operation{verb: "get"}, Output: 0, Call: 2, Return: 3},
	}) {
		t.Error("it passed")
	}
}

// audit counts the traders and their coins, stops the cluster, and has its storage verified.
func (c *cluster) audit(storage ...string) {
	c.insist(http.MethodPost, "/v1/worlds/w/pause", "")
	found, coins, lines := map[string]bool{}, 0, 0
	for line := range bytes.Lines(c.insist(http.MethodGet, "/v1/worlds/w/entities", "")) {
		var document struct {
			UUID       string
			Components struct{ Wallet struct{ Coins int } }
		}
		if err := json.Unmarshal(line, &document); err != nil {
			c.t.Fatal(err)
		}
		found[document.UUID], coins, lines = true, coins+document.Components.Wallet.Coins, lines+1
	}
	got, want := fmt.Sprint(lines, len(found), coins), fmt.Sprint(traders, traders, traders*startCoins)
	if got != want {
		c.t.Errorf("entities, UUIDs and coins are %s, not %s", got, want)
	}
	for _, n := range c.nodes {
		c.signal(n.Process, syscall.SIGTERM)
		testrig.Until(c.t, "a node to stop", n.Exited)
	}
	if out, err := exec.Command(c.binary, append([]string{"verify"}, storage...)...).CombinedOutput(); err != nil {
		c.t.Errorf("verify: %v\n%s", err, out)
	}
}
