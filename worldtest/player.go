package worldtest

import (
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/sim/simulator"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Player is a player's connection. It is on none of the nodes, so it outlasts their crashes.
type Player struct {
	// Ref is the player's entity. It follows from their username.
	Ref ecs.Ref

	w       *World
	session *simulator.Session
}

// Join logs a player in, with some roles, as new or as they were when they left. The game needs [world.Players].
func (w *World) Join(username string, roles ...string) *Player {
	w.t.Helper()
	p := &Player{Ref: engine.DeriveRef(w.world, "worldtest/"+username, 0), w: w}
	login := world.PlayerRef{UUID: p.Ref, Username: username, Roles: roles}
	w.check(engine.CheckLogin(w.world.Game(), &login))
	w.write(func(done func(shard.Outcome)) { p.session = w.cluster.Join(login, done) })
	return p
}

// Leave logs the player out.
func (p *Player) Leave() {
	p.w.t.Helper()
	p.w.write(p.session.Leave)
}

// Command types a command, such as "/help", and returns what [Player.Told] then does.
func (p *Player) Command(line string) []string {
	p.w.t.Helper()
	p.send(world.CommandInput, encode(p.w, "a command", codec.String, line))
	return p.Told()
}

// Chat says a line to everybody in the world.
func (p *Player) Chat(line string) {
	p.w.t.Helper()
	p.send(world.ChatInput, encode(p.w, "a line of chat", codec.String, line))
}

// Input sends one of the messages that [world.Message.Input] lets a player send.
func Input[T any](p *Player, message *world.Message[T], value T) {
	p.w.t.Helper()
	p.send(message.Name(), encode(p.w, message.Name(), message.Codec(), value))
}

func (p *Player) send(name string, json []byte) {
	p.w.t.Helper()
	p.w.write(func(done func(shard.Outcome)) { p.session.Send(name, string(json), done) })
}

// Told returns the lines that the player has been told since the last call. Chat reads "username: text".
func (p *Player) Told() (lines []string) {
	p.w.t.Helper()
	p.w.beforeLook()
	// A line goes out once its cause is known to be durable, which a region at rest may still be checking.
	p.w.check(p.w.cluster.Run(20 * time.Millisecond))
	for _, notice := range p.session.Heard {
		switch {
		case notice.Kind != wire.Said && notice.Kind != wire.Chat:
		case notice.From != "":
			lines = append(lines, notice.From+": "+notice.Text)
		default:
			lines = append(lines, notice.Text)
		}
	}
	p.session.Heard = nil
	return lines
}
