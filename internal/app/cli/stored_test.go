//go:build unix

package cli

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

var newFixture = flag.String("new-fixture", "", "store a cluster with this build, as testdata/NAME.zip")

const (
	farmFile = `{"Name": "farm", "RegionChunks": 1, "Wrap": true, "Bounds": {"MaxX": 64, "MaxZ": 64},
		"Spawns": [{"Count": 6, "Speed": 8, "Meta": {"brand": 1}}]}`
	barnFile = `{"Name": "barn", "Template": true}`
)

// storedWorlds are a world from a file, an instance and a lasting world.
var storedWorlds = []string{"farm", "barn-1", "annex"}

// storedCluster is the folder of a cluster that was killed. It has:
//
//	farm.json, barn.json   its world files
//	data/                  its embedded storage and its archive
//	redis.json             the commands that put the same state in Redis
//	WORLD.jsonl            what each world then exported
//	undone.txt, .jsonl     an instant that a rewind undid, and the farm's export of that
type storedCluster struct {
	*testing.T
	folder string
}

// The files in testdata were stored by earlier builds, and are never made again: each must open for ever.
func TestEveryStoredClusterOpensWhole(t *testing.T) {
	t.Parallel()
	if *newFixture != "" {
		storedCluster{t, t.TempDir()}.store(filepath.Join("testdata", *newFixture+".zip"))
	}
	fixtures, _ := filepath.Glob("testdata/*.zip")
	if len(fixtures) == 0 {
		t.Fatal("there is no stored cluster")
	}
	ways := map[string]func(storedCluster){
		"embedded": storedCluster.openEmbedded, "archive": storedCluster.openArchive, "redis": storedCluster.openRedis,
	}
	for _, path := range fixtures {
		for name, open := range ways {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				t.Parallel()
				c := storedCluster{t, t.TempDir()}
				packed, err := zip.OpenReader(path)
				c.check(err)
				c.check(errors.Join(os.CopyFS(c.folder, packed), packed.Close()))
				open(c)
			})
		}
	}
}

func (c storedCluster) openEmbedded() {
	c.run("verify", "--data", c.path("data"))
	s := c.serve("--data", c.path("data"))
	c.expectWorlds(s)
	c.awaitArchive(s)
	if former, _ := filepath.Glob(c.path("data/archive.*")); former != nil {
		c.Errorf("the archive was not carried on, but moved to %s", former)
	}
}

func (c storedCluster) openArchive() {
	kept, newest, undone := c.path("data/archive"), c.TempDir(), c.TempDir()
	c.run("verify", "--archive", kept)
	c.run("restore", "--archive", kept, "--data", newest)
	c.expectWorlds(c.serve("--data", newest, "--archive", "off"))
	c.run("restore", "--archive", kept, "--data", undone, "--to", readFile(c.T, c.path("undone.txt")))
	c.expect(c.serve("--data", undone, "--archive", "off"), "farm", "undone.jsonl")
}

func (c storedCluster) openRedis() {
	var commands [][][]byte
	c.check(json.Unmarshal([]byte(readFile(c.T, c.path("redis.json"))), &commands))
	redis := testrig.StartRedis(c)
	for _, command := range commands {
		var words []any
		for _, word := range command {
			words = append(words, string(word))
		}
		redis.Do(words...)
	}
	c.run("verify", "--redis", redis.URL)
	c.expectWorlds(c.serve("--redis", redis.URL, "--nats", testrig.StartNATS(c).URL))
}

func (c storedCluster) expectWorlds(s server) {
	for _, name := range storedWorlds {
		c.expect(s, name, name+".jsonl")
	}
}

// expect compares a world's export with a stored one, but for the header, which names the build.
func (c storedCluster) expect(s server, name, file string) {
	c.Helper()
	_, got, _ := strings.Cut(c.export(s, name), "\n")
	if _, want, _ := strings.Cut(readFile(c.T, c.path(file)), "\n"); got != want {
		c.Errorf("%s was stored as:\n%s\nand is now:\n%s", file, want, got)
	}
}

// store takes a cluster through a rewind, an import and the making of worlds, and kills it.
func (c storedCluster) store(path string) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		c.Fatalf("%s exists, and must not be replaced", path)
	}
	c.write("farm.json", farmFile)
	c.write("barn.json", barnFile)
	s := c.serve("--data", c.path("data"))
	rest := func(name string) {
		c.request(s, "POST /v1/worlds/"+name+"/pause", "")
		c.request(s, "POST /v1/worlds/"+name+"/step", `{"Ticks": 10}`)
	}
	rest("farm")
	c.request(s, "POST /v1/players", `{"UUID": "`+drover+`", "Components": {"Wallet": {}, "Crook": {"Length": 1.50}}}`)
	before := keptInstant(c.T, s)
	c.request(s, "PUT /v1/worlds/farm/blocks/1/64/1", `{"Name": "Gate"}`)
	c.write("undone.txt", keptInstant(c.T, s))
	c.write("undone.jsonl", c.export(s, "farm"))
	mustCall(c.T, "rewind", "--to", before, "--yes", "--server", s.url)

	prefab := writeFile(c.T, `{"version": 8, "entities": [{"Components": {"Transform": {}}}]}`)
	mustCall(c.T, "import", prefab, "--at", "5,64,3", "--server", s.url)
	c.request(s, "PUT /v1/worlds/farm/blocks/40/64/7", `{"Name": "Trough", "Components": {"Water": {"Left": 3}}}`)
	c.request(s, "POST /v1/entities/"+drover+"/messages/Pay", `{"Amount": 4}`)
	c.request(s, "PUT /v1/players/"+drover+"/ban", `{"Reason": "rustling"}`)
	c.request(s, "POST /v1/worlds", `{"Template": "barn", "Name": "barn-1", "Seed": 7}`)
	c.request(s, "POST /v1/worlds", `{"File": {"Name": "annex"}}`)
	for _, name := range storedWorlds {
		rest(name)
		c.write(name+".jsonl", c.export(s, name))
	}
	c.awaitArchive(s)
	s.Kill()

	redis := testrig.StartRedis(c)
	c.run("restore", "--archive", c.path("data/archive"), "--redis", redis.URL)
	s = c.serve("--redis", redis.URL, "--nats", testrig.StartNATS(c).URL)
	c.expectWorlds(s)
	s.Kill()
	commands, err := json.Marshal(c.dump(redis))
	c.check(err)
	c.write("redis.json", string(commands))

	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	c.check(errors.Join(w.AddFS(os.DirFS(c.folder)), w.Close(), os.MkdirAll("testdata", 0o755)))
	if !c.Failed() {
		c.check(os.WriteFile(path, packed.Bytes(), 0o644))
	}
}

// dump returns plain commands, since one server may not read what another's DUMP gives.
func (c storedCluster) dump(redis *testrig.Redis) (commands [][][]byte) {
	ctx, client := c.Context(), redis.Client
	for _, key := range client.Keys(ctx, "*").Val() {
		var words []string
		switch kind := client.Type(ctx, key).Val(); kind {
		case "string":
			words = []string{"set", key, client.Get(ctx, key).Val()}
		case "list":
			words = append([]string{"rpush", key}, client.LRange(ctx, key, 0, -1).Val()...)
		case "set":
			words = append([]string{"sadd", key}, client.SMembers(ctx, key).Val()...)
		case "zset": // The layout gives every member the score 0.
			words = []string{"zadd", key}
			for _, member := range client.ZRange(ctx, key, 0, -1).Val() {
				words = append(words, "0", member)
			}
		case "hash":
			words = []string{"hset", key}
			for name, value := range client.HGetAll(ctx, key).Val() {
				words = append(words, name, value)
			}
		default:
			c.Fatalf("%s is a %s", key, kind)
		}
		var command [][]byte
		for _, word := range words {
			command = append(command, []byte(word))
		}
		commands = append(commands, command)
	}
	return commands
}

// awaitArchive returns once the archive has the cluster's present.
func (c storedCluster) awaitArchive(s server) {
	var history struct{ Now string }
	c.check(json.Unmarshal([]byte(mustCall(c.T, "history", "--json", "--server", s.url)), &history))
	testrig.Eventually(c, "the archive to catch up", func() error {
		if got := call("export", "--world", "farm", "--at", history.Now, "--server", s.url); got.status != exitDone {
			return errors.New(got.stderr)
		}
		return nil
	})
}

func (c storedCluster) serve(flags ...string) server {
	c.Helper()
	args := []string{"serve", c.path("farm.json"), c.path("barn.json"), "--listen", "127.0.0.1:0"}
	command := exec.Command(os.Args[0], append(args, flags...)...)
	command.Env = append(os.Environ(), storedVariable+"=1")
	return awaitServer(c.T, child{testrig.Start(c, command), command})
}

// run runs a command of the stored game in this process.
func (c storedCluster) run(args ...string) {
	c.Helper()
	var output strings.Builder
	if Main(append([]string{"worldmesh"}, args...), &output, &output, storedGame) != exitDone {
		c.Fatalf("%q: %s", args, &output)
	}
}

func (c storedCluster) export(s server, name string) string {
	c.Helper()
	return mustCall(c.T, "export", "--world", name, "--server", s.url)
}

func (c storedCluster) request(s server, route, body string) {
	c.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(c.Context(), method, s.url+path, strings.NewReader(body))
	c.check(err)
	reply, err := http.DefaultClient.Do(request)
	c.check(err)
	defer reply.Body.Close()
	if text, _ := io.ReadAll(reply.Body); reply.StatusCode >= http.StatusMultipleChoices {
		c.Fatalf("%s: %s", route, text)
	}
}

func (c storedCluster) path(name string) string { return filepath.Join(c.folder, name) }

func (c storedCluster) write(name, content string) {
	c.check(os.WriteFile(c.path(name), []byte(content), 0o600))
}

func (c storedCluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}
