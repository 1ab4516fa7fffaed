package api

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/internal/fleet"
	"github.com/worldmesh/worldmesh/internal/testrig"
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
