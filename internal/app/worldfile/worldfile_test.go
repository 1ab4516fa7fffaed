package worldfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/flock"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

const fox = "7c1d5a90-3e42-4b6f-8a15-d09e6b2f4c37"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func stockGame() *world.Game {
	return must(world.NewGame(motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin, flock.Plugin))
}

func parse(t testing.TB, text string, overrides Overrides) *File {
	t.Helper()
	f, err := Parse("testdata/w.json", []byte(text), stockGame(), overrides)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// populated is a world after its parcels have landed.
type populated struct {
	text     string
	entities []*ecs.Holder
	blocks   []string
}

func populate(t *testing.T, f *File) (p populated) {
	t.Helper()
	patches := map[region.ID]engine.Patch{}
	var networkID uint64
	err := f.Populate(func(parcel wire.Parcel) {
		id := parcel.To.ID
		if patches[id] == nil {
			patches[id] = engine.NewPatch(f.World, id, engine.PatchConfig{NetworkID: func() uint64 {
				networkID++
				return networkID
			}})
		}
		must(patches[id].Accept(parcel))
	})
	if err != nil {
		t.Fatal(err)
	}
	var lines export.Lines
	for _, patch := range patches {
		patch.Land()
		patch.Export(lines.Add)
	}
	var text strings.Builder
	for line := range lines.Sorted() {
		fmt.Fprintf(&text, "%s\n", line.JSON)
		var section struct {
			Blocks []json.RawMessage
			Cells  string
		}
		if must(0, json.Unmarshal(line.JSON, &section)); section.Blocks == nil && section.Cells == "" {
			p.entities = append(p.entities, must(f.World.Game().Components().DecodeTrustedDocument(line.JSON)))
		}
		for _, block := range section.Blocks {
			p.blocks = append(p.blocks, string(block))
		}
	}
	slices.Sort(p.blocks)
	p.text = text.String()
	return p
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectRefusal(t *testing.T, input string, err error, want string) {
	t.Helper()
	if !jsonfile.IsBadInput(err) || !strings.Contains(filepath.ToSlash(err.Error()), want) {
		t.Errorf("%.200s\n got: %v\nwant: %s", input, err, want)
	}
}

func TestEveryKeyIsRead(t *testing.T) {
	f := must(Load("testdata/orchard.json", stockGame(), Overrides{}))
	got := f.World.Spec()
	spec := fmt.Sprintln(got.Name, got.Seed, got.TickRate, got.RegionChunks, got.Reach, *got.Bounds, got.Wrap,
		got.SpawnPoint)
	if want := "orchard 11 20 2 12 {-64 -32 192 96} true {1 70 2}\n"; spec != want {
		t.Errorf("got %swant %s", spec, want)
	}
	if got := flock.Settings.In(f.World).Cohesion; got != 0.5 {
		t.Errorf("Cohesion is %v", got)
	}
	p := populate(t, f)
	if len(p.entities) != 2+50+2 || len(p.blocks) != 2+4 || len(f.Refs) != 1 || f.Refs[0].String() != fox {
		t.Errorf("%d entities, blocks %v, refs %v", len(p.entities), p.blocks, f.Refs)
	}
	if want := `"Satchel":{"Seeds":[null,{}],"Serial":9007199254740993}`; !strings.Contains(p.text, want) {
		t.Errorf("no %s in\n%s", want, p.text)
	}
}

func TestResultDoesNotDependOnHowTheFileWasSaved(t *testing.T) {
	clean := must(os.ReadFile("testdata/orchard.json"))
	decoder := json.NewDecoder(bytes.NewReader(clean))
	decoder.UseNumber()
	var tree any
	must(0, decoder.Decode(&tree))
	forms := []string{
		string(must(json.Marshal(tree))),
		"\ufeff// mine\r\n" + strings.NewReplacer("\n", "\r\n", "]", ",]").Replace(string(clean)),
		strings.NewReplacer(fox, strings.ToUpper(fox), `"Count": 50`, `"count": 5e1`, `"Seed": 11`, `"SEED": 11.0`,
			`"Spawns"`, `"spawns"`, `"Transform"`, `"transform"`, `"flock"`, `"Flock"`,
			`"./`, `".\\`).Replace(string(clean)),
	}
	want := parse(t, string(clean), Overrides{})
	for i, form := range forms {
		got := parse(t, form, Overrides{RegionChunks: 1 + i})
		if got.Digest != want.Digest || populate(t, got).text != populate(t, want).text {
			t.Errorf("misread:\n%s", form)
		}
	}
}

func TestDigestChangesWithAnyContent(t *testing.T) {
	clean := string(must(os.ReadFile("testdata/orchard.json")))
	digest := parse(t, clean, Overrides{}).Digest
	for old, edited := range map[string]string{
		`"Seed": 11`: `"Seed": 12`, "0.5": "0.6", "993": "992", `"Count": 50`: `"Count": 51`,
		`"Speed": 3`: `"Speed": 4`,
		"Bark":       "Moss", `"X": 40`: `"X": 41`, `"MaxX": 192`: `"MaxX": 224`, `"xp": 5`: `"xp": 6`,
	} {
		if parse(t, strings.Replace(clean, old, edited, 1), Overrides{}).Digest == digest {
			t.Errorf("%s leaves the digest as it was", edited)
		}
	}
}

func TestBadWorldIsRefusedAtItsPlace(t *testing.T) {
	const bounds = `"Bounds": {"MaxX": 64, "MaxZ": 64}, `
	entity := `{"UUID": "` + fox + `"}`
	for members, want := range map[string]string{
		`"TickRat": 3`:                             `w.json:2:1: unknown key "TickRat" (did you mean "TickRate"?)`,
		`"TickRate": 0`:                            "w.json:2:13: TickRate: must be",
		`"name": "x"`:                              `w.json:2:1: name: duplicate key "Name"`,
		`"Seed": "7"`:                              "w.json:2:9: Seed: ",
		`"Reach": 300`:                             "w.json:2:10: Reach: must be",
		`"Bounds": {"MaxZ": 32, "MaxX": -5}`:       "w.json:2:32: Bounds.MaxX: must be above MinX",
		`"Settings": {"flock": {"Cohesoin": 1}}`:   `w.json:2:24: Settings.flock: unknown key "Cohesoin" (did you mean "Cohesion"?)`,
		`"Settings": {"flock": {"Cohesion": "x"}}`: "w.json:2:36: Settings.flock.Cohesion: ",
		`"Settings": {"flok": {}}`:                 `w.json:2:22: Settings.flok: no plugin named "flok"`,
		`"anchorX": 0`:                             "this looks like a prefab",

		`"Entities": {}`:   "w.json:2:13: Entities: must be a list",
		`"Entities": [3]`:  "w.json:2:14: Entities[0]: ",
		`"Blocks": [null]`: "w.json:2:12: Blocks[0]",
		`"Entities": [{}, {"Components": {"Poison": {"DamagePerTick": -5}}}]`:    "w.json:2:62: Entities[1].Components.Poison.DamagePerTick: must be above 0",
		`"Entities": [{"Components": {"Transform": {"Position": {"X": 1e30}}}}]`: "w.json:2:56: Entities[0].Components.Transform.Position: X must be",
		`"Entities": [{"Meta": {"big": "` + strings.Repeat("x", 1<<20) + `"}}]`:  "Entities[0]: the entity is too large",
		`"Entities": [` + entity + ",\n" + entity + "]":                          "w.json:3:10: Entities[1].UUID: " + fox + " is given twice: first in Entities[0], at testdata/w.json:2:14",

		`"Spawns": [{"Count": 1}]`:                                             `Spawns[0]: needs an "Area"`,
		`"Spawns": [{"Speed": 1}]`:                                             `Spawns[0]: the key "Count" is required`,
		`"Spawns": [{"Count": 1, "Sped": 1}]`:                                  `did you mean "Speed"?`,
		`"Spawns": [{"Count": 1, "count": 1}]`:                                 `duplicate key "Count"`,
		`"Spawns": [{"Count": -1}]`:                                            "w.json:2:22: Spawns[0].Count: must be",
		bounds + `"Spawns": [{"Count": 4e7}, {"Count": 4e7}]`:                  "Spawns[1].Count: too many entities",
		bounds + `"Spawns": [{"Count": 1, "Area": {"MaxX": 65, "MaxZ": 1}}]`:   "Spawns[0].Area: must lie inside",
		bounds + `"Spawns": [{"Count": 1, "Area": {"MaxX": -1, "MaxZ": 1}}]`:   "Spawns[0].Area.MaxX: must be at least MinX",
		`"Spawns": [{"Count": 1, "Components": {"Health": {"Max": true}}}]`:    "w.json:2:58: Spawns[0].Components.Health.Max: ",
		bounds + `"Blocks": [{"X": 64, "Y": 0, "Z": 0, "Name": "Bark"}]`:       "Blocks[0].X: must be inside",
		`"Prefabs": [{"File": "gone.json"}]`:                                   "w.json:2:22: Prefabs[0].File: testdata/gone.json: cannot be read",
		`"Prefabs": [{"File": "."}]`:                                           "is a directory",
		bounds + `"Prefabs": [{"File": "well.prefab.json", "At": {"X": 999}}]`: "Prefabs[0].At: testdata/well.prefab.json: does not fit at 999,0,0",
	} {
		_, err := Parse("testdata/w.json", []byte("{\"Name\": \"w\",\n"+members+"}"), stockGame(), Overrides{})
		expectRefusal(t, members, err, want)
	}
	_, err := Parse("w.json", []byte("{}"), stockGame(), Overrides{})
	expectRefusal(t, "{}", err, "w.json:1:1: Name: is required")
}

func TestListedUUIDThatTheSeedAlsoGivesIsRefused(t *testing.T) {
	const format = `{"Name": "w", "Entities": [{}%s], "Spawns": [{"Count": 2, "Area": {"MaxX": 1, "MaxZ": 1}}],
		"Prefabs": [{"File": "well.prefab.json"}]}`
	entities := populate(t, parse(t, fmt.Sprintf(format, ""), Overrides{})).entities
	if len(entities) != 5 {
		t.Fatalf("%d entities", len(entities))
	}
	for _, h := range entities {
		text := fmt.Sprintf(format, `, {"UUID": "`+h.Ref.String()+`"}`)
		_, err := Parse("testdata/w.json", []byte(text), stockGame(), Overrides{})
		expectRefusal(t, text, err, "Entities[1].UUID: "+h.Ref.String()+" is given twice")
	}
}

func TestNearMissIsKeptWithOneWarning(t *testing.T) {
	f := parse(t, `{"Name": "w", "Entities": [{"Components": {"Helth": {}, "Lantern": {}}}, {"Components": {"Helth": {}}}],
		"Spawns": [{"Count": 1, "Area": {"MaxX": 1, "MaxZ": 1}, "Components": {"Helth": {}}}]}`, Overrides{})
	if len(f.Warnings) != 1 || !strings.Contains(f.Warnings[0], `w.json:1:53: Entities[0].Components.Helth: `) {
		t.Errorf("warnings: %q", f.Warnings)
	}
	if n := strings.Count(populate(t, f).text, `"Helth":{}`); n != 3 {
		t.Errorf("kept %d of 3", n)
	}
}

func TestFlagsOverrideTheFile(t *testing.T) {
	const text = `{"Name": "w", "Seed": 3, "Settings": {"Flock": {"cohesion": "wrong", "Alignment": 2}}}`
	f := parse(t, text,
		Overrides{new(int64(0)), 3, []string{"flock.Cohesion=9", "flock.Cohesion=1", "flock.separation=4"}})
	want := flock.Weights{Cohesion: 1, Alignment: 2, Separation: 4}
	if spec, got := f.World.Spec(), *flock.Settings.In(f.World); got != want || spec.Seed != 0 ||
		spec.RegionChunks != 3 {
		t.Errorf("got %+v in %+v", got, spec)
	}
}

func TestRefusalBlamesTheFlagOrTheFile(t *testing.T) {
	for _, c := range []struct{ settings, set, want string }{
		{`{}`, "Cohesion=1", "--set Cohesion=1: must have the form plugin.Key=value"},
		{`{}`, "flock.Cohesion", "must have the form"},
		{`{}`, "flock.Cohesion=much", "--set flock.Cohesion=much: Settings.flock.Cohesion: "},
		{`{}`, "flock.Cohesoin=1",
			`--set flock.Cohesoin=1: Settings.flock: unknown key "Cohesoin" (did you mean "Cohesion"?)`},
		{`{}`, "flok.Cohesion=1", `--set flok.Cohesion=1: Settings.flok: no plugin named "flok"`},
		{`{"flock": {"Alignment": "x"}}`, "flock.Cohesion=1", "w.json:1:51: Settings.flock.Alignment: "},
		{`{"flock": {"Alinement": 1}}`, "flock.Cohesion=1", `: Settings.flock: unknown key "Alinement"`},
	} {
		text := `{"Name": "w", "Settings": ` + c.settings + "}"
		_, err := Parse("w.json", []byte(text), stockGame(), Overrides{Set: []string{c.set}})
		if expectRefusal(t, c.set, err, c.want); err != nil &&
			strings.HasPrefix(err.Error(), "--") != (c.settings == "{}") {
			t.Errorf("wrongly blamed: %v", err)
		}
	}
	_, err := Parse("w.json", []byte(`{"Name": "w"}`), stockGame(), Overrides{RegionChunks: -1})
	expectRefusal(t, "-1", err, "--region-chunks: RegionChunks: must be")
}

func FuzzWorldFile(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/orchard.json")), "flock.Cohesion=1")
	game := stockGame()
	f.Fuzz(func(t *testing.T, content []byte, set string) {
		if bytes.Contains(content, []byte(`"/`)) || bytes.Contains(content, []byte("..")) {
			t.Skip("names a file outside testdata")
		}
		file, err := Parse("testdata/w.json", content, game, Overrides{Set: strings.Fields(set)})
		if err != nil {
			expectRefusal(t, string(content), err, "")
		} else if !slices.ContainsFunc(file.spawns, func(s *spawn) bool { return s.refs.count > 1000 }) {
			populate(t, file)
		}
	})
}

func TestAMisspeltFieldGetsOneWarningAndAnotherUnknownOneNone(t *testing.T) {
	f := parse(t, `{"Name": "w", "Entities": [{"Components": {"Wallet": {"Purse": 1}}},
		{"Components": {"Health": {"Valu": 3}}}, {"Components": {"Health": {"Valu": 4}}}]}`, Overrides{})
	const want = `:2:30: Entities[1].Components.Health: unknown key "Valu" (did you mean "Value"?); it is kept`
	if len(f.Warnings) != 1 || !strings.Contains(f.Warnings[0], want) {
		t.Errorf("got %q, want one with %q", f.Warnings, want)
	}
}
