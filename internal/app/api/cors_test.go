package api

import (
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/app/fleet"
)

const gamePage = "https://game.example"

var asksToPut = []string{
	"Access-Control-Request-Method", "PUT", "Access-Control-Request-Headers", "authorization,idempotency-key",
}

func TestAllowedPageMayAskAndReadEveryReply(t *testing.T) {
	for _, exposed := range []bool{false, true} {
		guard := Guard{AdminToken: "sesame", Exposed: exposed, Origins: []string{"https://Game.example:443"}}
		page := newRig(t, fleet.Config{}, guard, emptyField).start().with("Origin", gamePage)
		admin := page.with("Authorization", "Bearer sesame")
		preflight := page.with(asksToPut...).expect("OPTIONS /v1/entities/1/meta/k", "", 204, "")
		if !strings.Contains(preflight.Header.Get("Access-Control-Allow-Methods"), "PUT") ||
			preflight.Header.Get("Access-Control-Allow-Headers") != "authorization,idempotency-key" {
			t.Errorf("the preflight has %v", preflight.Header)
		}
		for _, reply := range []response{
			preflight,
			admin.expect("POST /v1/worlds/w/entities", `{"Components": {"Transform": {}}}`, 201, ""),
			admin.expect("GET /metrics", "", 200, ""),
			admin.expect("GET /nowhere", "", 404, ""),
			admin.expect("OPTIONS /v1/worlds", "", 405, ""),
			page.with(asksToPut...).expect("GET /v1/worlds", "", 401, ""),
		} {
			h := reply.Header
			if h.Get("Access-Control-Allow-Origin") != gamePage || !slices.Contains(h.Values("Vary"), "Origin") {
				t.Errorf("a %d has %v", reply.StatusCode, h)
			}
			for _, name := range []string{"Allow", "Location", "Retry-After", "WWW-Authenticate"} {
				if h.Get(name) != "" && !strings.Contains(h.Get("Access-Control-Expose-Headers"), name) {
					t.Errorf("a %d hides %s from the page", reply.StatusCode, name)
				}
			}
		}
	}
}

func TestOtherPagesMayReadNothing(t *testing.T) {
	local := newRig(t, fleet.Config{}, Guard{Origins: []string{gamePage}})
	exposed := newRig(t, fleet.Config{}, Guard{AdminToken: "sesame", Exposed: true, Origins: []string{gamePage}})
	for _, origin := range []string{"https://other.example", "http://game.example", gamePage + ":8443", "null"} {
		for _, reply := range []response{
			local.with("Origin", origin).with(asksToPut...).expect("OPTIONS /v1/worlds", "", 403, "foreign"),
			exposed.with("Origin", origin).with(asksToPut...).expect("OPTIONS /v1/worlds", "", 405, ""),
			exposed.with("Origin", origin).expect("GET /healthz", "", 200, ""),
		} {
			if reply.Header.Get("Access-Control-Allow-Origin") != "" || reply.Header.Get("Vary") != "Origin" {
				t.Errorf("%s: a %d has %v", origin, reply.StatusCode, reply.Header)
			}
		}
	}
	local.with("Origin", gamePage, "Host", "other.example").with(asksToPut...).
		expect("OPTIONS /v1/worlds", "", 403, "foreign")
}
