package worldtest

import (
	"slices"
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
	// ended is the reason for which the game ended the session.
	ended string
}

// Join logs a player in, with some roles, as new or as they were when they left. A new one starts in the first
// world. The game needs [world.Players].
func (w *World) Join(username string, roles ...string) *Player {
	w.t.Helper()
	p, err := w.TryJoin(username, roles...)
	w.check(err)
	return p
}

// TryJoin is [World.Join] for a login that may be refused, by a ban or by the game.
func (w *World) TryJoin(username string, roles ...string) (*Player, error) {
	w.t.Helper()
	p := &Player{Ref: engine.DeriveRef(w.cluster.Build(), "worldtest/"+username, 0), w: &World{w.rig, w.cluster.World}}
	login := world.PlayerRef{UUID: p.Ref, Username: username, Roles: roles}
	if err := engine.CheckLogin(w.build().Game(), &login); err != nil {
		return nil, err
	}
	var refusal error
	w.write(func(done func(shard.Outcome)) {
		p.session = w.cluster.Join(login, func(outcome shard.Outcome) {
			refusal = outcome.Err()
			done(shard.Outcome{})
		})
	})
	if refusal != nil {
		return nil, refusal
	}
	w.usernames[p.Ref] = username
	return p, nil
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
	if !slices.Contains(engine.WholeGame(p.w.build()).Inputs(), message.Name()) {
		p.w.t.Fatalf("worldtest: players cannot send %q; list its Input among a plugin's Parts", message.Name())
	}
	p.send(message.Name(), encode(p.w, message.Name(), message.Codec(), value))
}

func (p *Player) send(name string, json []byte) {
	p.w.t.Helper()
	p.w.write(func(done func(shard.Outcome)) { p.session.Send(name, string(json), done) })
}

// Told returns the lines that the player has been told since the last call. Chat reads "username: text".
func (p *Player) Told() (lines []string) {
	p.w.t.Helper()
	for _, notice := range p.take(func(n wire.Notice) bool { return n.Kind == wire.Said || n.Kind == wire.Chat }) {
		if notice.From != "" {
			notice.Text = notice.From + ": " + notice.Text
		}
		lines = append(lines, notice.Text)
	}
	return lines
}

// Received returns the outputs of one kind that the player has been sent since the last call for that kind.
func Received[T any](p *Player, output *world.Output[T]) (values []T) {
	p.w.t.Helper()
	ofKind := func(n wire.Notice) bool { return n.Output != nil && n.Output.Name == output.Name() }
	for _, notice := range p.take(ofKind) {
		values = append(values, decode(p.w, output.Name(), output.Codec(), notice.Output.JSON))
	}
	return values
}

// Closed returns why the game has ended the player's connection, as in a kick or a takeover, or "" if it has not.
func (p *Player) Closed() string {
	p.w.t.Helper()
	for _, notice := range p.take(func(n wire.Notice) bool { return n.Kind.Ends() }) {
		p.ended = notice.Text
	}
	return p.ended
}

// take removes some of the notices that the player has heard, and returns them.
func (p *Player) take(wanted func(wire.Notice) bool) (taken []wire.Notice) {
	p.w.t.Helper()
	p.w.beforeLook()
	// A notice goes out once its cause is known to be durable, which a region at rest may still be checking.
	p.w.check(p.w.cluster.Run(20 * time.Millisecond))
	for _, notice := range p.session.Heard {
		if wanted(notice) {
			taken = append(taken, notice)
		}
	}
	p.session.Heard = slices.DeleteFunc(p.session.Heard, wanted)
	return taken
}

// decode reads a value as a client would get it, with no validators.
func decode[T any](w *World, name string, c codec.Codec[T], json []byte) (value T) {
	w.t.Helper()
	binary, err := codec.JSONToBinary(nil, json)
	if err == nil {
		_, err = c.DecodeBinary(binary, &value)
	}
	if err != nil {
		w.t.Fatalf("worldtest: %s: %v", name, err)
	}
	return value
}
