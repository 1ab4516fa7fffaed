package world

import (
	"cmp"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/patch/seed"
	"github.com/worldmesh/worldmesh/internal/region"
)

// A world comes from a file, or is made while the cluster runs. A made world is an instance of a template, or else is
// lasting. Either can be deleted, so whoever travels into one remembers the way back.

// makeWorld is [Game.World] for a made world, whose template is "" if it is lasting.
func (g *Game) makeWorld(spec Spec, id, template string) (*World, error) {
	w, err := g.World(spec)
	if err != nil {
		return nil, err
	}
	// What an earlier world of this name spawned may live on elsewhere, so UUIDs follow from the ID.
	w.madeID, w.template, w.seed = id, template, seed.OfWorld(spec.Seed, id)
	if template != "" {
		w.layout = seed.OfWorld(spec.Seed, template)
	}
	return w, nil
}

// Template returns the name of the template that the world is an instance of, or "" if it is not an instance.
func (w *World) Template() string { return w.template }

// ID tells a made world from every other that has had its name, or will. For a world from a file it is the name.
// [Universe.World] takes either.
func (w *World) ID() string { return cmp.Or(w.madeID, w.spec.Name) }

// label is what entities know the world by. A lasting world's is its name, which holds after an export and an import.
// An instance's is its ID, since one that has its name later is another place.
func (w *World) label() string {
	if w.template != "" {
		return w.ID()
	}
	return w.spec.Name
}

// labelled returns the world with a label, or nil.
func (u *Universe) labelled(label string) *World {
	if w := u.World(label); w != nil && w.label() == label {
		return w
	}
	return nil
}

// maxWayBack is how many places an entity remembers.
const maxWayBack = 8

// wayBack lists the places from which an entity has travelled since it was last in a world that came from a file,
// oldest first.
type wayBack struct{ Places []departure }

type departure struct {
	World    string // its label
	Position ecs.Vec3
}

var wayBackType = ecs.Define("world.WayBack", codec.Derive(wayBack{}))

// after returns the way back, which may be nil, once its entity has left a place for a world.
func (b *wayBack) after(from departure, to *World) wayBack {
	if !region.IsMade(to.ID()) {
		return wayBack{}
	}
	var places []departure
	if b != nil {
		places = slices.Clone(b.Places)
	}
	places = append(places, from)
	if i := slices.IndexFunc(places, func(d departure) bool { return d.World == to.label() }); i >= 0 {
		places = places[:i]
	} else if len(places) > maxWayBack {
		places = slices.Delete(places, 1, 2) // The first is the one that is sure to be there still.
	}
	return wayBack{places}
}

// putIn replaces a holder's way back.
func (b wayBack) putIn(h *ecs.Holder) {
	if h.RemoveNamed(wayBackType.Name()); len(b.Places) > 0 {
		wayBackType.In(h).Put(b)
	}
}

// latest returns the last place on a way back, which may be nil, whose world is still there. Without one it returns
// nil.
func (u *Universe) latest(b *wayBack) (*World, ecs.Vec3) {
	if b != nil {
		for _, d := range slices.Backward(b.Places) {
			if w := u.labelled(d.World); w != nil {
				return w, w.confine(d.Position)
			}
		}
	}
	return nil, ecs.Vec3{}
}

// noteDeparture brings the way back of an entity and its riders up to date, before they leave for another world.
func (ed *editor) noteDeparture(root ecs.Entity, from ecs.Vec3, to *World) {
	if !ed.world.game.components.Has(wayBackType) {
		return
	}
	for _, row := range ed.seating.group(nil, root) {
		if b := wayBackType.Peek(ed.store, row).after(departure{ed.world.label(), from}, to); len(b.Places) > 0 {
			wayBackType.Put(ed.store, row, b)
		} else {
			wayBackType.Remove(ed.store, row)
		}
	}
}

// GoBack teleports the entity to where it stood before it came to this instance, or to this lasting world. If that
// world has gone, it is the one before. It reports false if there is nowhere to go back to.
func (e Entity) GoBack() bool {
	if !e.World().game.components.Has(wayBackType) {
		return false
	}
	to, at := e.Universe().latest(Get(e, wayBackType))
	return to != nil && e.Teleport(to, at) == nil
}

// sendBack moves a holder along its way back, and returns its new world. Without one it returns nil, and changes
// nothing.
func (u *Universe) sendBack(h *ecs.Holder) *World {
	way := wayBackType.In(h).Get()
	to, at := u.latest(way)
	if to != nil {
		way.after(departure{}, to).putIn(h)
		ecs.TransformType.In(h).Ensure().Position = at
	}
	return to
}

// rehome sends a stored player back if the world that they left has gone. That is put off until they are looked at, so
// deleting a world need not search the offline players.
func (u *Universe) rehome(h *ecs.Holder) {
	if last := lastWorldType.In(h).Get(); last != nil && u.labelled(last.Name) == nil {
		if to := u.sendBack(h); to != nil {
			lastWorldType.In(h).Get().Name = to.label()
		}
	}
}
