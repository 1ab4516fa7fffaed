// Package worldrecord is what storage keeps of a world besides its regions: how it is cut, whether it is populated,
// and its clock.
package worldrecord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Version is that of a record's stored form, which is JSON.
const Version = 1

// Prefix sets the names of worlds' records apart in storage.
const Prefix = "world/"

// ErrDisagrees reports a world file that cannot be used with what storage holds of that world.
var ErrDisagrees = errors.New("the world file disagrees with the stored world")

// Record is one world's.
type Record struct {
	// Name is the world's. It is stored as the name of the record.
	Name    string `json:"-"`
	Version int
	// These three decide which region holds what.
	RegionChunks int
	Bounds       *world.Bounds
	Wrap         bool
	// Digest is that of the file which populates the world.
	Digest    string
	Populated bool
	Clock     shard.Clock
	// Made is nil for a world that comes from a file.
	Made *Made `json:",omitempty"`
}

// New returns the record of a world that the file with a digest is about to populate.
func New(spec world.Spec, digest string) Record {
	return Record{
		Name: spec.Name, Version: Version, RegionChunks: spec.RegionChunks, Bounds: spec.Bounds, Wrap: spec.Wrap,
		Digest: digest, Clock: shard.Clock{Rate: spec.TickRate},
	}
}

// Spec returns the part of the world's spec that is stored.
func (r Record) Spec() world.Spec {
	return world.Spec{
		Name: r.Name, TickRate: r.Clock.Rate, RegionChunks: r.RegionChunks, Bounds: r.Bounds, Wrap: r.Wrap,
	}
}

// Agrees returns [ErrDisagrees] if a stored record cannot be used with the file whose new record is given.
func (r Record) Agrees(file Record) error {
	var what string
	switch {
	case r.Made != nil && r.Made.Closing:
		return nil
	case r.Made != nil:
		return fmt.Errorf("world %q: %w: one of that name was made while the cluster ran; "+
			"delete that, or give the file another Name", r.Name, ErrDisagrees)
	case r.RegionChunks != file.RegionChunks:
		what = fmt.Sprintf("RegionChunks is %d in the file and %d in storage", file.RegionChunks, r.RegionChunks)
	case !reflect.DeepEqual(r.Bounds, file.Bounds):
		inFile, _ := json.Marshal(file.Bounds)
		inStorage, _ := json.Marshal(r.Bounds)
		what = fmt.Sprintf("Bounds is %s in the file and %s in storage", inFile, inStorage)
	case r.Wrap != file.Wrap:
		what = fmt.Sprintf("Wrap is %t in the file and %t in storage", file.Wrap, r.Wrap)
	case !r.Populated && r.Digest != file.Digest:
		what = "another file has populated a part of it"
	default:
		return nil
	}
	return fmt.Errorf("world %q: %w: %s; use the original file, or export the world and import it into empty storage",
		r.Name, ErrDisagrees, what)
}

// Names returns those of the worlds that storage has a record of, in order.
func Names(ctx context.Context, storage cluster.StorageReader) (worlds []string, err error) {
	names, err := storage.Names(ctx)
	for _, name := range names {
		if name, ok := strings.CutPrefix(name, Prefix); ok {
			worlds = append(worlds, name)
		}
	}
	return worlds, err
}

// Read returns the record of the world with a name or an ID, or nil if storage has none. One that is damaged, or from
// a newer build, is a [wire.Refusal].
func Read(ctx context.Context, storage cluster.StorageReader, world string) (*Record, error) {
	name := region.NameOf(world)
	data, err := storage.Get(ctx, Prefix+name)
	if err != nil {
		return nil, err
	}
	r, err := decode(name, data)
	if r != nil && world != name && r.ID() != world {
		return nil, nil
	}
	return r, err
}

// decode reads no data as no record.
func decode(name string, data []byte) (*Record, error) {
	if data == nil {
		return nil, nil
	}
	r := &Record{Name: name}
	switch err := json.Unmarshal(data, r); {
	case r.Version > Version:
		return nil, wire.Refuse(wire.Failed,
			"world %q: its stored record has format version %d, and this build reads up to %d: use a newer build",
			name, r.Version, Version)
	case err != nil || r.Version < 1 || r.Clock.Rate <= 0 || r.Made != nil && !r.Made.named(name):
		return nil, wire.Refuse(wire.Failed, "world %q: its stored record is damaged", name)
	}
	return r, nil
}

// Change stores an edit of a world's record, and returns the result. The edit is repeated if another node changed the
// record meanwhile. If storage has none, a world from a file starts as fresh, and a made one is [ErrClosed].
func Change(
	ctx context.Context, storage cluster.Storage, now time.Time, fresh Record, edit func(*Record) error,
) (*Record, error) {
	return Replace(ctx, storage, now, fresh.Name, func(record *Record) (*Record, error) {
		switch gone := record.Stage() == Closed; {
		case fresh.Made != nil && (gone || record.ID() != fresh.ID()):
			return nil, ErrClosed
		case gone:
			record = new(fresh)
		}
		return record, edit(record)
	})
}

// Replace stores what next makes of the record with a name, and returns that. Either is nil for no record. It calls
// next again if another node changed the record meanwhile. Its stamp is at least the cluster's time, which is now.
func Replace(
	ctx context.Context, storage cluster.Storage, now time.Time, name string, next func(*Record) (*Record, error),
) (*Record, error) {
	for {
		var record *Record
		var data []byte
		old, err := storage.Get(ctx, Prefix+name)
		if err == nil {
			record, err = decode(name, old)
		}
		var previous uint64
		if record != nil {
			previous = record.Clock.Stamp
		}
		if err == nil {
			record, err = next(record)
		}
		if err == nil && record != nil {
			record.Clock.Stamp, err = NextStamp(ctx, storage, now, previous)
		}
		if err == nil && record != nil {
			data, err = json.Marshal(record)
		}
		if err != nil {
			return nil, err
		}
		switch swapped, err := storage.Swap(ctx, Prefix+name, old, data); {
		case err != nil:
			return nil, err
		case swapped:
			// It is read back so that every node counts from the same wall time, not its own monotonic one.
			return decode(name, data)
		}
	}
}

// NextStamp returns the stamp for a change to a record that had the stamp previous. It is above that of every region's
// making and retiring so far, whichever node's that was. So no instant has a world populated and yet short of a region.
func NextStamp(ctx context.Context, storage cluster.StorageReader, now time.Time, previous uint64) (uint64, error) {
	stored, err := table.Find(ctx, storage)
	if err != nil {
		return 0, err
	}
	found, err := stored.Scan(ctx)
	return max(previous+1, found.Stamp+1, uint64(max(now.UnixMicro(), 0))), err
}

// EditClock returns a named record with the clock of its world edited. One that is not a world's, or is that of a world
// which has yet to start, is returned as it is.
func EditClock(name string, data []byte, edit func(id string, clock *shard.Clock)) ([]byte, error) {
	name, isWorld := strings.CutPrefix(name, Prefix)
	if !isWorld {
		return data, nil
	}
	r, err := decode(name, data)
	if r == nil || !r.Populated {
		return data, err
	}
	edit(r.ID(), &r.Clock)
	return json.Marshal(r)
}
