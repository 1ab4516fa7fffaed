package ecs_test

import (
	"encoding/json"
	"runtime"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
)

var drifting = ecs.All(ecs.TransformType, VelocityType)

func drift(transforms []ecs.Transform, velocities []Velocity) {
	for i := range transforms {
		transforms[i].Position = transforms[i].Position.Add(velocities[i].Velocity.Scale(1.0 / 30))
	}
}

func driftAll(s *ecs.Store) {
	for b := range s.Batches(drifting) {
		drift(ecs.TransformType.Column(b), VelocityType.PeekColumn(b))
	}
}

func drifters(n int, more ...ecs.Value) *ecs.Store {
	s, template := countingStore(components), drifter()
	for _, v := range more {
		template.PutValue(v)
	}
	s.AddBatch(template, n, ecs.Spawn, nil)
	return s
}

func first(s *ecs.Store) ecs.Entity {
	e, _ := s.ByRef(numberedRef(1))
	return e
}

// crossing returns a function that takes one entity out of a store and in again, through binary.
func crossing(tb testing.TB, s *ecs.Store) func() {
	var buffer []byte
	e := first(s)
	return func() {
		buffer = s.AppendBinary(buffer[:0], e, true)
		s.Discard(e, ecs.MigrateOut)
		var err error
		if e, err = s.AddBinary(buffer, ecs.MigrateIn, true); err != nil {
			tb.Fatal(err)
		}
	}
}

func ignoreChanges(s *ecs.Store, continuous bool) {
	s.Changes(continuous, func(ecs.Entity) {}, func(ecs.Ref, uint64) {})
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	s := drifters(100, PurseType.With(Purse{}))
	s.TrackChanges()
	e, cb, template := s.Create(BackpackType), ecs.NewCommandBuffer(s), drifter()
	hit := ecs.DefineEvent[int]()
	hit.Listen(s, ecs.Query{}, func(*ecs.CommandBuffer, ecs.Entity, *int) {})
	var document []byte
	for name, work := range map[string]func(){
		"iterating":         func() { driftAll(s); s.Contains(drifting) },
		"get":               func() { BackpackType.Get(s, e); s.ByRef(numberedRef(5)); s.ByNetworkID(5) },
		"create and remove": func() { s.Discard(s.Add(template, ecs.Spawn), ecs.Remove) },
		"a component":       func() { HealthType.Put(s, e, Health{}); HealthType.Remove(s, e) },
		"commands": func() {
			PurseType.PutLater(cb, e, Purse{})
			hit.Emit(cb, e, 1)
			PurseType.RemoveLater(cb, e)
		},
		"a crossing": crossing(t, s),
		"a document": func() { document = s.AppendDocument(document[:0], first(s)) },
	} {
		if n := testing.AllocsPerRun(50, func() { work(); cb.Apply(); ignoreChanges(s, true) }); n > 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func loadRegion(tb testing.TB, region, entities int) *ecs.Store {
	s, h := countingStore(components), drifter()
	var buffer []byte
	for i := range entities {
		h.NetworkID = uint64(region*entities + i + 1)
		h.Ref = numberedRef(h.NetworkID)
		buffer = h.AppendBinary(buffer[:0], true)
		if _, err := s.AddBinary(buffer, ecs.Load, true); err != nil {
			tb.Fatal(err)
		}
	}
	return s
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func TestDrifterTakesUnder180Bytes(t *testing.T) {
	for _, n := range []int{3100, 3900, 50_000} {
		before := liveBytes()
		s := loadRegion(t, 0, n)
		if each := (liveBytes() - before) / float64(s.Len()); each > 180 {
			t.Errorf("each of %d entities takes %.0f bytes", n, each)
		}
	}
}

// compare runs two pieces of work in turn, and reports the ratio of their best times.
func compare(b *testing.B, unit string, numerator, denominator func()) {
	best := [2]time.Duration{time.Hour, time.Hour}
	for b.Loop() {
		for i, work := range []func(){numerator, denominator} {
			start := time.Now()
			work()
			best[i] = min(best[i], time.Since(start))
		}
	}
	b.ReportMetric(float64(best[0])/float64(best[1]), unit)
}

func BenchmarkIterateAgainstPlainSlices(b *testing.B) {
	const n = 16384
	s, transforms, velocities := drifters(n), make([]ecs.Transform, n), make([]Velocity, n)
	for i := range velocities {
		velocities[i].Velocity.X = 1
	}
	compare(b, "x-plain", func() { driftAll(s) }, func() { drift(transforms, velocities) })
}

func BenchmarkHolderOfFiveAgainstEncodingJSON(b *testing.B) {
	type five struct {
		Transform ecs.Transform
		Velocity  Velocity
		Health    Health
		Purse     Purse
		Stunned   Stunned
	}
	h := drifter()
	data := five{*ecs.TransformType.In(h).Get(), *VelocityType.In(h).Get(), Health{72.5, 100}, Purse{1250}, Stunned{4}}
	HealthType.In(h).Put(data.Health)
	PurseType.In(h).Put(data.Purse)
	StunnedType.In(h).Put(data.Stunned)
	var buffer []byte
	var back ecs.Holder
	const batch = 100
	viaJSON := func() {
		var back five
		for range batch {
			if text, err := json.Marshal(&data); err != nil || json.Unmarshal(text, &back) != nil {
				b.Fatal(err)
			}
		}
	}
	for name, decode := range map[string]func() error{
		"new":    func() error { _, err := components.DecodeBinary(buffer, true); return err },
		"reused": func() error { return components.DecodeBinaryInto(&back, buffer, true) },
	} {
		b.Run(name, func(b *testing.B) {
			compare(b, "x-faster", viaJSON, func() {
				for range batch {
					if buffer = h.AppendBinary(buffer[:0], true); decode() != nil {
						b.Fatal("the holder was refused")
					}
				}
			})
		})
	}
}

func BenchmarkCrossing(b *testing.B) {
	cross := crossing(b, drifters(4000))
	b.ReportAllocs()
	for b.Loop() {
		cross()
	}
}

func BenchmarkChangesOf20000(b *testing.B) {
	for name, c := range map[string]struct {
		handOut    func(ecs.Batch)
		continuous bool
	}{
		"continuous skipped":  {func(b ecs.Batch) { ecs.TransformType.Column(b) }, false},
		"continuous compared": {func(b ecs.Batch) { ecs.TransformType.Column(b) }, true},
		"flat":                {func(b ecs.Batch) { PurseType.Column(b) }, false},
		"with pointers":       {func(b ecs.Batch) { BackpackType.Column(b) }, false},
	} {
		b.Run(name, func(b *testing.B) {
			s := drifters(20_000, PurseType.With(Purse{}), BackpackType.With(BackpackType.Default()))
			s.TrackChanges()
			for b.Loop() {
				for batch := range s.Batches(drifting) {
					c.handOut(batch)
				}
				ignoreChanges(s, c.continuous)
			}
		})
	}
}

func BenchmarkLoadAMillionInto256Stores(b *testing.B) {
	var stores [256]*ecs.Store
	for b.Loop() {
		for i := range stores {
			stores[i] = loadRegion(b, i, 1_000_000/len(stores))
		}
	}
	b.ReportMetric(liveBytes()/1e6, "MB")
	runtime.KeepAlive(&stores)
}
