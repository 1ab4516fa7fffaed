package shard

import (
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

// Instant reads the logs that a running cluster had at one instant. Some of its state was then in no region's contents
// but in parcels, and one that was sent may also have been taken. Only the two regions together can tell.
type Instant struct {
	config Config
	// ends has, of each region that has been opened, only its channels and its horizon.
	ends map[region.Key]*outbox
}

// Undelivered is a parcel of the game that had not taken effect.
type Undelivered struct {
	wire.Parcel
	// At is the region that had it, or was about to. Origin is the world that it came from.
	At     region.Key
	Origin string
}

// Opened is what one region held.
type Opened struct {
	// Patch is nil unless the region is of a world in the Universe.
	Patch engine.Patch
	// Players has the binary form of each offline player.
	Players map[ecs.Ref][]byte
	Parcels []Undelivered
}

// NewInstant returns one with no region opened.
func NewInstant(config Config) *Instant { return &Instant{config, map[region.Key]*outbox{}} }

// Open reads a log whose last commit is seq. A region that was not stored has 0.
func (in *Instant) Open(key region.Key, seq uint64, records [][]byte) (_ *Opened, err error) {
	defer func() {
		if cause := recover(); cause != nil { // A codec's upgrade is game code.
			err = fmt.Errorf("region %s: reading it panicked: %v", key, cause)
		}
	}()
	stored, err := fold(key, seq, records)
	if err != nil {
		return nil, err
	}
	if !stored.partial {
		stored.flags |= flagTransient
	}
	o, d := &Opened{Players: map[ecs.Ref][]byte{}}, newDelivery(in.config, Fence{Region: key}, time.Time{})
	patchRow := func(_, _ []byte) error { return nil }
	if key.World != "" && in.config.hosts(key.World) {
		o.Patch = newMapRegion(d).patch
		o.Patch.SetTick(stored.tick)
		patchRow = func(key, value []byte) error { return o.Patch.Restore(key, value, stored.transient()) }
	}
	if err := d.restore(stored, patchRow, o.keepPlayer); err != nil {
		return nil, err
	}
	d.eachWaiting(func(p *queued) { o.keepParcel(p, key) })
	in.ends[key] = &outbox{channels: d.outbox.channels, horizon: d.outbox.horizon}
	return o, nil
}

func (o *Opened) keepPlayer(key, value []byte) error {
	name, row := wire.Reader{Rest: key}, wire.Reader{Rest: value}
	if name.Byte() == rowPlayer {
		o.Players[name.Ref()] = row.Bytes()
	}
	return cmp.Or(name.Err, row.Err)
}

func (o *Opened) keepParcel(p *queued, at region.Key) {
	switch player, joining := p.joining(); {
	case joining:
		o.Parcels = append(o.Parcels, Undelivered{player, player.To, p.origin})
	case p.Kind == wire.Handover:
		for r := (wire.Reader{Rest: p.Body}); len(r.Rest) > 0; {
			key, _, value := r.Bytes(), r.Bool(), r.Bytes()
			_ = o.keepPlayer(key, value) // The record that had the parcel has a checksum.
		}
	case p.ofGame():
		o.Parcels = append(o.Parcels, Undelivered{p.Parcel, at, p.origin})
	}
}

// Receivers returns the regions, not opened yet, that an opened one was waiting to hear from.
func (in *Instant) Receivers() (keys []region.Key) {
	for _, sender := range in.ends {
		for peer, c := range sender.channels {
			if len(c.unacked) > 0 && in.ends[peer] == nil {
				keys = append(keys, peer)
			}
		}
	}
	slices.SortFunc(keys, region.Key.Compare)
	return slices.Compact(keys)
}

// InTransit returns what had been sent from one opened region to another, and not taken. It has no Patch.
func (in *Instant) InTransit() *Opened {
	o := &Opened{Players: map[ecs.Ref][]byte{}}
	for _, from := range slices.SortedFunc(maps.Keys(in.ends), region.Key.Compare) {
		for _, c := range sortByPeer(slices.Collect(maps.Values(in.ends[from].channels))) {
			if receiver := in.ends[c.peer]; receiver != nil {
				taken, _ := receiver.place(cmp.Or(receiver.channels[from], &channel{}), c.stream)
				for _, p := range c.unacked[min(max(taken, c.acked)-c.acked, uint64(len(c.unacked))):] {
					o.keepParcel(p, c.peer)
				}
			}
		}
	}
	return o
}
