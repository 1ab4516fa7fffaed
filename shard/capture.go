package shard

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// This file is a region's part in an export. While the world is held, each region only copies its contents, in their
// binary form. The copies are fetched, and made into lines, once the world runs again.

const (
	// capturePage is the most bytes of a capture in one reply, unless a single piece has more. The first reply is sent
	// while the world is held, and so has only up to firstPage.
	capturePage, firstPage = 1 << 20, 4 << 10
	// captureLife is how long a capture is kept after it was last asked for.
	captureLife = time.Minute
)

// capture is the pieces of a region's contents at one moment, in memory alone.
type capture struct {
	pieces []wire.Piece
	used   time.Time
}

// Capture copies the region's part of an export, and replies with the first [wire.Page] of that. A world's region must
// be settled under the clock whose version is given. It refuses as [wire.Absent] if it may since have lost changes.
// One of the cluster's homes copies its players, and the mail that waits for them from the world that is given, and
// replies as to [Region.List].
func (r *Region) Capture(ticket Ticket, id uint64, world string, clock uint64) {
	switch role := r.role.(type) {
	case *home:
		role.replyListing(ticket, func() ([]byte, error) { return r.d.keepCapture(id, role.capture(world)), nil })
	case *mapRegion:
		if status := r.Status(); status.Clock > clock || role.recoveredUnder == clock {
			r.d.replyAtOnce(ticket, nil, wire.Refuse(wire.Absent, "region %s has not stood still", r.d.key))
		} else if !status.Settled || status.Clock < clock {
			r.d.saver.turnAway(ticket, "the region has not come to rest")
		} else {
			r.d.replyAtOnce(ticket, r.d.keepCapture(id, role.capture()), nil)
		}
	default:
		r.d.saver.turnAway(ticket, wrongNode)
	}
}

// Fetch replies with the page of a capture that begins with a piece. After the last, or a change of owner, the capture
// is [wire.Absent].
func (r *Region) Fetch(ticket Ticket, id uint64, first int) {
	if c := r.d.captures[id]; c == nil || first < 0 || first >= len(c.pieces) {
		r.d.replyAtOnce(ticket, nil, wire.Refuse(wire.Absent, "region %s has moved during the export", r.d.key))
	} else {
		r.d.replyAtOnce(ticket, r.d.pageOf(id, first, max(capturePage, len(c.pieces[first].Bytes))), nil)
	}
}

func (d *delivery) replyAtOnce(ticket Ticket, body []byte, err error) {
	d.ready.Replies = append(d.ready.Replies, Reply{ticket, NewOutcome(d.key, body, err)})
}

// keepCapture returns the first page of a capture, and keeps it if there are more.
func (d *delivery) keepCapture(id uint64, pieces []wire.Piece) []byte {
	if d.captures == nil {
		d.captures = map[uint64]*capture{}
	}
	d.captures[id] = &capture{pieces: pieces}
	return d.pageOf(id, 0, firstPage)
}

func (d *delivery) pageOf(id uint64, first, room int) []byte {
	c, end := d.captures[id], first
	for ; end < len(c.pieces) && len(c.pieces[end].Bytes) <= room; end++ {
		room -= len(c.pieces[end].Bytes)
	}
	if c.used = d.now; end == len(c.pieces) {
		delete(d.captures, id)
	}
	var w wire.Writer
	w.Page(wire.Page{Pieces: c.pieces[first:end], More: end < len(c.pieces)})
	return w
}

func (d *delivery) forgetCaptures() {
	maps.DeleteFunc(d.captures, func(_ uint64, c *capture) bool { return d.now.Sub(c.used) > captureLife })
}

// capture returns a snapshot of the patch and of the parcels that wait, as a record that is never committed.
func (m *mapRegion) capture() (pieces []wire.Piece) {
	d := m.d
	all := rows{data: make(wire.Writer, 0, d.saver.log.snapshot+d.saver.log.snapshot/16)}
	m.patch.Save(true, func(row wire.Row) { all.set(row.Key, row.Value) })
	d.saver.wantSnapshot = true // The patch now counts its changes from here, and storage lacks those before.
	d.eachWaiting(func(p *queued) { all.put(waitingKey(p.serial), p.encode) })
	header := recordHeader{flags: flagSnapshot | flagTransient, seq: wire.CaptureSeq, tick: d.clock.last}
	for part := range slices.Chunk(encodeRecord(d.key, header, all.data), capturePage) {
		pieces = append(pieces, wire.Piece{Kind: wire.RecordPiece, Bytes: part})
	}
	return pieces
}

// capture copies no player: their bytes are replaced, and never changed.
func (h *home) capture(origin string) []wire.Piece {
	pieces := make([]wire.Piece, 0, len(h.players.holders)+1)
	pieces = append(pieces, wire.Piece{Kind: wire.LinesPiece, Bytes: h.mailFrom(origin)})
	for _, holder := range h.players.holders {
		pieces = append(pieces, wire.Piece{Kind: wire.PlayerPiece, Bytes: holder})
	}
	h.players.joining(func(document []byte) {
		pieces = append(pieces, wire.Piece{Kind: wire.DocumentPiece, Bytes: document})
	})
	return pieces
}

// ExportLog visits the lines that a region of a hosted world gives to an export, from a log whose last commit is seq.
// A line's bytes are good only during the call.
func ExportLog(config Config, key region.Key, seq uint64, records [][]byte, visit func(wire.Line)) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // A codec's upgrade is game code.
			err = fmt.Errorf("region %s: exporting it panicked: %v", key, cause)
		}
	}()
	stored, err := fold(key, seq, records)
	if err != nil {
		return err
	}
	m := newMapRegion(newDelivery(config, Fence{Region: key}, time.Time{}))
	restoreRow := func(key, value []byte) error { return m.patch.Restore(key, value, stored.transient()) }
	if err := m.d.restore(stored, restoreRow, nil); err != nil {
		return err
	}
	m.setTick(stored.tick)
	m.export(visit)
	return nil
}

// export visits the lines of the patch, and of the parcels that wait.
func (m *mapRegion) export(visit func(wire.Line)) {
	m.patch.Export(visit)
	m.d.eachWaiting(func(p *queued) {
		parcel, joining := p.joining()
		if !joining {
			parcel = p.Parcel
		}
		if !joining && !p.ofGame() {
			return
		}
		if line := engine.ExportParcel(m.world, parcel); line.JSON != nil { // An export does not keep every parcel.
			visit(line)
		}
	})
}
