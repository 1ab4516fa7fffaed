package simulator

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Capture exports a running world as actors/export.go does, except that it wakes the sleepers and leaves out the
// offline players. It fails as [wire.Absent] if a region has moved or crashed meanwhile, and should then be repeated.
func (w *World) Capture() (tick int64, lines []wire.Line, _ error) {
	c := w.cluster
	if w.takeHold(shard.HoldOrders, true); w.settle() != nil {
		return 0, nil, c.err
	}
	id, clock := c.Rand.Uint64(), w.clock
	keys := slices.DeleteFunc(slices.Clone(c.keys), func(key region.Key) bool { return key.World != w.name })
	pages := make([]wire.Page, len(keys))
	var err error
	for i := 0; i < len(keys) && err == nil; i++ {
		pages[i], err = c.page(keys[i], func(o *owner, t shard.Ticket) { o.Capture(t, id, w.name, clock.Version) })
	}
	w.hold.Release()
	w.store(w.hold.Edit)
	w.hold = nil

	keep := func(line wire.Line) {
		lines = append(lines, wire.Line{Key: bytes.Clone(line.Key), JSON: bytes.Clone(line.JSON)})
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		var record []byte
		for page, pieces := pages[i], 0; err == nil; {
			for _, piece := range page.Pieces {
				record, pieces = append(record, piece.Bytes...), pieces+1
			}
			if !page.More {
				err = shard.ExportLog(c.configOf(c.build, 0), keys[i], wire.CaptureSeq, [][]byte{record}, keep)
				break
			}
			first := pieces
			page, err = c.page(keys[i], func(o *owner, t shard.Ticket) { o.Fetch(t, id, first) })
		}
	}
	return clock.Tick, lines, err
}

func (c *Cluster) page(key region.Key, ask func(*owner, shard.Ticket)) (wire.Page, error) {
	outcome, err := c.await(func(done func(shard.Outcome)) { c.call(key, ask, done) })
	r := wire.Reader{Rest: outcome.Body}
	page := r.Page()
	return page, cmp.Or(err, outcome.Err(), r.Err)
}
