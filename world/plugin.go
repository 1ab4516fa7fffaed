package world

import (
	"fmt"
	"regexp"
	"runtime"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/meta"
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
	// Meta lists the meta keys that it registers, so that a mistake in one is reported with the plugin's name. A key
	// works without being listed.
	Meta []meta.AnyKey
	// Parts are its systems, messages, handlers, hooks, settings, figures and world-wide state.
	Parts []Part
	// Parallel lets one region run the plugin's systems over entities on several cores at once, with the same result.
	// It promises that they, and the plugin's listeners, write to no memory that two entities share, such as a buffer
	// in a package variable or a closure.
	Parallel bool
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
	game     *Game
	plugin   string
	parallel bool
}

func (r *registrar) refuse(format string, args ...any) {
	r.game.mistakes = append(r.game.mistakes, fmt.Errorf("plugin %q: %s", r.plugin, fmt.Sprintf(format, args...)))
}

// early ends a sentence about a handle that was used before it had its value.
const early = "give it its value where it is declared, as in `var Name = ...`, not in init or main"

// add registers one of a plugin's Parts.
func (r *registrar) add(i int, part Part) {
	defer func() {
		// A part follows the handles that it was made from, and runs none of the game's code.
		cause := recover()
		if _, followedNil := cause.(runtime.Error); followedNil {
			r.refuse("Parts[%d] is, or was made from, a handle that is nil or zero; %s", i, early)
		} else if cause != nil {
			panic(cause)
		}
	}()
	if part == nil {
		r.refuse("Parts[%d] is nil; %s", i, early)
		return
	}
	part.register(r)
}

// calls checks a function that a part was given.
func (r *registrar) calls(kind, name string, given bool) {
	if !given {
		r.refuse("%s %q has nil for its function; give it one, or leave the part out", kind, name)
	}
}

// place names a plugin's code in a fault.
func (r *registrar) place(kind, name string) string {
	return fmt.Sprintf("%s %q of plugin %q", kind, name, r.plugin)
}

// orItsPlugin ends the advice about something unregistered, which may well be a stock plugin's.
const orItsPlugin = "or give the game the plugin that has it"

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
	case kind == "plugin":
		r.refuse("plugin name %q is already used; give each plugin once, and a name of its own", name)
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
		switch {
		case t == nil:
			r.refuse("%s %q uses a ComponentType that is zero; %s", kind, name, early)
		case r.game.components.Has(t):
		case t == PlayerRefType.Type:
			r.refuse("%s %q is for players, and this game takes none; add world.Players to its plugins", kind, name)
		default:
			r.refuse("%s %q uses component %q, which is not registered; "+
				"list it in Components, or add the plugin that does", kind, name, t.Name())
		}
	}
}
