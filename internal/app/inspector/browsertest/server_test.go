package browsertest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/worldmesh/worldmesh"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/life"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/shop"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// serverVariable makes the test binary the server.
	serverVariable = "BROWSERTEST_SERVER"
	// modelVariable makes it a model's program.
	modelVariable = "BROWSERTEST_MODEL"
	adminToken    = "open-sesame-open-sesame"

	// Two entities of testdata/yard.json. One stands at the centre, and the other crosses a border every 1.6 s.
	statue = "5747e000-0000-4000-8000-000000000001"
	runner = "5747e000-0000-4000-8000-000000000002"
)

func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) != "" {
		worldmesh.Main(
			motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin, trade.Plugin,
			world.Players, player.Plugin, interaction.Plugin, item.Plugin, shop.Plugin, life.Plugin, flock.Plugin,
			willPlugin,
		)
	}
	if os.Getenv(modelVariable) != "" {
		worldmesh.Main(townModel)
	}
	os.Exit(m.Run())
}

// willPlugin has an entity pay nobody as it goes, which leaves a dead letter.
var (
	bequeath   = world.DefineMessage("Bequeath", trade.Pay.Codec())
	willPlugin = world.Plugin{Name: "will", Parts: []world.Part{
		bequeath.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, payment trade.Payment) {
			trade.Pay.Send(e, ecs.Ref{0xde, 0xad}, payment)
			e.Despawn()
		}),
	}}
)

var yardAndCrowd = []string{"testdata/yard.json", "testdata/crowd.json", "--nodes", "2"}

// server is a process that serves.
type server struct {
	*testrig.Process
	address, token string
	arguments      []string
}

func newServer(t *testing.T, arguments ...string) server {
	return server{address: testrig.Address(testrig.FreePort(t)), token: adminToken, arguments: arguments}
}

// serve returns the rig with a server of embedded nodes. An argument that starts with { is the text of a world file.
func (r rig) serve(t *testing.T, arguments ...string) rig {
	r.server = newServer(t, "--data", t.TempDir())
	for _, argument := range arguments {
		if text := argument; strings.HasPrefix(text, "{") {
			argument = filepath.Join(t.TempDir(), "world.json")
			if err := os.WriteFile(argument, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		r.arguments = append(r.arguments, argument)
	}
	r.start(t)
	return r
}

// start starts a server that is new or has ended.
func (s *server) start(t *testing.T) {
	flags := []string{"serve", "--listen", s.address, "--admin-token", s.token, "--allow-origin", s.url()}
	command := exec.Command(os.Args[0], append(flags, s.arguments...)...)
	command.Env = append(os.Environ(), serverVariable+"=1")
	s.Process = testrig.Start(t, command)
	awaitOutput(t, s.Process, regexp.MustCompile("Serving"))
}

// awaitOutput returns the first match in what a process prints.
func awaitOutput(t *testing.T, process *testrig.Process, pattern *regexp.Regexp) (match string) {
	t.Helper()
	testrig.Until(t, "a process to print "+pattern.String(), func() bool {
		match = pattern.FindString(process.Output())
		return match != "" || process.Exited()
	})
	if match == "" {
		t.Fatal(process.Output())
	}
	return match
}

func (s server) url() string { return "http://" + s.address }

// call makes a request as an admin, until the cluster can answer it, and returns the reply's body.
func (s server) call(t *testing.T, method, path string, sent ...string) (body string) {
	t.Helper()
	testrig.Until(t, "an answer to "+method+" "+path, func() bool {
		request, _ := http.NewRequest(method, s.url()+path, strings.NewReader(strings.Join(sent, "")))
		request.Header.Set("Authorization", "Bearer "+s.token)
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		text, err := io.ReadAll(reply.Body)
		body = strings.TrimSpace(string(text))
		return err == nil && reply.StatusCode != http.StatusServiceUnavailable
	})
	return body
}

// await waits for the reply to a GET to have some text.
func (s server) await(t *testing.T, path, want string) {
	t.Helper()
	testrig.Eventually(t, path+" to have "+want, func() error {
		if got := s.call(t, "GET", path); !strings.Contains(got, want) {
			return fmt.Errorf("it has %.500s", got)
		}
		return nil
	})
}

// relay returns another way to the server, which a test can cut with Stop and mend with Start.
func (s server) relay(t *testing.T) *toxiproxy.Proxy {
	relays := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	relay := toxiproxy.NewProxy(relays, "relay", testrig.Address(testrig.FreePort(t)), s.address)
	if err := relay.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(relay.Stop)
	return relay
}
