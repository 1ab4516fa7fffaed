package shard

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// RecordVersion is the oldest version of the records in a region's log. This build reads it and every later one up to
// its own, which "worldmesh version" prints.
const RecordVersion = 1

// A record is the version, a [recordHeader], any number of rows, and an XXH3 checksum of all that and of the region's
// key. A row is a key and either a value or a mark that it is gone. One log may hold records of several versions.

const (
	flagSnapshot  = 1 << iota // the record holds every row
	flagTransient             // its rows hold transient data, which is current only while it is the last record
	flagAsleep                // it puts the region to sleep, and the header ends with the tick at which to wake
	flagRetired               // it retires the region
	flagExported              // its rows hold transient data for an export, which a new owner drops
)

// The first byte of a row's key says what the row is.
const (
	rowChannel = 'C' // by peer: the last number acknowledged, the last sent, the last taken, and the two streams
	rowFigures = 'F' // a sleeping region's part of the world's figures
	rowShare   = 'H' // in a home that has split, or was split off: the Of of its share
	rowImport  = 'I' // how far the region has come in an import
	rowRequest = 'L' // by order key: what the order was, and its outcome
	rowOutbox  = 'O' // by peer and number: a parcel. Only those that a channel row has as unacknowledged count
	rowPlayer  = 'P' // by UUID: an offline player
	rowWaiting = 'W' // by serial: a parcel in the inbox

	firstPatchRow = 'a' // This and all later kinds belong to the patch.
)

func channelKey(peer region.Key) wire.Writer {
	key := wire.Writer{rowChannel}
	key.Key(peer)
	return key
}

// outboxKey and waitingKey sort by number.
func outboxKey(peer region.Key, number uint64) []byte {
	key := channelKey(peer)
	key[0] = rowOutbox
	return binary.BigEndian.AppendUint64(key, number)
}

func waitingKey(serial uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{rowWaiting}, serial)
}

func requestKey(key OrderKey) []byte { return append([]byte{rowRequest}, key[:]...) }
func playerKey(ref ecs.Ref) []byte   { return append([]byte{rowPlayer}, ref[:]...) }

// rows is a list of rows, encoded.
type rows struct {
	data, scratch wire.Writer
}

func (w *rows) set(key, value []byte) {
	w.data.Bytes(key)
	w.data.Bool(value != nil)
	if value != nil {
		w.data.Bytes(value)
	}
}

func (w *rows) drop(key []byte) { w.set(key, nil) }

func (w *rows) put(key []byte, encode func(*wire.Writer)) {
	w.scratch = w.scratch[:0]
	encode(&w.scratch)
	w.set(key, w.scratch)
}

type recordHeader struct {
	flags byte
	seq   uint64
	tick  int64
	// These are 0 in a record of version 1, which lacks them.
	stamp, incarnation, timeline, horizon uint64
	wakeAt                                int64
}

// Header is what a record says of its commit. A record of version 1 has only Seq, Tick and Snapshot.
type Header struct {
	Seq, Stamp, Incarnation, Timeline uint64
	Tick                              int64
	Snapshot                          bool
	// State is what the region is if this is its last commit and it has no owner: Released, Asleep or Retired.
	State  State
	WakeAt int64
}

// ReadHeader checks one record of a region's log, and returns its header.
func ReadHeader(key region.Key, record []byte) (Header, error) {
	h, _, err := openRecord(key, record)
	if err != nil {
		return Header{}, fmt.Errorf("region %s: a record %w", key, err)
	}
	return Header{h.seq, h.stamp, h.incarnation, h.timeline, h.tick, h.flags&flagSnapshot != 0, h.state(), h.wakeAt}, nil
}

func (h *recordHeader) state() State {
	switch {
	case h.flags&flagRetired != 0:
		return Retired
	case h.flags&flagAsleep != 0:
		return Asleep
	}
	return Released
}

func checksum(key region.Key, body []byte) uint64 {
	return xxh3.HashSeed(body, xxh3.HashString(key.String()))
}

func encodeRecord(key region.Key, header recordHeader, rows []byte) []byte {
	w := append(make(wire.Writer, 0, len(rows)+64), wire.RecordVersion, header.flags)
	w.Uint(header.seq)
	w.Int(header.tick)
	for _, n := range [...]uint64{header.stamp, header.incarnation, header.timeline, header.horizon} {
		w.Uint(n)
	}
	if header.flags&flagAsleep != 0 {
		w.Int(header.wakeAt)
	}
	w = append(w, rows...)
	w.Fixed(checksum(key, w))
	return w
}

// image is a region's log, folded: the last value of every row.
type image struct {
	recordHeader
	rows map[string][]byte
	size logSize
	// partial is set if some record since the snapshot left transient data out.
	partial bool
}

// transient reports whether the rows' transient data is current, as it is after a handover or a sleep.
func (m *image) transient() bool { return m.flags&flagTransient != 0 }

// logSize measures a log: the bytes in its snapshot and in the records after that, and the number of those records.
type logSize struct{ snapshot, changes, records int }

func (s *logSize) add(record []byte, snapshot bool) {
	if s.changes, s.records = s.changes+len(record), s.records+1; snapshot {
		*s = logSize{snapshot: len(record)}
	}
}

// fold reads a log whose last commit is seq. Its rows are parts of the records.
func fold(key region.Key, seq uint64, records [][]byte) (*image, error) {
	m := &image{rows: map[string][]byte{}}
	for i, record := range records {
		if err := m.apply(key, record); err != nil {
			return nil, fmt.Errorf("region %s: stored record %d of %d %w", key, i+1, len(records), err)
		}
	}
	if m.seq != seq {
		return nil, fmt.Errorf("region %s: its stored log ends at commit %d, not %d", key, m.seq, seq)
	}
	return m, nil
}

// openRecord checks a record, and returns its header and its rows. An error reads as a predicate.
func openRecord(key region.Key, record []byte) (recordHeader, wire.Reader, error) {
	if len(record) > 0 && record[0] > wire.RecordVersion {
		return recordHeader{}, wire.Reader{}, fmt.Errorf(
			"is damaged or from a newer build: it has format version %d, and this build reads up to %d",
			record[0], wire.RecordVersion)
	}
	end := len(record) - 8
	if end < 1 || binary.LittleEndian.Uint64(record[end:]) != checksum(key, record[:end]) {
		return recordHeader{}, wire.Reader{}, errors.New("is damaged: its checksum does not match")
	}
	r := wire.Reader{Rest: record[1:end]}
	header := recordHeader{flags: r.Byte(), seq: r.Uint(), tick: r.Int()}
	if record[0] > 1 {
		header.stamp, header.incarnation, header.timeline, header.horizon = r.Uint(), r.Uint(), r.Uint(), r.Uint()
	}
	if header.flags&flagAsleep != 0 {
		header.wakeAt = r.Int()
	}
	if r.Err != nil {
		return header, r, fmt.Errorf("is damaged: %w", wire.ErrMalformed)
	}
	return header, r, nil
}

func (m *image) apply(key region.Key, record []byte) error {
	header, r, err := openRecord(key, record)
	switch {
	case err != nil:
		return err
	case header.flags&flagSnapshot != 0:
		clear(m.rows)
		m.partial = false
	case header.seq != m.seq+1:
		return fmt.Errorf("is commit %d, where %d should be", header.seq, m.seq+1)
	}
	m.partial = m.partial || header.flags&(flagTransient|flagExported) == 0
	m.size.add(record, header.flags&flagSnapshot != 0)
	for m.recordHeader = header; len(r.Rest) > 0; {
		if name := r.Text(); r.Bool() {
			m.rows[name] = r.Bytes()
		} else {
			delete(m.rows, name)
		}
	}
	if _, unnamed := m.rows[""]; unnamed || r.Err != nil {
		return fmt.Errorf("is damaged: %w", wire.ErrMalformed)
	}
	return nil
}
