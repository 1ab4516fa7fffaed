package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
	"github.com/worldmesh/worldmesh/meta"
)

// Game is a set of plugins, checked and put in order. It never changes once it is made.
type Game struct {
	plugins    []string
	components *ecs.Registry
	systems    []*system
	messages   map[string]*route
	listeners  map[any][]listener // by event
	hooks      hooks
	views      []*View
	lattices   []*View // those of them that are a lattice's
	watchers   []watcher
	signalled  []audience
	figures    []*Figure
	rankings   []*Ranking
	links      []linkKind
	linkViews  []linkViewer
	shared     map[string]sharedKind
	settings   map[string]settingsReader // by plugin
	blocks     blockRules
	fields     fieldRules
	drawsLots  bool

	names    map[[2]string]claim // by kind and name
	mistakes []error
	warnings *warnings
	// standIns holds the functions that a test has put in the place of services, by name.
	standIns *sync.Map
	// all are the program's plugins, by name. A world may run only some of them.
	all []Plugin
	// whole is the game that runs them all. It keeps the others in choices, so a thousand instances share one.
	whole   *Game
	choices sync.Map
}

// NewGame makes a game of plugins. Its error lists every mistake in them, each with its plugin's name and the fix.
func NewGame(plugins ...Plugin) (*Game, error) {
	plugins = slices.Clone(plugins)
	slices.SortStableFunc(plugins, func(a, b Plugin) int { return cmp.Compare(a.Name, b.Name) })
	return newGame(plugins, pluginNames(plugins), new(warnings))
}

// newGame takes the parts of the plugins that run, and the components of all: an entity may bring any of those from
// another world.
func newGame(all []Plugin, running []string, warnings *warnings) (*Game, error) {
	g := &Game{
		all:        all,
		plugins:    running,
		warnings:   warnings,
		standIns:   new(sync.Map),
		components: ecs.NewRegistry(),
		messages:   map[string]*route{},
		listeners:  map[any][]listener{},
		shared:     map[string]sharedKind{},
		settings:   map[string]settingsReader{},
		names:      map[[2]string]claim{},
	}
	g.whole = g
	plugins := append([]Plugin{enginePlugin()}, all...)
	for _, plugin := range plugins {
		g.addComponents(plugin)
	}
	g.checkMeta(plugins)
	// A missing plugin explains the unregistered components that would follow from it.
	if len(g.mistakes) > 0 {
		return nil, errors.Join(g.mistakes...)
	}
	for _, plugin := range plugins {
		if plugin.Name != builtIn && !slices.Contains(running, plugin.Name) {
			continue
		}
		r := &registrar{g, plugin.Name, plugin.Parallel}
		for i, part := range plugin.Parts {
			r.add(i, part)
		}
	}
	if err := errors.Join(g.blocks.finish(g), g.orderSystems(), g.fields.finish(g), errors.Join(g.mistakes...)); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *Game) addComponents(plugin Plugin) {
	r := &registrar{game: g, plugin: plugin.Name}
	if !r.claim("plugin", plugin.Name, nil) {
		return
	}
	for _, need := range plugin.Needs {
		if known := pluginNames(g.all); !slices.Contains(known, need) {
			r.refuse("it needs plugin %q, which is missing%s; add that to the game's plugins", need,
				suggest.Hint(need, known))
		}
	}
	for i, t := range plugin.Components {
		if t == nil || t.Untyped() == nil {
			r.refuse("Components[%d] is nil or zero; %s", i, early)
		} else if err := g.components.Add(t); err != nil {
			r.refuse("%v%s", err, g.owner(t))
		} else if key := [2]string{"component", t.Untyped().Name()}; g.names[key].handle == nil {
			g.names[key] = claim{plugin.Name, t}
		}
	}
}

// owner returns words to append to an error about a component whose name another plugin has taken.
func (g *Game) owner(c ecs.Component) string {
	other := g.components.Lookup(c.Untyped().Name())
	if other == nil {
		return ""
	}
	return rivalIn(cmp.Or(g.names[[2]string{"component", other.Name()}].plugin, builtIn))
}

func rivalIn(plugin string) string { return fmt.Sprintf(" (the other belongs to plugin %q)", plugin) }

// ownersOf names the plugins that have claimed some names.
func (g *Game) ownersOf(kind string, names []string) string {
	var owners []string
	for _, name := range names {
		owners = append(owners, fmt.Sprintf("plugin %q", g.names[[2]string{kind, name}].plugin))
	}
	slices.Sort(owners)
	return strings.Join(slices.Compact(owners), " and ")
}

// checkMeta reports the refused keys that plugins list, and then those of entities and blocks that none does.
func (g *Game) checkMeta(plugins []Plugin) {
	owners := map[meta.AnyKey]string{}
	for _, plugin := range plugins {
		for _, key := range plugin.Meta {
			owners[key] = plugin.Name
		}
	}
	describe := func(err error) string {
		if mistake, ok := errors.AsType[*meta.Mistake](err); ok && mistake.Rival != nil && owners[mistake.Rival] != "" {
			return err.Error() + rivalIn(owners[mistake.Rival])
		}
		return err.Error()
	}
	for _, plugin := range plugins {
		r := &registrar{game: g, plugin: plugin.Name}
		for i, key := range plugin.Meta {
			if key == nil {
				r.refuse("Meta[%d] is nil; %s", i, early)
			} else if err := key.Err(); err != nil {
				r.refuse("%s", describe(err))
			}
		}
	}
	for _, mistake := range slices.Concat(ecs.EntityMeta.Mistakes(), ecs.BlockMeta.Mistakes()) {
		if _, listed := owners[mistake.Key]; !listed {
			g.mistakes = append(g.mistakes, errors.New(describe(mistake)))
		}
	}
}

// enginePlugin holds what the engine keeps on entities, which so travels, saves and exports like any other data.
func enginePlugin() Plugin {
	return Plugin{
		Name:       builtIn,
		Components: []ecs.Component{asideType, attachedType, timersType, arrivingType, earlyType, InactiveType, NameType},
		Parts:      append(remoteCommands(), Where),
	}
}

// Components returns the game's component types, by name.
func (g *Game) Components() *ecs.Registry { return g.components }

// Plugins returns the names of the game's plugins, sorted.
func (g *Game) Plugins() []string { return slices.Clone(g.plugins) }

// Systems returns the names of the game's systems, in the order in which they run.
func (g *Game) Systems() []string {
	names := make([]string, len(g.systems))
	for i, s := range g.systems {
		names[i] = s.name
	}
	return names
}
