package hytale

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/hytalerig"
)

func stored(cell func(ecs.BlockPos) ecs.Cell) []byte {
	return hytalerig.Stored(hytalerig.Column(cell).BSON())
}

// over is flat ground with one layer on it.
func over(layer ecs.Cell) []byte {
	return stored(func(at ecs.BlockPos) ecs.Cell {
		if at.Y == 10 {
			return layer
		}
		return hytalerig.Flat(at)
	})
}

func TestSpawnPointIsTheWorldsOwnOrOnTheNearestOpenGround(t *testing.T) {
	sea, meadow := over(ecs.Cell{Fluid: ecs.Fluid{Name: "Water"}}), over(ecs.Cell{Name: "Plant_Grass"})
	land := map[ecs.ChunkPos][]byte{{}: sea, {X: 1}: meadow, {Z: -2}: stored(hytalerig.Flat), {X: 9}: stored(hytalerig.Flat)}
	const point = `{"X": 40.5, "Y": 99, "Z": 2, "Pitch": 0, "Yaw": 90, "Roll": 0}`
	for _, c := range []struct {
		provider string
		columns  map[ecs.ChunkPos][]byte
		want     ecs.Vec3
	}{
		{`null`, land, ecs.Vec3{X: 16.5, Y: 10, Z: -47.5}},
		{`null`, map[ecs.ChunkPos][]byte{{}: sea, {X: 1}: meadow}, ecs.Vec3{X: 48.5, Y: 10, Z: 16.5}},
		{`null`, nil, ecs.Vec3{Y: 64}},
		{`{"Id": "Global", "SpawnPoint": ` + point + `}`, land, ecs.Vec3{X: 40.5, Y: 99, Z: 2}},
		{`{"Id": "Individual", "SpawnPoints": [` + point + `, {"X": 1, "Y": 1, "Z": 1}]}`, land, ecs.Vec3{X: 40.5, Y: 99, Z: 2}},
		{`{"Id": "FitToHeightMap", "SpawnProvider": {"Id": "Global", "SpawnPoint": {"X": 40.5, "Y": -1, "Z": 2}}}`,
			land, ecs.Vec3{X: 40.5, Y: 10, Z: 2}},
	} {
		folder := t.TempDir()
		hytalerig.WriteWorld(t, folder, `{"Version": 4, "Seed": 1, "SpawnProvider": `+c.provider+`}`, c.columns)
		w, err := OpenWorld(folder)
		if err != nil {
			t.Fatal(err)
		}
		if at, _ := w.SpawnPoint(all); at != c.want {
			t.Errorf("%s: the spawn point is %v, not %v", c.provider, at, c.want)
		}
	}
}

func TestSettingsThatCannotBeFollowedAreRefused(t *testing.T) {
	for config, cause := range map[string]string{
		`{"Version": 5, "Seed": 1}`:                              "config.json:1:13: Version: is 5",
		`{"Seed": 1, "ChunkStorage": {"Type": "RocksDb"}}`:       "only region files",
		`{"Seed": "many"}`:                                       "Seed",
		`{"ServerName": "x"}`:                                    "not a world's settings",
		`{"Seed": 1, "SpawnProvider": {"SpawnPoint": {"X": 1}}}`: "Y",
	} {
		folder := t.TempDir()
		hytalerig.WriteWorld(t, folder, config, nil)
		if _, err := OpenWorld(folder); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want an error about %q", config, err, cause)
		}
	}
}

func writeServer(t *testing.T) (server, universe, world string) {
	server = t.TempDir()
	universe = filepath.Join(server, "universe")
	world = filepath.Join(universe, "worlds", "default")
	hytalerig.WriteWorld(t, world, "\ufeff{\"seed\": -9007199254740993, // lucky\r\n}", map[ecs.ChunkPos][]byte{{}: {0}})
	for path, content := range map[string]string{
		"config.json": "{}", "universe/memories.json": "{}", "universe/worlds/default/chunks/0.0.region.bin.bak": "",
		"universe/worlds/default/chunks/0.0 (2).region.bin": "", "universe/worlds/notes.txt": "",
		"universe/warps.json": `{"Warps": [{"Id": "Mine", "World": "default", "Creator": "a", "X": 1, "Y": 2, "Z": 3,
			"Yaw": 1.5}, {"Id": "Lost", "World": "gone", "X": 0, "Y": 0, "Z": 0}]}`,
	} {
		hytalerig.Write(t, filepath.Join(server, path), []byte(content))
	}
	return server, universe, world
}

func TestUniverseSaysWhatItLeavesOut(t *testing.T) {
	_, universe, folder := writeServer(t)
	u, err := OpenUniverse(universe)
	leftOut := []string{"worlds/notes.txt", "memories.json"}
	if err != nil || !slices.Equal(u.Worlds, []string{folder}) || u.Players != "" || !slices.Equal(u.LeftOut, leftOut) {
		t.Fatalf("the universe is %+v: %v", u, err)
	}
	t.Chdir(folder)
	w, err := OpenWorld(".")
	warps := []Warp{{"Mine", ecs.Vec3{X: 1, Y: 2, Z: 3}, 1.5, "default"}}
	if err != nil || w.Name != "default" || w.Seed != -9007199254740993 || !slices.Equal(w.Warps, warps) ||
		len(w.Warnings) != 1 || len(w.Files()) != 1 || !slices.Contains(w.LeftOut, "chunks/0.0 (2).region.bin") {
		t.Errorf("the world is %+v: %v", w, err)
	}
}

func TestPathThatIsAlmostRightGetsAPointer(t *testing.T) {
	server, universe, world := writeServer(t)
	for path, right := range map[string]string{
		server:                                universe,
		filepath.Join(universe, "worlds"):     universe,
		filepath.Join(universe, "warps.json"): universe,
		filepath.Join(world, "chunks"):        world,
		filepath.Join(world, "config.json"):   world,

		filepath.Join(world, "chunks", "0.0.region.bin"): world,
	} {
		if err := Misdirected(path); IsUniverse(path) || IsWorld(path) || err == nil || !strings.HasSuffix(err.Error(), right) {
			t.Errorf("%s: got %v, want a pointer to %s", path, err, right)
		}
	}
}
