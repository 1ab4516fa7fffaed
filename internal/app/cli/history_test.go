//go:build unix

package cli

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	_ "github.com/worldmesh/worldmesh/with/s3"
)

// addOne brings one more entity into the only world.
func addOne(t *testing.T, s server) {
	t.Helper()
	prefab := writeFile(t, `{"version": 8, "entities": [{"Components": {"Transform": {}}}]}`)
	mustCall(t, "import", prefab, "--at", "5,64,3", "--server", s.url)
}

// files returns the content of each one under a folder.
func files(t *testing.T, folder string) map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // A missing folder has none.
		if err == nil && !entry.IsDir() {
			all[path] = readFile(t, path)
		}
		return err
	})
	return all
}

func TestEmbeddedClusterKeepsHistoryWithNoFlag(t *testing.T) {
	t.Parallel()
	data, file := t.TempDir(), writeFile(t, herd)
	kept := filepath.Join(data, "archive")
	startServer(t, file, "--data", data, "--archive", "off").stop(t) // Like a store from before there were archives.
	refused(t, exitUsage, "it is empty, or the URL is wrong", "history", "--archive", kept)

	s := startServer(t, file, "--data", data)
	before := keptInstant(t, s)
	addOne(t, s)
	if listed := mustCall(t, "history", "--server", s.url); !strings.Contains(listed, "every instant") {
		t.Errorf("the history is:\n%s", listed)
	}
	fork, ran := filepath.Join(t.TempDir(), "fork.jsonl"), filepath.Join(t.TempDir(), "ran.jsonl")
	mustCall(t, "export", "--at", before, "--out", fork, "--server", s.url)
	mustCall(t, "run", file, "--resume", fork, "--ticks", "5", "--out", ran)
	if got := strings.Count(readFile(t, ran), `"Transform"`); got != 30 {
		t.Errorf("the fork has %d entities", got)
	}
	refused(t, exitFailed, "is not kept", "export", "--at", "2h", "--server", s.url)
	refused(t, exitUsage, "neither a time", "export", "--at", "noon", "--server", s.url)
	s.stop(t)

	redis, staging := testrig.StartRedis(t).URL, t.TempDir()
	mustCall(t, "restore", "--archive", kept, "--redis", redis)
	mustCall(t, "restore", "--archive", "file://"+kept, "--to", before, "--data", staging)
	got := []int64{audit(t, "--archive", kept).Entities, audit(t, "--redis", redis).Entities, audit(t, "--data", staging).Entities}
	if !slices.Equal(got, []int64{31, 31, 30}) {
		t.Errorf("the archive, its newest state and an earlier one have %v entities", got)
	}

	// Each time that the storage file is lost, what is left of its cluster is kept.
	for want := 1; want <= 2; want++ {
		if err := os.Remove(filepath.Join(data, "worldmesh.db")); err != nil {
			t.Fatal(err)
		}
		s = startServer(t, file, "--data", data)
		keptInstant(t, s)
		s.stop(t)
		if former, _ := filepath.Glob(kept + ".until-*"); len(former) != want || audit(t, "--archive", former[0]).Entities != 31 {
			t.Errorf("the former archives are %q", former)
		}
	}
}

func TestEachRefusalOfAnArchiveIsNamedAndChangesNothing(t *testing.T) {
	t.Parallel()
	root, file := t.TempDir(), writeFile(t, herd)
	data, empty := filepath.Join(root, "data"), filepath.Join(root, "empty")
	kept := filepath.Join(data, "archive")
	s := startServer(t, file, "--data", data)
	keptInstant(t, s)
	s.stop(t)
	unchanged := func(status int, cause string, args ...string) {
		t.Helper()
		before := files(t, kept)
		refused(t, status, cause, args...)
		if !maps.Equal(before, files(t, kept)) || len(files(t, empty)) > 0 {
			t.Errorf("%q changed something", args)
		}
	}
	restore := []string{"restore", "--archive", kept, "--data", empty}
	serve := []string{"serve", file, "--listen", "127.0.0.1:0"}

	unchanged(exitUsage, "is not kept in the archive: the oldest is", append(restore, "--to", "2d")...)
	unchanged(exitUsage, "is not kept in the archive: the newest is", append(restore, "--to", "2999-01-01T00:00:00Z")...)
	unchanged(exitUsage, "it is empty, or the URL is wrong", "restore", "--archive", kept+"s", "--data", empty)
	unchanged(exitUsage, "the storage is not empty", "restore", "--archive", kept, "--data", data)
	unchanged(exitUsage, "belongs to another cluster", append(serve, "--archive", kept, "--data", t.TempDir())...)

	manifest := filepath.Join(kept, "manifest.json")
	sound := readFile(t, manifest)
	write := func(path, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(manifest, strings.Replace(sound, `"Version":1`, `"Version":2`, 1))
	unchanged(exitUsage, "has format 2", append(serve, "--data", data)...)
	for _, args := range [][]string{restore, {"history", "--archive", kept}, {"verify", "--archive", kept}} {
		unchanged(exitFailed, "has format 2", args...)
	}
	write(manifest, sound)

	firsts, _ := filepath.Glob(filepath.Join(kept, "history", "*", "00000000"))
	name := filepath.ToSlash(strings.TrimPrefix(firsts[0], kept+"/"))
	write(firsts[0], strings.ToLower(readFile(t, firsts[0])))
	unchanged(exitFailed, name, restore...)
	if err := os.Remove(firsts[0]); err != nil {
		t.Fatal(err)
	}
	unchanged(exitFailed, name+" is missing", restore...)
	if got := call("verify", "--archive", kept); got.status != exitFailed || !strings.Contains(got.stdout, name+" is missing") {
		t.Errorf("verifying: %+v", got)
	}
	if got := audit(t, "--data", data); got.Entities != 30 {
		t.Errorf("the storage has %+v", got)
	}
}

func TestClusterThatStopsJustAfterARewindIsRestoredAsRewound(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := startServer(t, writeFile(t, herd), "--data", data, "--nodes", "2")
	before := keptInstant(t, s)
	addOne(t, s)
	mustCall(t, "rewind", "--to", before, "--yes", "--server", s.url)
	s.stop(t)
	if got := audit(t, "--archive", filepath.Join(data, "archive")); got.Entities != 30 {
		t.Errorf("the archive's newest state has %+v", got)
	}
}

func TestFlagDecidesBetweenAnArchiveAndWhatAVariableNames(t *testing.T) {
	data, nobody := t.TempDir(), "http://"+testrig.Address(testrig.FreePort(t))
	t.Setenv("WORLDMESH_ARCHIVE", t.TempDir())
	t.Setenv("WORLDMESH_DATA", data)
	refused(t, exitUsage, "has no manifest.json", "verify", "--archive", t.TempDir())
	refused(t, exitUsage, data, "verify", "--data", data)
	refused(t, exitUsage, "not both", "verify", "--data", data, "--archive", data)
	refused(t, exitUsage, "has no manifest.json", "history")
	refused(t, exitFailed, strings.TrimPrefix(nobody, "http://"), "history", "--server", nobody, "--retry-for", "1ms")
}

func TestBadArchiveFlagIsRefusedWithoutRepeatingASecret(t *testing.T) {
	testrig.ForgetAWS(t)
	endpoint := fmt.Sprint("http://", testrig.Address(testrig.FreePort(t)))
	t.Setenv("AWS_ENDPOINT_URL", endpoint)
	for flag, cause := range map[string]string{
		"--archive=s3://key:hush@backups/a":                         "takes no credentials",
		"--archive=s3://key:hush%@backups/a":                        "cannot be read",
		"--archive=s3://backups/a?secret=hush":                      `not "secret"`,
		"--archive=s3://backups/a?endpoint=http://a:hush@127.0.0.1": "with nothing more",
		"--archive=s3://backups/a":                                  "there are no S3 credentials",
		"--archive=file://relative/path":                            "three slashes",
		"--archive=gs://backups/a":                                  "s3://BUCKET/PREFIX",
		"--archive=" + writeFile(t, ""):                             "name a folder",
		"--keep-instants=1s":                                        "--keep-instants must be from",
		"--keep-hourly=-1h":                                         "not a length of time",
		"--keep-daily=2000d":                                        "up to 1000d",
		"--archive-size=lots":                                       "not a size",
		"--archive-size=5":                                          "at least 1MiB",
	} {
		data := t.TempDir()
		got := call("serve", "--listen", "127.0.0.1:0", "--data", data, flag)
		if got.status != exitUsage || !strings.Contains(got.stderr, cause) || strings.Contains(got.stderr, "hush") ||
			len(files(t, data)) > 0 {
			t.Errorf("%s: want %q, got %+v", flag, cause, got)
		}
	}
}
