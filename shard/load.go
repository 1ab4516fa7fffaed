package shard

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// Load rebuilds a region that has just been taken from its log, whose last commit is seq. An error means that the log
// is damaged, from a newer build, or more than the game's codecs can read, and must be left as it is.
func Load(config Config, fence Fence, seq uint64, records [][]byte, now time.Time, clock Clock) (_ *Region, err error) {
	defer func() {
		if cause := recover(); cause != nil { // A codec's upgrade is game code.
			err = fmt.Errorf("region %s: loading it panicked: %v", fence.Region, cause)
		}
	}()
	stored, err := fold(fence.Region, seq, records)
	if err != nil {
		return nil, err
	}
	r := newRegion(config, fence.Region, now)
	r.fence, r.seq, r.clock = fence, seq, clock.At(r.date())
	r.snapshotSize, r.logSize, r.records = stored.snapshotSize, stored.logSize, len(records)
	// Regions that start together should not all save together.
	r.saveAt = now.Add(saveEvery)
	r.motionAt = now.Add(time.Duration(xxh3.HashString(r.key.String()) % uint64(motionEvery)))
	restore := r.restore
	if !r.hosts(r.key) {
		restore = r.restoreDormant
	}
	if err := restore(stored); err != nil {
		return nil, err
	}
	if r.patch == nil {
		return r, nil
	}

	// No tick is made up for that passed while the region had no owner, short of a brief handover.
	tick, due := stored.tick, r.clock.Due(r.date())
	if seq == 0 || due-tick > maxLag {
		tick = max(tick, due)
	}
	r.setTick(tick)
	r.patch.SetPaused(r.clock.Paused)
	// The rows are not wanted. Saving sets aside what this build finds invalid, and is what changes are measured from.
	r.patch.Save(false, func(row wire.Row) {
		if row.Meta != nil {
			r.metaSums[row.Entity.Ref] = xxh3.Hash(row.Meta)
		}
	})
	r.changed = true
	if engine.Looks(r.world) && !r.key.ID.IsHome() && seq > 0 {
		// The neighbours have these already, unless the last owner crashed or this is the first. Sending them all the
		// same would wake every sleeping region in turn.
		r.patch.Ghosts()
		if idle, _ := r.patch.Idle(); !idle || stored.flags&flagTransient == 0 {
			r.greet()
		}
	}
	return r, nil
}

// restore fills an empty region from its rows. Their keys sort channels before outboxes, and posts in order.
func (r *Region) restore(stored *image) error {
	clean := stored.flags&flagTransient != 0
	for _, key := range slices.Sorted(maps.Keys(stored.rows)) {
		var err error
		if value := stored.rows[key]; ofPatch(key) && r.patch != nil {
			err = r.patch.Restore([]byte(key), value, clean)
		} else {
			err = r.restoreRow([]byte(key), bytes.Clone(value), clean)
		}
		if err != nil {
			return fmt.Errorf("region %s: stored row %q: %w", r.key, key, err)
		}
	}
	for _, c := range r.busy {
		if c.last() != c.durable {
			return fmt.Errorf("region %s: its stored outbox for %s ends at %d, not %d",
				r.key, c.peer, c.last(), c.durable)
		}
	}
	return nil
}

func (r *Region) restoreRow(key, value []byte, clean bool) error {
	name, row := wire.Reader{Rest: key[1:]}, wire.Reader{Rest: value}
	switch key[0] {
	case rowChannel:
		c := r.channel(name.Key())
		c.acked, c.durable, c.cursor = row.Uint(), row.Uint(), row.Uint()
		c.sent, c.kept = c.acked, c.cursor
	case rowOutbox:
		c, p := r.channel(name.Key()), decodePost(&row)
		if len(name.Rest) == 8 && binary.BigEndian.Uint64(name.Rest) == c.last()+1 {
			p.Recovered, p.since = p.Recovered || !clean, r.now
			c.unacked, r.backlog = append(c.unacked, p), r.backlog+p.size()
			r.restoreTrails(p, c.peer)
		}
	case rowWaiting:
		if len(name.Rest) != 8 {
			return wire.ErrMalformed
		}
		p := decodePost(&row)
		r.nextSerial = binary.BigEndian.Uint64(name.Rest) - 1
		r.admit(p)
		p.Recovered, p.saved = p.Recovered || !clean, true
	case rowLedger:
		r.ledger[OrderKey(name.Ref())] = decodeEntry(&row)
	case rowPlayer:
		r.vault[name.Ref()] = decodeOffline(&row)
	case rowFigures:
	default:
		return errors.New("this build has no such kind of row")
	}
	if name.Err != nil {
		return name.Err
	}
	return row.Err
}

func (r *Region) restoreTrails(p *post, to region.Key) {
	for _, id := range p.Carries {
		r.trails[id.Ref] = trail{networkID: id.NetworkID, carrier: p, to: to}
	}
}
