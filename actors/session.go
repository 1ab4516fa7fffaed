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
	"github.com/worldmesh/worldmesh/internal/node/session"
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

// Session is one connection's claim on a player. It follows them across regions, nodes and worlds, and keeps them
// online until it ends. Its methods are safe for concurrent use.
type Session struct {
	Ref       ecs.Ref
	NetworkID uint64
	Username  string

	all    *sessions
	serial uint64
	// at is a copy of the state's region, which can be read from within hear.
	at atomic.Pointer[region.Key]

	// mu also keeps the calls of hear apart.
	mu    sync.Mutex
	state *session.Session
	hear  func(wire.Notice)
}

// Join brings a player online, or takes them over from another session, and returns once that is durable.
//
// What the game tells the player goes to hear: one notice at a time, perhaps before Join returns. It must not block,
// and may call no method of the session but Region.
func (n *Node) Join(ctx context.Context, login Login, hear func(wire.Notice)) (*Session, error) {
	player := world.PlayerRef{
		UUID: login.UUID, Username: login.Username, Language: login.Language, Roles: slices.Clone(login.Roles),
	}
	if err := engine.CheckLogin(n.config.Game, &player); err != nil {
		return nil, err
	}
	ctx, span := n.telemetry.tracer.Start(ctx, "join")
	defer span.End()
	s := &Session{Ref: login.UUID, all: n.sessions, hear: hear, serial: n.sessions.nextSerial(n.time.now())}
	s.change(func() { s.state = session.New(wire.Session{Node: n.peers.id, Serial: s.serial}, player) })
	var err error
	for again := true; again; {
		outcome := n.requests.order(ctx, Once{}, s.state.Login(login.World))
		s.change(func() { again, err = s.state.LoggedIn(outcome, time.Now()) })
	}
	if err != nil {
		return nil, err
	}
	s.NetworkID, s.Username = s.state.Welcome().NetworkID, s.state.Welcome().Username
	return s, nil
}

// change runs an edit of the session's state, and shows the result to the rest of the node.
func (s *Session) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
	s.publish()
}

func (s *Session) publish() {
	s.at.Store(new(s.state.Region()))
	s.all.update(s)
}

// Region returns where the player was last known to be.
func (s *Session) Region() region.Key { return *s.at.Load() }

// read returns the input for a message in JSON.
func (s *Session) read(name string, json []byte) (wire.Input, error) {
	value, err := engine.ReadInput(s.all.game, name, json)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state.Input(name, value), err
}

// Input sends a message straight to the player's entity, at most once and without waiting. Sequence must rise from 1;
// an input that is overtaken is dropped, as are all while the world is paused. Only a bad message is refused.
func (s *Session) Input(sequence int64, name string, json []byte) error {
	in, err := s.read(name, json)
	if in.Sequence = sequence; err == nil {
		s.all.router.sendInput(&in)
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
	// The refusal may be that of an earlier session's try with this key, which was still on its way.
	for range 3 {
		if _, err = s.all.requests.submit(ctx, once, shard.Act(&in)); once.Key == "" || !wire.FromFormerSession(err) {
			break
		}
	}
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
	var logout shard.Order
	s.change(func() { logout = s.state.Logout() })
	if _, err := s.all.requests.submit(ctx, Once{}, logout); !refusedAs(err, wire.Absent) {
		return err
	}
	return nil
}

// Abandon ends the session, and leaves the player in their world for the grace period, for another to take over.
func (s *Session) Abandon() { s.change(s.state.End) }

func (s *Session) receive(notice wire.Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.state.Receive(notice, time.Now()) {
		return
	}
	if notice.Kind == wire.Moved || notice.Kind.Ends() {
		s.publish()
	}
	if s.hear != nil {
		s.hear(notice)
	}
}

func (s *Session) tend() {
	s.mu.Lock()
	heartbeat, search := s.state.Tend(time.Now())
	s.mu.Unlock()
	if heartbeat != nil {
		s.all.router.sendInput(heartbeat)
	}
	if search {
		go s.search()
	}
}

func (s *Session) search() {
	ctx, cancel := context.WithTimeout(s.all.peers.life, 2*shard.InquiryLimit)
	defer cancel()
	found := s.all.locator.await(ctx, wire.Identity{Ref: s.Ref}, true)
	s.mu.Lock()
	heartbeat, notice := s.state.Located(found)
	s.mu.Unlock()
	if heartbeat != nil {
		s.all.router.sendInput(heartbeat)
	} else if notice != nil {
		s.receive(*notice)
	}
}
