package shard_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

type gauge struct {
	Level float64
	Log   string
}

var (
	gaugeType = ecs.Define("Gauge", codec.Builder(gauge{},
		codec.Field("Level", codec.Double, func(g *gauge) *float64 { return &g.Level }, codec.AtLeast(0.0)),
		codec.Field("Log", codec.String, func(g *gauge) *string { return &g.Log }),
	))
	badGauges = map[string]gauge{
		"finite":       {Level: math.NaN()},
		"at least":     {Level: -1},
		"the limit is": {Log: strings.Repeat("x", world.MaxEntityBytes)},
	}
	// walkingGauge crosses the border of a region of one chunk in tick 2.
	walkingGauge = []string{mover(0, 17, 1, 100, 0, `, "Gauge": {}`)}
)

// spoiler gives gauges a bad value from tick 2, and a good one again after the last tick.
func spoiler(bad gauge, last int64, parts ...world.Part) world.Plugin {
	spoil := world.System{Name: "spoil", Query: ecs.All(gaugeType), Each: func(e world.Entity) {
		if *world.Get(e, gaugeType) = (gauge{Level: 1}); e.Now() >= 2 && e.Now() <= last {
			*world.Get(e, gaugeType) = bad
		}
	}}
	return world.Plugin{Name: "spoil", Components: []ecs.Component{gaugeType}, Parts: append(parts, spoil)}
}

func cutInto(chunks int) world.Spec {
	spec := plain
	spec.RegionChunks = chunks
	return spec
}

func TestValueThatIsInvalidForOneTickPassesOnEveryCut(t *testing.T) {
	for cause, bad := range badGauges {
		for _, chunks := range []int{1, 8} {
			s := newStage(t, 1, cutInto(chunks), walkingGauge, spoiler(bad, 2))
			if err := s.stepBesideRun(walkingGauge, 4); err != nil {
				t.Errorf("%s, %d chunks: %.300v", cause, chunks, err)
			}
		}
	}
}

func TestValueThatStaysInvalidIsFoundByAnExportOnEveryCut(t *testing.T) {
	for cause, bad := range badGauges {
		for _, chunks := range []int{1, 8} {
			s := newStage(t, 1, cutInto(chunks), walkingGauge, spoiler(bad, 99))
			run, err := shard.NewLockstepWorld(s.world, 2, 0, s.populate(walkingGauge))
			if err != nil {
				t.Fatal(err)
			}
			if ran, stepped := run.Run(4), s.Step(4); ran != nil || stepped != nil {
				t.Fatalf("%s, %d chunks: run gave %v, and step %v", cause, chunks, ran, stepped)
			}
			_, ran := run.Lines()
			_, stepped := s.Export()
			wantParts(t, ran, "tick 4", refOf(0).String(), cause)
			wantParts(t, stepped, "tick 4", refOf(0).String(), cause)
		}
	}
}

func TestValueThatAStepLeftInvalidIsSetAsideInRealTime(t *testing.T) {
	once := world.System{Name: "once", Query: ecs.All(gaugeType), Batch: func(b world.Batch) {
		if b.Now() == 1 {
			world.Column(b, gaugeType)[0].Level = -1
		}
	}}
	plugin := world.Plugin{Name: "once", Components: []ecs.Component{gaugeType}, Parts: []world.Part{once}}
	s := newStage(t, 1, plain, []string{still(0, 1, `, "Gauge": {}`)}, plugin)
	if err := s.Step(2); err != nil {
		t.Fatal(err)
	}
	s.Fault = func(error) {}
	s.Resume()
	s.run(t, 2*time.Second)
	s.expect(t, 0, "SetAside")
}

func TestFigureThatMeetsANumberThatIsNotFiniteFailsInThatTick(t *testing.T) {
	figure := world.DefineFigure("Level", gaugeType, func(g *gauge) float64 { return g.Level })
	for measured, level := range map[string]float64{"NaN": math.NaN(), "+Inf": math.Inf(1)} {
		for _, chunks := range []int{1, 8} {
			s := newStage(t, 1, cutInto(chunks), walkingGauge, spoiler(gauge{Level: level}, 2, figure))
			run, err := shard.NewLockstepWorld(s.world, 2, 0, s.populate(walkingGauge))
			if err != nil {
				t.Fatal(err)
			}
			want := []string{"tick 2: figure Level", measured, refOf(0).String()}
			wantParts(t, run.Run(2), want...)
			wantParts(t, s.Step(2), want...)
		}
	}
}

// stepBesideRun runs a stage's first ticks in lockstep and by stepping, and returns a fault or the first difference.
func (s *stage) stepBesideRun(documents []string, ticks int) error {
	run, err := shard.NewLockstepWorld(s.world, 2, 0, s.populate(documents))
	if err != nil {
		return err
	}
	if err := errors.Join(run.Run(ticks), s.Step(ticks)); err != nil {
		return err
	}
	return s.sameAs(run)
}

// sameAs compares the export of a paused stage with that of a run.
func (s *stage) sameAs(run *shard.LockstepWorld) error {
	want, runErr := run.Lines()
	got, stepErr := s.Export()
	slices.SortFunc(got, export.Compare)
	for i := range min(len(got), len(want)) {
		if !bytes.Equal(got[i].JSON, want[i].JSON) {
			return fmt.Errorf("line %d is\n%s\nand in lockstep\n%s", i, got[i].JSON, want[i].JSON)
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("%d lines, and in lockstep %d", len(got), len(want))
	}
	return errors.Join(runErr, stepErr)
}

func wantParts(t *testing.T, got error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is missing from: %.300v", part, got)
		}
	}
}
