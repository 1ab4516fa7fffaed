package world

import (
	"fmt"
	"regexp"

	"github.com/worldmesh/worldmesh/ecs"
)

// Plugin is one piece of a game. It lists handles that are declared at package level, so it is itself a package-level
// value. The order in which plugins are given never matters.
type Plugin struct {
	// Name is unique in the game. A world file's "Settings" uses it.
	Name string
	// Needs names the plugins whose components, messages or events this one uses.
	Needs []string
	// Components are those that this plugin defines.
	Components []ecs.Component
	// Parts are its systems, messages, handlers, hooks, settings, figures and world-wide state.
	Parts []Part
}

// Part is something that a [Plugin] adds to a game. This package makes them all.
type Part interface{ register(r *registrar) }

// part makes a Part of a function.
type part func(r *registrar)

func (f part) register(r *registrar) { f(r) }

// builtIn is the name under which the engine registers its own components and messages.
const builtIn = "world"

// registrar adds one plugin to a game, and gathers its mistakes.
type registrar struct {
	game   *Game
	plugin string
}

func (r *registrar) refuse(format string, args ...any) {
	r.game.mistakes = append(r.game.mistakes, fmt.Errorf("plugin %q: %s", r.plugin, fmt.Sprintf(format, args...)))
}

// place names a plugin's code in a fault.
func (r *registrar) place(kind, name string) string {
	return fmt.Sprintf("%s %q of plugin %q", kind, name, r.plugin)
}

var plainName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.:-]{0,63}$`)

// claim reserves a name for a handle, and reports whether the handle is new to the game and sound.
func (r *registrar) claim(kind, name string, handle any) bool {
	key := [2]string{kind, name}
	first, taken := r.game.names[key]
	switch {
	case !plainName.MatchString(name):
		r.refuse("%s name %.80q must be a letter and then up to 63 letters, digits or any of _.:-", kind, name)
	case !taken:
		r.game.names[key] = claim{r.plugin, handle}
		return true
	case handle == nil || first.handle != handle:
		r.refuse("%s name %q is already used by plugin %q; rename one of them", kind, name, first.plugin)
	}
	return false
}

type claim struct {
	plugin string
	handle any
}

// encodes checks the codec that something was defined with, given its Err.
func (r *registrar) encodes(kind, name string, err error) {
	if err != nil {
		r.refuse("%s %q: %v", kind, name, err)
	}
}

// uses checks that the components of a query are registered.
func (r *registrar) uses(kind, name string, q ecs.Query) {
	for _, t := range q.Types() {
		if !r.game.components.Has(t) {
			r.refuse("%s %q uses component %q, which is not registered; "+
				"list it in Components, or add the plugin that does", kind, name, t.Name())
		}
	}
}
