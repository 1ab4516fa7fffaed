package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// market has traders who cross borders and pay, and a glider on its way over one.
const market = field + `,
	"Spawns": [{"Count": 50, "Speed": 9, "Components": {"Wallet": {"Coins": 20}, "Trader": {}}, "Meta": {"xp": 3}}],
	"Blocks": [{"X": 31, "Z": 29, "Name": "Life"}, {"X": 32, "Z": 30, "Name": "Life"}, {"X": 30, "Z": 31, "Name": "Life"},
		{"X": 31, "Z": 31, "Name": "Life"}, {"X": 32, "Z": 31, "Name": "Life"}]}`

const boOffline = `{"UUID":"` + bo + `","Components":{"Nameplate":{"Text":"Bo"}}}`

// backup returns an export of the market, paused a long way ahead of any new world's clock.
func backup(t *testing.T) (*rig, string) {
	r := serve(t, market)
	r.expect("POST /v1/players", boOffline, 201, "")
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	must(must(r.fleet.Node()).SkipTo(t.Context(), "w", 1_000_000))
	r.expect("POST /v1/worlds/w/step", `{"Ticks": 2}`, 200, "")
	return r, r.expect("GET /v1/worlds/w/export", "", 200, `{"Player":`+boOffline).body
}

func TestExportRestoresTheWorldOnOtherStorageAndAnotherCut(t *testing.T) {
	from, export := backup(t)
	config := fleet.Config{NATS: testrig.StartNATS(t).URL, Redis: testrig.StartRedis(t).URL}
	to := newRig(t, config, Guard{}, strings.Replace(emptyField, `"RegionChunks": 1`, `"RegionChunks": 2`, 1)).start()
	to.expect("POST /v1/worlds/w/pause", "", 200, "")
	restore := to.with(keyHeader, "restore")
	for range 2 {
		restore.expect("POST /v1/worlds/w/import", export, 200, `{"Entities":50,"Players":1}`)
	}
	to.expect("POST /v1/worlds/w/import", export, 409, "nothing was imported")
	if got := to.expect("GET /v1/worlds/w/export", "", 200, "").body; got != export {
		t.Errorf("the export\n%s\nwas restored as\n%s", export, got)
	}
	for _, r := range []*rig{from, to} {
		r.expect("POST /v1/worlds/w/step", `{"Ticks": 3}`, 200, "")
	}
	to.expect("GET /v1/worlds/w/export", "", 200, from.expect("GET /v1/worlds/w/export", "", 200, "").body)
}

func TestBadExportImportsNothing(t *testing.T) {
	_, export := backup(t)
	r := serve(t, emptyField, `{"Name": "small", "Bounds": {"MaxX": 32, "MaxZ": 32}}`)
	r.expect("POST /v1/worlds/w/import?name=cut.jsonl", export[:strings.LastIndex(export, `{"End"`)], 422, "cut.jsonl")
	r.expect("POST /v1/worlds/w/import", strings.Replace(export, `"Every":1`, `"Every":0`, 1), 422, "Every")
	r.expect("POST /v1/worlds/small/import", export, 422, "Bounds")
	r.expect("POST /v1/players", strings.Replace(boOffline, `"Bo"`, `"Another"`, 1), 201, "")
	r.expect("POST /v1/worlds/w/import", export, 409, "--replace")
	if got := r.count(); got != 0 {
		t.Errorf("refused imports left %d entities", got)
	}
	r.expect("POST /v1/worlds/w/resume", "", 200, "")
	r.expect("POST /v1/worlds/w/import?replace=true", export, 200, "")
	r.expect("GET /v1/players/"+bo, "", 200, boOffline)
	r.expect("GET /v1/worlds", "", 200, `"TickRate":10,"Paused":false`)
}

// planned gives a keyed import the plan of an earlier attempt, which began some time ago and found nothing in the way.
func (r *rig) planned(path, body string, ago time.Duration) *rig {
	call := httptest.NewRequest(http.MethodPost, path, nil)
	call.Header.Set(keyHeader, "planned")
	earlier := request{once: must(onceOf(call, []byte(body)))}
	plan := must(json.Marshal(importPlan{Began: time.Now().Add(-ago), Resume: true}))
	must(must(r.fleet.Node()).Remember(r.t.Context(), earlier.part("plan", 0), plan))
	return r.with(keyHeader, "planned")
}

func TestImportThatStopsPartwaySaysHowFarItGot(t *testing.T) {
	_, export := backup(t)
	const path = "/v1/worlds/w/import"
	partway := func(reply response, texts ...string) {
		t.Helper()
		problem := decode[Problem](t, reply)
		for _, text := range texts {
			if !strings.Contains(problem.Detail, text) || strings.Contains(problem.Detail, NothingImported) {
				t.Errorf("got %q, want %q", problem.Detail, text)
			}
		}
	}
	r := serve(t, emptyField)
	first, _, _ := strings.Cut(export[strings.Index(export, `{"UUID"`):], "\n")
	r.expect("POST /v1/worlds/w/entities", first, 201, "")
	partway(r.planned(path, export, 0).expect("POST "+path, export, 409, partialType),
		"stopped partway", "of 50 entities, 1 of 1 players", `world "w" is paused`, RestoreAdvice)
	r.expect("GET /v1/worlds", "", 200, `"Paused":true`)

	r = serve(t, emptyField)
	partway(r.planned(path, export, importTime).expect("POST "+path, export, 409, partialType),
		"did not finish within 9m0s", "may be paused", RestoreAdvice)
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	r.expect("POST /v1/worlds/w/entities", first, 201, "")
	partway(r.expect("POST "+path, export, 409, ""), "paused with 1 of the export's 50 entities", RestoreAdvice)

	const prefab, place = `{"version": 8, "entities": [{"Components": {}}]}`, "/v1/worlds/w/prefabs"
	r = serve(t, emptyField)
	partway(r.planned(place, prefab, importTime).expect("POST "+place, prefab, 409, partialType),
		"at least 0 of 1 entities", PrefabAdvice)
}

func TestClientThatGivesUpSaysThatItsWriteMayBeIn(t *testing.T) {
	r := newRig(t, fleet.Config{}, Guard{}, emptyField) // It has not started, so it says to try again.
	client := must(NewClient(r.url, "", 0))
	defer client.Close()
	err := client.Do(t.Context(), Call{Method: http.MethodPost, Path: "/v1/worlds/w/import", Bulk: true}, nil)
	if _, ok := errors.AsType[Unsettled](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestImportsOfOneExportAtOnceDoubleNothing(t *testing.T) {
	_, export := backup(t)
	r := serve(t, emptyField)
	r.expect("POST /v1/players", boOffline, 201, "")
	var importing sync.WaitGroup
	for range 3 {
		importing.Go(func() { _, _ = r.with(keyHeader, uuid.NewString()).try("POST /v1/worlds/w/import", export) })
	}
	importing.Wait()
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	var refs []string
	for _, entity := range must(must(r.fleet.Node()).Entities(t.Context(), "w")) {
		refs = append(refs, refOf(entity.JSON).String())
	}
	slices.Sort(refs)
	if count := len(refs); count == 0 || len(slices.Compact(refs)) != count {
		t.Errorf("%d entities, of which some are doubled: %v", count, refs)
	}
}

func TestPrefabIsPlacedOnceWithItsLastWriteWinning(t *testing.T) {
	var blocks []string
	for i := range 10_000 { // Enough for several writes to each region.
		blocks = append(blocks, fmt.Sprintf(`{"x": %d, "y": 0, "z": 0, "name": "Stone%d"}`, i%2, i/1000))
	}
	prefab := `{"version": 8, "anchorX": 0, "anchorY": 0, "anchorZ": 0, "blocks": [` + strings.Join(blocks, ",") + `],
		"entities": [{"Components": {"Transform": {}}}]}`
	r := serve(t, emptyField)
	r.expect("POST /v1/worlds/w/prefabs?at=1,2", prefab, 400, "three")
	r.expect("POST /v1/worlds/w/prefabs?at=31,5,0", prefab[:len(prefab)-1], 422, "")
	r.expect("GET /v1/worlds/w/blocks/31/5/0", "", 200, "Empty")
	for _, key := range []string{"first", "first", "second"} {
		r.with(keyHeader, key).expect("POST /v1/worlds/w/prefabs?at=31,5,0", prefab, 200, `"Entities":1,"Cells":10000`)
	}
	r.expect("GET /v1/worlds/w/blocks/31/5/0", "", 200, "Stone9")
	r.expect("GET /v1/worlds/w/blocks/32/5/0", "", 200, "Stone9")
	if got := r.count(); got != 2 {
		t.Errorf("two placings left %d entities", got)
	}
}

func TestRidersOfAPrefabFindTheirMountsInARunningWorld(t *testing.T) {
	const piles = 2 * importWindow / 3
	var entities [3][]string // from the top of each pile down, so that riders would arrive first
	for range piles {
		mount := ""
		for level := range entities {
			ref := uuid.NewString()
			entities[2-level] = append(entities[2-level], `{"UUID":"`+ref+`","Components":{"Transform":{}`+mount+`}}`)
			mount = `,"Attached":{"Mount":"` + ref + `"}`
		}
	}
	r := serve(t, strings.Replace(emptyField, `"TickRate": 10`, `"TickRate": 200`, 1))
	prefab := `{"version":8,"entities":[` + strings.Join(slices.Concat(entities[:]...), ",") + "]}"
	r.expect("POST /v1/worlds/w/prefabs", prefab, 200, "")
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	r.expect("POST /v1/worlds/w/step", `{"Ticks": 3}`, 200, "")
	if got := strings.Count(r.expect("GET /v1/worlds/w/export", "", 200, "").body, `"Mount"`); got != 2*piles {
		t.Errorf("%d of %d riders are on their mounts", got, 2*piles)
	}
}
