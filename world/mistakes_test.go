package world_test

import (
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

func TestATypeThatCannotBeEncodedIsReportedWithItsPlugin(t *testing.T) {
	type bell struct{ Ring func() }
	bad, state := codec.Derive(bell{}), world.DefineShared("Count", codec.Long)
	for kind, plugin := range map[string]world.Plugin{
		"component":         {Components: []ecs.Component{ecs.Define("Bell", bad)}},
		"message":           {Parts: []world.Part{world.DefineMessage("Bell", bad)}},
		"settings":          {Parts: []world.Part{world.DefineSettings(bad)}},
		"world-wide state":  {Parts: []world.Part{world.DefineShared("Bell", bad)}},
		"world-wide change": {Parts: []world.Part{world.DefineChange("Bell", state, bad, func(*int64, bell) {})}},
	} {
		plugin.Name = "tower"
		_, err := world.NewGame(plugin)
		for _, want := range []string{`plugin "tower": ` + kind, "Ring", `codec:"-"`} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q in it", err, want)
			}
		}
	}
}

func TestAComponentNameUsedTwiceNamesBothPlugins(t *testing.T) {
	plugin := func(name string) world.Plugin {
		return world.Plugin{Name: name, Components: []ecs.Component{ecs.Define("Bell", world.Empty)}}
	}
	_, err := world.NewGame(plugin("church"), plugin("tower"))
	if err == nil || !strings.Contains(err.Error(), `plugin "tower"`) || !strings.Contains(err.Error(), `"church"`) {
		t.Errorf("got %v", err)
	}
}
