// Package warp gives players the command /warp, which takes them to a named place in any world. Each world lists its
// own places in its settings, as an imported one does for those of its server.
package warp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/world"
)

// Place is somewhere to warp to.
type Place struct {
	// Name may be typed in any letter case. Of two places with one name, that in the player's own world is taken.
	Name     string
	Position ecs.Vec3
	// Yaw is the way that a player faces on arrival, in radians.
	Yaw float32
}

// Rules are the plugin's settings.
type Rules struct{ Places []Place }

// Settings are found under "warp" in a world file.
var Settings = world.DefineSettings(codec.Derive(Rules{}))

// Plugin adds the command to a game.
var Plugin = world.Plugin{
	Name:     "warp",
	Parallel: true,
	Needs:    []string{"world.Players"},
	Parts: []world.Part{
		Settings,
		world.Command{Name: "warp", Usage: "[name]", Summary: "lists the warps, or takes you to one", Run: warp},
	},
}

// maxListed is how many names /warp shows.
const maxListed = 100

func warp(call world.Call) error {
	var names []string
	for _, w := range append([]*world.World{call.World()}, call.Universe().Worlds()...) {
		if !slices.Contains(w.Game().Plugins(), "warp") || w.Template() != "" && w != call.World() { // That is private.
			continue
		}
		for _, place := range Settings.In(w).Places {
			if call.Text != "" && strings.EqualFold(place.Name, call.Text) {
				return travel(call.Entity, w, place)
			}
			names = append(names, place.Name)
		}
	}
	slices.Sort(names)
	switch names = slices.Compact(names); {
	case call.Text != "":
		return fmt.Errorf("there is no warp %.64q; /warp lists them", call.Text)
	case len(names) == 0:
		call.Tell("There are no warps.")
	case len(names) > maxListed:
		call.Tell("The warps are: %s, and %d more.", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	default:
		call.Tell("The warps are: %s.", strings.Join(names, ", "))
	}
	return nil
}

func travel(e world.Entity, to *world.World, place Place) error {
	if err := e.Teleport(to, place.Position); err != nil {
		return err
	}
	if t := world.Get(e, ecs.TransformType); t != nil {
		t.Rotation = ecs.Rotation{Yaw: place.Yaw}
	}
	e.Tell("Warped to %s, in %s.", place.Name, to.Spec().Name)
	return nil
}
