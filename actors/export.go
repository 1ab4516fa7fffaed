package actors

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/internal/wire/verbatim"
	"github.com/worldmesh/worldmesh/shard"
)

// An export holds its world only for the second of four steps:
//
//  1. The logs of the sleeping regions are copied to this node's temporary disk.
//  2. Each region that is awake captures its contents in its own memory. Sleepers that have changed are copied again.
//  3. The captures are fetched.
//  4. All of that is made into lines, which are sorted.

const (
	// exportAttempts is how often a world is held for one export, if its regions keep moving or recovering.
	exportAttempts = 5
	// captureCalls is how many regions are asked to capture at once, and fetchCalls how many for what they captured.
	captureCalls, fetchCalls = 256, 8
)

// Export returns a consistent cut of a world and the offline players, as a tick and the lines of an export.
// A running world is paused for a moment, and writes to it wait. [Node.OpenExport] does the same in bounded memory.
func (n *Node) Export(ctx context.Context, world string) (tick int64, lines []wire.Line, err error) {
	sorted, err := n.OpenExport(ctx, world)
	if err != nil {
		return 0, nil, err
	}
	defer sorted.Close()
	for line := range sorted.Lines() {
		lines = append(lines, wire.Line{Key: bytes.Clone(line.Key), JSON: bytes.Clone(line.JSON)})
	}
	return sorted.Tick(), lines, sorted.Err()
}

// OpenExport is [Node.Export] with the lines on this node's temporary disk. The caller closes the result.
func (n *Node) OpenExport(ctx context.Context, world string) (*export.Sorter, error) {
	w, err := n.worlds.find(world)
	if err != nil {
		return nil, err
	}
	if err := within(ctx, n.placement.awaitEvictions); err != nil {
		return nil, err
	}
	e := &exporter{hostedWorld: w, logs: map[region.Key]copiedLog{}}
	defer e.disk.Close()
	for attempt := 1; ; attempt++ {
		if err = e.cut(ctx); err == nil {
			return e.sort(ctx)
		} else if !refusedAs(err, wire.Absent) {
			return nil, err
		} else if attempt == exportAttempts {
			return nil, wire.Refuse(wire.Unavailable, "%v", err)
		}
	}
}

// exporter is one export of a world.
type exporter struct {
	*hostedWorld
	id      uint64
	tick    int64
	listing catalog.Listing

	mu   sync.Mutex
	disk spill.File
	// logs holds the sleepers that have been copied. One that has since been captured does not count.
	logs     map[region.Key]copiedLog
	captures map[region.Key]*fetched
}

// extent is some bytes on an exporter's disk.
type extent struct{ offset, size int64 }

type copiedLog struct {
	// The log is current for as long as the catalog has the region asleep under this epoch and generation.
	epoch, generation, seq uint64
	records                []extent
}

// fetched is as much of a region's capture as has come.
type fetched struct {
	pages  []extent
	pieces int
	more   bool
}

// cut takes the first three steps. It fails as [wire.Absent] if they should be taken again.
func (e *exporter) cut(ctx context.Context) error {
	e.id, e.captures = rand.Uint64(), map[region.Key]*fetched{}
	for range 2 { // The second pass is for those that changed during the first, which may be long.
		if _, err := e.copySleepers(ctx); err != nil {
			return err
		}
	}
	err := within(ctx, func(ctx context.Context) error {
		return e.hold(ctx, true, func(*holder) error { return e.captureAll(ctx) })
	})
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fetchCalls)
	for key, capture := range e.captures {
		group.Go(func() error { return e.fetch(ctx, key, capture) })
	}
	return group.Wait()
}

// copySleepers copies the logs that are not current, and returns the regions among those that proved to be awake.
func (e *exporter) copySleepers(ctx context.Context) (awake []region.Key, _ error) {
	if err := e.listing.Refresh(ctx, e.store.catalog, e.ID()); err != nil {
		return nil, retriable(err)
	}
	var stale []catalog.Entry
	for entry := range e.listing.Sleepers() {
		log, copied := e.logs[entry.Region]
		if !copied || log.epoch != entry.Epoch || log.generation != e.listing.Generation {
			stale = append(stale, entry)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sleeperReads)
	for _, entry := range stale {
		group.Go(func() error {
			log, err := e.store.Read(ctx, entry.Region)
			if errors.Is(err, cluster.ErrDamaged) {
				return wire.Refuse(wire.Failed, "%v", err)
			} else if err != nil {
				return retriable(err)
			}
			e.mu.Lock()
			defer e.mu.Unlock()
			if log.State != shard.Asleep {
				awake = append(awake, entry.Region)
				return nil
			}
			copied := copiedLog{epoch: entry.Epoch, generation: e.listing.Generation, seq: log.Seq}
			copied.records, err = e.spill(nil, log.Records...)
			e.logs[entry.Region] = copied
			return err
		})
	}
	err := group.Wait()
	return awake, err
}

// spill writes some parts to the disk, and appends where they are. It needs the lock.
func (e *exporter) spill(to []extent, parts ...[]byte) ([]extent, error) {
	for _, part := range parts {
		to = append(to, extent{e.disk.Size(), int64(len(part))})
		if _, err := e.disk.Write(part); err != nil {
			return nil, wire.Refuse(wire.Failed, "%v", err)
		}
	}
	return to, nil
}

// captureAll is the step in which the world is at rest. The homes come first, so a player who is logging in is met at
// least once. A region that falls asleep after the list of those that are awake is on that list.
func (e *exporter) captureAll(ctx context.Context) error {
	clock := e.clock.get()
	var body wire.Writer
	body.Fixed(e.id)
	body.Text(e.ID())
	body.Uint(clock.Version)
	capture := func(ctx context.Context, key region.Key) (region.Key, error) {
		outcome := e.peers.callRegion(ctx, methodCapture, key, body)
		return outcome.Region, e.keep(key, new(fetched), outcome)
	}
	if err := allHomes(ctx, capture); err != nil {
		return err
	}
	standings, err := e.store.catalog.Standings(ctx, e.ID(), clock.Tick)
	if err != nil {
		return retriable(err)
	}
	awake, err := e.copySleepers(ctx)
	if err != nil {
		return err
	}
	for _, standing := range standings {
		if standing.State != shard.Asleep {
			awake = append(awake, standing.Fence.Region)
		}
	}
	slices.SortFunc(awake, region.Key.Compare)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(captureCalls)
	for _, key := range slices.Compact(awake) {
		group.Go(func() error { _, err := capture(ctx, key); return err })
	}
	e.tick = clock.Tick
	return group.Wait()
}

// keep adds the page in a region's reply to its capture.
func (e *exporter) keep(key region.Key, capture *fetched, reply shard.Outcome) (err error) {
	r := wire.Reader{Rest: reply.Body}
	page := r.Page()
	if err := cmp.Or(reply.Err(), r.Err); err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if capture.pages == nil {
		e.captures[key] = capture
	}
	capture.pieces, capture.more = capture.pieces+len(page.Pieces), page.More
	capture.pages, err = e.spill(capture.pages, reply.Body)
	return err
}

func (e *exporter) fetch(ctx context.Context, key region.Key, capture *fetched) (err error) {
	for capture.more && err == nil {
		var body wire.Writer
		body.Fixed(e.id)
		body.Count(capture.pieces)
		err = within(ctx, func(ctx context.Context) error {
			return e.keep(key, capture, e.peers.callRegion(ctx, methodFetch, key, body))
		})
	}
	return err
}

// sort makes lines of all that is on the disk, one region at a time on each core.
func (e *exporter) sort(ctx context.Context) (*export.Sorter, error) {
	lines := export.NewSorter(e.World, e.tick)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	start := func(add func() error) {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return add()
		})
	}
	for entry := range e.listing.Sleepers() {
		if key := entry.Region; e.captures[key] == nil {
			start(func() error { return e.addLog(lines, key, e.logs[key]) })
		}
	}
	for key, capture := range e.captures {
		start(func() error { return e.addCapture(lines, key, capture) })
	}
	if err := cmp.Or(group.Wait(), lines.Err()); err != nil {
		lines.Close()
		return nil, err
	}
	return lines, nil
}

func (e *exporter) read(at extent) ([]byte, error) {
	data := make([]byte, at.size)
	_, err := e.disk.ReadAt(data, at.offset)
	return data, err
}

func (e *exporter) addLog(lines *export.Sorter, key region.Key, log copiedLog) (err error) {
	records := make([][]byte, len(log.records))
	for i, at := range log.records {
		if records[i], err = e.read(at); err != nil {
			return err
		}
	}
	return shard.ExportLog(e.shard, key, log.seq, records, lines.Add)
}

func (e *exporter) addCapture(lines *export.Sorter, key region.Key, capture *fetched) error {
	var record []byte
	for _, at := range capture.pages {
		data, err := e.read(at)
		if err != nil {
			return err
		}
		for _, piece := range (&wire.Reader{Rest: data}).Page().Pieces {
			if piece.Kind == wire.RecordPiece {
				record = append(record, piece.Bytes...)
			} else if err := e.addOffline(lines, piece); err != nil {
				return err
			}
		}
	}
	if record == nil {
		return nil
	}
	return shard.ExportLog(e.shard, key, wire.CaptureSeq, [][]byte{record}, lines.Add)
}

// addOffline adds a piece from one of the cluster's homes.
func (e *exporter) addOffline(lines *export.Sorter, piece wire.Piece) error {
	switch components := e.Game().Components(); piece.Kind {
	case wire.DocumentPiece:
		lines.AddOffline(export.PlayerLine(piece.Bytes))
	case wire.PlayerPiece:
		player, err := components.DecodeBinary(piece.Bytes, false)
		if err != nil {
			return err
		}
		lines.AddOffline(export.PlayerLine(verbatim.Player(components, player)))
	default:
		mail, err := shard.DecodeLines(piece.Bytes)
		for _, line := range mail {
			lines.AddOffline(line)
		}
		return err
	}
	return nil
}
