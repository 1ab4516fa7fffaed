package world_test

import (
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/field"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

const quarryFile = `{"Name": "scene", "RegionChunks": 1, "Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 70, "MaxZ": 40}}`

var (
	oreFigure     = ore.Figure("Ore")
	carriedFigure = world.DefineFigure("Carried", countType, func(n *int64) float64 { return float64(*n) })
	dig           = world.DefineTake("Dig", ore, func(e world.Entity, got int32) {
		*world.Get(e, countType) += int64(got)
	})
)

// quarry has miners who wander, take ore from anywhere, drop some, and now and then give way to a new miner.
func quarry(parts ...world.Part) world.Plugin {
	miner := func(x, z float64) *ecs.Holder {
		return ecs.NewHolder(countType.With(0), ecs.TransformType.With(ecs.Transform{Position: ecs.Vec3{X: x, Z: z}}))
	}
	fill := world.Populate(func(p *world.Population) error {
		ore.Fill(p, *p.World().Spec().Bounds, func(_, _ int) int32 { return 10 })
		for i := range 12 {
			p.Spawn(miner(float64(6*i), 31))
		}
		return nil
	})
	work := world.System{Name: "work", Query: ecs.All(countType), Each: func(e world.Entity) {
		r, carried := e.Rand(), world.Get(e, countType)
		world.Get(e, ecs.TransformType).Position.X += float64(r.IntN(9) - 4)
		dig.From(e, cellAt(30+r.IntN(4), 30+r.IntN(4)), 3)
		dropped := *carried / 2
		if r.IntN(20) == 0 {
			dropped = *carried
			e.Despawn()
			e.Spawn(miner(e.Position().X, 31))
		}
		*carried -= dropped
		ore.Add(e, cellAt(30+r.IntN(4), 30+r.IntN(4)), int32(dropped))
	}}
	return world.Plugin{
		Name: "quarry", Components: []ecs.Component{countType},
		Parts: append(parts, fill, work, dig, oreFigure, carriedFigure, world.RandomOrder),
	}
}

func TestTakesNeitherMakeNorLoseAnythingThroughCrashes(t *testing.T) {
	w := worldtest.New(t, quarryFile, quarry())
	for round := range 6 {
		w.Run(730 * time.Millisecond)
		w.Crash(round % worldtest.Nodes)
		w.Run(410 * time.Millisecond)
		w.Restart(round % worldtest.Nodes)
		w.Settle()
		left, carried := w.Figure(oreFigure).Sum, w.Figure(carriedFigure).Sum
		if left+carried != 70*40*10 || carried == 0 {
			t.Fatalf("round %d: %v lies in the field and %v is carried", round, left, carried)
		}
	}
}

var warm = world.Populate(func(p *world.Population) error {
	warmth.Place(p, cellAt(30, 30), 1000)
	return nil
})

func TestStepGivesFieldsWhatRunDoesThroughCrashesAndHandovers(t *testing.T) {
	plugin := quarry(warm, field.Diffuse(warmth, field.Fixed(0.8)), world.System{
		Name: "feel", Query: ecs.All(countType), Sees: []*world.View{warmth.View()}, Before: []string{"work"},
		Each: func(e world.Entity) {
			at := world.BlockAt(e.Position())
			warmth.Set(e, at, warmth.Get(e, at.Add(9, 0, 2))+1)
		},
	})
	w := worldtest.New(t, quarryFile, plugin)
	w.Step(5)
	w.Crash(0)
	w.Step(5)
	w.Restart(0)
	w.Step(5)
	s := stage(nil)
	s.Plugins, s.Spec = []world.Plugin{plugin}, world.Spec{Bounds: &world.Bounds{MaxX: 70, MaxZ: 40}}
	want := string(s.Run(t, 15).Export)
	for line := range strings.Lines(want) {
		if strings.HasPrefix(line, `{"Field"`) && !strings.Contains(w.Export(), line) {
			t.Fatalf("the steps did not give %.200s", line)
		}
	}
}

func TestEvenFieldStaysEvenWhileItsRegionsSleepWakeAndCrash(t *testing.T) {
	figure := warmth.Figure("Warmth")
	w := worldtest.New(t, quarryFile, world.Plugin{Name: "even", Parts: []world.Part{
		figure, field.Diffuse(warmth, field.Fixed(1)), world.Populate(func(p *world.Population) error {
			warmth.Fill(p, *p.World().Spec().Bounds, func(_, _ int) float64 { return 0.1 })
			return nil
		}),
	}})
	for node := range worldtest.Nodes {
		w.Run(time.Minute)
		worldtest.Field(w, warmth, cellAt(33, 33))
		w.Run(time.Second)
		w.Crash(node)
		w.Run(time.Second)
		w.Restart(node)
	}
	if got := w.Figure(figure); got.Min != 0.1 || got.Max != 0.1 {
		t.Errorf("the field is %+v", got)
	}
}

func TestFieldSpreadsInRealTimeIntoRegionsThatDidNotExist(t *testing.T) {
	w := worldtest.New(t, `{"Name": "open", "RegionChunks": 1}`, world.Plugin{Name: "warm", Parts: []world.Part{
		warm, field.Diffuse(warmth, field.Fixed(1)), field.Decay(warmth, field.Fixed(0), 1e-9),
	}})
	w.Run(3 * time.Second)
	if got := worldtest.Field(w, warmth, cellAt(40, 40)) + worldtest.Field(w, warmth, cellAt(41, 40)); got < 0.1 {
		t.Errorf("the far side of the border has %v", got)
	}
}

func TestBuildWithoutAFieldKeepsItsCells(t *testing.T) {
	with := world.Plugin{Name: "warm", Parts: []world.Part{warm, warmth}}
	w := worldtest.New(t, quarryFile, with)
	before := w.Export()
	w.Upgrade(world.Plugin{Name: "warm"})
	w.Run(time.Minute)
	if w.Export() != before {
		t.Errorf("the export is now %.200s", w.Export())
	}
	if w.Upgrade(with); worldtest.Field(w, warmth, cellAt(30, 30)) != 1000 {
		t.Error("the cell is lost")
	}
}
