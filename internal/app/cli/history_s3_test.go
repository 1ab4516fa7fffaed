//go:build s3 && unix

package cli

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/app/api"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// archived waits until an archive alone has the present, and returns that.
func archived(t *testing.T, url string) string {
	t.Helper()
	var now time.Time
	testrig.Until(t, "an archive that is up to date", func() bool {
		var h api.History
		if json.Unmarshal([]byte(call("history", "--json", "--archive", url).stdout), &h) != nil || len(h.Kept) == 0 {
			return false
		}
		last := h.Kept[len(h.Kept)-1]
		if now.Before(last.From) {
			now = time.Now()
		}
		return last.Through.After(now)
	})
	return now.Format(time.RFC3339Nano)
}

func TestClusterIsRestoredFromS3AfterKillsAndAnOutage(t *testing.T) {
	bucket, redis, file := testrig.StartS3(t), testrig.StartRedis(t), writeFile(t, herd)
	kept := bucket.URL("herd")
	flags := []string{file, "--nats", testrig.StartNATS(t).URL, "--redis", redis.URL, "--archive", kept, "--log-level", "debug"}
	a, b := startServer(t, append(flags, "--name", "a")...), startServer(t, append(flags, "--name", "b")...)
	before := archived(t, kept)

	signal := func(s syscall.Signal) {
		if err := bucket.Signal(s); err != nil {
			t.Fatal(err)
		}
	}
	signal(syscall.SIGSTOP)
	addOne(t, a)
	a.Kill()
	addOne(t, b)
	signal(syscall.SIGCONT)
	archived(t, kept)
	if got := audit(t, "--archive", kept); got.Entities != 32 {
		t.Errorf("the archive has %+v", got)
	}

	mustCall(t, "rewind", "--to", before, "--yes", "--server", b.url)
	addOne(t, b)
	archived(t, kept)
	b.Kill()
	redis.Do("FLUSHALL")
	mustCall(t, "restore", "--archive", kept, "--redis", redis.URL)
	c := startServer(t, append(flags, "--name", "c")...)
	keptInstant(t, c)
	c.stop(t)
	if stored, archive := audit(t, "--redis", redis.URL), audit(t, "--archive", kept); stored.Entities != 31 || archive.Entities != 31 {
		t.Errorf("storage has %+v, and the archive %+v", stored, archive)
	}
	if logs := a.Output() + b.Output() + c.Output(); strings.Contains(logs, testrig.S3SecretKey) ||
		strings.Contains(logs, testrig.S3AccessKey) {
		t.Error("a key is in a log")
	}
}
