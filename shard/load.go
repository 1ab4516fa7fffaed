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

// restore fills an empty delivery from its stored rows, and passes on those of a patch and of a home. A role gives nil
// for those that it cannot have. The keys sort channels before their parcels, and parcels in order.
func (d *delivery) restore(stored *image, patchRow, homeRow func(key, value []byte) error) error {
	d.saver.stamps.hear(stored.stamp)
	d.outbox.horizon = max(d.outbox.horizon, stored.horizon)
	for _, key := range slices.Sorted(maps.Keys(stored.rows)) {
		var err error
		switch kind, value := key[0], stored.rows[key]; {
		case kind == rowChannel || kind == rowOutbox || kind == rowWaiting:
			err = d.restoreRow([]byte(key), bytes.Clone(value), !stored.transient())
		case kind >= firstPatchRow && patchRow != nil:
			err = patchRow([]byte(key), value)
		case kind == rowImport && !d.config.Closed:
			err = d.imported.restore(&wire.Reader{Rest: value})
		case kind != rowFigures && kind != rowImport:
			err = d.restoreOwnRow([]byte(key), bytes.Clone(value), homeRow)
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

// restoreOwnRow restores a row that one home may hand to another.
func (d *delivery) restoreOwnRow(key, value []byte, homeRow func(key, value []byte) error) error {
	switch {
	case len(key) == 0:
		return wire.ErrMalformed
	case key[0] == rowRequest:
		name, row := wire.Reader{Rest: key[1:]}, wire.Reader{Rest: value}
		d.requests.byKey[OrderKey(name.Ref())] = decodeRequest(&row)
		return cmp.Or(name.Err, row.Err)
	case (key[0] == rowPlayer || key[0] == rowShare) && homeRow != nil:
		return homeRow(key, value)
	}
	return errors.New("this build has no such kind of row")
}

// restoreRow marks parcels as recovered if the last owner crashed, so that their transient data is dropped.
func (d *delivery) restoreRow(key, value []byte, crashed bool) error {
	name, row := wire.Reader{Rest: key[1:]}, wire.Reader{Rest: value}
	switch key[0] {
	case rowChannel:
		c := d.outbox.channel(name.Key())
		c.restore(&row, d.now)
		d.saver.stamps.hear(max(c.stream, c.taken.stream))
	case rowOutbox:
		c, p := d.outbox.channel(name.Key()), decodeQueued(&row)
		if len(name.Rest) == 8 && binary.BigEndian.Uint64(name.Rest) == c.last()+1 && c.last() < c.durable {
			p.Recovered, p.since = p.Recovered || crashed, d.now
			d.outbox.push(c, p)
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
