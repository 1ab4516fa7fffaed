package session

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

const (
	// A node with players lists them to the others when they change, and every listEvery. A list counts for listLife.
	listEvery = 2 * time.Second
	listLife  = 3 * listEvery
)

// Roster is who is online, as each node has told of its own sessions. It is a hint, and nothing is stored.
type Roster struct {
	own    map[uint64]world.Presence // by the serial of the session
	others map[string]list           // by address
	// changed is set when own differs from what was sent, at sent.
	changed bool
	sent    time.Time
}

type list struct {
	players  []world.Presence
	received time.Time
}

// NewRoster returns a roster of nobody.
func NewRoster() *Roster { return &Roster{own: map[uint64]world.Presence{}, others: map[string]list{}} }

// Update sets the entry of one of the node's own sessions. A zero entry takes it off the list.
func (r *Roster) Update(serial uint64, entry world.Presence) {
	r.changed = r.changed || r.own[serial] != entry
	if r.own[serial] = entry; entry == (world.Presence{}) {
		delete(r.own, serial)
	}
}

// Players returns everybody who is online, once each, by username.
func (r *Roster) Players(now time.Time) []world.Presence {
	all := slices.Collect(maps.Values(r.own))
	maps.DeleteFunc(r.others, func(_ string, l list) bool { return now.Sub(l.received) > listLife })
	for _, l := range r.others {
		all = append(all, l.players...)
	}
	slices.SortFunc(all, func(a, b world.Presence) int {
		return cmp.Or(cmp.Compare(a.Username, b.Username), a.UUID.Compare(b.UUID), cmp.Compare(a.World, b.World))
	})
	return slices.CompactFunc(all, func(a, b world.Presence) bool { return a.UUID == b.UUID })
}

// Due returns the node's own list if it is time to send it to the others, and otherwise nil.
func (r *Roster) Due(now time.Time) (payload wire.Writer) {
	if !r.changed && (len(r.own) == 0 || now.Sub(r.sent) < listEvery) {
		return nil
	}
	r.changed, r.sent = false, now
	payload.Count(len(r.own))
	for _, player := range r.own {
		payload.Ref(player.UUID)
		payload.Text(player.Username)
		payload.Text(player.World)
	}
	return payload
}

// Receive takes another node's list, in place of its last.
func (r *Roster) Receive(from string, payload []byte, now time.Time) {
	body, l := wire.Reader{Rest: payload}, list{received: now}
	for count := body.Count(); count > 0 && body.Err == nil; count-- {
		l.players = append(l.players, world.Presence{UUID: body.Ref(), Username: body.Text(), World: body.Text()})
	}
	if body.Err == nil {
		r.others[from] = l
	}
}
