package past

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/spill"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/catalog"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// ErrLost reports that storage no longer has all of the instant. Mark another.
var ErrLost = errors.New("storage changed while it was read")

const (
	// A region that is awake, or sleeps with more than fewEntities, may have a long log. Only longReaders of those are
	// read at once.
	fewEntities = 256
	longReaders = 4
)

// Live exports a world that runs, with no pause and no archive. The commits up to any one stamp are a state that a
// crash could have left, so it takes three steps:
//
//  1. [Live.Mark] has each awake region store all that it holds, and picks a stamp above every commit so far.
//  2. [Live.Copy] copies each log, as far as that stamp, to the temporary disk.
//  3. [Live.Export] makes lines of the copies, one region at a time.
//
// Regions should keep their logs during the first two: see [shard.Config.Exports]. Where one has not, Copy finds out.
type Live struct {
	World   *world.World
	Catalog catalog.Catalog
	Read    func(context.Context, region.Key) (cluster.Stored, error)
	// SaveAll has a region hear a stamp and carry out [shard.Region.SaveAll], and returns its stamp after that.
	SaveAll func(_ context.Context, _ region.Key, above uint64) (uint64, error)
	// Savers is how many regions save at once, and Readers how many short logs are read.
	Savers, Readers int

	stamp, generation uint64
	// logs has every region of the world, and every home of the cluster, that has been listed since the mark.
	logs map[region.Key]*copiedLog

	// mu guards the rest while logs are read.
	mu   sync.Mutex
	tick int64
	disk spill.File
}

// copiedLog is what a region had stored at the instant, as far as is known.
type copiedLog struct {
	// seq is that of the last of the records, which are on the disk.
	seq     uint64
	records []extent
	// existed is set if the region may have had a commit at the instant.
	existed bool
	// final is set once the log is known to go on beyond the instant.
	final bool
	// asleep is set if the catalog had the region asleep, under epoch, before the log was last read.
	asleep bool
	epoch  uint64
}

type extent struct{ offset, size int64 }

// Mark picks the instant, and asks for the world's tick just then. Store the world's record next: that gives it a later
// stamp, and so shows that the instant came before any pause or import that the record does not have.
func (l *Live) Mark(ctx context.Context, tick func() int64) (err error) {
	l.Close()
	if _, l.generation, err = l.Catalog.Built(ctx); err != nil {
		return err
	}
	fences, _, err := l.Catalog.Awake(ctx)
	if err != nil {
		return err
	}
	var awake, homes []region.Key
	for _, fence := range fences {
		if key := fence.Region; key.World == "" {
			homes = append(homes, key)
		} else if key.World == l.World.ID() {
			awake = append(awake, key)
		}
	}
	saved, err := l.saveAll(ctx, append(awake, homes...), 0)
	if err != nil {
		return err
	}
	entries, err := l.list(ctx)
	if err != nil {
		return err
	}
	for key := range entries {
		l.logs[key].existed = true
	}
	// The catalog's stamp covers the regions that had gone to sleep, and those that the list lacks since they retired.
	stored, err := l.Catalog.Stamp(ctx)
	if err != nil {
		return err
	}
	l.stamp, l.tick = max(saved, stored), tick()
	// Copy ends only once regions stamp their commits later. The world's hear of that from its record.
	if _, err := l.saveAll(ctx, homes, l.stamp); err != nil {
		return err
	}
	return l.Catalog.Raise(ctx, l.generation, l.stamp)
}

// saveAll returns the highest stamp of some regions.
func (l *Live) saveAll(ctx context.Context, keys []region.Key, above uint64) (uint64, error) {
	stamps := make([]uint64, len(keys)+1)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(l.Savers)
	for i, key := range keys {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				stamps[i], err = l.SaveAll(ctx, key, above)
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Max(stamps), err
}

// list returns the catalog's entries for the world and the homes, and adds those that are new to the logs.
func (l *Live) list(ctx context.Context) (map[region.Key]catalog.Entry, error) {
	entries := map[region.Key]catalog.Entry{}
	for _, world := range []string{l.World.ID(), ""} {
		if err := l.Catalog.Each(ctx, world, func(e catalog.Entry) {
			e.Figures = nil
			if entries[e.Region] = e; l.logs[e.Region] == nil {
				l.logs[e.Region] = &copiedLog{}
			}
		}); err != nil {
			return nil, err
		}
	}
	built, generation, err := l.Catalog.Built(ctx)
	if err == nil && (!built || generation != l.generation) {
		err = fmt.Errorf("%w: it restarted", ErrLost)
	}
	return entries, err
}

// Copy reads the logs until a whole pass finds nothing new. A commit with an early stamp can land late, but those that
// it depends on have landed before it, so that last pass would have found them.
func (l *Live) Copy(ctx context.Context) error {
	for {
		entries, err := l.list(ctx)
		if err != nil {
			return err
		}
		var long, short []region.Key
		for _, key := range l.Keys() {
			switch log, e := l.logs[key], entries[key]; {
			case log.final, log.asleep && e.Asleep && log.epoch == e.Epoch:
			case e.Asleep && e.Entities <= fewEntities:
				log.asleep, log.epoch, short = true, e.Epoch, append(short, key)
			default:
				log.asleep, log.epoch, long = e.Asleep, e.Epoch, append(long, key)
			}
		}
		before := l.disk.Size()
		if err := l.copyLogs(ctx, long, min(longReaders, l.Readers)); err != nil {
			return err
		}
		if err := l.copyLogs(ctx, short, l.Readers); err != nil || l.disk.Size() == before {
			return err
		}
	}
}

func (l *Live) copyLogs(ctx context.Context, keys []region.Key, atOnce int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, key := range keys {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			stored, err := l.Read(ctx, key)
			if errors.Is(err, cluster.ErrDamaged) {
				return wire.Refuse(wire.Failed, "%v", err)
			} else if err != nil {
				return err
			}
			return l.copyLog(key, l.logs[key], stored)
		})
	}
	return group.Wait()
}

// copyLog brings a copy up to date with what storage holds.
func (l *Live) copyLog(key region.Key, log *copiedLog, stored cluster.Stored) error {
	switch fence := stored.Fence; {
	case fence.Generation != l.generation || fence.Timeline > l.stamp:
		return fmt.Errorf("%w: it restarted", ErrLost)
	case stored.State == 0 || stored.State == shard.Retired || fence.Incarnation > l.stamp && log.existed:
		return fmt.Errorf("%w: region %s was deleted", ErrLost, key)
	case fence.Incarnation > l.stamp: // It was made after the instant.
		log.final = true
		return nil
	}
	log.existed = true
	var last shard.Header
	var records [][]byte
	for i, record := range stored.Records {
		header, err := shard.ReadHeader(key, record)
		if err != nil {
			return wire.Refuse(wire.Failed, "%v", err)
		}
		if log.final = header.Stamp > l.stamp; log.final {
			if i == 0 && header.Seq > log.seq+1 {
				return fmt.Errorf("%w: the log of region %s was replaced", ErrLost, key)
			}
			break
		}
		if header.Seq <= log.seq {
			continue
		} else if header.Snapshot {
			log.records, records = nil, nil
		}
		last, records = header, append(records, record)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	log.seq, l.tick = max(log.seq, last.Seq), max(l.tick, last.Tick)
	for _, record := range records {
		log.records = append(log.records, extent{l.disk.Size(), int64(len(record))})
		if _, err := l.disk.Write(record); err != nil {
			return wire.Refuse(wire.Failed, "%v", err)
		}
	}
	return nil
}

// Export returns the world at the instant, with the offline players and all that was on its way there from its own
// regions or from the homes. The caller closes the result.
func (l *Live) Export(ctx context.Context, hosted *world.Universe) (*export.Sorter, error) {
	e := &exporter{
		View: View{Game: l.World.Game(), Hosted: hosted}, world: l.World,
		isOpen: func(id string) (bool, error) { return hosted.World(id) != nil, nil },
	}
	return e.export(ctx, l, l.tick)
}

// Keys returns those of the regions that have been listed, in order.
func (l *Live) Keys() []region.Key { return slices.SortedFunc(maps.Keys(l.logs), region.Key.Compare) }

// Logs yields the copies of some.
func (l *Live) Logs(ctx context.Context, keys []region.Key) iter.Seq2[archive.Log, error] {
	return func(yield func(archive.Log, error) bool) {
		for _, key := range keys {
			copied := cmp.Or(l.logs[key], &copiedLog{})
			log, err := archive.Log{Key: key, Seq: copied.seq}, ctx.Err()
			for _, at := range copied.records {
				record := make([]byte, at.size)
				_, unread := l.disk.ReadAt(record, at.offset)
				log.Records, err = append(log.Records, record), cmp.Or(err, unread)
			}
			if !yield(log, err) {
				return
			}
		}
	}
}

// Close forgets the instant, and frees its disk.
func (l *Live) Close() {
	l.disk.Close()
	l.logs = map[region.Key]*copiedLog{}
}
