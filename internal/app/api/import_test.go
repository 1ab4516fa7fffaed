package api

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/fleet"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
	"github.com/worldmesh/worldmesh/world"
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

// contents returns an export less its first line, which has the tick.
func contents(export string) string { return export[strings.Index(export, "\n"):] }

func TestExportReplacesItsWorldOnlyWhenAsked(t *testing.T) {
	_, export := backup(t)
	r := serve(t, market)
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	r.expect("POST /v1/worlds/w/import", export, 409, "--replace would replace")
	r.expect("POST /v1/worlds/w/import?replace=true", export, 200, `{"Entities":50,"Players":1,"Replaced":true}`)
	r.expect("GET /v1/worlds/w/export", "", 200, export)

	r.expect("POST /v1/worlds/w/entities", `{"UUID": "`+ada+`", "Components": {}}`, 201, "")
	r.expect("PUT /v1/worlds/w/blocks/5/5/5", `{"Name": "Stone"}`, 200, "")
	r.expect("POST /v1/worlds/w/step", `{"Ticks": 3}`, 200, "")
	later := r.expect("GET /v1/worlds/w/export", "", 200, ada).body
	r.expect("POST /v1/worlds/w/import", export, 409, "--replace would replace")
	r.expect("GET /v1/worlds/w/export", "", 200, later)
	r.expect("POST /v1/worlds/w/import?replace=true", export, 200, `"Replaced":true`)
	r.expect("GET /v1/worlds/w/export", "", 200, contents(export))
	r.expect("GET /v1/entities/"+ada, "", 404, "")
}

func TestExportOfOtherEntitiesIsAddedUnlessTheWorldIsCleared(t *testing.T) {
	_, export := backup(t)
	r := serve(t, adaInField)
	r.expect("POST /v1/worlds/w/import?replace=true", export, 200, "--clear")
	if got := r.count(); got != 51 {
		t.Errorf("adding 50 entities to one left %d", got)
	}
	r = serve(t, adaInField)
	r.expect("POST /v1/worlds/w/import?clear=true", export, 200, `"Replaced":true`)
	if got := r.count(); got != 50 {
		t.Errorf("clearing the world for 50 entities left %d", got)
	}
}

func TestExportLeavesNoCellThatPopulateFilled(t *testing.T) {
	grass := world.DefineField("Grass", uint8(0))
	config := func(fills bool) fleet.Config {
		plugin := world.Plugin{Name: "grass", Parts: []world.Part{grass, world.Populate(func(p *world.Population) error {
			if fills {
				grass.Fill(p, world.Bounds{MaxX: 64, MaxZ: 64}, func(_, _ int) uint8 { return 7 })
			}
			return nil
		})}}
		return fleet.Config{Node: actors.Config{Game: must(world.NewGame(plugin))}}
	}
	grazed := newRig(t, config(false), Guard{}, emptyField).start().expect("GET /v1/worlds/w/export", "", 200, "").body
	r := newRig(t, config(true), Guard{}, emptyField).start()
	r.expect("GET /v1/worlds/w/export", "", 200, `"Field"`)
	r.expect("POST /v1/worlds/w/import?replace=true", grazed, 200, "")
	r.expect("GET /v1/worlds/w/export", "", 200, contents(grazed))
}

func TestDenseSectionIsImportedAsItIs(t *testing.T) {
	var runs dense.Runs
	runs.Extend(1, runs.Number(ecs.Cell{Name: "Kiln"}))
	runs.Extend(dense.SectionCells, runs.Number(ecs.Cell{Name: "Rock"}))
	section := `{"Section":{"X":32,"Y":0,"Z":32},"Cells":"` + base64.StdEncoding.EncodeToString(runs.Compress()) + `"}`
	r := serve(t, emptyField)
	r.expect("PUT /v1/worlds/w/blocks/5/5/5", `{"Name": "Stone"}`, 200, "")
	header, _, _ := strings.Cut(r.expect("GET /v1/worlds/w/export", "", 200, "").body, "\n")
	export := header + "\n" + section + "\n" + `{"End":{"Lines":1}}` + "\n"
	r.expect("POST /v1/worlds/w/import", strings.Replace(export, `"Cells":"`, `"Cells":"AAAA`, 1), 422, "body:2")
	r.expect("GET /v1/worlds/w/blocks/5/5/5", "", 200, "Stone")
	r.expect("POST /v1/worlds/w/import", export, 200, "")
	r.expect("GET /v1/worlds/w/blocks/5/5/5", "", 200, "Stone")
	r.expect("POST /v1/worlds/w/import?replace=true", export, 200, "")
	r.expect("GET /v1/worlds/w/blocks/32/0/32", "", 200, "Kiln")
	r.expect("GET /v1/worlds/w/blocks/40/9/40", "", 200, "Rock")
	r.expect("GET /v1/worlds/w/export", "", 200, contents(export))
}

func TestRewindIntoTheMiddleOfAnImportFinishesIt(t *testing.T) {
	t.Parallel()
	_, export := backup(t)
	r := serveHistory(t, adaInField)
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	node := must(r.fleet.Node())
	from := node.Now()
	r.expect("POST /v1/worlds/w/import?clear=true", export, 200, "")
	r.expect("PUT /v1/worlds/w/blocks/5/5/5", `{"Name": "Stone"}`, 200, "")

	// This finds the first instant at which the world had been emptied, and had nothing of the export.
	writing := sort.Search(int(node.Now().Sub(from)/time.Microsecond), func(n int) bool {
		then := must(node.At(t.Context(), from.Add(time.Duration(n)*time.Microsecond)))
		return bytes.Contains(must(then.State.Record(t.Context(), "world/w")), []byte(`"Tick":1000002`))
	})
	at := from.Add(time.Duration(writing) * time.Microsecond).UTC()
	r.expect("GET /v1/worlds/w/export?at="+at.Format(time.RFC3339Nano), "", 422, "middle of an import")
	r.expect("POST /v1/rewind", to(at), 200, "")
	r.expect("GET /v1/worlds/w/export", "", 200, export)
	r.expect("POST /v1/worlds/w/entities", "{}", 201, "")
}

func TestExportWithAUUIDThatIsTakenOrRepeatedChangesNothing(t *testing.T) {
	_, export := backup(t)
	first, _, _ := strings.Cut(export[strings.Index(export, `{"UUID"`):], "\n")
	r := serve(t, market, `{"Name": "moon"}`)
	r.expect("POST /v1/worlds/w/pause", "", 200, "")
	r.expect("DELETE /v1/entities/"+refOf([]byte(first)).String(), "", 204, "")
	r.expect("POST /v1/worlds/moon/entities", first, 201, "")
	before := r.expect("GET /v1/worlds/w/export", "", 200, "").body
	r.expect("POST /v1/worlds/w/import?clear=true", export, 409, `exists already, in world \"moon\"`)
	twice := strings.Replace(export, `{"Player":`+boOffline+"}", first, 1)
	r.expect("POST /v1/worlds/w/import?clear=true&name=e", twice, 422, "is given twice: first on line")
	r.expect("GET /v1/worlds/w/export", "", 200, before)
	r.expect("POST /v1/players", boOffline, 201, "") // The homes no longer hold it back.
}

func TestPlayersGoInTogetherAndEachRefusalIsListed(t *testing.T) {
	r := serve(t, adaInField)
	r.expect("POST /v1/players", boOffline, 201, "")
	cy := `{"UUID":"` + uuid.NewString() + `","Components":{"Wallet":{"Coins":1}}}`
	other := strings.Replace(boOffline, `"Bo"`, `"Another"`, 1)
	body := "\ufeff" + strings.Join([]string{other, cy, "", `{"UUID":"` + ada + `"}`, `{"Components":{}}`, "{", cy}, "\r\n")
	outcome := func(reply response) string {
		done := decode[Imported](t, reply)
		text := fmt.Sprint(done.Players)
		for _, refused := range done.Refused {
			text += fmt.Sprintf(" %d:%d", refused.Line, refused.Status)
		}
		return text
	}
	for range 2 {
		reply := r.with(keyHeader, "players").expect("POST /v1/import/players", body, 200, `in world \"w\"`)
		if got, want := outcome(reply), "1 1:409 4:409 5:422 6:422 7:409"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	r.expect("GET /v1/players/"+bo, "", 200, boOffline)
	if got := outcome(r.expect("POST /v1/import/players?replace=true", body, 200, "")); got != "3 4:409 5:422 6:422" {
		t.Errorf("with replace, got %s", got)
	}
	r.expect("GET /v1/players/"+bo, "", 200, other)
	r.expect("POST /v1/import/players", strings.Repeat("\n", MaxPlayers+1), 413, "too many lines")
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
	const piles = 700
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
