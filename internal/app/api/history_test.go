package api

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// serveHistory returns once the archive keeps an instant.
func serveHistory(t *testing.T, worlds ...string) *rig {
	t.Helper()
	kept := &archive.Config{
		Archive: archive.Archive{Objects: objects.Folder(t.TempDir())},
		Keep:    archive.Retention{Instants: time.Hour}, Round: 400 * time.Millisecond,
	}
	r := newRig(t, fleet.Config{Node: actors.Config{Archive: kept}}, Guard{}, worlds...).start()
	testrig.Until(t, "history", func() bool { return len(decode[History](t, r.call("GET /v1/history", "")).Kept) > 0 })
	return r
}

func TestEntitiesPlayersAndWorldsAreReadAsTheyWere(t *testing.T) {
	t.Parallel()
	r := serveHistory(t, adaInField)
	now := func() string {
		time.Sleep(5 * time.Millisecond) // A stamp may be a little ahead of the clock.
		at := decode[History](t, r.call("GET /v1/history", "")).Now
		return "?at=" + at.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano) // Its plus sign is not escaped.
	}
	empty := now()
	r.expect("PUT /v1/entities/"+ada+"/components/Wallet", `{"Coins": 7}`, 204, "")
	r.expect("POST /v1/players", boOffline, 201, "")
	then := now()
	r.expect("DELETE /v1/entities/"+ada, "", 204, "")

	r.expect("GET /v1/entities/"+ada+then, "", 200, `"Coins":7`)
	r.expect("GET /v1/entities/"+ada+then, "", 200, `"World":"w","Region":"0_0"`)
	r.expect("GET /v1/entities/"+ada+now(), "", 404, "there was no entity")
	r.expect("GET /v1/players/"+bo+then, "", 200, bo)
	r.expect("GET /v1/players/"+bo+empty, "", 404, "there was no entity")
	r.expect("GET /v1/entities/"+bo+then, "", 404, "offline player")
	r.expect("GET /v1/players"+then, "", 200, bo)
	if players := r.expect("GET /v1/players"+empty, "", 200, "").body; players != "" {
		t.Errorf("before any was stored, the players were %s", players)
	}
	exported := r.expect("GET /v1/worlds/w/export"+then, "", 200, `"Coins":7`).body
	if !strings.Contains(exported, bo) {
		t.Errorf("the export lacks the offline player:\n%s", exported)
	}
	r.expect("POST /v1/worlds/w/import?replace=true", exported, 200, "")
	r.expect("GET /v1/entities/"+ada, "", 200, `"Coins":7`)
}

func TestRequestForThePastIsNeverAnsweredWithThePresent(t *testing.T) {
	t.Parallel()
	r, entity := serveHistory(t, adaInField), "GET /v1/entities/"+ada
	r.expect(entity+"?at=3d", "", 404, "is not kept in the archive: the oldest is")
	r.expect(entity+"?at="+url.QueryEscape(time.Now().Add(time.Hour).Format(time.RFC3339)), "", 422, "in the future")
	r.expect(entity+"?at=yesterday", "", 400, "neither a time")
	r.expect(entity+"?at=", "", 400, "neither a time")
	r.expect("GET /v1/entities/1?at=0s", "", 400, "by its UUID")
	r.expect(entity+"/components/Transform?at=0s", "", 400, "cannot look back")
	r.expect("GET /v1/worlds/v/export?at=0s", "", 404, "there was no world")

	without := serve(t, adaInField)
	without.expect("GET /v1/history", "", 404, "--archive")
	without.expect(entity+"?at=0s", "", 404, "--archive")
}
