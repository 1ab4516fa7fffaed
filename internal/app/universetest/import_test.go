//go:build unix

package universetest

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/worldmesh/worldmesh/client"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/internal/rigs/hytalerig"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire/protocol"
)

var marker, fox, ada, bo = ecs.Ref{1}, ecs.Ref{2}, ecs.Ref{3}, ecs.Ref{4}

// garden is flat, with a hedge along X 4 and a wall along X 8.
func garden(at ecs.BlockPos) ecs.Cell {
	switch {
	case at.X == 4 && at.Y/4 == 3, at.X == 4 && at.Y/2 == 5:
		return ecs.Cell{Name: "Plant_Bush", Rotation: 2, Support: 3}
	case at.X == 8 && at.Y >= 10 && at.Y < 14:
		return ecs.Cell{Name: "Rock_Brick", Filler: 1, Fluid: ecs.Fluid{Name: "Water", Level: 5}}
	}
	return hytalerig.Flat(at)
}

// writeUniverse writes a world, a copy of it in a folder whose name no world may have, and a player in each.
func writeUniverse(t *testing.T) (universe string) {
	universe = t.TempDir()
	column := hytalerig.Column(garden, hytalerig.Entity(marker, 1, 10, 1), hytalerig.Entity(marker, 2, 10, 2),
		hytalerig.Entity(ecs.Ref{}, 3, 10, 3), hytalerig.Entity(fox, 5, 10, 5))
	column.At("Components", "BlockComponentChunk", "BlockComponents")["0"] = hytalerig.Doc{
		"Components": hytalerig.Doc{"Chest": hytalerig.Doc{"Slots": 18}},
	}
	for _, name := range words("default", "old (2)") {
		hytalerig.WriteWorld(t, filepath.Join(universe, "worlds", name), `{"Version": 4, "Seed": 9007199254740993}`,
			map[ecs.ChunkPos][]byte{
				{}: hytalerig.Stored(column.BSON()), {X: -40}: hytalerig.Stored(hytalerig.Column(hytalerig.Flat).BSON()),
			})
	}
	for ref, world := range map[ecs.Ref]string{ada: "default", bo: "Old (2)"} {
		hytalerig.Write(t, filepath.Join(universe, "players", ref.String()+".json"), fmt.Appendf(nil, `{"Components": {
			"Transform": {"Position": {"X": 1.5, "Y": 10, "Z": 20.5}}, "Player": {"PlayerData": {"World": %q}}}}`, world))
	}
	hytalerig.Write(t, filepath.Join(universe, "memories.json"), []byte("{}"))
	hytalerig.Write(t, filepath.Join(universe, "warps.json"),
		[]byte(`{"Warps": [{"Id": "West", "World": "default", "X": -1270.5, "Y": 10, "Z": 4.5, "Yaw": 1}]}`))
	return universe
}

func awaitAt(t *testing.T, c *client.Client, world string, at ecs.Vec3, meanwhile func()) {
	t.Helper()
	testrig.Eventually(t, "a player to be somewhere", func() error {
		meanwhile()
		in, stands := whereabouts(c)
		if off := stands.Sub(at); in != world || math.Sqrt(off.Dot(off)) > 0.01 {
			return fmt.Errorf("they are at %v in %q, and not at %v in %q", stands, in, at, world)
		}
		return nil
	})
}

func TestUniverseComesOverWholeAndIsPlayedOn(t *testing.T) {
	t.Parallel()
	s, universe := serve(t), writeUniverse(t)
	said := s.run(words("import", universe), 0,
		`world "default": 2 columns with 20800 cells, 1 block with components, 4 entities and 1 warp`,
		"spawn point is 16.5,10,16.5, chosen", `imported world "old _2_"`, "imported 2 players", "memories.json",
		"missing_or_shared=4", " is now ", "whatever refers to an old UUID")
	if strings.Count(said, "UUID of their own") != 1 {
		t.Errorf("there should be one warning of UUIDs:\n%s", said)
	}
	s.Kill()
	s.start()
	s.expect("/v1/worlds/default/blocks/4/11/0", 200, `"Name":"Plant_Bush","Rotation":2,"Support":3`)
	s.expect("/v1/worlds/default/blocks/8/11/0", 200, `"Filler":1,"Fluid":{"Name":"Water","Level":5}`)
	s.expect("/v1/worlds/default/blocks/0/0/0", 200, `"Chest":{"Slots":18}`)
	first, copied := s.uuids("default"), s.uuids("old _2_")
	both := slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(first, copied)), ecs.Ref.Compare))
	if len(both) != 8 || !slices.Contains(first, fox) || !slices.Contains(first, marker) {
		t.Errorf("the worlds have the UUIDs %v and %v", first, copied)
	}
	s.run(words("import", universe), 1, "exists already", "2 whom the cluster has already", "nothing was imported")
	s.run(words("import", filepath.Join(universe, "worlds", "default"), "--world", "lobby"), 1, "never overwrites")
	s.run(words("import", universe, "--world", "one"), 2, "give one world's folder")
	s.run(words("import", filepath.Join(universe, "worlds")), 2, "give the universe's folder")

	other := serve(t)
	if other.run(words("import", universe), 0); !slices.Equal(other.uuids("old _2_"), copied) {
		t.Errorf("another import gave %v, and the first %v", other.uuids("old _2_"), copied)
	}

	saved, nothing := ecs.Vec3{X: 1.5, Y: 10, Z: 20.5}, func() {}
	awaitAt(t, s.logIn(ada, client.Config{}), "default", saved, nothing)
	c := s.logIn(bo, client.Config{})
	awaitAt(t, c, "old _2_", saved, nothing)
	awaitAt(t, c, "old _2_", ecs.Vec3{X: 7.7, Y: 10, Z: 20.5}, func() { // Through the hedge, and up to the wall.
		_, _ = c.Input("Walk", player.Heading{X: 1}) // It is repeated.
	})
	must(c.Input("Walk", player.Heading{}))
	must(0, c.Command(t.Context(), "/warp west"))
	awaitAt(t, c, "default", ecs.Vec3{X: -1270.5, Y: 10, Z: 4.5}, nothing)
}

func TestWatcherSeesTheEntitiesOfAnImportedWorld(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.run(words("import", filepath.Join(writeUniverse(t), "worlds", "default")), 0)
	ctx, cancel := context.WithTimeout(t.Context(), testrig.Patience)
	defer cancel()
	socket, _, err := websocket.Dial(ctx, s.url+"/v1/watch", nil)
	must(0, err)
	defer socket.CloseNow()
	for _, frame := range words(`{"Type": "Hello", "Version": 1, "Admin": ""}`,
		`{"Type": "View", "World": "default", "MinX": 0, "MinZ": 0, "MaxX": 32, "MaxZ": 32}`) {
		must(0, socket.Write(ctx, websocket.MessageText, []byte(frame)))
	}
	for seen := uint64(0); seen != 4; {
		kind, frame, err := socket.Read(ctx)
		if err != nil {
			t.Fatalf("the watcher has seen %d entities: %v", seen, err)
		}
		if r := protocol.Read(frame); kind == websocket.MessageBinary && r.Tag() == protocol.Entities {
			_, _ = r.Int(), r.Int()
			for range r.Uint() { // their kinds
				r.Bytes()
			}
			seen = r.Uint()
		}
	}
}

func TestImportedWorldIsRestoredFromItsExportAlone(t *testing.T) {
	t.Parallel()
	s, empty, backup := serve(t), serve(t), filepath.Join(t.TempDir(), "isle.jsonl")
	s.run(words("import", filepath.Join(writeUniverse(t), "worlds", "default"), "--world", "isle"), 0, `world "isle"`)
	s.run(words("export", "--world", "isle", "--out", backup), 0)
	text := string(must(os.ReadFile(backup)))

	cut := filepath.Join(t.TempDir(), "cut.jsonl")
	hytalerig.Write(t, cut, []byte(text[:strings.Index(text, `{"End"`)]))
	empty.run(words("import", cut), 2, "truncated")
	empty.expect("/v1/worlds/isle/entities", 404, "")

	s.run(words("import", backup, "--world", "twin"), 1, `exists already, in world "isle"`)
	s.expect("/v1/worlds/twin/entities", 404, "")

	empty.run(words("import", backup), 0, `made the world "isle"`)
	afterTick := func(export string) string { return export[strings.Index(export, `"World"`):] }
	if again := empty.run(words("export", "--world", "isle"), 0); afterTick(again) != afterTick(text) {
		t.Errorf("the export was\n%s\nand that of the restored world is\n%s", text, again)
	}

	// A node that died after making the world would leave it like this, and the same command then finishes the job.
	header, _, _ := strings.Cut(text, "\n")
	sections := regexp.MustCompile(`(?m)^\{"Section".*\n`).FindAllString(text, -1)
	hytalerig.Write(t, cut, fmt.Appendf(nil, "%s\n%s{\"End\":{\"Lines\":%d}}\n", header, strings.Join(sections, ""), len(sections)))
	interrupted := serve(t)
	interrupted.run(words("import", cut), 0, "0 entities")
	interrupted.run(words("import", backup), 0, "4 entities")
	interrupted.run(words("import", backup), 1, "exists already")
	if again := interrupted.run(words("export", "--world", "isle"), 0); afterTick(again) != afterTick(text) {
		t.Errorf("the export was\n%s\nand that of the finished world is\n%s", text, again)
	}
	if !strings.Contains(text, `"Seed":9007199254740993`) || !strings.Contains(text, `"West"`) || len(text) > 20_000 ||
		strings.Count(text, `{"Section"`) != 2 || strings.Count(text, `"Transform"`) != 4 {
		t.Errorf("the export is\n%.5000s", text)
	}
}

func TestDamagedWorldIsMadeOnlyOnRequestAndItsPlayersWaitForIt(t *testing.T) {
	t.Parallel()
	s, universe := serve(t), writeUniverse(t)
	file := filepath.Join(universe, "worlds", "default", "chunks", "-2.0.region.bin")
	whole := must(os.ReadFile(file))
	hytalerig.Write(t, file, whole[:len(whole)-1])
	const cause = "-2.0.region.bin: column (-40, 0): the file is truncated"
	s.run(words("import", universe), 2, cause, "--skip-damaged", "imported 1 player\n", "1 whose world was not made")
	s.expect("/v1/worlds/default/entities", 404, "")
	s.run(words("import", universe, "--skip-damaged"), 0, cause, `"default": 1 column`, "imported 1 player\n",
		`"old _2_" exists already`)
	s.expect("/v1/worlds/default/blocks/-1280/0/0", 200, "Empty")
	s.expect("/v1/worlds/default/blocks/0/0/0", 200, "Chest")
}

func TestImportWhoseServerDiesLeavesNoPartAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	s, folder := serve(t), filepath.Join(t.TempDir(), "wide")
	columns, flat := map[ecs.ChunkPos][]byte{}, hytalerig.Stored(hytalerig.Column(hytalerig.Flat).BSON())
	for i := range int32(400) { // Each is a region of its own.
		columns[ecs.ChunkPos{X: i % 20 * 8, Z: i / 20 * 8}] = flat
	}
	hytalerig.WriteWorld(t, folder, `{"Seed": 1}`, columns)
	stored := func() (size int64) { return sizeOf(filepath.Join(s.folder, "data")) }
	before, first := stored(), testrig.Start(t, program("import", folder, "--server", s.url))
	testrig.Until(t, "storage to grow", func() bool {
		return strings.Contains(first.Output(), "storing") && stored() > before || first.Exited()
	})
	s.Kill()
	first.Kill()
	s.start()
	if status, _ := s.get("/v1/worlds/wide/map"); status == 404 {
		s.run(words("import", folder), 0, "400 columns")
	} else {
		t.Log("the import was over before the server died")
	}
	if _, body := s.get("/v1/worlds/wide/map"); strings.Count(body, `"X"`) != len(columns) {
		t.Errorf("the world has the regions %s", body)
	}
}

// sizeOf adds up the files in a folder.
func sizeOf(folder string) (size int64) {
	for _, entry := range must(os.ReadDir(folder)) {
		if entry.IsDir() {
			size += sizeOf(filepath.Join(folder, entry.Name()))
		} else if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
