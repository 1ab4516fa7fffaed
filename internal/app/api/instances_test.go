package api

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
)

const crypt = `{"Name": "crypt", "Template": true, "Bounds": {"MaxX": 64, "MaxZ": 64}, "Spawns": [{"Count": 3}],
	"Entities": [{"UUID": "` + ada + `", "Components": {"Transform": {}}}]}`

func TestAnInstanceIsMadeUsedAndDeleted(t *testing.T) {
	t.Parallel()
	r := serve(t, adaInField, crypt)
	const party = `{"Template": "crypt", "Name": "my party", "Seed": 5, "EmptySeconds": 600}`
	for range 2 {
		made := r.with(keyHeader, "make").expect("POST /v1/worlds", party, 201, `{"Name":"my party","Template":"crypt"}`)
		if at := made.Header.Get("Location"); at != "/v1/worlds/my%20party" {
			t.Errorf("it is at %q", at)
		}
	}
	r.expect("POST /v1/worlds", party, 409, "already")
	r.expect("GET /v1/worlds", "", 200, `"Made":true,"Template":"crypt","EmptySeconds":600,"MigrationsPerSecond":0}],"Templates":["crypt"]`)

	const world = " /v1/worlds/my%20party"
	r.expect("POST /v1/entities/"+ada+"/teleport", `{"World": "my party", "Position": {}}`, 204, "")
	r.expect("GET /v1/entities/"+ada, "", 200, `"World":"my party"`)
	r.expect("POST"+world+"/entities", `{"UUID": "`+bo+`", "Components": {"Transform": {}}}`, 201, `"World":"my party"`)
	r.expect("PUT"+world+"/blocks/1/2/3", `{"Name": "Stone"}`, 200, "")
	r.expect("POST"+world+"/pause", "", 200, "")
	r.expect("POST"+world+"/step", "", 200, "")
	listed, export := r.expect("GET"+world+"/entities", "", 200, "").body, r.expect("GET"+world+"/export", "", 200, "Stone").body
	if strings.Count(listed, "\n") != 6 || strings.Count(export, `"Transform"`) != 6 {
		t.Errorf("the instance lists\n%sand exports\n%s", listed, export)
	}
	r.expect("GET /v1/worlds", "", 200, `"Entities":6`)
	r.expect("GET /v1/dead-letters", "", 200, "")

	for range 2 {
		r.with(keyHeader, "delete").expect("DELETE"+world, "", 204, "")
	}
	r.expect("GET /v1/entities/"+bo, "", 404, "")
	r.expect("GET"+world+"/entities", "", 404, "no world")
	r.expect("DELETE"+world, "", 404, "no world")
	r.expect("DELETE /v1/worlds/w", "", 422, "comes from a world file")
}

func TestALastingWorldKeepsItsUUIDsUnlessTheyAreTaken(t *testing.T) {
	t.Parallel()
	r := serve(t, adaInField)
	moon := func(uuid string) string {
		return `{"Name": "moon", "Entities": [{"UUID": "` + uuid + `", "Components": {"Transform": {}}}]}`
	}
	r.expect("POST /v1/worlds", `{"File": `+moon(ada)+`}`, 409, ada)
	for _, file := range []string{moon(bo), strconv.Quote("\ufeff// A comment.\r\n" + moon(bo))} {
		r.expect("POST /v1/worlds", `{"File": `+file+`}`, 201, `{"Name":"moon"}`)
		r.expect("GET /v1/entities/"+bo, "", 200, `"World":"moon"`)
		r.expect("DELETE /v1/worlds/moon", "", 204, "")
	}
}

func TestABadRequestForAWorldChangesNothingAndSaysWhy(t *testing.T) {
	t.Parallel()
	r := serve(t, emptyField, crypt)
	for _, c := range []struct {
		body   string
		status int
		text   string
	}{
		{``, 400, "needs a JSON body"},
		{`{"Name": "a"}`, 422, "give a Template"},
		{`{"Template": "crypt"}`, 422, "and a Name"},
		{`{"Template": "cript", "Name": "a"}`, 422, `did you mean \"crypt\"`},
		{`{"Template": "w", "Name": "a"}`, 422, "no template"},
		{`{"Template": "crypt", "Name": "w"}`, 409, "already"},
		{`{"Template": "crypt", "Name": "a~1"}`, 422, "Name: must be"},
		{`{"Template": "crypt", "Name": "a", "Sede": 1}`, 422, `did you mean \"Seed\"`},
		{`{"Template": "crypt", "Name": "a", "EmptySeconds": -1}`, 422, "EmptySeconds"},
		{`{"Template": "crypt", "Name": "a", "Settings": 7}`, 422, "Settings"},
		{`{"Template": "crypt", "Name": "a", "Settings": {"nothing": {}}}`, 422, "nothing"},
		{`{"Template": "crypt", "Name": "a", "Settings": {"a": "` + strings.Repeat("a", 1<<16) + `"}}`, 413, "limit"},
		{`{"File": {"Name": "a"}, "Seed": 1}`, 422, "no other key"},
		{`{"File": 7}`, 422, "File"},
		{`{"File": "{\"Name\": \"a\",\n\"TickRat\": 1}"}`, 422, "File:2:1"},
		{`{"File": {"Name": "a", "Prefabs": []}}`, 422, "cannot have"},
	} {
		r.expect("POST /v1/worlds", c.body, c.status, c.text)
	}
	if worlds := decode[Worlds](t, r.call("GET /v1/worlds", "")).Worlds; len(worlds) != 1 {
		t.Errorf("the worlds are %v", worlds)
	}
}

func TestAnInstanceTakesAPrefabAndTheExportOfAnother(t *testing.T) {
	t.Parallel()
	r := serve(t, emptyField, crypt)
	for _, name := range []string{"a", "b"} {
		r.expect("POST /v1/worlds", `{"Template": "crypt", "Name": "`+name+`"}`, 201, "")
		r.expect("POST /v1/worlds/"+name+"/pause", "", 200, "")
	}
	r.expect("POST /v1/worlds/a/entities", `{"UUID": "`+bo+`", "Components": {"Transform": {}}}`, 201, "")
	r.expect("POST /v1/worlds/a/prefabs?at=1,2,3",
		`{"version": 8, "blocks": [{"x": 0, "y": 0, "z": 0, "name": "Stone"}]}`, 200, "")
	export := r.expect("GET /v1/worlds/a/export", "", 200, "Stone").body
	r.expect("POST /v1/worlds/b/import?clear=true", export, 409, `in world \"a\"`)

	r.expect("DELETE /v1/worlds/a", "", 204, "")
	r.expect("POST /v1/worlds/b/import?clear=true", export, 200, `{"Entities":5,"Replaced":true`)
	r.expect("GET /v1/worlds/b/export", "", 200, contents(export))
	r.expect("GET /v1/entities/"+bo, "", 200, `"World":"b"`)
	r.expect("DELETE /v1/worlds/b", "", 204, "")
	r.expect("GET /v1/entities/"+bo, "", 404, "")
}

func TestARefusedRestoreDeletesOnlyAWorldThatItHasJustMade(t *testing.T) {
	t.Parallel()
	const moon, target = `{"Name": "moon"}`, "/v1/import/world"
	r := serve(t, emptyField)
	r.expect("POST /v1/worlds", `{"File": `+moon+`}`, 201, "")
	export := r.expect("GET /v1/worlds/moon/export", "", 200, `"File"`).body
	header, _, _ := strings.Cut(export, "\n")
	export = header + "\n" + `{"Player":` + boOffline + "}\n" + `{"End":{"Lines":1}}` + "\n"
	r.expect("DELETE /v1/worlds/moon", "", 204, "")
	r.expect("POST /v1/players", strings.Replace(boOffline, `"Bo"`, `"Another"`, 1), 201, "")
	r.expect("POST "+target, export, 409, "offline player who differs")
	r.expect("GET /v1/worlds/moon/entities", "", 404, "no world")

	// The world of a request keeps its key long after the import's outcome has been forgotten.
	digest := xxh3.HashStringSeed(export, targetOf(httptest.NewRequestWithContext(t.Context(), http.MethodPost, target, nil)))
	node, first := must(r.fleet.Node()), request{once: actors.Once{Key: "restore", Print: digest}}
	must(0, node.MakeWorld(t.Context(), first.worldKey(), must(worldfile.ParseText("moon", []byte(moon), node.Game())).Template, nil))
	r.with(keyHeader, "restore").expect("POST "+target, export, 409, "offline player who differs")
	r.expect("GET /v1/worlds/moon/entities", "", 200, "")
}
