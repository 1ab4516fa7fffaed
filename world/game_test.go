package world_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

func idleSystem(name string, before ...string) world.Part {
	return world.System{Name: name, Before: before, Each: func(world.Entity) {}}
}

func TestPluginMistakeNamesThePluginAndTheFix(t *testing.T) {
	base := world.Plugin{Name: "base", Components: []ecs.Component{countType}, Parts: []world.Part{note, idleSystem("walk")}}
	for want, mine := range map[string]world.Plugin{
		`needs plugin "bass", which is missing (did you mean "base"?); add`: {Needs: []string{"bass"}},
		`"Count" is taken by another component`:                             {Components: []ecs.Component{ecs.Define("Count", codec.String)}},
		`message name "Note" is already used by plugin "base"; rename`:      {Parts: []world.Part{world.DefineMessage("Note", codec.Long)}},
		`system name "walk" is already used by plugin "base"; rename`:       {Parts: []world.Part{idleSystem("walk")}},
		`component "Diary", which is not registered; list it in Components`: {Parts: []world.Part{note.Handle(ecs.All(diaryType), nil)}},
		`against "wilk", which does not exist (did you mean "walk"?)`:       {Parts: []world.Part{idleSystem("run", "wilk")}},
		"must have either Each or Batch":                                    {Parts: []world.Part{world.System{Name: "run"}}},
		`name "a/b" must be a letter`:                                       {Parts: []world.Part{world.DefineMessage("a/b", codec.Long)}},
		"Parts[0] is nil":                                                   {Parts: []world.Part{nil}},
	} {
		mine.Name = "mine"
		_, err := world.NewGame(mine, base)
		wantText(t, err, `plugin "mine"`, want)
	}
	_, err := world.NewGame(base, base)
	wantText(t, err, `plugin name "base" is already used`)
	_, err = world.NewGame(world.Plugin{Name: "loop", Parts: []world.Part{idleSystem("a", "b"), idleSystem("b", "a")}})
	wantText(t, err, "cycle", "a after b after a")
}

func TestSystemOrderDoesNotDependOnPluginOrder(t *testing.T) {
	one := world.Plugin{Name: "one", Parts: []world.Part{idleSystem("d"), idleSystem("b")}}
	two := world.Plugin{Name: "two", Parts: []world.Part{idleSystem("c", "b"), idleSystem("a")}}
	for _, plugins := range [][]world.Plugin{{one, two}, {two, one}} {
		game, err := world.NewGame(plugins...)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(game.Systems()); got != "[a c b d]" {
			t.Errorf("got %s", got)
		}
	}
}

func TestBadSpecIsRefusedByItsKey(t *testing.T) {
	type tuning struct{ Gravity, Drag float64 }
	settings := world.DefineSettings(codec.Derive(tuning{Gravity: 10, Drag: 1}))
	game, err := world.NewGame(world.Plugin{Name: "physics", Parts: []world.Part{settings}})
	if err != nil {
		t.Fatal(err)
	}
	set := func(plugin, json string) map[string][]byte { return map[string][]byte{plugin: []byte(json)} }
	for path, spec := range map[string]world.Spec{
		"Name":                     {Name: "a/b"},
		"TickRate":                 {Name: "w", TickRate: -1},
		"RegionChunks":             {Name: "w", RegionChunks: world.MaxRegionChunks + 1},
		"Reach":                    {Name: "w", RegionChunks: 1, Reach: 33},
		"Wrap":                     {Name: "w", Wrap: true},
		"SpawnPoint":               {Name: "w", SpawnPoint: ecs.Vec3{Y: math.NaN()}},
		"Bounds.MaxX":              {Name: "w", Bounds: &world.Bounds{MaxX: 500, MaxZ: 32}},
		"Bounds.MaxZ":              {Name: "w", Bounds: &world.Bounds{MaxX: 32}},
		"Settings.fysics":          {Name: "w", Settings: set("fysics", "{}")},
		"Settings.physics.Gravity": {Name: "w", Settings: set("physics", `{"Gravity": "strong"}`)},
	} {
		_, err := game.World(spec)
		if refusal, ok := errors.AsType[*codec.Error](err); !ok || refusal.Path != path {
			t.Errorf("want an error at %s, got %v", path, err)
		}
	}
	w, err := game.World(world.Spec{Name: "w", Settings: set("Physics", `{"Drag": 2}`)})
	if err != nil || *settings.In(w) != (tuning{10, 2}) {
		t.Errorf("got %v", err)
	}
}
