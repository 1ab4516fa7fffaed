package world

import (
	"fmt"
	"slices"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// PlayerRef is a connected player's identity. It is on their entity from login to logout, across worlds and crashes.
// Removing it logs them out.
type PlayerRef struct {
	UUID     ecs.Ref
	Username string
	Language string
	// Roles are those that the login carried. Commands ask for them.
	Roles []string
	// Node and Session are where to send what the player is told. They are the engine's, and outlast a [Put].
	Node    string
	Session int64
}

// Admin is the role that may do whatever any other role may.
const Admin = "admin"

// May reports whether the player has a role, or is an [Admin]. Everybody has the empty role.
func (r *PlayerRef) May(role string) bool {
	return role == "" || slices.Contains(r.Roles, role) || slices.Contains(r.Roles, Admin)
}

func (r *PlayerRef) session() wire.Session {
	return wire.Session{Node: r.Node, Serial: uint64(r.Session)}
}

// Player marks an entity as a player's presence in a world. It has no fields of its own: those of an imported player
// file are carried in it untouched.
type Player struct{}

// PlayerInput is what has been heard from a player's connection.
type PlayerInput struct {
	// Sequence is the number of the last input that was applied, by which a client measures its delay.
	Sequence int64
	// Silence is the number of seconds since the connection's last heartbeat.
	Silence int32
}

// The components of a player. Query for PlayerRefType to find those who are connected.
var (
	PlayerRefType   = ecs.Define("PlayerRef", codec.Derive(PlayerRef{}))
	PlayerType      = ecs.Define("Player", codec.Builder(Player{}))
	PlayerInputType = ecs.Define("PlayerInput", codec.Derive(PlayerInput{}), ecs.Transient)

	connected = ecs.All(PlayerRefType)
)

// Players lets players join a game, chat and type commands. It gives them nothing to do: see game/player for that.
var Players = Plugin{
	Name: "world.Players",
	Components: []ecs.Component{
		PlayerRefType, PlayerType, PlayerInputType, lastWorldType, travellingType, leavingType, wayBackType,
		GroupsType, SeenByType, SecretsType, BanType, kickType,
	},
	Parts: []Part{
		commandInput.Input(dispatch),
		chatInput.Input(chat),
		helpCommand,
		kickCommand.Handle(connected, takeKick),
		kickCommand.Fleeting(),
		Hook{Name: "farewell", Query: connected, Removed: announceRemoval},
	},
}

// Tell sends a line of text to the player who is being visited, once what has happened so far is durable. It does
// nothing for any other entity. A crash just then loses the line, but not its cause.
func (e Entity) Tell(format string, args ...any) {
	if w := e.live(); e.index != noRow {
		w.out.notifyPlayer(e.row(), wire.Said, fmt.Sprintf(format, args...))
	}
}

// Announce is [Entity.Tell] for every player in the entity's world.
func (e Entity) Announce(format string, args ...any) {
	e.live().out.notify(wire.Notice{Kind: wire.Chat, Text: fmt.Sprintf(format, args...)})
}

func announceRemoval(e Entity, reason ecs.RemoveReason) {
	if reason == ecs.Remove {
		e.worker.out.notifyPlayer(e.row(), wire.LoggedOut, "the player was removed from the world")
	}
}

// declared returns the handle that has claimed a name, if it is a T.
func declared[T any](g *Game, kind, name string) (T, bool) {
	handle, ok := g.names[[2]string{kind, name}].handle.(T)
	return handle, ok
}

// namesOf returns the names of one kind that have been claimed, sorted.
func (g *Game) namesOf(kind string) (names []string) {
	for key := range g.names {
		if key[0] == kind {
			names = append(names, key[1])
		}
	}
	slices.Sort(names)
	return names
}
