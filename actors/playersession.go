package actors

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Login is who a connection has proved to be.
type Login struct {
	UUID ecs.Ref
	// Username may be empty, for the name on the stored player's Nameplate.
	Username, Language string
	Roles              []string
	// World is where a player starts who has none, or whose own is not hosted. Empty means the node's first.
	World string
}

// Session is one connection's hold on a player. It follows them across regions, nodes and worlds, and keeps them online
// until it ends. Its methods are safe for concurrent use.
type Session struct {
	Ref       ecs.Ref
	NetworkID uint64
	Username  string

	node *Node
	id   wire.Session
	at   atomic.Pointer[region.Key]

	// mu also keeps the calls of hear apart.
	mu   sync.Mutex
	hear func(wire.Notice)
	// joined is set once the login is durable, and with it the exported fields.
	joined, ended bool
	hops          uint32
	// beat is when the last heartbeat left, and found when a region last said that it has the player.
	beat, found time.Time
	searching   bool
}

// Join brings a player online, or takes them over from another session, and returns once that is durable.
//
// What the game tells the player goes to hear: one notice at a time, perhaps before Join returns. It must not block,
// and may call no method of the session but Region.
func (n *Node) Join(ctx context.Context, login Login, hear func(wire.Notice)) (*Session, error) {
	s := &Session{Ref: login.UUID, node: n, hear: hear}
	s.id = wire.Session{Node: n.id, Serial: n.sessions.nextSerial(n.now())}
	player := world.PlayerRef{
		UUID: login.UUID, Username: login.Username, Language: login.Language, Roles: slices.Clone(login.Roles),
		Node: s.id.Node, Session: int64(s.id.Serial),
	}
	if err := engine.CheckLogin(n.config.Game, &player); err != nil {
		return nil, err
	}
	ctx, span := n.config.Telemetry.Tracer().Start(ctx, "join")
	defer span.End()
	s.at.Store(&region.Key{})
	n.sessions.add(s)
	result, err := n.submit(ctx, Once{}, shard.Login(player, login.World))
	for refusedAs(err, wire.Absent) { // The player was removed while being taken over.
		result, err = n.submit(ctx, Once{}, shard.Login(player, login.World))
	}
	var welcome shard.Welcome
	if err == nil {
		welcome, err = shard.DecodeWelcome(result.JSON)
	}
	if err != nil {
		s.Abandon()
		return nil, err
	}
	s.begin(welcome, result.Region)
	return s, nil
}

func (s *Session) begin(welcome shard.Welcome, at region.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.NetworkID, s.Username = welcome.NetworkID, welcome.Username
	s.joined, s.beat, s.found = true, time.Now(), time.Now()
	if s.Region() == (region.Key{}) { // Or else they have moved on already.
		s.at.Store(&at)
	}
	if !s.ended {
		s.node.roster.note(s)
	}
}

// Region returns where the player was last known to be.
func (s *Session) Region() region.Key { return *s.at.Load() }

func (s *Session) heartbeat() wire.Input {
	return wire.Input{Player: s.Ref, Session: s.id, To: s.Region()}
}

// read returns the input for a message in JSON.
func (s *Session) read(name string, json []byte) (in wire.Input, err error) {
	in = s.heartbeat()
	in.Name = name
	in.Value, err = engine.ReadInput(s.node.config.Game, name, json)
	return in, err
}

// Input sends a message straight to the player's entity, at most once and without waiting. Sequence must rise from 1;
// an input that is overtaken is dropped, as are all while the world is paused. Only a bad message is refused.
func (s *Session) Input(sequence int64, name string, json []byte) error {
	in, err := s.read(name, json)
	if in.Sequence = sequence; err == nil {
		s.node.sendInput(&in)
	}
	return err
}

// Send has the player's entity handle a message exactly once, and returns when that is durable. It is refused as
// [wire.Absent] if the session is over. Keys in once are the player's own, and are shared by their sessions.
func (s *Session) Send(ctx context.Context, once Once, name string, json []byte) error {
	in, err := s.read(name, json)
	if err != nil {
		return err
	}
	if once.Key != "" {
		once.Key = "\x00player " + s.Ref.String() + once.Key // No HTTP header can hold the first byte.
	}
	_, err = s.node.submit(ctx, once, shard.Act(&in))
	return err
}

// Command is [Session.Send] for a line such as "/whoami". Replies and the game's refusals come as notices.
func (s *Session) Command(ctx context.Context, once Once, line string) error {
	return s.Send(ctx, once, world.CommandInput, codec.AppendString(nil, line))
}

// Chat is [Session.Send] for a line that everybody in the player's world hears.
func (s *Session) Chat(ctx context.Context, once Once, text string) error {
	return s.Send(ctx, once, world.ChatInput, codec.AppendString(nil, text))
}

// Leave logs the player out, unless another session has them, and returns once that is durable. The session ends even
// after an error, and the player is then logged out when their grace period ends.
func (s *Session) Leave(ctx context.Context) error {
	defer s.Abandon()
	in := s.heartbeat()
	if _, err := s.node.submit(ctx, Once{}, shard.Logout(&in)); !refusedAs(err, wire.Absent) {
		return err
	}
	return nil
}

// Abandon ends the session, and leaves the player in their world for the grace period, for another to take over.
func (s *Session) Abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end()
}

func (s *Session) end() {
	if !s.ended {
		s.ended = true
		s.node.sessions.remove(s)
		s.node.roster.forget(s)
	}
}

// take passes a notice on, if it is news.
func (s *Session) take(notice wire.Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended || notice.Kind == wire.Moved && !s.move(notice) {
		return
	}
	if s.hear != nil {
		s.hear(notice)
	}
	if notice.Kind.Ends() {
		s.end()
	}
}

// move notes where the player is, and reports whether that has changed.
func (s *Session) move(notice wire.Notice) bool {
	if notice.Hops < s.hops {
		return false
	}
	before := s.Region()
	s.hops, s.found = notice.Hops, time.Now()
	s.at.Store(&notice.Region)
	if s.joined && before.World != notice.Region.World {
		s.node.roster.note(s)
	}
	return before != notice.Region
}
