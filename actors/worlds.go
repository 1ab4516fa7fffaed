package actors

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// WorldRecordVersion is the version of the record that storage keeps for each world.
const WorldRecordVersion = 1

// clockPoll is how often a node reads a world's clock, in case it was not told of a change.
const clockPoll = 500 * time.Millisecond

// ErrDisagrees reports a world file that cannot be used with what storage holds of that world.
var ErrDisagrees = errors.New("the world file disagrees with the stored world")

// worldRecord is what storage keeps of a world besides its regions.
type worldRecord struct {
	Version int
	// These three decide which region holds what.
	RegionChunks int
	Bounds       *world.Bounds
	Wrap         bool
	// Digest is that of the file which populates the world.
	Digest    string
	Populated bool
	Clock     shard.Clock
}

// servedWorld is a node's knowledge of one world.
type servedWorld struct {
	World
	name string
	news news

	mu    sync.Mutex
	clock shard.Clock
	// heard counts the clocks that were adopted, so that a slow read cannot replace a newer one.
	heard uint64
}

func (w *servedWorld) currentClock() shard.Clock {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.clock
}

// hear adopts a clock that was just stored, unless a later one is known.
func (w *servedWorld) hear(clock shard.Clock) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if clock.Version >= w.clock.Version {
		w.clock, w.heard = clock, w.heard+1
	}
}

func (w *servedWorld) newRecord() worldRecord {
	spec := w.World.World.Spec()
	return worldRecord{
		Version: WorldRecordVersion, RegionChunks: spec.RegionChunks, Bounds: spec.Bounds, Wrap: spec.Wrap,
		Digest: w.Digest, Clock: shard.Clock{Rate: spec.TickRate},
	}
}

// agrees returns an error if the world's file cannot be used with its stored record.
func (w *servedWorld) agrees(stored worldRecord) error {
	var what string
	switch file := w.newRecord(); {
	case stored.RegionChunks != file.RegionChunks:
		what = fmt.Sprintf("RegionChunks is %d in the file and %d in storage", file.RegionChunks, stored.RegionChunks)
	case !reflect.DeepEqual(stored.Bounds, file.Bounds):
		inFile, _ := json.Marshal(file.Bounds)
		inStorage, _ := json.Marshal(stored.Bounds)
		what = fmt.Sprintf("Bounds is %s in the file and %s in storage", inFile, inStorage)
	case stored.Wrap != file.Wrap:
		what = fmt.Sprintf("Wrap is %t in the file and %t in storage", file.Wrap, stored.Wrap)
	case !stored.Populated && stored.Digest != file.Digest:
		what = "another file has populated a part of it"
	default:
		return nil
	}
	return fmt.Errorf("world %q: %w: %s; use the original file, or export the world and import it into empty storage",
		w.name, ErrDisagrees, what)
}

// readRecord returns a world's record and its bytes, or a new record and nil if storage has none.
func (n *Node) readRecord(ctx context.Context, w *servedWorld) (worldRecord, []byte, error) {
	record, data, err := readWorldRecord(ctx, n.config.Storage, w.name)
	if data == nil {
		record = w.newRecord()
	}
	return record, data, err
}

// StoredSpec returns what storage keeps of a world's spec. A record that is missing or damaged is a [wire.Refusal].
func StoredSpec(ctx context.Context, storage cluster.StorageReader, name string) (world.Spec, error) {
	record, data, err := readWorldRecord(ctx, storage, name)
	if err == nil && data == nil {
		err = wire.Refuse(wire.Absent, "world %q has regions in storage, but no record", name)
	}
	return world.Spec{
		Name: name, TickRate: record.Clock.Rate, RegionChunks: record.RegionChunks,
		Bounds: record.Bounds, Wrap: record.Wrap,
	}, err
}

func readWorldRecord(ctx context.Context, storage cluster.StorageReader, name string) (worldRecord, []byte, error) {
	data, err := storage.Get(ctx, "world/"+name)
	if err != nil || data == nil {
		return worldRecord{}, nil, err
	}
	var record worldRecord
	err = json.Unmarshal(data, &record)
	if err != nil || record.Version != WorldRecordVersion || record.Clock.Rate <= 0 {
		return record, nil, wire.Refuse(wire.Failed, "world %q: its stored record is damaged or from a newer build"+
			" (format version %d; this build reads %d)", name, record.Version, WorldRecordVersion)
	}
	return record, data, nil
}

// changeRecord stores an edit of a world's record, repeating the edit if another node changed the record meanwhile.
func (n *Node) changeRecord(ctx context.Context, w *servedWorld, edit func(*worldRecord) error) (worldRecord, error) {
	for {
		record, old, err := n.readRecord(ctx, w)
		if err == nil {
			err = edit(&record)
		}
		if err != nil {
			return record, err
		}
		next, err := json.Marshal(record)
		if err != nil {
			return record, err
		}
		switch swapped, err := n.config.Storage.Swap(ctx, "world/"+w.name, old, next); {
		case err != nil:
			return record, err
		case swapped:
			// The clock is read back so that every node counts from the same wall time, not its own monotonic one.
			record = worldRecord{}
			err = json.Unmarshal(next, &record)
			w.hear(record.Clock)
			return record, err
		}
	}
}

// openWorlds checks every world against storage before it changes any, and then populates those that are new.
func (n *Node) openWorlds() error {
	n.worlds = map[string]*servedWorld{}
	for _, given := range n.config.Worlds {
		w := &servedWorld{World: given, name: given.World.Spec().Name}
		if n.worlds[w.name] != nil {
			return fmt.Errorf("two worlds are named %q", w.name)
		}
		n.worlds[w.name] = w
		if err := n.insist("reading a world", func() error {
			record, _, err := n.readRecord(n.life, w)
			if err != nil {
				return err
			}
			return w.agrees(record)
		}); err != nil {
			return err
		}
	}
	for _, given := range n.config.Worlds {
		w := n.worlds[given.World.Spec().Name]
		if err := n.insist("opening a world", func() error { return n.openWorld(w) }); err != nil {
			return err
		}
	}
	n.nextNetworkID() // The first tick should not have to wait for a lease.
	return nil
}

func (n *Node) openWorld(w *servedWorld) error {
	record, err := n.changeRecord(n.life, w, func(record *worldRecord) error { return w.agrees(*record) })
	if err == nil && !record.Populated {
		err = n.populate(w)
	}
	if err != nil {
		return err
	}
	_, err = n.changeRecord(n.life, w, func(record *worldRecord) error {
		now, clock, rate := time.Now(), &record.Clock, w.World.World.Spec().TickRate
		switch {
		case !record.Populated:
			record.Populated, *clock = true, shard.Clock{Version: 1, Rate: rate, Since: now}
		case clock.Rate != rate:
			clock.Version, clock.Tick, clock.Since, clock.Rate = clock.Version+1, clock.Due(now), now, rate
		}
		return nil
	})
	return err
}

func (n *Node) populate(w *servedWorld) error {
	population := shard.NewPopulation(n.shard, w.name)
	var refused error
	err := w.Populate(func(parcel wire.Parcel) {
		if refused == nil {
			refused = population.Add(parcel)
		}
	})
	if err = errors.Join(err, refused); err != nil {
		return wire.Refuse(wire.Failed, "populating world %q: %v", w.name, err)
	}
	group, ctx := errgroup.WithContext(n.life)
	group.SetLimit(16)
	for first := range population.Commits() {
		group.Go(func() error { return n.config.Storage.Create(ctx, first) })
	}
	return group.Wait()
}

// followClock keeps a world's clock current. If storage has lost the whole world, it populates it again.
func (n *Node) followClock(w *servedWorld) {
	for sleep(n.life, clockPoll) {
		if errors.Is(n.readClock(n.life, w), errUnpopulated) {
			n.log.Error("storage no longer has the world, so it starts again from its file", "world", w.name)
			if err := n.openWorld(w); err != nil {
				n.log.Error("opening a world", "world", w.name, "error", err)
			}
		}
	}
}

var errUnpopulated = errors.New("the world is not populated")

// readClock adopts the stored clock. That may be an earlier one, if storage has gone back.
func (n *Node) readClock(ctx context.Context, w *servedWorld) error {
	w.mu.Lock()
	heard := w.heard
	w.mu.Unlock()
	record, _, err := n.readRecord(ctx, w)
	if err != nil {
		return err
	}
	if !record.Populated {
		return errUnpopulated
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.heard == heard || record.Clock.Version > w.clock.Version {
		w.clock, w.heard = record.Clock, w.heard+1
	}
	return nil
}
