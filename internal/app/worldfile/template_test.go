package worldfile_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

type lever struct{ Opens, Also ecs.Ref }

type loot struct {
	Rare  float64
	Chest struct{ Coins, Gems int64 }
}

var (
	leverType = ecs.Define("Lever", codec.Builder(lever{},
		codec.Field("Opens", ecs.RefCodec, func(l *lever) *ecs.Ref { return &l.Opens }),
		codec.Field("Also", codec.As[ecs.Ref](codec.UUIDBinary), func(l *lever) *ecs.Ref { return &l.Also })))
	lootSettings = world.DefineSettings(codec.Derive(loot{}))
)

func cryptGame(t *testing.T) *world.Game {
	game, err := world.NewGame(
		world.Plugin{Name: "loot", Components: []ecs.Component{leverType}, Parts: []world.Part{lootSettings}})
	if err != nil {
		t.Fatal(err)
	}
	return game
}

// instanceOf returns an instance, and its entities in the order in which they were given.
func instanceOf(t *testing.T, text, id, settings string) (*world.World, []*ecs.Holder) {
	t.Helper()
	game := cryptGame(t)
	file, err := worldfile.Parse("crypt.json", []byte(text), game, worldfile.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	spec, err := file.Template.Spec([]byte(settings))
	if err != nil {
		t.Fatal(err)
	}
	spec.Name = "party"
	w, err := engine.MakeWorld(game, spec, id, "crypt")
	if err != nil {
		t.Fatal(err)
	}
	var entities []*ecs.Holder
	err = file.Template.Populate(w, func(p wire.Parcel) {
		if p.Kind == wire.Arrival {
			document := engine.ExportParcel(w, p).JSON
			h, _, err := game.Components().DecodeDocument(document)
			if entities = append(entities, h); err != nil {
				t.Fatalf("%s: %v", document, err)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return w, entities
}

func TestInstancesShareALayoutAndNoUUID(t *testing.T) {
	door := ecs.Ref{0: 0xab, 15: 1}
	crypt := fmt.Sprintf(`{"Name": "crypt", "Template": true, "Entities": [
		{"UUID": %q, "Components": {"Transform": {}}},
		{"Components": {"world.Name": "boss", "Transform": {}}},
		{"Components": {"Lever": {"Opens": %q, "Also": {"$binary": %q, "$type": "04"}}}}],
		"Spawns": [{"Count": 3, "Area": {"MinX": 0, "MinZ": 0, "MaxX": 99, "MaxZ": 99}}]}`,
		door, strings.ToUpper(door.String()), base64.StdEncoding.EncodeToString(door[:]))
	seen, places := map[ecs.Ref]bool{door: true}, map[ecs.Vec3]bool{}
	for _, id := range []string{"party~1", "party~2"} {
		w, entities := instanceOf(t, crypt, id, "")
		if l := leverType.In(entities[2]).Get(); l.Opens != entities[0].Ref || l.Also != entities[0].Ref {
			t.Errorf("the lever is %+v, and the door %v", l, entities[0].Ref)
		}
		if entities[1].Ref != w.RefOf("boss") {
			t.Error("the boss cannot be found by name")
		}
		for _, h := range entities {
			seen[h.Ref] = true
		}
		for _, h := range entities[3:] {
			places[ecs.TransformType.In(h).Get().Position] = true
		}
	}
	if len(seen) != 1+2*6 || len(places) != 3 {
		t.Errorf("two instances of 6 entities have %d UUIDs, and their 3 spawns %d places", len(seen)-1, len(places))
	}
}

func TestInstanceSettingsReplaceOnlyTheKeysThatTheyGive(t *testing.T) {
	const crypt = `{"Name": "crypt", "Template": true, "Settings": {"loot": {"Rare": 0.5, "Chest": {"Coins": 7, "Gems": 1}}}}`
	w, _ := instanceOf(t, crypt, "party~1", `{"Loot": {"chest": {"Gems": 9}}}`)
	if got := lootSettings.In(w); got.Rare != 0.5 || got.Chest.Coins != 7 || got.Chest.Gems != 9 {
		t.Errorf("got %+v", got)
	}
}

func TestTextFromTheNetworkNamesNoFile(t *testing.T) {
	for _, member := range []string{
		`"Prefabs": [{"File": "house.json"}]`, `"tables": [{"File": "people.csv"}]`, `"Map": "."`, `"Template": true`,
	} {
		_, err := worldfile.ParseText("File", []byte(`{"Name": "w", `+member+`}`), cryptGame(t))
		if err == nil || !strings.Contains(err.Error(), "sent to a cluster cannot have") {
			t.Errorf("%s: %v", member, err)
		}
	}
}
