package api

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

var wildcard = regexp.MustCompile(`{\w+}`)

func TestAdminRoutesOpenOnlyToTheAdminToken(t *testing.T) {
	r := newRig(t, fleet.Config{}, Guard{AdminToken: "sesame", Exposed: true})
	for _, route := range new(server).routes() {
		call := wildcard.ReplaceAllString(strings.TrimSuffix(route.pattern, "{$}"), "1")
		if route.access == anyone {
			// The gateway's tests hold these two to the token in their first frame.
			socket := call == "GET /v1/play" || call == "GET /v1/watch"
			if strings.HasPrefix(call, "GET /v1/") && !socket || !strings.HasPrefix(call, "GET ") {
				t.Errorf("%s is open to anyone", call)
			}
			continue
		}
		for _, header := range []string{"", "Bearer ", "Bearer sesam", "Bearer sesame!", "Basic sesame", "sesame"} {
			r.with("Authorization", header).expect(call, "", 401, "")
		}
	}
	r.expect("GET /healthz", "", 200, "")
	r.with("Authorization", "bearer sesame", "Host", "game.example").expect("GET /metrics", "", 200, "")
	newRig(t, fleet.Config{}, Guard{Exposed: true}).expect("GET /metrics", "", 401, "")
	newRig(t, fleet.Config{}, Guard{}).with("Authorization", "Bearer a-player's").expect("GET /metrics", "", 401, "")
}

func TestForeignPagesCannotReachLoopback(t *testing.T) {
	r := newRig(t, fleet.Config{}, Guard{Origins: []string{"https://game.example"}})
	for _, header := range [][]string{
		{"Host", "other.example"}, {"Host", "localhost.other.example"}, {"Host", "127.0.0.1.other.example:80"},
		{"Origin", "https://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Origin", "http://game.example"}, {"Sec-Fetch-Site", "cross-site"},
	} {
		r.with(header...).expect("GET /openapi.json", "", 403, "foreign")
	}
	for _, header := range [][]string{
		{"Host", "LocalHost:9"}, {"Host", "[::1]:9"}, {"Host", "game.example"}, {"Origin", r.url},
		{"Origin", "https://game.example", "Sec-Fetch-Site", "cross-site"},
	} {
		r.with(header...).expect("GET /openapi.json", "", 200, "")
	}
}

// promise sends the head of a request, and none of its body. It returns the first status that comes.
func (r *rig) promise(length int) int {
	conn := must(net.Dial("tcp", strings.TrimPrefix(r.url, "http://")))
	r.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST /v1/players HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\n"+
		"Content-Length: %d\r\n\r\n", length)
	reply := must(http.ReadResponse(bufio.NewReader(conn), nil))
	return reply.StatusCode
}

func TestOverloadIsRefusedBeforeABodyIsRead(t *testing.T) {
	r := newRig(t, fleet.Config{}, Guard{})
	if got := r.promise(maxBody + 1); got != http.StatusRequestEntityTooLarge {
		t.Errorf("a body past the limit got %d", got)
	}
	for i := range maxRequests / (maxBody / bodyShare) {
		if got := r.promise(maxBody - 1); got != http.StatusContinue {
			t.Fatalf("body %d, within the limit, got %d", i, got)
		}
	}
	if reply := r.expect("GET /v1/cluster", "", 429, ""); reply.Header.Get("Retry-After") == "" {
		t.Error("a 429 has no Retry-After")
	}
	r.expect("GET /healthz", "", 200, "")
}

func TestNodeIsAliveButUnreadyWhileItWaits(t *testing.T) {
	nats, redis := testrig.NewNATS(t), testrig.StartRedis(t)
	r := newRig(t, fleet.Config{NATS: nats.URL, Redis: redis.URL}, Guard{}, adaInField)
	started := make(chan error, 1)
	go func() { started <- r.fleet.Start(t.Context()) }()
	r.expect("GET /healthz", "", 200, "")
	for _, call := range []string{"GET /readyz", "GET /v1/cluster"} {
		reply := must(r.try(call, ""))
		if reply.StatusCode != http.StatusServiceUnavailable || reply.Header.Get("Retry-After") == "" {
			t.Errorf("%s gave %d %s", call, reply.StatusCode, reply.body)
		}
	}
	nats.Start()
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	r.expect("GET /readyz", "", 200, "")
	r.expect("GET /v1/entities/"+ada, "", 200, "")
	r.expect("POST /v1/nodes", "", 409, "embedded")
}
