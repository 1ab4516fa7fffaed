package actors

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/node/session"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	inputListener  = "inputs"
	noticeListener = "notices"
	rosterListener = "roster"
)

// sessions holds a node's sessions by serial, from the start of their logins, and its roster.
type sessions struct {
	mu      sync.Mutex
	serials session.Serials
	open    map[uint64]*Session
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
	case notice.Kind == wire.Chat:
		for _, s := range all.list() {
			s.receive(notice)
		}
	default:
		if s := all.get(notice.To.Serial); s != nil {
			s.receive(notice)
		}
	}
}

// servePlayers keeps the node's sessions alive until it ends, and then abandons them.
func (n *Node) servePlayers() {
	all := &n.sessions
	n.mesh.Listen(inputListener, n.receiveInput)
	n.mesh.Listen(noticeListener, all.receiveNotice)
	n.mesh.Listen(rosterListener, all.receiveRoster)
	n.work.Go(func() {
		for sleep(n.life, session.TendEvery) {
			for _, s := range all.list() {
				s.tend()
			}
			all.mu.Lock()
			list := all.roster.Due(time.Now())
			all.mu.Unlock()
			for _, member := range n.members.View().Members {
				if list != nil && member.ID != n.id {
					n.mesh.Send(member.Address, rosterListener, list)
				}
			}
		}
		for _, s := range all.list() {
			s.Abandon()
		}
	})
}
