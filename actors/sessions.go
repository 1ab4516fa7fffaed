package actors

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/session"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	noticeListener = "notices"
	rosterListener = "roster"
)

// sessions keeps a node's sessions alive, from the start of their logins, and brings them their notices.
type sessions struct {
	game     *world.Game
	peers    *peers
	router   *router
	locator  *locator
	requests *requests

	mu      sync.Mutex
	serials session.Serials
	open    map[uint64]*Session // by serial
	roster  *session.Roster
}

func (all *sessions) nextSerial(now time.Time) uint64 {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.serials.Next(now)
}

// update files a session as it now stands. The caller has locked it.
func (all *sessions) update(s *Session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open[s.serial] = s; s.state.Ended() {
		delete(all.open, s.serial)
	}
	all.roster.Update(s.serial, s.state.Presence())
}

func (all *sessions) get(serial uint64) *Session {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.open[serial]
}

func (all *sessions) list() []*Session {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.Collect(maps.Values(all.open))
}

// online returns who is connected to any node.
func (all *sessions) online() []world.Presence {
	all.mu.Lock()
	defer all.mu.Unlock()
	return all.roster.Players(time.Now())
}

func (all *sessions) receiveRoster(from string, payload []byte) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.roster.Receive(from, payload, time.Now())
}

func (all *sessions) receiveNotice(_ string, payload []byte) {
	r := wire.Reader{Rest: payload}
	switch notice := r.Notice(); {
	case r.Err != nil:
	case notice.ForAll():
		for _, s := range all.list() {
			s.receive(notice)
		}
	default:
		if s := all.get(notice.To.Serial); s != nil {
			s.receive(notice)
		}
	}
}

// tend sees to the sessions and the roster until ctx ends, and then abandons the sessions.
func (all *sessions) tend(ctx context.Context) {
	for waiting.Sleep(ctx, session.TendEvery) {
		for _, s := range all.list() {
			s.tend()
		}
		all.mu.Lock()
		list := all.roster.Due(time.Now())
		all.mu.Unlock()
		if list != nil {
			all.peers.tellOthers(rosterListener, list)
		}
	}
	for _, s := range all.list() {
		s.Abandon()
	}
}
