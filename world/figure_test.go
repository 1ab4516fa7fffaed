package world_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func TestFiguresOverFieldsBlocksAndSharedValuesAreTheSameOnAnyCut(t *testing.T) {
	price := world.DefineShared("Price", codec.Long.WithDefault(3))
	figures := []*world.Figure{
		slag.Figure("Slag").Histogram(7, 8),
		warmth.FigureBy("East", func(x, _ int, value float64) (float64, bool) { return value, x > 0 }),
		world.DefineBlockFigure("Wall", "Brick", func(at ecs.BlockPos, _ ecs.Cell) float64 { return float64(at.Y) }),
		price.Figure("Price", func(n *int64) float64 { return float64(*n) }),
	}
	s := stage(cast(actor(1, 0, 0)), figures[0], figures[1], figures[2], figures[3], script(func(e world.Entity) {
		for i, value := range []float64{1e100, 1, -1e100, 5} {
			warmth.Set(e, cellAt(80-30*i, 1), value)
			slag.Set(e, cellAt(80-30*i, 1), uint8(6+i))
			e.SetBlock(ecs.BlockPos{X: int32(80 - 30*i), Y: int32(i)}, ecs.Cell{Name: []string{"Brick", "Sand"}[i%2]})
		}
		price.Put(e, price.Get(e)*2)
	}))
	s.Spec.Bounds = &world.Bounds{MinX: -10, MaxX: 90, MaxZ: 10}
	want := []world.Summary{
		{"Slag", 1000, 7002, 6, 9}, {"Slag_0", 1, 6, 6, 6}, {"Slag_1", 997, 6979, 7, 7}, {"Slag_2", 2, 17, 8, 9},
		{"East", 3, 1, -1e100, 1e100}, {"Wall", 2, 2, 0, 2}, {"Price", 1, 12, 12, 12},
	}
	for _, chunks := range []int{1, 2, 64} {
		run := s.Start(t, chunks, chunks%3+1)
		if err := run.Run(2); err != nil {
			t.Fatal(err)
		}
		if got := engine.Summaries(s.World(t, chunks), run.Figures()); !slices.Equal(got, want) {
			t.Errorf("in regions of %d chunks: %v", chunks, got)
		}
	}
	w := worldtest.New(t, `{"Name": "w"}`, s.Plugins...)
	if got := w.Figure(figures[3]); got.Count != 1 || got.Sum != 3 {
		t.Errorf("in real time, state that was never written gives %+v", got)
	}
}

func TestFigureOnDemandIsNotMeasuredUnlessSomebodyObserves(t *testing.T) {
	var calls atomic.Int64
	count := func(*int64) float64 { return float64(calls.Add(1)) }
	w := stage(nil, world.DefineFigure("Idle", countType, count).OnDemand()).World(t, 1)
	patch := engine.NewPatch(w, region.Cell(0, 0), engine.PatchConfig{})
	if _, err := patch.Accept(engine.Arrival(w, at(1, 0, 0, countType.With(0)), ecs.Spawn)); err != nil {
		t.Fatal(err)
	}
	patch.SetUnobserved(true)
	if patch.Tick(1); patch.Figures() != nil || calls.Load() != 0 || !patch.Coasts() {
		t.Errorf("it was measured %d times, or keeps its region from coasting", calls.Load())
	}
	if got := engine.Summaries(w, patch.AllFigures()); got[0].Count != 1 {
		t.Errorf("on demand it is %v", got)
	}
}

func TestGameCodeReadsAFigureOverAFieldOnlyIfItIsAlwaysMeasured(t *testing.T) {
	figure := ore.Figure("Ore").Histogram(5)
	s := stage(cast(actor(1, 0, 0)), figure, script(func(e world.Entity) {
		write(e, "%v %v", figure.Get(e).Sum, figure.Bin(1).Get(e).Count)
		ore.Add(e, cellAt(99, 0), 3)
	}))
	wantText(t, firstFailure(s), "add .Always() where it is defined")
	figure.Always()
	wantDiary(t, s.Run(t, 3), 1, "1: 0 0", "2: 3 0", "3: 6 1")
	wantText(t, firstFailure(stage(nil, ore.Figure("Ore").Histogram(2, 2))), "finite edges that rise")
}
