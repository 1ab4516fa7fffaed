package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/internal/app/fleet"
)

func TestEntityIsReadAndWrittenByEitherID(t *testing.T) {
	r := serve(t, emptyField, `{"Name": "cave"}`)
	const byHand = "\ufeff// a comment\n" + `{"components": {"Transform": {},},}`
	made := r.expect("POST /v1/worlds/w/entities", byHand, 201, `"World":"w"`)
	path := made.Header.Get("Location")
	byNumber := fmt.Sprint("/v1/entities/", decode[struct{ NetworkID uint64 }](t, made).NetworkID)

	r.expect("PUT "+byNumber+"/components/Wallet", `{"Coins": 1e1}`, 204, "")
	r.expect("GET "+path+"/components/Wallet", "", 200, `{"Coins":10}`)
	r.expect("PUT "+path+"/components/Saddle", `{"Wear": 0.10000000000000000001}`, 204, "")
	r.expect("GET "+path+"/components/Saddle", "", 200, `0.10000000000000000001`)
	r.expect("POST "+path+"/messages/GainXP", `{"Amount": 7}`, 204, "")
	r.expect("POST "+path+"/teleport", `{"Position": {"X": -900}, "World": "cave"}`, 204, "")
	r.expect("GET "+byNumber, "", 200, `"World":"cave","Region":"-4_0","Node":"node-1"`)
	r.expect("GET "+byNumber+"/meta/xp", "", 200, "7")
	for _, part := range []string{"/meta/xp", "/components/Wallet", ""} {
		r.expect("DELETE "+path+part, "", 204, "")
		r.expect("GET "+path+part, "", 404, "")
	}
}

func TestBadRequestIsRefusedByCauseAndChangesNothing(t *testing.T) {
	r, path := serve(t, adaInField), "/v1/entities/"+ada
	before := r.expect("GET "+path, "", 200, "").body
	for _, c := range []struct {
		call, body string
		status     int
		cause      string
	}{
		{"GET /v2", "", 404, "no route"},
		{"PATCH " + path, "", 405, "GET, DELETE"},
		{"GET /v1/entities/ada", "", 400, "neither"},
		{"GET /v1/entities/0", "", 404, ""},
		{"GET /v1/entities/" + bo, "", 404, bo},
		{"GET /v1/players/" + bo, "", 404, "no player"},
		{"GET /v1/worlds/v/entities", "", 404, "no world"},
		{"POST /v1/worlds/w/entities", "", 400, "needs a JSON body"},
		{"POST /v1/worlds/w/entities", "{}\n{}", 400, "body:2:1"},
		{"POST /v1/worlds/w/entities", strings.Repeat("[", 1000), 400, "deep"},
		{"POST /v1/worlds/w/entities", `{"UUID": "` + ada + `"}`, 409, "exists"},
		{"PUT " + path + "/components/Wallet", `{"Coins": -1}`, 422, "Coins"},
		{"PUT " + path + "/components/Wallet", `{"Coins": 1, "Coins": 2}`, 400, "duplicate"},
		{"PUT " + path + "/meta/xp", `"many"`, 422, ""},
		{"PUT " + path + "/meta/%ff", `1`, 400, "UTF-8"},
		{"PUT " + path + "/meta/player_title", `"` + strings.Repeat("a", 2<<20) + `"`, 413, ""},
		{"POST " + path + "/messages/GainXQ", `{}`, 422, "GainXP"},
		{"POST " + path + "/teleport", `{}`, 422, "Position"},
		{"POST " + path + "/teleport", `{"Position": {"X": 1e300}}`, 422, "X"},
		{"POST " + path + "/teleport", `{"Position": {}, "Wrld": "w"}`, 422, "World"},
		{"POST " + path + "/teleport", `{"Position": {}, "World": "v"}`, 422, "no world"},
		{"PUT /v1/worlds/w/blocks/1.5/0/0", `{}`, 400, "whole number"},
		{"POST /v1/worlds/w/step", "", 409, "pause it first"},
		{"POST /v1/worlds/w/step", `{"Ticks": 0}`, 422, "Ticks"},
		{"POST /v1/players", `{}`, 422, "UUID"},
		{"POST /v1/players?replace=true", `{"UUID": "` + ada + `"}`, 409, "exists"},
		{"GET /debug/pprof/cmdline", "", 404, ""},
	} {
		r.expect(c.call, c.body, c.status, c.cause)
	}
	if after := r.expect("GET "+path, "", 200, "").body; after != before || r.count() != 1 {
		t.Errorf("the world changed: %s became %s", before, after)
	}
}

func TestRepeatedWriteTakesEffectOnce(t *testing.T) {
	r, path := serve(t, adaInField), "/v1/entities/"+ada
	gain := r.with(keyHeader, "gain")
	for range 2 {
		gain.expect("POST "+path+"/messages/GainXP", `{"Amount": 5}`, 204, "")
	}
	gain.expect("POST "+path+"/messages/GainXP", `{"Amount": 6}`, 422, keyHeader)
	gain.expect("POST /v1/worlds/w/pause", "", 422, keyHeader)
	r.expect("GET "+path, "", 200, `"xp":5`)
	r.with(keyHeader, strings.Repeat("k", maxKey+1)).expect("DELETE "+path, "", 400, keyHeader)

	pause, step := r.with(keyHeader, "pause"), r.with(keyHeader, "step")
	paused := pause.expect("POST /v1/worlds/w/pause", "", 200, `"Paused":true`)
	goal := fmt.Sprintf(`"Tick":%d,`, decode[struct{ Tick int }](t, paused).Tick+3)
	for range 2 {
		step.expect("POST /v1/worlds/w/step", `{"Ticks": 3}`, 200, goal)
	}
	r.expect("GET /v1/worlds", "", 200, goal)
	r.expect("POST /v1/worlds/w/resume", "", 200, "")
	pause.expect("POST /v1/worlds/w/pause", "", 200, paused.body)
	r.expect("GET /v1/worlds", "", 200, `"Paused":false`)
}

func TestAnyEmbeddedNodeButTheLastCanBeKilled(t *testing.T) {
	crowd := field + `, "Spawns": [{"Count": 40, "Speed": 10}]}`
	r := newRig(t, fleet.Config{Nodes: 2}, Guard{}, crowd).start()
	add := r.with(keyHeader, "add")
	for range 2 {
		add.expect("POST /v1/nodes", "", 201, "node-3")
	}
	for _, name := range []string{"node-1", "node-2", "node-3"} {
		r.expect("GET /metrics", "", 200, `worldmesh_entities{node="`+name+`"}`)
	}
	r.expect("DELETE /v1/nodes/node-1", "", 204, "")
	r.expect("DELETE /v1/nodes/node-1", "", 404, "")
	r.expect("DELETE /v1/nodes/node-2", "", 204, "")
	r.expect("DELETE /v1/nodes/node-3", "", 409, "last")
	if got := r.count(); got != 40 {
		t.Errorf("40 entities became %d", got)
	}
	select {
	case err := <-r.fleet.Failed():
		t.Errorf("a kill counted as a failure: %v", err)
	default:
	}
}
