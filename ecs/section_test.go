package ecs_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/worldmesh/worldmesh/ecs"
)

func everyCell(visit func(ecs.BlockPos)) {
	for i := range int32(ecs.ChunkSize * ecs.ChunkSize * ecs.ChunkSize) {
		visit(ecs.BlockPos{X: i % 32, Y: i / 1024, Z: i / 32 % 32})
	}
}

func sectionBytes(s *ecs.BlockSection) []byte {
	data, _ := s.AppendBinary(nil)
	return data
}

func expectCells(t *testing.T, s *ecs.BlockSection, want map[ecs.BlockPos]ecs.Cell) {
	t.Helper()
	var order []ecs.BlockPos
	for at := range s.All() {
		order = append(order, at)
	}
	if !maps.Equal(maps.Collect(s.All()), want) || s.Len() != len(want) || len(order) != len(want) {
		t.Fatalf("the section lists %d cells and counts %d, for %d", len(order), s.Len(), len(want))
	}
	if !slices.IsSortedFunc(order, ecs.BlockPos.Compare) {
		t.Fatal("the cells are out of order")
	}
	everyCell(func(at ecs.BlockPos) {
		if got := s.Get(at); got != want[at] {
			t.Fatalf("%v holds %v, not %v", at, got, want[at])
		}
	})
}

func ExampleBlockSection() {
	var s ecs.BlockSection
	s.Fill(ecs.Cell{Name: "Stone"})
	s.Set(ecs.BlockPos{X: 4, Y: 31}, ecs.Cell{Fluid: ecs.Fluid{Name: "Water", Level: 8}})
	stored, _ := s.AppendBinary(nil)
	fmt.Println(s.Get(ecs.BlockPos{X: 4, Y: 31}).Fluid.Name, "among", s.Len(), "cells, in", len(stored), "bytes")
	// Output: Water among 32768 cells, in 31 bytes
}

func TestSectionAgreesWithAMapAsItFillsAndEmpties(t *testing.T) {
	for _, kinds := range []int{1, 3, 14, 200, 20000} {
		random := rand.New(rand.NewPCG(1, uint64(kinds)))
		var s ecs.BlockSection
		want := map[ecs.BlockPos]ecs.Cell{}
		set := func(at ecs.BlockPos, cell ecs.Cell) {
			if was := s.Set(at, cell); was != want[at] {
				t.Fatalf("%d kinds: replaced %v at %v, not %v", kinds, was, at, want[at])
			}
			if want[at] = cell; cell.IsEmpty() {
				delete(want, at)
			}
		}
		for _, writes := range []int{50, 9000, -8000, 300, 40000, -40000} {
			for range writes {
				kind := int32(random.IntN(kinds))
				set(ecs.BlockPos{X: random.Int32N(32), Y: random.Int32N(32), Z: random.Int32N(32)},
					ecs.Cell{Name: "Stone", Filler: -kind, Fluid: ecs.Fluid{Name: "Water", Level: kind % 3}})
			}
			everyCell(func(at ecs.BlockPos) {
				if _, held := want[at]; held && writes < 0 {
					writes++
					set(at, ecs.Cell{})
				}
			})
			var decoded, rebuilt ecs.BlockSection
			if err := decoded.UnmarshalBinary(sectionBytes(&s)); err != nil {
				t.Fatal(err)
			}
			for at, cell := range want {
				rebuilt.Set(at, cell)
			}
			if !bytes.Equal(sectionBytes(&rebuilt), sectionBytes(&s)) {
				t.Fatalf("%d kinds: the bytes depend on the order of writing", kinds)
			}
			expectCells(t, &decoded, want)
			expectCells(t, &s, want)
			if s.Holds("Stone") != (len(want) > 0) || s.Holds("Water") {
				t.Fatal("Holds disagrees with the cells")
			}
		}
	}
}

func TestSectionOfOneBlockTypeTakesUnder100Bytes(t *testing.T) {
	var s, filled ecs.BlockSection
	stone := ecs.Cell{Name: "Rock_Stone"}
	everyCell(func(at ecs.BlockPos) { s.Set(at, stone) })
	filled.Fill(stone)
	if s != filled {
		t.Error("a section written cell by cell still holds memory beyond its own")
	}
	if memory, stored := int(unsafe.Sizeof(s))+len(stone.Name), len(sectionBytes(&s)); memory >= 100 || stored >= 100 {
		t.Errorf("it takes %d bytes in memory and %d stored", memory, stored)
	}
}

func TestSectionCloneSharesNothing(t *testing.T) {
	var s ecs.BlockSection
	s.Fill(ecs.Cell{Name: "Stone"})
	s.Set(ecs.BlockPos{X: 1}, ecs.Cell{Name: "Ore"})
	before, clone := sectionBytes(&s), s.Clone()
	clone.Set(ecs.BlockPos{X: 1}, ecs.Cell{Name: "Dirt"})
	if !bytes.Equal(sectionBytes(&s), before) || clone.Holds("Ore") || clone.Len() != s.Len() {
		t.Error("a write to the clone went astray")
	}
}

func FuzzSectionDecodesToSomethingThatRoundTrips(f *testing.F) {
	var s ecs.BlockSection
	s.Set(ecs.BlockPos{X: 3}, ecs.Cell{Name: "Life", Rotation: -1})
	f.Add(sectionBytes(&s))
	s.Fill(ecs.Cell{Name: "Stone"})
	f.Add(sectionBytes(&s))
	f.Add([]byte{0xff, 0xff, 0x7f, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second ecs.BlockSection
		if first.UnmarshalBinary(data) != nil {
			return
		}
		err := second.UnmarshalBinary(sectionBytes(&first))
		if err != nil || first.Len() != second.Len() || !bytes.Equal(sectionBytes(&first), sectionBytes(&second)) {
			t.Fatalf("it came back different: %v", err)
		}
	})
}

func BenchmarkSection(b *testing.B) {
	for _, cells := range []int32{10, 1000, 32768} {
		var s ecs.BlockSection
		for i := range cells {
			n := i * 37 % 32768
			s.Set(ecs.BlockPos{X: n, Y: n >> 10, Z: n >> 5}, ecs.Cell{Name: "Stone"})
		}
		b.Run(fmt.Sprintf("scan/%d", cells), func(b *testing.B) {
			for b.Loop() {
				for at := range s.All() {
					_ = at
				}
			}
			b.ReportMetric(float64(len(sectionBytes(&s))), "stored-B")
		})
	}
}
