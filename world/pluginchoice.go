package world

import (
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/internal/base/suggest"
)

func pluginNames(plugins []Plugin) (names []string) {
	for _, plugin := range plugins {
		names = append(names, plugin.Name)
	}
	return names
}

// only returns the game in which the named plugins run, with those that they need. With nil, it returns g.
func (g *Game) only(names []string) (*Game, error) {
	if names == nil {
		return g, nil
	}
	known := pluginNames(g.all)
	var running []string
	if slices.Contains(known, Players.Name) {
		running = append(running, Players.Name) // A player may log in to any world, or travel there.
	}
	for wanted := slices.Clone(names); len(wanted) > 0; wanted = wanted[1:] {
		name := wanted[0]
		i := slices.Index(known, name)
		if i < 0 {
			return nil, badSpec("Plugins", "this game has no plugin %.80q%s; it has %s",
				name, suggest.Hint(name, known), strings.Join(known, ", "))
		}
		if !slices.Contains(running, name) {
			running, wanted = append(running, name), append(wanted, g.all[i].Needs...)
		}
	}
	if slices.Sort(running); slices.Equal(running, g.plugins) {
		return g, nil
	}
	key := strings.Join(running, "\x00")
	if chosen, ok := g.whole.choices.Load(key); ok {
		return chosen.(*Game), nil
	}
	chosen, err := newGame(g.all, running, g.warnings)
	if err != nil {
		return nil, badSpec("Plugins", "these do not work without the others: %v", err)
	}
	chosen.standIns, chosen.whole = g.standIns, g.whole
	g.whole.choices.Store(key, chosen)
	return chosen, nil
}

// leavesOut reports whether a name, in any letter case, is that of a plugin which the program has and g does not run.
func (g *Game) leavesOut(name string) bool {
	return slices.ContainsFunc(g.all, func(p Plugin) bool {
		return strings.EqualFold(p.Name, name) && !slices.Contains(g.plugins, p.Name)
	})
}
