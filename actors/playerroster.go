package actors

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	rosterListener = "roster"
	// A node with players lists them to the others when they change, and every rosterEvery. One counts for rosterLife.
	rosterEvery = 2 * time.Second
	rosterLife  = 3 * rosterEvery
)

// roster is who is online, as each node has told of its own sessions. It is a hint, and nothing is stored.
type roster struct {
	mu     sync.Mutex
	own    map[*Session]world.Presence
	others map[string]listing // by address
	// changed is set when own differs from what was sent, at sent.
	changed bool
	sent    time.Time
}

type listing struct {
	players []world.Presence
	heard   time.Time
}

func (n *Node) newUniverse() *world.Universe {
	n.roster.own, n.roster.others = map[*Session]world.Presence{}, map[string]listing{}
	var worlds []*world.World
	for _, w := range n.config.Worlds {
		worlds = append(worlds, w.World)
	}
	return engine.NewUniverse(worlds, n.roster.players)
}

func (r *roster) note(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.own[s], r.changed = world.Presence{UUID: s.Ref, Username: s.Username, World: s.Region().World}, true
}

func (r *roster) forget(s *Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.own, s)
	r.changed = true
}

func (r *roster) players() []world.Presence {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.own))
	maps.DeleteFunc(r.others, func(_ string, l listing) bool { return time.Since(l.heard) > rosterLife })
	for _, l := range r.others {
		all = append(all, l.players...)
	}
	r.mu.Unlock()
	slices.SortFunc(all, func(a, b world.Presence) int {
		return cmp.Or(cmp.Compare(a.Username, b.Username), a.UUID.Compare(b.UUID))
	})
	return slices.CompactFunc(all, func(a, b world.Presence) bool { return a.UUID == b.UUID })
}

// due returns the node's own list, encoded, if it is time to send it.
func (r *roster) due() (payload wire.Writer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.changed && (len(r.own) == 0 || time.Since(r.sent) < rosterEvery) {
		return nil
	}
	r.changed, r.sent = false, time.Now()
	payload.Count(len(r.own))
	for _, player := range r.own {
		payload.Ref(player.UUID)
		payload.Text(player.Username)
		payload.Text(player.World)
	}
	return payload
}

func (n *Node) shareRoster() {
	payload := n.roster.due()
	for _, member := range n.members.View().Members {
		if payload != nil && member.ID != n.id {
			n.mesh.Send(member.Address, rosterListener, payload)
		}
	}
}

func (r *roster) receive(from string, payload []byte) {
	body := wire.Reader{Rest: payload}
	l := listing{heard: time.Now()}
	for count := body.Count(); count > 0 && body.Err == nil; count-- {
		l.players = append(l.players, world.Presence{UUID: body.Ref(), Username: body.Text(), World: body.Text()})
	}
	if body.Err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.others[from] = l
	}
}
