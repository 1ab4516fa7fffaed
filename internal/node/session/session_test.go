package session

import (
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

var (
	now          = time.Unix(1<<30, 0)
	id           = wire.Session{Node: "a", Serial: 1}
	meadow, mine = region.Key{World: "meadow"}, region.Key{World: "mine"}
)

func welcomeTo(at region.Key) shard.Outcome {
	var reply wire.Writer
	reply.Uint(7)
	reply.Text("ann")
	return shard.Outcome{Body: reply, Region: at}
}

func starting() *Session { return New(id, world.PlayerRef{UUID: ecs.Ref{1}}) }

func joined() *Session {
	s := starting()
	_, _ = s.LoggedIn(welcomeTo(meadow), now)
	return s
}

func moved(to region.Key, hops uint32) wire.Notice {
	return wire.Notice{Kind: wire.Moved, To: id, Region: to, Hops: hops}
}

func TestLoginIsRepeatedIfThePlayerWasRemovedAndEndsIfRefused(t *testing.T) {
	s := starting()
	if again, err := s.LoggedIn(shard.Outcome{Cause: wire.Absent}, now); !again || err != nil || s.Ended() {
		t.Errorf("absent: again %t, %v", again, err)
	}
	if again, err := s.LoggedIn(shard.Outcome{Cause: wire.Exists}, now); again || err == nil || !s.Ended() {
		t.Errorf("refused: again %t, %v", again, err)
	}
}

func TestLateWordDoesNotMoveAPlayerBack(t *testing.T) {
	s := starting()
	s.Receive(moved(mine, 2), now)
	_, _ = s.LoggedIn(welcomeTo(meadow), now)
	if s.Receive(moved(meadow, 1), now) || s.Presence().World != "mine" || s.Presence().Username != "ann" {
		t.Errorf("the player is %+v", s.Presence())
	}
}

func TestSessionHearsOnlyItsOwnNoticesAndItsWorldsChatUntilItEnds(t *testing.T) {
	s := joined()
	for i, c := range []struct {
		notice wire.Notice
		tell   bool
	}{
		{wire.Notice{Kind: wire.Chat, Region: meadow}, true},
		{wire.Notice{Kind: wire.Chat, Region: mine}, false},
		{wire.Notice{Kind: wire.TakenOver, To: wire.Session{Node: "before a restart", Serial: 1}}, false},
		{moved(meadow, 0), false},
		{wire.Notice{Kind: wire.TakenOver, To: id}, true},
		{wire.Notice{Kind: wire.Said, To: id}, false},
	} {
		if s.Receive(c.notice, now) != c.tell {
			t.Errorf("notice %d: told should be %t", i, c.tell)
		}
	}
}

func TestUnansweredHeartbeatsStartOneSearchAtATime(t *testing.T) {
	s, beats, searches := joined(), 0, 0
	for d := TendEvery; d <= 8*time.Second; d += TendEvery {
		if heartbeat, search := s.Tend(now.Add(d)); heartbeat != nil {
			if beats++; search {
				searches++
			}
		}
	}
	if beats != 10 || searches != 1 {
		t.Errorf("%d heartbeats and %d searches", beats, searches)
	}
	if heartbeat, _ := s.Located(shard.Finding{Verdict: shard.Resident, Region: mine}); heartbeat.To != mine {
		t.Errorf("the heartbeat after the search goes to %v", heartbeat.To)
	}
	if _, notice := s.Located(shard.Finding{Verdict: shard.Absent}); !s.Receive(*notice, now) || !s.Ended() {
		t.Error("the session outlives its player")
	}
}

func TestSerialsRiseEvenIfTimeDoesNot(t *testing.T) {
	var serials Serials
	if a, b := serials.Next(now), serials.Next(now.Add(-time.Hour)); b <= a {
		t.Errorf("%d came after %d", b, a)
	}
}

func TestRosterSpreadsChangesAndForgetsASilentNode(t *testing.T) {
	a, b := NewRoster(), NewRoster()
	a.Update(1, world.Presence{UUID: ecs.Ref{1}, Username: "zoe"})
	b.Update(1, world.Presence{UUID: ecs.Ref{2}, Username: "bob"})
	b.Receive("a", a.Due(now), now)
	names := func(at time.Time) (all string) {
		for _, player := range b.Players(at) {
			all += fmt.Sprint(player.Username, " ")
		}
		return all
	}
	if soon, late := names(now), names(now.Add(listLife+1)); soon != "bob zoe " || late != "bob " {
		t.Errorf("first %q, and then %q", soon, late)
	}
	unchanged := a.Due(now)
	if a.Update(1, world.Presence{}); unchanged != nil || a.Due(now) == nil || a.Due(now.Add(time.Hour)) != nil {
		t.Error("a list goes out when it changes, and an empty one only once")
	}
}
