package shard

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/worldmesh/worldmesh/internal/wire"
)

var errUnknownRow = errors.New("this build has no such kind of row")

// restore fills an empty delivery from its stored rows, and gives the rest to the role. The keys sort channels before
// their parcels, and parcels in order.
func (d *delivery) restore(stored *image, restoreRole func(key, value []byte) error) error {
	for _, key := range slices.Sorted(maps.Keys(stored.rows)) {
		var err error
		switch value := stored.rows[key]; key[0] {
		case rowChannel, rowOutbox, rowWaiting:
			err = d.restoreRow([]byte(key), bytes.Clone(value), !stored.transient())
		case rowFigures:
		default:
			err = restoreRole([]byte(key), value)
		}
		if err != nil {
			return fmt.Errorf("region %s: stored row %q: %w", d.key, key, err)
		}
	}
	for _, c := range d.outbox.busy {
		if c.last() != c.durable {
			return fmt.Errorf("region %s: its stored outbox for %s ends at %d, not %d",
				d.key, c.peer, c.last(), c.durable)
		}
	}
	return nil
}

// restoreRow marks parcels as recovered if the last owner crashed, so that their transient data is dropped.
func (d *delivery) restoreRow(key, value []byte, crashed bool) error {
	name, row := wire.Reader{Rest: key[1:]}, wire.Reader{Rest: value}
	switch key[0] {
	case rowChannel:
		c := d.outbox.channel(name.Key())
		c.acked, c.durable, c.cursor = row.Uint(), row.Uint(), row.Uint()
		c.sent, c.savedCursor = c.acked, c.cursor
	case rowOutbox:
		c, p := d.outbox.channel(name.Key()), decodeQueued(&row)
		if len(name.Rest) == 8 && binary.BigEndian.Uint64(name.Rest) == c.last()+1 {
			p.Recovered, p.since = p.Recovered || crashed, d.now
			c.unacked, d.outbox.size = append(c.unacked, p), d.outbox.size+p.size()
			d.forwarding.carry(p, c.peer)
		}
	case rowWaiting:
		if len(name.Rest) != 8 {
			return wire.ErrMalformed
		}
		p := decodeQueued(&row)
		d.inbox.lastSerial = binary.BigEndian.Uint64(name.Rest) - 1
		d.enqueue(p)
		p.Recovered, p.saved = p.Recovered || crashed, true
	}
	return cmp.Or(name.Err, row.Err)
}
