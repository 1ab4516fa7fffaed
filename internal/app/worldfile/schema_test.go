package worldfile

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/worldmesh/worldmesh/codec"
)

func TestSchemaHasEveryKey(t *testing.T) {
	for want, schema := range map[*[]string]codec.Schema{&fileKeys: Schema(stockGame()), &spawnKeys: spawnSchema()} {
		got := slices.Sorted(maps.Keys(schema["properties"].(codec.Schema)))
		if !slices.Equal(got, slices.Sorted(slices.Values(*want))) {
			t.Errorf("the schema has %v, and the reader %v", got, *want)
		}
	}
}

func TestSchemaAgreesWithTheReader(t *testing.T) {
	compiler, schemaJSON := jsonschema.NewCompiler(), must(json.Marshal(Schema(stockGame())))
	must(0, compiler.AddResource("urn:world", must(jsonschema.UnmarshalJSON(bytes.NewReader(schemaJSON)))))
	schema := must(compiler.Compile("urn:world"))
	clean := string(must(os.ReadFile("testdata/orchard.json")))
	for old, edited := range map[string]string{
		"": "", `"Name": "orchard",`: "", `"TickRate"`: `"TickRat"`, `"TickRate": 20`: `"TickRate": 0`,
		"Cohesion": "Glue",
		`"flock"`:  `"herd"`, `"Count": 50`: `"Count": -1`, `"Boid": {}`: `"Poison": {"DamagePerTick": 0}`,
		`"xp": 5`: `"xp": "five"`, `"Rotation": 1`: `"Turn": 1`, `"File"`: `"Path"`, `"Satchel"`: `"Pouch"`,
		`"orchard"`: `"a/b"`, `orchard"`: `Große Wiese 2"`, `chard"`: strings.Repeat("x", 63) + `"`,
		`"MaxX": 192`: `"MaxX": 200`, `"Level"`: `"Depth"`, `"Blocks": [`: `"Blocks": [{"X": 1}, `,
	} {
		text := strings.Replace(clean, old, edited, 1)
		if text == clean && old != "" {
			t.Errorf("the file has no %s", old)
		}
		_, byReader := Parse("testdata/w.json", []byte(text), stockGame(), Overrides{})
		bySchema := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(text))))
		if (byReader == nil) != (bySchema == nil) {
			t.Errorf("%s for %s: the reader says %v, and the schema %v", edited, old, byReader, bySchema)
		}
	}
}
