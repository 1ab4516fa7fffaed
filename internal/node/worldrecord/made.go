package worldrecord

import (
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

// Made is what a record has of a world that was made while the cluster ran. Any node can host it from this alone.
type Made struct {
	// ID is never used again, though the name may be.
	ID   string
	Spec world.Spec
	// Template is "" for a lasting world.
	Template string `json:",omitempty"`
	// EmptySeconds, unless zero, is how long the world may have no players before it is deleted.
	EmptySeconds int `json:",omitempty"`
	// Key, unless empty, names the request that made it, so that a repeat of that succeeds.
	Key string `json:",omitempty"`
	// Filler is the ID of the node that populates it.
	Filler  string
	Closing bool `json:",omitempty"`
}

func (m *Made) named(name string) bool { return region.IsMade(m.ID) && region.NameOf(m.ID) == name }

// ErrClosed is a [wire.Refusal] to change the record of a world that has been deleted.
var ErrClosed = wire.Refuse(wire.Absent, "the world has been deleted")

// Stage is where a world is in its life. It only moves on.
type Stage uint8

// Only an open world can be seen, and no region of one that is filling may run.
const (
	Filling Stage = iota + 1
	Open
	Closed
)

// Stage returns that of the record's world. With no record, a world is closed.
func (r *Record) Stage() Stage {
	switch {
	case r == nil || r.Made != nil && r.Made.Closing:
		return Closed
	case r.Populated:
		return Open
	}
	return Filling
}

// StageOf returns that of the made world with an ID, given the record of its name. Whatever is done because of that
// must have a stamp above the one that it returns.
func (r *Record) StageOf(id string) (_ Stage, stamp uint64) {
	switch {
	case r == nil:
		return Closed, 0
	case r.ID() != id:
		return Closed, r.Clock.Stamp
	}
	return r.Stage(), r.Clock.Stamp
}

// OpenID returns the ID of the record's world if that is a made one, and open. Otherwise it returns "".
func (r *Record) OpenID() string {
	if r.Stage() != Open || r.Made == nil {
		return ""
	}
	return r.Made.ID
}

// ID returns what the keys of the world's regions call it.
func (r *Record) ID() string {
	if r.Made == nil {
		return r.Name
	}
	return r.Made.ID
}

// World returns the world as a game makes it. One from a file has only what [Record.Spec] gives.
func (r *Record) World(game *world.Game) (*world.World, error) {
	if r.Made == nil {
		return game.World(r.Spec())
	}
	return r.Made.World(game)
}

// World returns the world as a game makes it.
func (m *Made) World(game *world.Game) (*world.World, error) {
	return engine.MakeWorld(game, m.Spec, m.ID, m.Template)
}
