package world_test

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
	"github.com/worldmesh/worldmesh/world"
)

// denseLine is a section with one Kiln at its lowest corner, and then so many cells of another block.
func denseLine(x, z int, cells int, block ecs.Cell, blocks string) string {
	var runs dense.Runs
	if runs.Extend(1, runs.Number(ecs.Cell{Name: "Kiln"})); cells > 0 {
		runs.Extend(1+cells, runs.Number(block))
	}
	return fmt.Sprintf(`{"Section":{"X":%d,"Y":0,"Z":%d},"Cells":%q%s}`,
		x, z, base64.StdEncoding.EncodeToString(runs.Compress()), blocks)
}

func importing(w *world.World, text string) lockstep.Population {
	return func(emit func(wire.Parcel)) error {
		for line := range strings.Lines(text) {
			parcels, err := engine.ImportLine(w, []byte(line))
			if err != nil {
				return err
			}
			for _, parcel := range parcels {
				emit(parcel)
			}
		}
		return nil
	}
}

func (p *blockPatch) load(text string) {
	p.t.Helper()
	if err := importing(p.w, text)(func(parcel wire.Parcel) { p.take(parcel) }); err != nil {
		p.t.Fatal(err)
	}
}

const fuelledKiln = `,"Blocks":[{"X":0,"Y":0,"Z":0,"Name":"Kiln","Components":{"Kiln":{"Fuel":4,"Seen":0}}}]`

var rock = ecs.Cell{Name: "Rock"}

func TestDenseSectionStaysCompactThroughWritesAndStorageUntilItIsEmpty(t *testing.T) {
	w, storage := blockWorld(t, world.Spec{NoTerrain: true}, flatStone), map[string][]byte{}
	p := newBlockPatch(t, w, blockNamed("Old", 5, 5, 5))
	p.load(denseLine(0, 0, 2, rock, fuelledKiln))
	p.commit(storage)
	p.edit(wire.PutBlock, [3]int32{2, 0, 0}, `{"Name":"Empty"}`)
	p.commit(storage)

	again := newBlockPatch(t, w)
	for _, key := range slices.Sorted(maps.Keys(storage)) {
		if err := again.Restore([]byte(key), storage[key], false); err != nil {
			t.Fatal(err)
		}
	}
	if want := denseLine(0, 0, 1, rock, fuelledKiln); p.exported() != want || again.exported() != want {
		t.Errorf("the export is\n%s, and after a restart\n%s, not\n%s", p.exported(), again.exported(), want)
	}
	var seen ecs.BlockSection
	sections, err := engine.Sections(w, ecs.ChunkPos{}, map[int32][]byte{0: again.fed(again.NewFeed())[ecs.SectionPos{}]})
	if err != nil || len(sections) != 1 || seen.UnmarshalBinary(sections[0]) != nil || seen.Len() != 2 {
		t.Errorf("a player would see %d blocks in %d sections, where there is no terrain: %v", seen.Len(), len(sections), err)
	}

	again.edit(wire.PutBlock, [3]int32{0, 0, 0}, `{"Name":"Empty"}`)
	again.edit(wire.PutBlock, [3]int32{1, 0, 0}, `{"Name":"Empty"}`)
	again.edit(wire.PutBlock, [3]int32{1, 0, 0}, `{"Name":"New"}`)
	if got := again.exported(); got != `{"Blocks":[{"X":1,"Y":0,"Z":0,"Name":"New"}]}` {
		t.Errorf("a section that had been emptied is exported as %s", got)
	}
}

func TestDenseSectionsGiveTheSameBytesOnAnyCutAndAfterAResume(t *testing.T) {
	dig := world.System{Name: "dig", Query: ecs.All(diggerType), Sees: []*world.View{world.Blocks}}
	dig.Each = func(e world.Entity) {
		at := world.BlockAt(e.Position()).Add(e.Rand().Int32N(21)-10, e.Rand().Int32N(3), e.Rand().Int32N(21)-10)
		if e.Block(at) == rock {
			world.Get(e, diggerType).Drops++
			e.SetBlock(at, ecs.Cell{})
		}
	}
	burn := world.BlockSystem{Name: "burn", Block: "Kiln", Each: func(s world.Site) {
		if k := world.BlockComponent(s, kilnType); k != nil {
			k.Seen++
		}
	}}
	start := strings.Join([]string{
		denseLine(0, 0, 9000, rock, fuelledKiln), denseLine(32, 0, 9000, rock, ""), denseLine(0, 32, 9000, rock, ""),
		string(diggerAt(1, 31, 31).AppendDocument(nil)), string(diggerAt(2, 33, 30).AppendDocument(nil)),
	}, "\n")
	whole := blockWorld(t, world.Spec{}, dig, burn)
	_, want := runBlocks(t, whole, 0, 20, importing(whole, start))
	if strings.Contains(want, `"Drops":0`) || !strings.Contains(want, `"Seen":20`) || len(want) > 3000 {
		t.Fatalf("both should dig, the kiln should run, and the export be short:\n%.3000s", want)
	}
	cut := blockWorld(t, world.Spec{RegionChunks: 1}, dig, burn)
	_, halfway := runBlocks(t, cut, 0, 10, importing(cut, start))
	if _, got := runBlocks(t, cut, 10, 20, importing(cut, halfway)); got != want {
		t.Errorf("cut and resumed, the export is\n%s, not\n%s", got, want)
	}
}

func TestBadDenseLineIsRefused(t *testing.T) {
	w, good := blockWorld(t, world.Spec{Bounds: &world.Bounds{MaxX: 50, MaxZ: 64}}), denseLine(0, 0, 9, rock, "")
	for line, cause := range map[string]string{
		denseLine(1, 0, 9, rock, ""):                                       "multiples of 32",
		denseLine(32, 0, 9, rock, ""):                                      "wholly inside",
		denseLine(0, 0, dense.SectionCells, rock, ""):                      "malformed",
		denseLine(0, 0, 9, ecs.Cell{Name: "\n"}, ""):                       "control characters",
		denseLine(0, 0, 9, ecs.Cell{Rotation: 1}, ""):                      "that it lacks",
		denseLine(0, 0, 9, rock, `,"Blocks":[{"X":1,"Name":"Kiln"}]`):      "is not what Cells has",
		denseLine(0, 0, 9, rock, `,"Blocks":[{"Z":32,"Name":"Kiln"}]`):     "is not what Cells has",
		good[:len(good)-10] + good[len(good)-6:]:                           "damaged",
		`{"Section":{"X":0,"Y":0,"Z":0},"Cells":""}`:                       "holds something",
		`{"Section":{"X":0,"Y":0,"Z":0},"Cells":"?"}`:                      "base64",
		strings.Replace(good, `"Cells"`, `"Cleared":[{"X":0}],"Cells"`, 1): "Cleared",
	} {
		if _, err := engine.ImportLine(w, []byte(line)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want an error about %q", line, err, cause)
		}
	}
}
