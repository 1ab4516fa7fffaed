//go:build unix

package cli

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/worldmesh/worldmesh/internal/app/verify"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

const (
	pasture      = `{"Name": "w", "TickRate": 10, "RegionChunks": 1, "Wrap": true, "Bounds": {"MaxX": 64, "MaxZ": 64}`
	emptyPasture = pasture + `}`
	herd         = pasture + `, "Spawns": [{"Count": 30, "Speed": 8, "Meta": {"brand": 1}}]}`

	drover = "7c2f9b14-60ad-4e83-a5d7-3e8b1f04c692"
)

type server struct {
	child
	url string
}

var announcement = regexp.MustCompile(`Open (http://\S+)/`)

// startServer returns once the server has said where to look.
func startServer(t *testing.T, args ...string) server {
	t.Helper()
	return awaitServer(t, startChild(t, len(testGame), append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
}

func awaitServer(t *testing.T, c child) server {
	t.Helper()
	testrig.Until(t, "a server to start", func() bool { return announcement.MatchString(c.Output()) || c.Exited() })
	if c.Exited() {
		t.Fatal(c.Output())
	}
	return server{c, announcement.FindStringSubmatch(c.Output())[1]}
}

func (s server) stop(t *testing.T) {
	t.Helper()
	if err := s.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.expect(t, exitDone, "stopping")
}

func refused(t *testing.T, status int, cause string, args ...string) {
	t.Helper()
	if got := call(args...); got.status != status || !strings.Contains(got.stderr, cause) {
		t.Errorf("%q: want status %d and %q, got %+v", args, status, cause, got)
	}
}

func audit(t *testing.T, args ...string) (report verify.Report) {
	t.Helper()
	printed := mustCall(t, append([]string{"verify", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(printed), &report); err != nil {
		t.Fatal(err)
	}
	return report
}

func TestServeRefusesBadUsageBeforeItChangesAnything(t *testing.T) {
	data, good := filepath.Join(t.TempDir(), "data"), writeFile(t, herd)
	holding := func(name string) string {
		return writeFile(t, `{"Name": "`+name+`", "Entities": [{"UUID": "`+drover+`"}]}`)
	}
	for cause, args := range map[string][]string{
		"TickRate":          {writeFile(t, `{"Name": "w", "TickRat": 1}`)},
		"also the name":     {good, writeFile(t, emptyPasture)},
		drover:              {holding("a"), holding("b")},
		"name a folder":     {"--data", good},
		"--nodes":           {"--nodes", "0"},
		"a host and a port": {"--listen", "8080"},
		"beyond loopback":   {"--listen", ":0"},
		"one line":          {"--admin-token-file", writeFile(t, "\n")},
		"--web":             {"--web", "."},
		"--allow-origin":    {"--allow-origin", "game.example"},
		"--area":            {"--area", "w:0,0,1"},
		"both --nats":       {"--nats", "nats://127.0.0.1:1"},
		"not both":          {"--redis", "redis://127.0.0.1:1"},
	} {
		refused(t, exitUsage, cause,
			slices.Concat([]string{"serve", "--data", data, "--listen", "127.0.0.1:0"}, args)...)
	}
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	refused(t, exitFailed, "in use", "serve", "--data", data, "--listen", taken.Addr().String())
	if _, err := os.Stat(data); err == nil {
		t.Error("a refused start made its data folder")
	}
	node := []string{"serve", good, "--listen", "127.0.0.1:0", "--nats", testrig.NewNATS(t).URL, "--redis", "http://x"}
	refused(t, exitUsage, "Redis URL", node...)
	refused(t, exitUsage, `"v"`, append(node, "--area", "v:0,0,32,32")...)
}

func TestDemoIsPopulatedOnceAndSurvivesAKill(t *testing.T) {
	data := t.TempDir()
	s := startServer(t, "--data", data, "--nodes", "2")
	// This game has no Players.
	refused(t, exitFailed, "could not join", "bots", "--server", strings.TrimPrefix(s.url, "http://"))
	refused(t, exitFailed, "in use by another process", "serve", "--data", data, "--listen", "127.0.0.1:0")
	s.Kill()
	first := audit(t, "--data", data)
	refused(t, exitUsage, "RegionChunks", "serve", writeFile(t, `{"Name": "demo"}`),
		"--data", data, "--listen", "127.0.0.1:0")
	startServer(t, "--data", data).stop(t)
	if second := audit(t, "--data", data); first.Entities == 0 || second.Entities != first.Entities {
		t.Errorf("%+v became %+v", first, second)
	}
}

func TestSignalEndsAWaitForNATS(t *testing.T) {
	nats := strings.Replace(testrig.NewNATS(t).URL, "://", "://me:hush@", 1)
	c := startChild(t, 1, "serve", "--listen", "127.0.0.1:0", "--nats-file", writeFile(t, nats+"\n"),
		"--redis", testrig.StartRedis(t).URL)
	testrig.Until(t, "the wait", func() bool { return strings.Contains(c.Output(), "waiting for NATS") })
	if err := c.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	if c.expect(t, exitDone, "no world file was given"); strings.Contains(c.Output(), "hush") {
		t.Errorf("the password is in the log:\n%s", c.Output())
	}
}

func TestBackupMovesFromEmbeddedStorageToRedis(t *testing.T) {
	players, backup, again := t.TempDir(), filepath.Join(t.TempDir(), "w.jsonl"), filepath.Join(t.TempDir(), "players")
	for name, content := range map[string]string{
		drover + ".json": `{"Components": {"Crook": {"Length": 1.50}}}`, "bad.json": "{",
	} {
		if err := os.WriteFile(filepath.Join(players, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	old := startServer(t, writeFile(t, herd), "--data", t.TempDir(), "--admin-token-file", writeFile(t, "sesame\r\n"))
	refused(t, exitFailed, "--admin-token", "status", "--server", old.url)
	t.Setenv("WORLDMESH_SERVER", old.url)
	t.Setenv("WORLDMESH_ADMIN_TOKEN", "sesame")
	refused(t, exitUsage, "bad.json:1", "import", players)
	refused(t, exitFailed, "--replace", "import", filepath.Join(players, drover+".json"))
	mustCall(t, "import", filepath.Join(players, drover+".json"), "--replace")
	prefab := writeFile(t, `{"version": 8, "entities": [{"Components": {"Transform": {}}}]}`)
	mustCall(t, "import", prefab, "--at", "-5,64,3")
	refused(t, exitUsage, "the cluster has w", "export", "--world", "v", "--out", backup)
	mustCall(t, "export", "--out", backup)
	old.stop(t)
	got := mustCall(t, "run", writeFile(t, herd), "--resume", backup, "--ticks", "1")
	if !strings.Contains(got, "31 entities") {
		t.Errorf("run resumed the backup as %s", got)
	}

	redis := testrig.StartRedis(t)
	s := startServer(t, writeFile(t, emptyPasture), "--nats", testrig.StartNATS(t).URL, "--redis", redis.URL,
		"--name", "north", "--area", "w:0,0,32,64")
	t.Setenv("WORLDMESH_SERVER", s.url)
	mustCall(t, "import", backup)
	mustCall(t, "export", "--players", again)
	if got := readFile(t, filepath.Join(again, drover+".json")); !strings.Contains(got, `"Length": 1.50`) {
		t.Errorf("the player came back as %s", got)
	}
	if got := mustCall(t, "status"); !regexp.MustCompile(`north .* w:0,0,32,64 `).MatchString(got) {
		t.Errorf("the status lacks the node and its area:\n%s", got)
	}
	s.stop(t)
	if got := audit(t, "--redis", redis.URL); got.Entities != 31 || got.Players != 1 {
		t.Errorf("31 entities and a player became %+v", got)
	}
	key := redis.Client.Keys(t.Context(), "*_*:meta").Val()[0]
	redis.Do("hset", key, drover, "{}")
	refused(t, exitFailed, "1 problem", "verify", "--redis", redis.URL)
}
