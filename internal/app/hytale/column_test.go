package hytale

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/hytalerig"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
)

type doc = hytalerig.Doc

func all(ecs.ChunkPos) bool { return true }

// readFile returns the columns of a world with one region file, and its errors.
func readFile(t testing.TB, content []byte) (columns []*Column, errs []error) {
	folder := t.TempDir()
	hytalerig.WriteWorld(t, folder, `{"Seed": 1}`, nil)
	hytalerig.Write(t, filepath.Join(folder, "chunks", "-1.2.region.bin"), content)
	w, err := OpenWorld(folder)
	if err != nil {
		t.Fatal(err)
	}
	for column, err := range w.Columns(all) {
		if err != nil {
			errs = append(errs, err)
		} else {
			columns = append(columns, column)
		}
	}
	return columns, errs
}

// varied needs each type of palette for its names, and has stale values where it has no block or no fluid.
func varied(at ecs.BlockPos) (cell ecs.Cell) {
	n := at.X/2 + 17*at.Z + 531*at.Y
	if kinds := []int32{0, 1, 15, 200, 700}[at.Y/32%5]; kinds > 0 && (kinds == 1 || n%5 > 0) {
		cell.Name = fmt.Sprint("*Blöck_", n%kinds)
	}
	if at.Y >= 160 {
		cell.Rotation, cell.Filler, cell.Support, cell.Fluid.Level = n%64, n/7%300*109, at.X%16, at.X%9
		cell.Fluid.Name = []string{"", "Water", "Lava"}[n/3%3]
	}
	return cell
}

func TestEveryCellComesBackFromEveryTypeOfPalette(t *testing.T) {
	columns, errs := readFile(t, hytalerig.RegionFile(map[int][]byte{
		35: hytalerig.Stored(hytalerig.Column(varied).BSON()),
	}))
	if len(errs) > 0 || len(columns) != 1 || columns[0].At != (ecs.ChunkPos{X: -29, Z: 65}) {
		t.Fatalf("got %d columns, and %v", len(columns), errs)
	}
	for level, section := range columns[0].Sections {
		if (level == 0) != (section.Runs == nil) {
			t.Fatalf("only section 0 should be empty, and %d disagrees", level)
		} else if level == 0 {
			continue
		}
		cells := dense.NewSection(section.Compressed).Cells()
		for i := range int32(dense.SectionCells) {
			at := ecs.BlockPos{X: i & 31, Y: int32(level)*32 + i>>10, Z: i >> 5 & 31}
			want := varied(at)
			if want.Name == "" {
				want = ecs.Cell{Fluid: want.Fluid}
			}
			if want.Fluid.Name == "" {
				want.Fluid.Level = 0
			}
			if got := cells.Get(at); got != want {
				t.Fatalf("%v is %+v, not %+v", at, got, want)
			}
		}
		if plain, _ := cells.AppendBinary(nil); !bytes.Equal(dense.Compress(plain), section.Compressed) {
			t.Errorf("section %d would have other bytes once a region had encoded it", level)
		}
	}
}

func TestComponentsComeAsTheGameWritesThemInJSON(t *testing.T) {
	column := hytalerig.Column(hytalerig.Flat, doc{"Components": doc{"A": doc{
		"a": 1.0, "b": float64(float32(0.3)), "c": -7, "d": int64(1) << 60, "e": "é\"", "f": []doc{{}, {"g": nil}},
		"h": true, "i": []byte{1}, "j": ecs.Ref{15: 1}, "k": 1e300,
	}}})
	column.At("Components", "BlockComponentChunk", "BlockComponents")["327679"] = doc{"Components": doc{"Chest": doc{}}}
	column.At("Components")["Claims"] = doc{}
	columns, errs := readFile(t, hytalerig.RegionFile(map[int][]byte{0: hytalerig.Stored(column.BSON())}))
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	const want = `{"Components":{"A":{"a":1.0,"b":0.30000001192092896,"c":-7,"d":1152921504606846976,"e":"é\"",` +
		`"f":[{},{"g":null}],"h":true,"i":{"$binary":"AQ==","$type":"00"},` +
		`"j":{"$binary":"AAAAAAAAAAAAAAAAAAAAAQ==","$type":"04"},"k":1e+300}}}`
	c := columns[0]
	if string(c.Entities[0]) != want || !slices.Equal(c.Unknown, []string{`"Claims"`}) {
		t.Errorf("the entity is %s, and the unknown parts are %v", c.Entities[0], c.Unknown)
	}
	if data := c.Sections[9].Data; len(data) != 1 || data[0].At != (ecs.BlockPos{X: -993, Y: 319, Z: 2079}) {
		t.Errorf("the block's components are %v", data)
	}
}

func TestDamageIsRefusedWithItsFileColumnAndCause(t *testing.T) {
	good := hytalerig.Stored(hytalerig.Column(hytalerig.Flat).BSON())
	file := func(second []byte) []byte { return hytalerig.RegionFile(map[int][]byte{0: good, 1: second}) }
	with := func(data []byte, at, n int) []byte {
		data = bytes.Clone(data)
		binary.BigEndian.PutUint32(data[at:], uint32(n))
		return data
	}
	edited := func(edit func(column doc)) []byte {
		column := hytalerig.Column(hytalerig.Flat, hytalerig.Entity(ecs.Ref{}, 0, 0, 0))
		edit(column)
		return file(hytalerig.Stored(column.BSON()))
	}
	blocks := func(edit func([]byte) []byte) []byte {
		return edited(func(c doc) { b := c.Section(0).At("Block"); b["Data"] = edit(b["Data"].([]byte)) })
	}
	inEntity := func(value any) []byte {
		return edited(func(c doc) { c.At("Components", "EntityChunk", "Entities", 0, "Components")["A"] = value })
	}
	deep := doc{}
	for range 200 {
		deep = doc{"a": deep}
	}
	whole, bomb := file(good), hytalerig.Stored(make([]byte, 2*maxColumnBytes))
	const column, header = "column (-31, 64): ", ""
	for _, c := range []struct {
		place, cause string
		content      []byte
	}{
		{header, "truncated", nil},
		{header, "truncated", whole[:100]},
		{header, "not a region file", []byte("{}")},
		{header, "container has version 0", with(whole, 20, 0)},
		{header, "container has version 2", with(whole, 20, 2)},
		{header, "header is damaged", with(whole, 24, 1<<30)},
		{header, "header is damaged", with(whole, 28, 0)},
		{column, "truncated", whole[:len(whole)-1]},
		{column, "truncated", with(whole, 36, math.MaxInt32)},
		{column, "header is damaged", with(whole, 36, -1)},
		{column, "limit", file(bomb)},
		{column, "limit", file(with(good, 4, -5))},
		{column, "inflates past", file(with(bomb, 0, 1000))},
		{column, "inflates to", file(with(good, 0, 1<<20))},
		{column, "frame is damaged", file(with(good, 4, len(good)-9))},
		{column, "BSON is damaged", file(hytalerig.Stored([]byte{9, 0, 0, 0, 0}))},
		{column, "BSON is damaged", inEntity(bsoncore.Value{Type: bsoncore.TypeString, Data: []byte{255, 255, 255, 127}})},
		{column, "no Components.ChunkColumn", edited(func(c doc) { delete(c.At("Components"), "ChunkColumn") })},
		{column, "BlockChunk: has version 2", edited(func(c doc) { c.At("Components", "BlockChunk")["Version"] = 2 })},
		{column, "[3].Components.Block: has version 5", edited(func(c doc) { c.Section(3).At("Block")["Version"] = 5 })},
		{column, "Block: has version 7", edited(func(c doc) { c.Section(3).At("Block")["Version"] = 7 })},
		{column, "Fluid: has version 1", edited(func(c doc) { c.Section(3).At("Fluid")["Version"] = 1 })},
		{column, "EntitySection: is unknown", edited(func(c doc) { c.Section(3)["EntitySection"] = doc{} })},
		{column, "ends early", blocks(func(b []byte) []byte { return b[:len(b)-1] })},
		{column, "left over", blocks(func(b []byte) []byte { return append(b, 0) })},
		{column, "type 4", blocks(func(b []byte) []byte { b[4] = 4; return b })},
		{column, "block palette lacks", blocks(func(b []byte) []byte { b[1000] = 0x11; return b })},
		{column, "twice", blocks(func(b []byte) []byte { b[7] = 14; return b })},
		{column, "not the index", edited(func(c doc) {
			c.At("Components", "BlockComponentChunk", "BlockComponents")["327680"] = doc{}
		})},
		{column, "Entities[0].Components.A: must be a finite", inEntity(math.NaN())},
		{column, "UTF-8", inEntity("\xff")},
		{column, "32 MiB of JSON", file(hytalerig.Stored(hytalerig.Column(hytalerig.Flat,
			slices.Repeat([]doc{{"A": strings.Repeat("\x01", 500_000)}}, 12)...).BSON()))},
		{column, "too deep", inEntity(deep)},
		{column, "BSON type", inEntity(bsoncore.Value{Type: bsoncore.TypeDateTime, Data: make([]byte, 8)})},
	} {
		columns, errs := readFile(t, c.content)
		if len(errs) != 1 || !jsonfile.IsBadInput(errs[0]) || (len(columns) == 1) != (c.place == column) ||
			!strings.Contains(errs[0].Error(), "-1.2.region.bin: "+c.place) || !strings.Contains(errs[0].Error(), c.cause) {
			t.Errorf("for %q, got %d columns and %v", c.cause, len(columns), errs)
		}
	}
	if _, errs := readFile(t, with(whole, 36, 1)); len(errs) != 2 {
		t.Errorf("two columns in one place gave %v", errs)
	}
}

func fuzzColumn() doc {
	column := hytalerig.Column(hytalerig.Flat, hytalerig.Entity(ecs.Ref{1}, 1, 2, 3))
	column.At("Components", "BlockComponentChunk", "BlockComponents")["5"] = doc{"Components": doc{"A": []doc{{}}}}
	return column
}

func FuzzColumn(f *testing.F) {
	f.Add(fuzzColumn().BSON())
	f.Add(hytalerig.Column(func(ecs.BlockPos) ecs.Cell { return ecs.Cell{} }, hytalerig.Entity(ecs.Ref{}, 0, 0, 0)).BSON())
	f.Fuzz(func(t *testing.T, document []byte) {
		var c Column
		if c.decode(document) != nil {
			return
		}
		for _, section := range c.Sections {
			if _, err := dense.ReadRuns(section.Compressed); err != nil {
				t.Error(err)
			}
		}
	})
}

func FuzzRegionFile(f *testing.F) {
	f.Add(hytalerig.RegionFile(map[int][]byte{7: hytalerig.Stored(fuzzColumn().BSON())}))
	f.Fuzz(func(t *testing.T, content []byte) {
		_, errs := readFile(t, content)
		for _, err := range errs {
			if !jsonfile.IsBadInput(err) {
				t.Errorf("%v names no file", err)
			}
		}
	})
}

func BenchmarkReadColumn(b *testing.B) {
	stored := hytalerig.Stored(hytalerig.Column(hytalerig.Land(ecs.ChunkPos{})).BSON())
	file := regionFile{path: filepath.Join(b.TempDir(), "0.0.region.bin")}
	hytalerig.Write(b, file.path, hytalerig.RegionFile(map[int][]byte{0: stored}))
	var column *Column
	for b.Loop() {
		column, _ = slot{file: &file, offset: int64(headerBytes)}.read()
	}
	size := 0
	for _, section := range column.Sections {
		size += len(section.Compressed)
	}
	b.ReportMetric(float64(len(stored)), "B-in")
	b.ReportMetric(float64(size), "B-out")
}
