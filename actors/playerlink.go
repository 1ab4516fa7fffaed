package actors

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

const (
	inputListener  = "inputs"
	noticeListener = "notices"

	// A session sends a heartbeat every beatEvery, and looks for its player if no region has answered for lostAfter.
	beatEvery = 800 * time.Millisecond
	lostAfter = 2 * time.Second
	// tendEvery is how often a node sees to its sessions and its part of the roster.
	tendEvery = 100 * time.Millisecond
)

// sessions holds a node's sessions by serial, from the start of their logins.
type sessions struct {
	mu     sync.Mutex
	serial uint64
	open   map[uint64]*Session
}

// nextSerial is the time in microseconds, made unique. Of two logins, on any nodes, the later keeps the player.
func (all *sessions) nextSerial(now time.Time) uint64 {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.serial = max(all.serial+1, uint64(now.UnixMicro()))
	return all.serial
}

func (all *sessions) add(s *Session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[uint64]*Session{}
	}
	all.open[s.id.Serial] = s
}

func (all *sessions) remove(s *Session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.open, s.id.Serial)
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

// servePlayers keeps the node's sessions alive until it ends, and then abandons them.
func (n *Node) servePlayers() {
	n.mesh.Listen(inputListener, n.receiveInput)
	n.mesh.Listen(noticeListener, n.receiveNotice)
	n.mesh.Listen(rosterListener, n.roster.receive)
	n.work.Go(func() {
		for sleep(n.life, tendEvery) {
			for _, s := range n.sessions.list() {
				s.tend(time.Now())
			}
			n.shareRoster()
		}
		for _, s := range n.sessions.list() {
			s.Abandon()
		}
	})
}

func (s *Session) tend(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.joined || s.ended || now.Sub(s.beat) < beatEvery {
		return
	}
	s.beat = now
	s.node.sendInput(new(s.heartbeat()))
	if now.Sub(s.found) > lostAfter && !s.searching {
		s.searching, s.hops = true, 0 // If storage has gone back, so has the player's count.
		go s.search()
	}
}

// search makes up for a lost notice. Whichever region has the player answers a heartbeat, with where they are or with
// the end of the session.
func (s *Session) search() {
	ctx, cancel := context.WithTimeout(s.node.life, 2*shard.InquiryLimit)
	defer cancel()
	switch found := s.node.locator.await(ctx, wire.Identity{Ref: s.Ref}, true); found.Verdict {
	case shard.Absent:
		s.take(wire.Notice{Kind: wire.LoggedOut, Text: "the player was removed from the world"})
	case shard.Resident, shard.Carried:
		in := s.heartbeat()
		in.To = found.Region
		s.node.sendInput(&in)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.searching = false
}

func (n *Node) sendInput(in *wire.Input) {
	switch owner, ok := n.members.View().Owner(in.To); {
	case !ok:
		n.members.Want(in.To)
	case owner.ID == n.id:
		n.deliverInput(*in)
	default:
		payload := make(wire.Writer, 0, 128+len(in.Value))
		payload.Input(in)
		n.mesh.Send(owner.Address, inputListener, payload)
	}
}

func (n *Node) receiveInput(_ string, payload []byte) {
	r := wire.Reader{Rest: payload}
	if in := r.Input(); r.Err == nil {
		n.deliverInput(in)
	}
}

func (n *Node) deliverInput(in wire.Input) {
	if h := n.host(in.To); h != nil {
		h.offer(errand(func(r *shard.Region) { r.Input(in) }), len(in.Value))
	}
}

// relay sends on what a region has for players' sessions, and the inputs of players who have left it.
func (n *Node) relay(ready *shard.Ready) {
	for i := range ready.Inputs {
		n.sendInput(&ready.Inputs[i])
	}
	for i := range ready.Notices {
		notice := &ready.Notices[i]
		var payload wire.Writer
		payload.Notice(notice)
		for _, member := range n.members.View().Members {
			if notice.Kind == wire.Chat || member.ID == notice.To.Node {
				n.mesh.Send(member.Address, noticeListener, payload)
			}
		}
	}
}

func (n *Node) receiveNotice(_ string, payload []byte) {
	r := wire.Reader{Rest: payload}
	switch notice := r.Notice(); {
	case r.Err != nil:
	case notice.Kind == wire.Chat:
		for _, s := range n.sessions.list() {
			if s.Region().World == notice.Region.World {
				s.take(notice)
			}
		}
	case notice.To.Node == n.id: // A node that has restarted may have its forerunner's address.
		if s := n.sessions.get(notice.To.Serial); s != nil {
			s.take(notice)
		}
	}
}
