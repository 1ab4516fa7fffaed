package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type operation struct {
	// Security is empty, and not missing, if the operation needs no admin token.
	Security  []any
	Responses map[string]struct{ Content map[string]any }
}

// operations returns the documented operations by pattern.
func operations(t *testing.T) map[string]operation {
	var document struct {
		Paths map[string]map[string]operation
	}
	if err := json.Unmarshal(openAPI, &document); err != nil {
		t.Fatal(err)
	}
	all := map[string]operation{}
	for path, methods := range document.Paths {
		for method, op := range methods {
			all[strings.ToUpper(method)+" "+path] = op
		}
	}
	return all
}

func TestOpenAPIHasEveryRouteAndNoOther(t *testing.T) {
	documented := operations(t)
	for _, route := range new(server).routes() {
		pattern := strings.NewReplacer("{$}", "", "...}", "}").Replace(route.pattern)
		if op, ok := documented[pattern]; !ok {
			t.Errorf("openapi.json lacks %s", pattern)
		} else if (op.Security != nil) != (route.access == anyone) {
			t.Errorf("openapi.json is wrong about who may call %s", pattern)
		}
		delete(documented, pattern)
	}
	if len(documented) > 0 {
		t.Errorf("openapi.json has routes that are not served: %q", slices.Sorted(maps.Keys(documented)))
	}
}

func TestRepliesAreAsOpenAPISays(t *testing.T) {
	const world, entity = " /v1/worlds/{world}", " /v1/entities/{id}"
	r, documented, schemas := serve(t, adaInField), operations(t), jsonschema.NewCompiler()
	if err := schemas.AddResource("urn:openapi", must(jsonschema.UnmarshalJSON(bytes.NewReader(openAPI)))); err != nil {
		t.Fatal(err)
	}
	fill := strings.NewReplacer("{world}", "w", "{id}", ada, "{uuid}", bo, "{x}", "1", "{y}", "2", "{z}", "3",
		"{key}", "xp", "components/{name}", "components/Wallet", "{name}", "GainXP", "{profile}", "heap")
	for _, c := range [][2]string{
		{"GET /readyz"}, {"GET /metrics"}, {"GET /debug/pprof/{profile}"}, {"GET /v1/cluster"}, {"GET /v1/worlds"},
		{"GET /v1/game"}, {"POST /v1/worlds", `{"File": {"Name": "moon"}}`},
		{"POST /v1/players", boOffline}, {"GET /v1/players"}, {"GET /v1/players/{uuid}"},
		{"POST" + world + "/entities", "{}"}, {"GET" + world + "/entities"}, {"GET" + world + "/export"},
		{"PUT" + world + "/blocks/{x}/{y}/{z}", `{"Name": "Stone"}`}, {"GET" + world + "/blocks/{x}/{y}/{z}"},
		{"POST" + world + "/pause"}, {"POST" + world + "/step"}, {"POST" + world + "/resume"},
		{"POST" + world + "/prefabs", `{"version": 8}`}, {"POST" + entity + "/teleport", `{"Position": {}}`},
		{"PUT" + entity + "/components/{name}", "{}"}, {"GET" + entity + "/components/{name}"},
		{"PUT" + entity + "/meta/{key}", "1"}, {"GET" + entity + "/meta/{key}"},
		{"POST" + entity + "/messages/{name}", `{"Amount": 1}`}, {"GET" + entity}, {"DELETE" + entity},
	} {
		reply := r.call(fill.Replace(c[0]), c[1])
		media, _, _ := strings.Cut(reply.Header.Get("Content-Type"), ";")
		want, ok := documented[c[0]].Responses[fmt.Sprint(reply.StatusCode)]
		if _, listed := want.Content[media]; !ok || listed == (reply.body == "") {
			t.Errorf("%s gave %d and %q, which is not documented: %.200s", c[0], reply.StatusCode, media, reply.body)
			continue
		}
		if media != jsonType && media != linesType {
			continue
		}
		method, path, _ := strings.Cut(c[0], " ")
		escape := func(key string) string { return url.PathEscape(strings.ReplaceAll(key, "/", "~1")) }
		schema := schemas.MustCompile(fmt.Sprintf("urn:openapi#/paths/%s/%s/responses/%d/content/%s/schema",
			escape(path), strings.ToLower(method), reply.StatusCode, escape(media)))
		for line := range strings.Lines(reply.body) {
			if err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(line)))); err != nil {
				t.Errorf("%s: %v", c[0], err)
			}
		}
	}
}
