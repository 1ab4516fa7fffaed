package world_test

import (
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

func BenchmarkEachChangingOneComponent(b *testing.B) {
	const n = 16384
	s := stage(nil, world.System{Name: "count", Query: ecs.All(countType), Each: func(e world.Entity) {
		*world.Get(e, countType)++
	}})
	for i := range n {
		s.Entities = append(s.Entities, at(1+i, 1, 1, countType.With(0)))
	}
	run := s.Start(b, 8, 1)
	for b.Loop() {
		if err := run.Run(1); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/entity")
}
