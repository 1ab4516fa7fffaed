package export

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

func newWorld(t testing.TB, spec world.Spec) *world.World {
	game, err := world.NewGame()
	if err != nil {
		t.Fatal(err)
	}
	w, err := game.World(spec)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// exported returns the export of some parcels, which are all for one region.
func exported(t testing.TB, w *world.World, parcels []wire.Parcel) string {
	var id uint64
	patch := engine.NewPatch(w, engine.RegionAt(w, ecs.Vec3{}), engine.PatchConfig{NetworkID: func() uint64 {
		id++
		return id
	}})
	for _, parcel := range parcels {
		if _, err := patch.Accept(parcel); err != nil {
			t.Fatal(err)
		}
	}
	patch.Land()
	var lines Lines
	patch.Export(lines.Add)
	var text strings.Builder
	if err := Write(&text, HeaderOf(w, 12), lines.Sorted()); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// sample returns a world and an export of five lines: the header, a section of blocks, two entities and the last.
func sample(t testing.TB) (*world.World, string) {
	w := newWorld(t, world.Spec{Name: "pond", Seed: 4})
	parcels := engine.Placement(w, []world.Block{{Cell: ecs.Cell{Name: "Reed"}}})
	for _, ref := range []ecs.Ref{{2}, {1}} {
		h := ecs.NewHolder(ecs.TransformType.With(ecs.Transform{}))
		h.Ref = ref
		parcels = append(parcels, engine.Arrival(w, h, ecs.Spawn))
	}
	return w, exported(t, w, parcels)
}

func read(t *testing.T, w *world.World, text string) (header Header, parcels []wire.Parcel, err error) {
	path := filepath.Join(t.TempDir(), "e.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	header, err = Read(path, w, func(p wire.Parcel) { parcels = append(parcels, p) })
	return header, parcels, err
}

func TestExportReadsBackHoweverItWasSaved(t *testing.T) {
	w, text := sample(t)
	for _, form := range []string{
		text, strings.TrimSpace(text), "\ufeff" + strings.NewReplacer("\n", "\r\n \r\n", `":`, `": `).Replace(text),
	} {
		header, parcels, err := read(t, w, form)
		if err != nil || header != HeaderOf(w, 12) || exported(t, w, parcels) != text {
			t.Errorf("%q: got %+v, %v", form, header, err)
		}
	}
}

func TestExportCutAnywhereIsRefused(t *testing.T) {
	w, text := sample(t)
	for n := range len(text) - 1 {
		r, err := NewReader("e", strings.NewReader(text[:n]))
		if err == nil {
			err = r.Parcels(w, func(wire.Parcel) {})
		}
		if !jsonfile.IsBadInput(err) || n > 0 && !strings.Contains(err.Error(), "truncated") {
			t.Errorf("%q: got %v", text[:n], err)
		}
	}
}

func TestBadExportIsRefusedAtItsLine(t *testing.T) {
	w, text := sample(t)
	lines := strings.SplitAfter(text, "\n")
	edit := func(old, with string) string { return strings.Replace(text, old, with, 1) }
	for form, want := range map[string]string{
		edit(`"Version":1,"Tick":12`, `"Version":2,"Tick":{}`): "e.jsonl:1:40: Version: the export has version 2",
		edit(`"Tick":12`, `"Tick":-1`):                         "e.jsonl:1:49: Tick: must be",
		edit("pond", "lake"):                                   `World: the export is of another world: "lake", not "pond"`,
		edit("unbounded", "torus 0,0 to 32,32"):                "Map: the export is of another world",
		edit(lines[0], ""):                                     "e.jsonl:1:1: not an export",
		edit(lines[3], lines[2]):                               "e.jsonl:4:9: UUID: " + ecs.Ref{1}.String() + " is given twice: first on line 3",
		edit(lines[3], ""):                                     "e.jsonl:4:17: End.Lines: the export was written with 3 lines of content, and has 2",
		edit(lines[3], "[]\n"):                                 "e.jsonl:4:1: ",
		edit(`"Yaw":0`, `"Yaw":true`):                          "Components.Transform.Rotation.Yaw: ",
		text + text:                                            "e.jsonl:6:1: more follows",
	} {
		if _, _, err := read(t, w, form); !jsonfile.IsBadInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s got: %v\nwant: %s", form, err, want)
		}
	}
}

func TestAnotherSeedOnlyWarns(t *testing.T) {
	same, text := sample(t)
	other := newWorld(t, world.Spec{Name: "pond", Seed: 5, RegionChunks: 1})
	header, _, err := read(t, other, text)
	if err != nil || len(header.Warnings(other)) != 1 || len(header.Warnings(same)) != 0 {
		t.Errorf("got %q, %v", header.Warnings(other), err)
	}
}

func TestDisorderedOrDoubledLinesLeaveNoFile(t *testing.T) {
	dir := t.TempDir()
	for _, keys := range [][2]string{{"e2", "e1"}, {"e1", "e1"}} {
		lines := []wire.Line{{Key: []byte(keys[0])}, {Key: []byte(keys[1])}}
		err := WriteFile(filepath.Join(dir, "e.jsonl"), Header{}, slices.Values(lines))
		if left, _ := os.ReadDir(dir); err == nil || len(left) > 0 {
			t.Errorf("%v: got %v, leaving %v", keys, err, left)
		}
	}
}

func TestHashDependsOnTheLinesAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	line := func(n int) wire.Line { return wire.Line{JSON: fmt.Append(nil, n)} }
	var whole, merged Hash
	var parts [7]Hash
	for i, n := range random.Perm(1000) {
		whole.Add(line(i))
		parts[random.IntN(len(parts))].Add(line(n))
	}
	for _, part := range parts {
		merged.Merge(part)
	}
	if merged != whole {
		t.Errorf("%v in parts, %v whole", merged, whole)
	}
	for range 2 {
		if merged.Add(line(3)); merged == whole {
			t.Error("a repeated line changes nothing")
		}
	}
}

func FuzzRead(f *testing.F) {
	w, text := sample(f)
	f.Add([]byte(text))
	f.Fuzz(func(t *testing.T, content []byte) {
		r, err := NewReader("e", bytes.NewReader(content))
		if err == nil {
			err = r.Parcels(w, func(wire.Parcel) {})
		}
		if err != nil && !jsonfile.IsBadInput(err) {
			t.Errorf("not reported as bad input: %v", err)
		}
	})
}
