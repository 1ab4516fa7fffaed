package dense_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/dense"
)

func position(index int) ecs.BlockPos {
	return ecs.BlockPos{X: int32(index & 31), Y: int32(index >> 10), Z: int32(index >> 5 & 31)}
}

// randomSection has runs of so many kinds of cell, among them water with no block, and air.
func randomSection(random *rand.Rand, kinds int) *ecs.BlockSection {
	section := new(ecs.BlockSection)
	for index := 0; index < dense.SectionCells; {
		var cell ecs.Cell
		if kind := random.IntN(kinds + 2); kind == 1 {
			cell.Fluid = ecs.Fluid{Name: "Water", Level: 8}
		} else if kind > 1 {
			cell = ecs.Cell{Name: fmt.Sprint("Rock", kind), Rotation: int32(kind % 4)}
		}
		for end := min(index+1+random.IntN(90), dense.SectionCells); index < end; index++ {
			section.Set(position(index), cell)
		}
	}
	return section
}

func TestRunsAgreeWithTheSectionThatTheyStandFor(t *testing.T) {
	for _, kinds := range []int{0, 1, 10, 200, 600} {
		section := randomSection(rand.New(rand.NewPCG(1, 2)), kinds)
		plain, _ := section.AppendBinary(nil)
		form := dense.Compress(plain)
		runs, err := dense.ReadRuns(form)
		if err != nil || runs.Len() != section.Len() || !bytes.Equal(runs.Compress(), form) {
			t.Fatalf("with %d kinds the runs differ: %v", kinds, err)
		}
		var surface, want dense.Surface
		surface.Add(2, runs)
		decoded := dense.NewSection(form).Cells()
		for index := range dense.SectionCells {
			at := position(index)
			cell := section.Get(at)
			if runs.Get(at) != cell || decoded.Get(at) != cell {
				t.Fatalf("%v is %v in runs and %v decoded, not %v", at, runs.Get(at), decoded.Get(at), cell)
			}
			if !cell.IsEmpty() {
				want.Top[index%dense.LayerCells] = dense.Spot{Cell: &cell, Y: 64 + at.Y}
			}
			if cell.Name != "" {
				want.Ground[index%dense.LayerCells] = dense.Spot{Cell: &cell, Y: 64 + at.Y}
			}
		}
		same := func(a, b dense.Spot) bool { return a == b || a.Y == b.Y && *a.Cell == *b.Cell }
		for i := range dense.LayerCells {
			if !same(surface.Top[i], want.Top[i]) || !same(surface.Ground[i], want.Ground[i]) {
				t.Fatalf("with %d kinds, column %d looks wrong from above", kinds, i)
			}
		}
	}
}

// If this fails after an upgrade of the zstd library, worlds with dense sections have new exports and hashes.
func TestCompressedFormKeepsItsBytes(t *testing.T) {
	var runs dense.Runs
	rock, soil := runs.Number(ecs.Cell{Name: "Rock_Stone"}), runs.Number(ecs.Cell{Name: "Soil_Dirt"})
	for i := range 60 {
		runs.Extend(40*i+i*i%7+1, rock)
		runs.Extend(40*i+20, soil)
	}
	const want = "ACi1L/1EAA8ADQIA8sMNFJBZAOoNtli1pybDPNuwxI70Yd77Rw5+nI5eN1Y3VkevH6e27Uuc0A6XrBy1bQskH2sGkQNg" +
		"BwFUGAQr3/wLMKxF"
	if got := base64.StdEncoding.EncodeToString(runs.Compress()); got != want {
		t.Errorf("the form is %s", got)
	}
}

func FuzzReadRunsTakesOnlyWhatCanBeDecoded(f *testing.F) {
	plain, _ := randomSection(rand.New(rand.NewPCG(1, 2)), 3).AppendBinary(nil)
	f.Add(plain)
	f.Add(dense.Compress(plain))
	f.Add([]byte{1, 1, 0, 0, 0, 0, 0, 0})
	f.Fuzz(func(t *testing.T, form []byte) {
		if runs, err := dense.ReadRuns(form); err == nil && dense.NewSection(form).Cells().Len() != runs.Len() {
			t.Error("the section and its runs have different numbers of cells")
		}
	})
}
