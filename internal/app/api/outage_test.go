package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

const putTitle = "PUT /v1/entities/" + ada + "/meta/player_title"

// await repeats a call until it gives a status, and a body that holds some text.
func (r *rig) await(call, body string, status int, text string) {
	r.t.Helper()
	testrig.Eventually(r.t, call, func() error {
		reply, err := r.try(call, body)
		if err == nil && (reply.StatusCode != status || !strings.Contains(reply.body, text)) {
			err = fmt.Errorf("want %d and %q, got %d and %s", status, text, reply.StatusCode, reply.body)
		}
		return err
	})
}

func TestRedisOutageIsNamedAndLeavesTheNodeInService(t *testing.T) {
	t.Parallel()
	redis := testrig.StartRedis(t)
	r := newRig(t, fleet.Config{NATS: testrig.StartNATS(t).URL, Redis: redis.URL}, Guard{}, adaInField).start()
	r.expect(putTitle, `"early"`, http.StatusNoContent, "")

	redis.Do("config", "set", "maxmemory", 1)
	r.await(putTitle, `"late"`, http.StatusServiceUnavailable, "Redis is out of memory")
	r.await("GET /readyz", "", http.StatusOK, "Redis is out of memory")
	redis.Kill()
	r.await("GET /readyz", "", http.StatusOK, "refused")

	redis.Start()
	r.expect(putTitle, `"later"`, http.StatusNoContent, "")
	r.await("GET /readyz", "", http.StatusOK, "ok\n")
	must(0, r.fleet.Stop(t.Context())) // before the new Redis, which would be the first to go
}

func TestNodeThatCannotStartOnAFullRedisSaysWhy(t *testing.T) {
	t.Parallel()
	redis := testrig.RedisConfig{Settings: []string{"maxmemory 1"}}.Start(t)
	r := newRig(t, fleet.Config{NATS: testrig.StartNATS(t).URL, Redis: redis.URL}, Guard{}, adaInField)
	started := make(chan error, 1)
	go func() { started <- r.fleet.Start(t.Context()) }()
	r.await("GET /readyz", "", http.StatusServiceUnavailable, "Redis is out of memory")
	redis.Do("config", "set", "maxmemory", 0)
	if err := <-started; err != nil {
		t.Fatal(err)
	}
}
