package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/base/suggest"
)

// Universe is all of a cluster's worlds and connected players. It is safe for concurrent use.
type Universe struct {
	worlds  func() []*World
	players func() []Presence
	// rankings, unless nil, returns those of all worlds and offline players, merged.
	rankings func() []byte
	// find, if set, does what [Universe.World] would, without a search.
	find func(name string) *World
}

// Presence is a connected player, as the [Universe] knows them.
type Presence struct {
	UUID     ecs.Ref
	Username string
	World    string
}

// newUniverse returns a universe of the worlds, of one game, that a function lists at each moment. New players start in
// the first, unless their login names another. The players function may be nil.
func newUniverse(worlds func() []*World, players func() []Presence) *Universe {
	return &Universe{worlds: worlds, players: players}
}

func (u *Universe) list() []*World {
	if u.worlds == nil {
		return nil
	}
	return u.worlds()
}

// Worlds returns the worlds, with the instances that are open.
func (u *Universe) Worlds() []*World { return slices.Clone(u.list()) }

// World returns the world with a name, or nil.
func (u *Universe) World(name string) *World {
	if u.find != nil {
		return u.find(name)
	}
	for _, w := range u.list() {
		if w.spec.Name == name || w.ID() == name {
			return w
		}
	}
	return nil
}

// Players returns those who are connected, by username. The list may be a moment out of date, so it is for finding
// whom to send a message, not for rules.
func (u *Universe) Players() []Presence {
	if u.players == nil {
		return nil
	}
	return u.players()
}

// Find returns the UUID that a player has typed, or that of the one connected player with a username in any letter
// case and with any spacing. Its error is a sentence for that player.
func (u *Universe) Find(name string) (ecs.Ref, error) {
	found, err := ecs.ParseRef(name)
	if err == nil {
		return found, nil
	}
	players, typed := u.Players(), strings.Fields(name)
	for _, player := range players {
		switch {
		case !slices.EqualFunc(strings.Fields(player.Username), typed, strings.EqualFold):
		case !found.IsZero() && found != player.UUID:
			return ecs.Ref{}, fmt.Errorf("several players are called %.64q; give a UUID", name)
		default:
			found = player.UUID
		}
	}
	if found.IsZero() {
		return found, fmt.Errorf("nobody called %.64q is online%s", name, hintAtPlayer(name, players))
	}
	return found, nil
}

// hintAtPlayer names somebody whose username is near to what was typed, or contains it, as "guest-bob" does "bob". It
// is only a hint, or a guest could take what was meant for a player who is offline.
func hintAtPlayer(typed string, players []Presence) string {
	names := make([]string, len(players))
	for i, player := range players {
		if names[i] = player.Username; strings.Contains(strings.ToLower(names[i]), strings.ToLower(typed)) {
			return fmt.Sprintf(" (did you mean %q?)", names[i])
		}
	}
	return suggest.Hint(typed, names)
}

// SetUniverse tells the patch of the other worlds, and of who is online.
func (ed *editor) SetUniverse(u *Universe) { ed.universe = cmp.Or(u, ed.world.alone) }

// Universe returns the worlds and the connected players. Under the lockstep clock that is one world and nobody.
func (e Entity) Universe() *Universe { return e.live().patch.editor.universe }

// travelling marks an entity that is to leave for another world, once no game code is running.
type travelling struct {
	World    string
	Position ecs.Vec3
}

var (
	travellingType = ecs.Define("world.Travelling", codec.Derive(travelling{}))
	withTravelling = ecs.All(travellingType)
)

// Teleport sets the entity down and moves it, with its riders, to a position in any world of the [Universe]. It reaches
// another world after this tick, unless that is deleted first.
// The error says what is wrong with the position, or that the world is nil.
//
// Within a world the position changes at once, but the entity can look there only from the next tick. Until then, a
// later system that needs the new place is undone for this entity, and a message whose handler does waits a tick.
func (e Entity) Teleport(to *World, at ecs.Vec3) error {
	if to == nil {
		return errors.New("there is no such world")
	}
	if err := to.CheckPosition(at); err != nil {
		return err
	}
	e.Detach()
	if to != e.World() {
		Put(e, travellingType, travelling{to.ID(), at})
	} else if t := Get(e, ecs.TransformType); t != nil {
		t.Position = at
		e.worker.jumps.note(e.row(), true)
	} else {
		Put(e, ecs.TransformType, ecs.Transform{Position: at})
	}
	return nil
}
