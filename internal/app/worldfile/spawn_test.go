package worldfile

import (
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

func spawning(spawns string) string {
	return `{"Name": "w", "Bounds": {"MinX": -64, "MinZ": 0, "MaxX": 64, "MaxZ": 256}, "Spawns": [` + spawns + "]}"
}

func TestSpawnsAreEvenInPlaceAndHeading(t *testing.T) {
	const count = 8000
	entities := populate(t, parse(t, spawning(`{"Count": 8000, "Speed": 4}`), Overrides{})).entities
	var places, headings [16]int
	for _, h := range entities {
		at, v := ecs.TransformType.In(h).Get().Position, motion.VelocityType.In(h).Get().Velocity
		if at.Y != 64 || v.Y != 0 || math.Abs(math.Hypot(v.X, v.Z)-4) > 1e-12 {
			t.Fatalf("at %v, moving by %v", at, v)
		}
		places[int((at.X+64)/32)*4+int(at.Z/64)]++
		headings[int((math.Atan2(v.Z, v.X)/math.Pi+1)*8+0.5)%16]++
	}
	for i := range 16 {
		if max(places[i], headings[i]) > count/16+75 || min(places[i], headings[i]) < count/16-75 {
			t.Fatalf("uneven: places %v, headings %v", places, headings)
		}
	}
}

func TestSpawnsFollowFromTheSeed(t *testing.T) {
	text := spawning(`{"Count": 20, "Speed": 1}, {"Count": 20, "Speed": 1}`)
	f := parse(t, text, Overrides{})
	first, seen := populate(t, f), map[any]bool{}
	if first.text != populate(t, f).text {
		t.Error("a second Populate differs")
	}
	for _, h := range append(first.entities, populate(t, parse(t, text, Overrides{Seed: new(int64(1))})).entities...) {
		seen[h.Ref], seen[ecs.TransformType.In(h).Get().Position] = true, true
	}
	if len(seen) != 2*80 {
		t.Errorf("two spawns under two seeds gave %d different UUIDs and positions, not 160", len(seen))
	}
}

func TestSpawnKeepsWhatItIsGiven(t *testing.T) {
	const spot = `"Count": 1, "Area": {"MinX": 3, "MaxX": 3, "MinZ": 5, "MaxZ": 5}, `
	for given, want := range map[string]string{
		`"Components": {"Transform": {"Position": {"X": 9, "Y": 0}}}`: `"Position":{"X":3,"Y":0,"Z":5}`,
		`"Components": {"Transform": {"Rotation": {"Yaw": 2}}}`:       `"Y":64,"Z":5},"Rotation":{"Pitch":0,"Yaw":2,"Roll":0}}}}`,
		`"Components": {"Velocity": {"Velocity": {"Y": -1}}}`:         `"Velocity":{"X":0,"Y":-1,"Z":0}`,
		`"Speed": 0, "Components": {"Velocity": {"Drag": 0.10}}`:      `"Velocity":{"X":0,"Y":0,"Z":0},"Drag":0.10}`,
		`"Meta": {"xp": 7}`: `"Meta":{"xp":7}`,
	} {
		if got := populate(t, parse(t, spawning("{"+spot+given+"}"), Overrides{})).text; !strings.Contains(got, want) {
			t.Errorf("%s gave %s", given, got)
		}
	}
}

func TestSpeedWarnsInAGameWithNoVelocity(t *testing.T) {
	f := must(Parse("w.json", []byte(spawning(`{"Count": 1, "Speed": 4}`)), must(world.NewGame()), Overrides{}))
	if text := populate(t, f).text; len(f.Warnings) != 1 || strings.Contains(text, "Velocity") {
		t.Errorf("warnings %q, for %s", f.Warnings, text)
	}
}

func TestSpawnsAreNotHeld(t *testing.T) {
	const count = 100_000
	var before, during runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	n := 0
	err := parse(t, spawning(`{"Count": 100000, "Speed": 4}`), Overrides{}).Populate(func(wire.Parcel) {
		if n++; n == count {
			runtime.GC()
			runtime.ReadMemStats(&during)
		}
	})
	if err != nil || n != count || during.HeapAlloc > before.HeapAlloc+1<<20 {
		t.Errorf("the heap went from %d to %d bytes over %d spawns: %v", before.HeapAlloc, during.HeapAlloc, n, err)
	}
}

func BenchmarkMillionSpawns(b *testing.B) {
	f := parse(b, spawning(`{"Count": 1e6, "Speed": 4}`), Overrides{})
	b.ReportAllocs()
	for b.Loop() {
		must(0, f.Populate(func(wire.Parcel) {}))
	}
}
