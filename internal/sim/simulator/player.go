package simulator

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Session stands where a player's connection would. It sends heartbeats from its login until it is Silent.
type Session struct {
	Ref ecs.Ref
	// At is where the player was last said to be, and Heard is everything else that the session was told.
	At     region.Key
	Heard  []wire.Notice
	Silent bool

	cluster  *Cluster
	username string
	id       wire.Session
	sequence int64
}

// Join starts a login, and calls done with its outcome.
func (c *Cluster) Join(player world.PlayerRef, done func(shard.Outcome)) *Session {
	s := &Session{Ref: player.UUID, cluster: c, id: wire.Session{Node: "node", Serial: uint64(len(c.sessions) + 1)}}
	s.username, c.sessions = player.Username, append(c.sessions, s)
	player.Node, player.Session = s.id.Node, int64(s.id.Serial)
	s.submit(shard.Login(player, ""), func(outcome shard.Outcome) {
		if s.At == (region.Key{}) {
			s.At = outcome.Region
		}
		if outcome.Cause == 0 {
			s.beat()
		}
		done(outcome)
	})
	return s
}

// online lists the players whose sessions are not silent, by username.
func (c *Cluster) online() (players []world.Presence) {
	for _, s := range c.sessions {
		if !s.Silent {
			players = append(players, world.Presence{UUID: s.Ref, Username: s.username, World: c.name})
		}
	}
	slices.SortStableFunc(players, func(a, b world.Presence) int { return strings.Compare(a.Username, b.Username) })
	return players
}

func (s *Session) submit(order shard.Order, done func(shard.Outcome)) {
	binary.BigEndian.PutUint64(order.Key[:], s.cluster.Rand.Uint64())
	s.cluster.Submit(order, done)
}

func (s *Session) beat() {
	if !s.Silent {
		s.cluster.sendInput(s.input("", ""))
		s.cluster.After(800*time.Millisecond, s.beat)
	}
}

func (s *Session) input(name, json string) wire.Input {
	in := wire.Input{Player: s.Ref, Session: s.id, To: s.At, Name: name}
	if name != "" {
		var err error
		in.Value, err = engine.ReadInput(s.cluster.build.Game(), name, []byte(json))
		s.cluster.fail(err)
	}
	return in
}

// Input sends a message at most once, and returns its sequence number.
func (s *Session) Input(name, json string) int64 {
	in := s.input(name, json)
	s.sequence++
	in.Sequence = s.sequence
	s.cluster.sendInput(in)
	return in.Sequence
}

// Send has a message handled exactly once, and calls done with the outcome.
func (s *Session) Send(name, json string, done func(shard.Outcome)) {
	s.submit(shard.Act(new(s.input(name, json))), done)
}

// Leave logs the player out, and calls done with the outcome.
func (s *Session) Leave(done func(shard.Outcome)) {
	s.Silent = true
	s.submit(shard.Logout(new(s.input("", ""))), done)
}

func (c *Cluster) sendInput(in wire.Input) { c.reach(in.To, func(o *owner) { o.Input(in) }) }

func (c *Cluster) relay(ready shard.Ready) {
	for _, in := range ready.Inputs {
		c.sendInput(in)
	}
	for _, notice := range ready.Notices {
		if c.Notice != nil {
			c.Notice(notice)
		}
		for _, s := range c.sessions {
			switch {
			case notice.To != s.id && notice.Kind != wire.Chat:
			case notice.Kind == wire.Moved:
				s.At = notice.Region
			default:
				s.Heard, s.Silent = append(s.Heard, notice), s.Silent || notice.Kind.Ends()
			}
		}
	}
}
