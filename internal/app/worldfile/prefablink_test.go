package worldfile

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// stable has a horse, a groom and a twin of the horse, all of which name others. Its verbs are those of spell.
const stable = `{"version": 8,
	"blocks": [{"x": 0, "y": 0, "z": 0, "name": "Post", "components": {"Components": {"Tether": {"To": %[2]s}}}}],
	"entities": [
		{"Components": {"UUID": {"UUID": %[2]s}, "NPC": {"UUID": %[2]s}}, "Meta": {"fed_by": {"%[3]s": 2}}},
		{"UUID": "%[3]s", "Components": {"Attached": {"Mount": "%[1]s"},
			"Herd": [[{"Lead": "mark-%[4]s"}], "` + owl + `"],
			"world.Timers": {"Waiting": [{"Due": 5, "Message": "Feed", "From": "%[3]s", "Value": "%[6]s"}]}}},
		{"Components": {"UUID": {"UUID": %[5]s}, "NPC": {"UUID": %[5]s}}}
	]}`

func spell(horse, groom, twin ecs.Ref, upper bool) string {
	binary := func(ref ecs.Ref) []byte { return codec.As[ecs.Ref](codec.UUIDBinary).AppendJSON(nil, &ref, nil) }
	mark := horse.String()
	if upper {
		mark = strings.ToUpper(mark)
	}
	message := base64.StdEncoding.EncodeToString(must(codec.JSONToBinary(nil, fmt.Appendf(nil, "%q", horse))))
	return fmt.Sprintf(stable, horse, binary(horse), groom, mark, binary(twin), message)
}

// placed returns the export lines of what a prefab sends into a world, when its entities get some UUIDs.
func placed(t *testing.T, prefab *Prefab, refs ...ecs.Ref) (lines string) {
	fresh := func() (ref ecs.Ref) {
		ref, refs = refs[0], refs[1:]
		return ref
	}
	err := prefab.Place(ecs.BlockPos{}, fresh, func(parcel wire.Parcel) {
		lines += string(engine.ExportParcel(prefab.world, parcel).JSON) + "\n"
	})
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestEachPlacingOfAPrefabNamesItsOwnEntities(t *testing.T) {
	read := func(text string) *Prefab { return must(ReadPrefab("stable", strings.NewReader(text), openWorld())) }
	prefab := read(spell(ecs.Ref{0xab, 0xff, 0xfe}, ecs.Ref{0xcd}, ecs.Ref{0xab, 0xff, 0xfe}, true))
	for _, refs := range [][]ecs.Ref{{{1}, {2}, {3}}, {{0xcd}, {0xab, 0xff, 0xfe}, {6}}} {
		// A prefab that was saved with those very UUIDs, and whose links are cut, shows what should come of it.
		plain := read(spell(refs[0], refs[1], refs[2], false))
		plain.linkedKinds = nil
		for i := range plain.entities {
			plain.entities[i].linked = false
		}
		if got, want := placed(t, prefab, refs...), placed(t, plain, refs...); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
	if prefab.Tier(0) != 0 || prefab.Tier(1) != 1 {
		t.Errorf("the horse is in tier %d, and its rider in %d", prefab.Tier(0), prefab.Tier(1))
	}
}

func TestFrozenEntityOfAPrefabStandsStillUnlessTheGameKnowsBetter(t *testing.T) {
	path := writeFile(t, filepath.Join(t.TempDir(), "npc.prefab.json"), `{"version": 8, "entities": [
		{"Components": {"Frozen": {}, "Velocity": {"Velocity": {"X": 2}, "Drag": 0.5}}},
		{"Components": {"Velocity": {"Velocity": {"Z": 3}}}}]}`)
	icy := must(world.NewGame(motion.Plugin, world.Plugin{
		Name: "ice", Components: []ecs.Component{ecs.Define("Frozen", world.Empty)},
	}))
	for game, want := range map[*world.Game]string{
		stockGame(): `{"X":0,"Y":0,"Z":0},"Drag":0.5}`, icy: `{"X":2,"Y":0,"Z":0},"Drag":0.5}`,
	} {
		content := fmt.Appendf(nil, `{"Name": "w", "Prefabs": [{"File": %q}]}`, path)
		text := populate(t, must(Parse("w.json", content, game, Overrides{}))).text
		if !strings.Contains(text, want) || !strings.Contains(text, `"Z":3}`) {
			t.Errorf("got\n%swant %s", text, want)
		}
	}
}
