package worldfile

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/warp"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/rigs/hytalerig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// writeMap writes a universe, and returns a function that reads a world file beside it.
func writeMap(t *testing.T, columns map[ecs.ChunkPos][]byte) func(keys string) (*File, error) {
	folder := t.TempDir()
	hytalerig.WriteWorld(t, filepath.Join(folder, "worlds", "isle"), `{"Seed": 77}`, columns)
	hytalerig.Write(t, filepath.Join(folder, "warps.json"),
		[]byte(`{"Warps": [{"Id": "Far", "World": "isle", "X": 1030, "Y": 10, "Z": 1}]}`))
	game := must(world.NewGame(motion.Plugin, physics.Plugin, world.Players, warp.Plugin))
	return func(keys string) (*File, error) {
		return Parse(filepath.Join(folder, "w.json"), []byte(`{"Name": "w", `+keys+`}`), game, Overrides{})
	}
}

func flatWith(entities ...hytalerig.Doc) []byte {
	return hytalerig.Stored(hytalerig.Column(hytalerig.Flat, entities...).BSON())
}

func TestMapGivesWhatTheFileLeavesOut(t *testing.T) {
	load := writeMap(t, map[ecs.ChunkPos][]byte{{}: flatWith(), {X: 32}: flatWith()})
	whole := must(load(`"Map": "worlds/isle", "Settings": {"Physics": {"Gravity": 9}}`))
	spec, rules := whole.World.Spec(), physics.Settings.In(whole.World)
	if spec.Seed != 77 || !spec.NoTerrain || spec.SpawnPoint != (ecs.Vec3{X: 16.5, Y: 10, Z: 16.5}) ||
		rules.Gravity != 9 || len(warp.Settings.In(whole.World).Places) != 1 {
		t.Errorf("the spec is %+v", spec)
	}
	for name, solid := range map[string]bool{
		"Rock_Stone": true, "Plant_Moss_Block_Green": true, "Plant_Fern": false, "*Plant_Crop_Corn_Block_State": false,
	} {
		if rules.Solid(ecs.Cell{Name: name}) != solid {
			t.Errorf("Solid(%s) should be %t", name, solid)
		}
	}

	part := must(load(`"Map": "worlds\\isle", "Seed": 1, "Terrain": true, "Plugins": ["physics"],
		"Bounds": {"MinX": 10, "MinZ": 0, "MaxX": 2000, "MaxZ": 32}, "Settings": {"physics": {"passable": []}},
		"Blocks": [{"X": 1024, "Y": 0, "Z": 0, "Name": "Gold"}]`))
	spec, rules = part.World.Spec(), physics.Settings.In(part.World)
	if spec.Seed != 1 || spec.NoTerrain || spec.SpawnPoint.X != 1040.5 || len(rules.Passable) > 0 {
		t.Errorf("the file's own keys should stand, and the spec is %+v", spec)
	}
	if text := populate(t, part).text; strings.Count(text, `"Section"`) != 1 || strings.Contains(text, "Gold") {
		t.Errorf("the one column within Bounds should be there, with the gold among its cells:\n%s", text)
	}
}

func TestEntitiesOfAMapEachGetTheirOwnUUIDAndTheSameEveryTime(t *testing.T) {
	shared, listed := ecs.Ref{1}, must(ecs.ParseRef(fox))
	drifter := hytalerig.Entity(ecs.Ref{}, 3, 10, 3)
	drifter.At("Components")["Velocity"] = hytalerig.Doc{"Velocity": hytalerig.Doc{"Y": -0.5}}
	load := writeMap(t, map[ecs.ChunkPos][]byte{
		{}:      flatWith(hytalerig.Entity(shared, 1, 10, 1), hytalerig.Entity(shared, 2, 10, 2), drifter),
		{X: 32}: flatWith(hytalerig.Entity(shared, 1025, 10, 1), hytalerig.Entity(listed, 1026, 10, 1)),
	})
	const keys = `"Map": "worlds/isle", "Entities": [{"UUID": "` + fox + `"}]`
	first, refs := populate(t, must(load(keys))), map[ecs.Ref]bool{}
	for _, h := range first.entities {
		var inComponent ecs.Ref
		if json, ok := h.AppendComponent(nil, uuidComponent); ok {
			if must(uuidComponentCodec.DecodeJSON(json, &inComponent)); inComponent != h.Ref {
				t.Errorf("%v has %v in its component", h.Ref, inComponent)
			}
		}
		if refs[h.Ref] = true; h.Has(motion.VelocityType) != h.Has(motion.DrivenType) {
			t.Errorf("%v would drift", h.Ref)
		}
	}
	if len(refs) != 6 || !refs[shared] || first.text != populate(t, must(load(keys))).text {
		t.Errorf("there are %d UUIDs, in:\n%s", len(refs), first.text)
	}
}

func TestInstancesOfAMapShareNoUUIDAndKeepTheirReferences(t *testing.T) {
	spawner := hytalerig.Entity(ecs.Ref{1}, 1, 10, 1)
	spawner.At("Components")["Spawned"] = hytalerig.Doc{"NPC": must(ecs.ParseRef(fox)).String()}
	load := writeMap(t, map[ecs.ChunkPos][]byte{{}: flatWith(spawner, hytalerig.Entity(must(ecs.ParseRef(fox)), 2, 10, 2))})
	file, refs := must(load(`"Map": "worlds/isle", "Template": true`)), map[ecs.Ref]bool{}
	for _, id := range []string{"w~1", "w~2"} {
		w := must(engine.MakeWorld(file.World.Game(), must(file.Template.Spec(nil)), id, "w"))
		var arrivals []wire.Parcel
		must(0, file.Template.Populate(w, func(parcel wire.Parcel) {
			for _, carried := range parcel.Carries {
				arrivals, refs[carried.Ref] = append(arrivals, parcel), true
			}
		}))
		if got := string(engine.ExportParcel(w, arrivals[0]).JSON); !strings.Contains(got, arrivals[1].Carries[0].Ref.String()) {
			t.Errorf("the spawner has lost its NPC: %s", got)
		}
	}
	if len(refs) != 4 {
		t.Errorf("two instances of two entities have the UUIDs %v", refs)
	}
}

func TestBadMapIsRefused(t *testing.T) {
	longName := hytalerig.Column(func(ecs.BlockPos) ecs.Cell { return ecs.Cell{Name: strings.Repeat("x", 300)} })
	load := writeMap(t, map[ecs.ChunkPos][]byte{{X: 1}: hytalerig.Stored(longName.BSON())})
	for name, cause := range map[string]string{
		".": "a whole universe", "worlds/isle/chunks": "give the world's folder", "gone": "cannot be read",
		"worlds/isle": "0.0.region.bin: column (1, 0): a block of the section at (32, 0, 0): Name: must be at most 256",
	} {
		f, err := load(`"Map": "` + name + `"`)
		if err == nil {
			err = f.Populate(func(wire.Parcel) {})
		}
		if !jsonfile.IsBadInput(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want an error about %q", name, err, cause)
		}
	}
}
