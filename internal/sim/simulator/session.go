package simulator

import (
	"encoding/binary"
	"encoding/json"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/node/session"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// This file drives package session, as actors/session.go does on a real node.

// Session stands where a player's connection would. It is on none of the nodes, and never crashes.
type Session struct {
	Ref ecs.Ref
	// Heard is what the session was told, other than where its player is.
	Heard []wire.Notice

	cluster  *Cluster
	state    *session.Session
	serial   uint64
	sequence int64
	seenAt   ecs.Vec3
	// listed is set from the end of the login to the start of the logout.
	listed bool
	// early holds the notices that came before the session knew its world. Games' tests expect a player to hear what
	// their own login announces, which on a real node is a race.
	early []wire.Notice
}

// Join starts a login, and calls done with its outcome. Unlike a real node's, the roster has the player from now until
// the start of their logout, which is what games' tests have come to expect.
func (c *Cluster) Join(player world.PlayerRef, done func(shard.Outcome)) *Session {
	s := &Session{Ref: player.UUID, cluster: c, serial: c.serials.Next(c.now)}
	s.state = session.New(wire.Session{Node: "node", Serial: s.serial}, player)
	c.sessions = append(c.sessions, s)
	c.roster.Update(s.serial, world.Presence{UUID: player.UUID, Username: player.Username, World: c.name})
	s.login(done)
	c.every(session.TendEvery, s.tend)
	return s
}

func (s *Session) login(done func(shard.Outcome)) {
	s.submit(s.state.Login(""), func(outcome shard.Outcome) {
		if again, _ := s.state.LoggedIn(outcome, s.cluster.now); again { // The caller finds an error in the outcome.
			s.login(done)
			return
		}
		s.listed = true
		s.receiveEarly()
		s.cluster.roster.Update(s.serial, s.state.Presence())
		done(outcome)
	})
}

func (s *Session) submit(order shard.Order, done func(shard.Outcome)) {
	binary.BigEndian.PutUint64(order.Key[:], s.cluster.Rand.Uint64())
	s.cluster.Submit(order, done)
}

func (s *Session) tend() bool {
	c := s.cluster
	heartbeat, search := s.state.Tend(c.now)
	if c.sendInput(heartbeat); search {
		c.Find(s.Ref, func(found shard.Finding) {
			heartbeat, notice := s.state.Located(found)
			if c.sendInput(heartbeat); notice != nil {
				s.receive(*notice)
			}
		})
	}
	return !s.state.Ended()
}

func (s *Session) receive(notice wire.Notice) {
	if notice.Kind != wire.Moved && s.Region() == (region.Key{}) && !s.state.Ended() {
		s.early = append(s.early, notice)
		return
	}
	if !s.state.Receive(notice, s.cluster.now) {
		return
	}
	if notice.Kind == wire.Moved {
		s.receiveEarly()
	} else if output := notice.Output; output == nil || output.Audience != wire.ToNearby || s.isNear(notice) {
		s.Heard = append(s.Heard, notice)
	}
	if s.listed {
		s.cluster.roster.Update(s.serial, s.state.Presence())
	}
}

// isNear stands in for a gateway, which knows where its player was last seen.
func (s *Session) isNear(notice wire.Notice) bool {
	for _, o := range s.cluster.owners {
		if o.world == nil || o.dead || !o.Patch().Has(s.Ref) {
			continue
		}
		document, _ := o.Patch().Apply(&wire.Edit{Verb: wire.GetEntity, Ref: s.Ref})
		var entity struct {
			Components struct{ Transform ecs.Transform }
		}
		if json.Unmarshal(document, &entity) == nil {
			s.seenAt = entity.Components.Transform.Position
		}
	}
	w := s.cluster.worldOf(notice.Region)
	return w != nil && notice.Output.Reaches(w.build.Offset(notice.Output.At, s.seenAt))
}

func (s *Session) receiveEarly() {
	early := s.early
	s.early = nil
	for _, notice := range early {
		s.receive(notice)
	}
}

// Region returns where the player was last known to be.
func (s *Session) Region() region.Key { return s.state.Region() }

func (s *Session) input(name, json string) *wire.Input {
	value, err := engine.ReadInput(engine.WholeGame(s.cluster.build), name, []byte(json))
	s.cluster.fail(err)
	return new(s.state.Input(name, value))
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
	s.submit(shard.Act(s.input(name, json)), done)
}

// Leave logs the player out, and calls done with the outcome.
func (s *Session) Leave(done func(shard.Outcome)) {
	s.unlist()
	s.submit(s.state.Logout(), func(outcome shard.Outcome) {
		s.state.End()
		done(outcome)
	})
}

// Abandon ends the session with no logout, as a lost connection does.
func (s *Session) Abandon() {
	s.unlist()
	s.state.End()
}

func (s *Session) unlist() {
	s.listed = false
	s.cluster.roster.Update(s.serial, world.Presence{})
}

// sendInput takes an input to its region, unless it is nil.
func (c *Cluster) sendInput(in *wire.Input) {
	if in != nil {
		c.reach(in.To, func(o *owner) { o.Input(*in) })
	}
}

// relay sends on what a region has for players' sessions, and the inputs of players who have left it.
func (c *Cluster) relay(ready shard.Ready) {
	for _, in := range ready.Inputs {
		c.sendInput(&in)
	}
	for _, notice := range ready.Notices {
		if c.Notice != nil {
			c.Notice(notice)
		}
		if c.chance(c.Faults.LoseNotice) {
			continue
		}
		c.tell(func() {
			for _, s := range c.sessions {
				s.receive(notice)
			}
		})
	}
}
