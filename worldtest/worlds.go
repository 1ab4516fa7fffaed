package worldtest

import (
	"slices"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Add hosts another world of the same game, as if "serve" were given its file too. With "Template": true it is a
// template, and the result is nil.
func (w *World) Add(text string) *World {
	w.t.Helper()
	w.mustBeText(text, "AddFile")
	return w.add(worldfile.Parse("world file", []byte(text), engine.WholeGame(w.build()), worldfile.Overrides{}))
}

// AddFile is [World.Add] for the world file at a path.
func (w *World) AddFile(path string) *World {
	w.t.Helper()
	return w.add(worldfile.Load(path, engine.WholeGame(w.build()), worldfile.Overrides{}))
}

func (w *World) add(file *worldfile.File, err error) *World {
	w.t.Helper()
	w.check(err)
	for _, warning := range file.Warnings {
		w.warn(warning)
	}
	name := file.World.Spec().Name
	if slices.Contains(w.Worlds(), name) || slices.Contains(w.templates, name) {
		w.t.Fatalf("worldtest: there is a world or a template named %q already", name)
	}
	if file.Template != nil {
		w.templates = append(w.templates, name)
		w.cluster.AddTemplate(name, file.Template)
		return nil
	}
	w.beforeLook()
	added, err := w.cluster.AddWorld(file.World, file.Populate)
	w.check(err)
	w.recover()
	return &World{w.rig, added}
}

// Worlds returns the names of the worlds, oldest first, with the instances that are open.
func (w *World) Worlds() (names []string) {
	w.t.Helper()
	w.beforeLook()
	for _, one := range w.cluster.Worlds() {
		names = append(names, one.Build().Spec().Name)
	}
	return names
}

// In returns the world with a name.
func (w *World) In(name string) *World {
	w.t.Helper()
	names := w.Worlds()
	i := slices.Index(names, name)
	if i < 0 && slices.Contains(w.templates, name) {
		w.t.Fatalf("worldtest: %q is a template, and the worlds are %q; MakeInstance makes one of it", name, names)
	} else if i < 0 {
		w.t.Fatalf("worldtest: there is no world %q; the worlds are %q", name, names)
	}
	return &World{w.rig, w.cluster.Worlds()[i]}
}

// WorldOf returns the name of the world that an entity is in, or "" if it is in none.
func (w *World) WorldOf(ref ecs.Ref) string {
	w.t.Helper()
	if there := w.holding(ref); there != nil {
		return there.build().Spec().Name
	}
	return ""
}

// Teleport brings an entity from any world to a position in this one.
func (w *World) Teleport(ref ecs.Ref, to ecs.Vec3) {
	w.t.Helper()
	w.mustBeOpen()
	body := encode(w, "a position", ecs.Vec3Codec, to)
	w.edit(wire.Edit{Verb: wire.Teleport, Ref: ref, World: w.build().ID(), Body: body})
}

// MakeInstance makes a world from a template that was added, as the HTTP API does.
func (w *World) MakeInstance(spec world.InstanceSpec) *World {
	w.t.Helper()
	w.Settle()
	w.cluster.MakeInstance("", spec, w.check)
	w.Settle()
	return w.In(spec.Name)
}

// Delete deletes this instance, as the HTTP API does. It returns once those who had come into it are back.
func (w *World) Delete() {
	w.t.Helper()
	w.Settle()
	w.cluster.DeleteWorld(w.build().ID(), w.check)
	w.Settle()
}

// build returns this world as the game that was started last makes it.
func (w *World) build() *world.World { return w.here.Build() }

// holding returns the world that has an entity, or nil.
func (w *World) holding(ref ecs.Ref) *World {
	w.t.Helper()
	w.beforeLook()
	for _, one := range w.cluster.Worlds() {
		if there := (&World{w.rig, one}); there.look().entities[ref] != nil {
			return there
		}
	}
	return nil
}

func (w *World) mustBeOpen() {
	if !slices.Contains(w.cluster.Worlds(), w.here) {
		w.t.Helper()
		w.t.Fatalf("worldtest: world %q has been deleted", w.build().Spec().Name)
	}
}
