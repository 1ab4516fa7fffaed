package world_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
)

// Entities keep a diary of what happens to them, so that it is compared across cuts with the rest of their state.
var (
	diaryType = ecs.Define("Diary", codec.StringArray)
	countType = ecs.Define("Count", codec.Long)
	note      = world.DefineMessage("Note", codec.String)

	id, at = scene.ID, scene.At
	anyone = ecs.Query{}
)

// actor returns an entity with a diary.
func actor(n int, x, z float64, components ...ecs.Value) *ecs.Holder {
	return at(n, x, z, append(components, diaryType.With(nil))...)
}

func moving(x, z float64) ecs.Value {
	return motion.VelocityType.With(motion.Velocity{Velocity: ecs.Vec3{X: x, Z: z}})
}

func number(ref ecs.Ref) int { return int(ref[14])<<8 | int(ref[15]) }

func write(e world.Entity, format string, args ...any) {
	diary := world.Get(e, diaryType)
	*diary = append(*diary, fmt.Sprintf("%d: ", e.Now())+fmt.Sprintf(format, args...))
}

// script returns a system that runs for every actor, before motion.
func script(each func(world.Entity), views ...*world.View) world.Part {
	return world.System{Name: "script", Query: ecs.All(diaryType), Before: []string{motion.System}, Sees: views,
		Each: each}
}

// cue reports whether this is a given tick of a given entity.
func cue(e world.Entity, tick int64, n int) bool { return e.Now() == tick && e.Ref() == id(n) }

// stage returns a scene in which an entity moves its velocity each tick, and notes go into diaries.
func stage(entities []*ecs.Holder, parts ...world.Part) scene.Scene {
	plugin := world.Plugin{Name: "test", Components: []ecs.Component{diaryType, countType}, Parts: append(parts,
		note.Handle(ecs.All(diaryType), func(e world.Entity, from ecs.Ref, text string) {
			write(e, "%s from %d", text, number(from))
		}),
		note.Returned(func(e world.Entity, to ecs.Ref, text string) { write(e, "%s back from %d", text, number(to)) }),
	)}
	plugin.Parallel = true
	return scene.Scene{Plugins: []world.Plugin{plugin, motion.Plugin}, Spec: world.Spec{TickRate: 1},
		Entities: entities}
}

func cast(entities ...*ecs.Holder) []*ecs.Holder { return entities }

func wantDiary(t *testing.T, s scene.State, n int, want ...string) {
	t.Helper()
	if got := scene.Get(t, s, n, diaryType); !slices.Equal(got, want) {
		t.Errorf("the diary of entity %d:\n got %q\nwant %q", n, got, want)
	}
}

func wantPlace(t *testing.T, s scene.State, n int, x, z float64) {
	t.Helper()
	if got := scene.Get(t, s, n, ecs.TransformType).Position; got.X != x || got.Z != z {
		t.Errorf("entity %d is at %v, want X %v and Z %v", n, got, x, z)
	}
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q is missing from: %v", part, got)
		}
	}
}
