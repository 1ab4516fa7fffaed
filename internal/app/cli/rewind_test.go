//go:build unix

package cli

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

func TestOnlyAYesConfirms(t *testing.T) {
	for answer, want := range map[string]string{
		"y\n": "<nil>", " Yes \r\n": "<nil>", "yes": "<nil>", "\n": "nothing was changed", "yep\n": "nothing was changed",
		"": "--yes",
	} {
		if got := fmt.Sprint(confirm(t.Context(), strings.NewReader(answer), io.Discard)); !strings.Contains(got, want) {
			t.Errorf("%q gave %s", answer, got)
		}
	}
}

// keptInstant returns the present, once a cluster can be rewound to it.
func keptInstant(t *testing.T, s server) (at string) {
	t.Helper()
	testrig.Eventually(t, "history to begin", func() error {
		at = time.Now().Format(time.RFC3339Nano)
		reply, err := http.Post(s.url+"/v1/rewind", "application/json",
			strings.NewReader(`{"Preview": true, "To": "`+at+`"}`))
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if body, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusOK {
			return fmt.Errorf("%s", body)
		}
		return nil
	})
	return at
}

func TestRewindIsFinishedByAnotherNodeWhenItsOwnIsKilled(t *testing.T) {
	redis, file := testrig.StartRedis(t), writeFile(t, herd)
	flags := []string{file, "--nats", testrig.StartNATS(t).URL, "--redis", redis.URL, "--archive", "file://" + t.TempDir()}
	asked, other := startServer(t, append(flags, "--name", "a")...), startServer(t, append(flags, "--name", "b")...)
	before := keptInstant(t, asked)
	prefab := writeFile(t, `{"version": 8, "entities": [{"Components": {"Transform": {}}}]}`)
	mustCall(t, "import", prefab, "--at", "5,64,3", "--server", asked.url)
	entities := func(s server, want int) {
		t.Helper()
		testrig.Eventually(t, "the entities to be counted", func() error {
			row := regexp.MustCompile(fmt.Sprintf(`w +\d+ +%d `, want))
			if got := call("status", "--server", s.url); !row.MatchString(got.stdout) {
				return fmt.Errorf("%+v", got)
			}
			return nil
		})
	}

	refused(t, exitUsage, "--to", "rewind", "--server", asked.url)
	refused(t, exitUsage, "--player", "rewind", "--to", before, "--player", "ada", "--server", asked.url)
	refused(t, exitUsage, "--player is empty", "rewind", "--to", before, "--player", "", "--yes", "--server", asked.url)
	refused(t, exitFailed, "not kept", "rewind", "--to", "2h", "--yes", "--server", asked.url)
	unanswered := startChild(t, len(testGame), "rewind", "--to", before, "--server", asked.url)
	unanswered.expect(t, exitUsage, "nothing was changed")
	entities(asked, 31)

	caller := startChild(t, len(testGame), "rewind", "--to", before, "--yes", "--server", asked.url, "--retry-for", "1ms")
	for !caller.Exited() && !redis.Client.HExists(t.Context(), "worldmesh:{root}:store", "rewind").Val() {
	}
	asked.Kill()
	caller.expect(t, exitFailed, "it will be finished")
	testrig.Until(t, "the other node to run again", func() bool { return strings.Contains(other.Output(), "running again") })
	entities(other, 30)

	done := mustCall(t, "rewind", "--to", keptInstant(t, other), "--yes", "--server", other.url)
	if !regexp.MustCompile(`(?s)w +\d+ +30\nand 0 offline players.*To undo it: rewind --to 2`).MatchString(done) {
		t.Errorf("the command said:\n%s", done)
	}
	entities(other, 30)
	testrig.Eventually(t, "the gauges to read the new node", func() error {
		reply, err := http.Get(other.url + "/metrics")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if body, _ := io.ReadAll(reply.Body); !strings.Contains(string(body), "\nworldmesh_entities 30\n") {
			return fmt.Errorf("%s", regexp.MustCompile(`\nworldmesh_entities .*`).Find(body))
		}
		return nil
	})
	if other.stop(t); strings.Contains(other.Output(), "Repeated observable") {
		t.Errorf("the gauges were made twice:\n%s", other.Output())
	}
	if got := audit(t, "--redis", redis.URL); got.Entities != 30 {
		t.Errorf("storage has %+v", got)
	}
}
