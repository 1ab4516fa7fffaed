// Package session decides how a connection logs its player in, follows them, and ends. It does no I/O and reads no
// clock: package actors drives it on a real node, and the simulator in tests.
//
// A login is an order to the player's home, which sends them to their world or takes them over from another session.
// From then on the [Session] sends heartbeats to the region that has the player. That region answers with notices,
// and logs the player out if the heartbeats stop. The [Roster] lists who is online.
package session

import (
	"time"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// TendEvery is how often a driver calls [Session.Tend] and [Roster.Due].
	TendEvery = 100 * time.Millisecond
	// A session sends a heartbeat every beatEvery, and looks for its player if no region has answered for lostAfter.
	beatEvery = 800 * time.Millisecond
	lostAfter = 2 * time.Second
)

// Serials numbers one node's sessions. The zero value is ready for use.
type Serials struct{ last uint64 }

// Next returns the cluster's time in microseconds, made unique. So of two logins, on any nodes, the later has the
// higher serial, and keeps the player.
func (s *Serials) Next(now time.Time) uint64 {
	s.last = max(s.last+1, uint64(now.UnixMicro()))
	return s.last
}

// Session is one connection's claim on a player, from the start of its login.
type Session struct {
	id     wire.Session
	player world.PlayerRef
	// welcome is the reply to the login, once joined is set.
	welcome       shard.Welcome
	joined, ended bool

	// at is where the player was last known to be, after so many hops between regions.
	at     region.Key
	hops   uint32
	groups wire.Groups
	// beat is when the last heartbeat left, and found when a region last said that it has the player.
	beat, found time.Time
	searching   bool
}

// New returns the session with an id, for a player who has yet to log in.
func New(id wire.Session, player world.PlayerRef) *Session {
	player.Node, player.Session = id.Node, int64(id.Serial)
	return &Session{id: id, player: player}
}

// Login returns the order to submit, for [Session.LoggedIn]. Start names the world for a player who has none.
func (s *Session) Login(start string) shard.Order { return shard.Login(s.player, start) }

// LoggedIn takes the outcome of a login, and reports whether to submit a new one. An error ends the session.
func (s *Session) LoggedIn(outcome shard.Outcome, now time.Time) (again bool, err error) {
	if outcome.Cause == wire.Absent { // The player was removed while being taken over.
		return true, nil
	}
	if err = outcome.Err(); err == nil {
		s.welcome, err = shard.DecodeWelcome(outcome.Body)
	}
	if err != nil {
		s.End()
		return false, err
	}
	s.joined, s.beat, s.found = true, now, now
	if s.at == (region.Key{}) { // Otherwise a notice has come first, and they may have moved on already.
		s.at = outcome.Region
	}
	return false, nil
}

// Welcome returns the reply to the login.
func (s *Session) Welcome() shard.Welcome { return s.welcome }

// Region returns where the player was last known to be.
func (s *Session) Region() region.Key { return s.at }

// Presence returns the player's entry in the [Roster]. It is zero unless they are online.
func (s *Session) Presence() world.Presence {
	if !s.joined || s.ended {
		return world.Presence{}
	}
	return world.Presence{UUID: s.player.UUID, Username: s.welcome.Username, World: region.NameOf(s.at.World)}
}

// End stops the heartbeats. The player stays in their world for the grace period, unless they have logged out.
func (s *Session) End() { s.ended = true }

// Ended reports whether the session is over.
func (s *Session) Ended() bool { return s.ended }

func (s *Session) heartbeat() wire.Input {
	return wire.Input{Player: s.player.UUID, Session: s.id, To: s.at}
}

// Input returns the input for a message, whose value is in binary. Send it to the region that it names for at
// most once, or submit it through [shard.Act] for exactly once.
func (s *Session) Input(name string, value []byte) wire.Input {
	in := s.heartbeat()
	in.Name, in.Value = name, value
	return in
}

// Logout returns the order that saves the player, unless another session has them.
func (s *Session) Logout() shard.Order { return shard.Logout(new(s.heartbeat())) }

// Tend returns a heartbeat to send, if one is due. It also reports whether to look the player up, with no cache, for
// [Session.Located]: a notice of where they went may have been lost.
func (s *Session) Tend(now time.Time) (heartbeat *wire.Input, search bool) {
	if !s.joined || s.ended || now.Sub(s.beat) < beatEvery {
		return nil, false
	}
	s.beat = now
	if search = now.Sub(s.found) > lostAfter && !s.searching; search {
		s.searching, s.hops = true, 0 // If storage has gone back, so has the player's count.
	}
	return new(s.heartbeat()), search
}

// Located takes the result of a search. It returns a heartbeat for the region that has the player, which will answer
// with a notice, or else a notice of its own for [Session.Receive], or neither.
func (s *Session) Located(found shard.Finding) (heartbeat *wire.Input, notice *wire.Notice) {
	s.searching = false
	switch found.Verdict {
	case shard.Absent:
		notice = &wire.Notice{Kind: wire.LoggedOut, To: s.id, Text: "the player was removed from the world"}
	case shard.Resident, shard.Carried:
		heartbeat = new(s.heartbeat())
		heartbeat.To = found.Region
	}
	return heartbeat, notice
}

// Receive takes a notice, and reports whether the connection should be told of it. The session may have ended with it.
func (s *Session) Receive(notice wire.Notice, now time.Time) (tell bool) {
	switch {
	case s.ended:
		return false
	case notice.Kind == wire.Chat:
		return notice.Region.World == s.at.World
	case notice.Kind == wire.Sent && notice.ForAll():
		return s.isAmong(notice)
	case notice.To != s.id: // A node that has restarted may get those for its forerunner at the same address.
		return false
	case notice.Kind != wire.Moved:
		s.ended = notice.Kind.Ends()
		return true
	case notice.Hops < s.hops: // A later move has overtaken it.
		return false
	}
	moved := s.at != notice.Region
	s.at, s.hops, s.groups, s.found = notice.Region, notice.Hops, notice.Groups, now
	return moved
}

// isAmong reports whether the player is in an output's audience. Of those near a place it knows only their world, and
// leaves the distance to the connection.
func (s *Session) isAmong(notice wire.Notice) bool {
	switch output := notice.Output; output.Audience {
	case wire.ToPlayer:
		return output.Player == s.player.UUID
	case wire.ToGroup:
		return s.groups.Has(output.Group)
	default:
		return notice.Region.World == s.at.World
	}
}
