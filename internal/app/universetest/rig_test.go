//go:build unix

package universetest

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/client"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/game/warp"
	"github.com/worldmesh/worldmesh/internal/app/cli"
	"github.com/worldmesh/worldmesh/internal/rigs/hytalerig"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/world"
)

var game = []world.Plugin{
	motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin, trade.Plugin, physics.Plugin, world.Players,
	player.Plugin, interaction.Plugin, item.Plugin, warp.Plugin,
}

// childVariable turns the test binary into the program.
const childVariable, secret = "UNIVERSE_TEST_CHILD", "--player-secret=0123456789abcdef0123456789abcdef"

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		os.Exit(cli.Main(os.Args, os.Stdout, os.Stderr, game))
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func program(args ...string) *exec.Cmd {
	command := exec.Command(os.Args[0], args...)
	command.Env = append(os.Environ(), childVariable+"=1")
	return command
}

// server hosts an empty world, on storage that outlasts its process.
type server struct {
	*testrig.Process
	t           testing.TB
	command     *exec.Cmd
	url, folder string
}

var announcement = regexp.MustCompile(`Open (http://\S+)/`)

func serve(t testing.TB) *server {
	s := &server{t: t, folder: t.TempDir()}
	hytalerig.Write(t, filepath.Join(s.folder, "lobby.json"), []byte(`{"Name": "lobby"}`))
	s.start()
	return s
}

func (s *server) start() {
	s.command = program("serve", filepath.Join(s.folder, "lobby.json"), "--listen", "127.0.0.1:0", secret,
		"--data", filepath.Join(s.folder, "data"))
	s.Process = testrig.Start(s.t, s.command)
	testrig.Until(s.t, "a server to start", func() bool { return announcement.MatchString(s.Output()) || s.Exited() })
	if s.Exited() {
		s.t.Fatal(s.Output())
	}
	s.url = announcement.FindStringSubmatch(s.Output())[1]
}

// run fails the test unless a command ends with a status, and prints each of some texts. It returns what was printed.
func (s *server) run(args []string, status int, texts ...string) string {
	s.t.Helper()
	var out strings.Builder
	if got := cli.Main(append(append([]string{"worldmesh"}, args...), "--server", s.url), &out, &out, game); got != status {
		s.t.Fatalf("%q: want status %d, got %d and:\n%s", args, status, got, &out)
	}
	for _, text := range texts {
		if !strings.Contains(out.String(), text) {
			s.t.Errorf("%q did not print %q:\n%s", args, text, &out)
		}
	}
	return out.String()
}

func words(all ...string) []string { return all }

// get repeats a request while the server says to try again.
func (s *server) get(path string) (status int, body string) {
	testrig.Until(s.t, path, func() bool {
		reply := must(http.Get(s.url + path))
		defer reply.Body.Close()
		status, body = reply.StatusCode, string(must(io.ReadAll(reply.Body)))
		return status != http.StatusServiceUnavailable
	})
	return status, body
}

func (s *server) expect(path string, status int, text string) {
	s.t.Helper()
	if got, body := s.get(path); got != status || !strings.Contains(body, text) {
		s.t.Errorf("%s: want %d and %q, got %d and %.1000s", path, status, text, got, body)
	}
}

// uuids lists those of a world's entities, in order.
func (s *server) uuids(world string) (all []ecs.Ref) {
	_, body := s.get("/v1/worlds/" + world + "/entities")
	for line := range strings.Lines(body) {
		var entity struct{ UUID ecs.Ref }
		must(0, json.Unmarshal([]byte(line), &entity))
		all = append(all, entity.UUID)
	}
	return all
}

func (s *server) logIn(who ecs.Ref, config client.Config) *client.Client {
	var token strings.Builder
	cli.Main(words("worldmesh", "token", secret, "--uuid", who.String()), &token, io.Discard, game)
	config.Servers, config.Token = words(s.url), strings.TrimSpace(token.String())
	c := must(client.Dial(s.t.Context(), config))
	s.t.Cleanup(c.Close)
	return c
}

// whereabouts returns "" until the player is in view.
func whereabouts(c *client.Client) (world string, at ecs.Vec3) {
	c.View(func(v *client.View) {
		if p := v.Player(); p != nil {
			world, at = v.World.Name, ecs.Vec3{X: p.X, Y: p.Y, Z: p.Z}
		}
	})
	return world, at
}
