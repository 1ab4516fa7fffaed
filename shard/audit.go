package shard

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Contents is what one region's log holds, read without taking the region and without its world.
type Contents struct {
	// Residents includes offline players, who have no network id here.
	Residents []wire.Identity
	// Rows holds the patch's rows by key.
	Rows map[string][]byte

	// d holds the region's channels and parcels.
	d *delivery
}

// Inspect reads a log whose last commit is seq.
func Inspect(key region.Key, seq uint64, records [][]byte) (*Contents, error) {
	stored, err := fold(key, seq, records)
	if err != nil {
		return nil, err
	}
	c := &Contents{Rows: map[string][]byte{}, d: newDelivery(Config{}, Fence{Region: key}, time.Time{})}
	c.d.saver.seq, c.d.clock.last = seq, stored.tick
	h := newHome(c.d)
	if err := c.d.restore(stored, c.keepRow, h.restoreRow); err != nil {
		return nil, err
	}
	for _, ref := range sortedRefs(h.players.holders) {
		c.Residents = append(c.Residents, wire.Identity{Ref: ref})
	}
	return c, nil
}

func (c *Contents) keepRow(key, value []byte) error {
	c.Rows[string(key)] = value
	if id, ok := engine.RowIdentity(key, value); ok {
		c.Residents = append(c.Residents, id)
	}
	return nil
}

// Audit is the state of a whole cluster's storage.
type Audit struct {
	// Entities maps every entity to the region that holds it, or whose parcel does.
	Entities map[ecs.Ref]region.Key
	// Pending holds the parcels that have been sent and have not taken effect.
	Pending []wire.Parcel
	// Problems lists what is doubled or dangling.
	Problems []error

	networkIDs map[uint64]ecs.Ref
}

// NewAudit checks the contents of every region, all read while nothing was being committed.
func NewAudit(regions []*Contents) *Audit {
	a := &Audit{Entities: map[ecs.Ref]region.Key{}, networkIDs: map[uint64]ecs.Ref{}}
	outboxes := map[region.Key]*outbox{}
	for _, c := range regions {
		if c.d.saver.seq > 0 {
			outboxes[c.d.key] = &c.d.outbox
		}
	}
	for _, c := range regions {
		key := c.d.key
		a.count(key, c.Residents)
		c.d.eachWaiting(func(p *queued) { a.pending(key, p) })
		for _, end := range sortByPeer(slices.Collect(maps.Values(c.d.outbox.channels))) {
			// A peer with no commit may have retired, and so have forgotten any stream.
			a.channel(key, end, cmp.Or(outboxes[end.peer], &outbox{horizon: maxStamp}))
		}
	}
	return a
}

// channel checks one end of an exchange against the other.
func (a *Audit) channel(from region.Key, c *channel, peer *outbox) {
	other := cmp.Or(peer.channels[from], &channel{})
	sent := other.last()
	if other.stream < c.taken.stream {
		sent = 0
	}
	if other.stream <= c.taken.stream && c.taken.number > sent {
		a.problem("region %s has taken %d parcels from %s, which has sent only %d", from, c.taken.number, c.peer, sent)
	}
	taken, ended := peer.place(other, c.stream)
	if closed := ended && c.spent; c.acked > taken && !closed {
		a.problem("region %s has dropped %d parcels as delivered, but %s has taken only %d",
			from, c.acked, c.peer, taken)
	}
	for i, p := range c.unacked {
		if c.acked+uint64(i) >= taken {
			a.pending(from, p)
		}
	}
}

func (a *Audit) pending(in region.Key, p *queued) {
	parcel := p.Parcel
	parcel.Body = bytes.Clone(parcel.Body)
	a.Pending = append(a.Pending, parcel)
	a.count(in, p.Carries)
}

func (a *Audit) count(in region.Key, entities []wire.Identity) {
	for _, id := range entities {
		if other, seen := a.Entities[id.Ref]; seen {
			a.problem("entity %s is in both %s and %s", id.Ref, other, in)
		} else if other, seen := a.networkIDs[id.NetworkID]; seen && id.NetworkID != 0 {
			a.problem("entities %s and %s share network id %d", other, id.Ref, id.NetworkID)
		}
		a.Entities[id.Ref], a.networkIDs[id.NetworkID] = in, id.Ref
	}
}

func (a *Audit) problem(format string, args ...any) {
	a.Problems = append(a.Problems, fmt.Errorf(format, args...))
}
