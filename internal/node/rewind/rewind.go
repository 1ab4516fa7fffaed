// Package rewind replaces all that storage holds with the state of an earlier instant. A restore is a rewind of empty
// storage.
//
// A rewind begins when its [Intention] is stored. From then on no node can take a region or change a record, and the
// only way forward is for somebody to make an [Attempt] and see it through. An attempt relies on nothing that an
// earlier one wrote, and shuts every earlier one out, so any of them may die or freeze at any point.
//
// The package starts no goroutine and reads no clock. An attempt is a list of steps, each a few calls of storage, which
// package fleet takes on a real cluster and the simulator in tests.
package rewind

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/worldmesh/worldmesh/internal/base/steady"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/timeline"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// Intention is what is stored of a rewind. Its instants are stamps.
type Intention struct {
	// ID is the caller's name for it.
	ID string
	To uint64
	// Archive tells the one that keeps that instant from any other.
	Archive string
	// From is the timeline that is abandoned. A restore has none.
	From    uint64
	Restore bool `json:",omitzero"`
	// End is 0 until the archive has all of that timeline. It is then its last instant, to which a rewind undoes this.
	End uint64 `json:",omitzero"`
	// Failure says why the rewind was given up, if it was. To is then End, so that it leaves everything as it was.
	Failure string `json:",omitempty"`
}

type stored struct {
	Version int
	Intention
}

// Encode returns the stored form.
func (i Intention) Encode() []byte {
	data, _ := json.Marshal(stored{wire.RewindVersion, i}) // It is plain data.
	return data
}

// Decode reverses [Intention.Encode].
func Decode(data []byte) (Intention, error) {
	var s stored
	switch err := json.Unmarshal(data, &s); {
	case s.Version > wire.RewindVersion:
		return Intention{}, fmt.Errorf("the stored rewind has format %d, and this build reads up to %d: use a newer build",
			s.Version, wire.RewindVersion)
	case err != nil || s.Version < 1:
		return Intention{}, errors.New("the stored intention of a rewind is damaged")
	}
	return s.Intention, nil
}

// The named records that are about rewinds.
const (
	// LastRecord holds the intention of the last one to have been finished.
	LastRecord = "rewind/last"
	// PulseRecord keeps changing while an attempt is being made.
	PulseRecord = "rewind/pulse"
)

// Timeless reports whether a named record stays as it is: the cluster's time goes on, and so does its archive.
func Timeless(name string) bool {
	return name == steady.MarkRecord || strings.HasPrefix(name, "archive") || strings.HasPrefix(name, "rewind/")
}

// Storage is what an attempt writes to. The methods that are declared here are as in cluster.Storage.
type Storage interface {
	timeline.Store
	table.Table
	Create(ctx context.Context, first *shard.Commit) error
	Get(ctx context.Context, name string) ([]byte, error)
	Names(ctx context.Context) ([]string, error)
	Swap(ctx context.Context, name string, old, next []byte) (bool, error)
	LeaseIDs(ctx context.Context, n uint64) (uint64, error)
	// Heads returns that of every stored region.
	Heads(ctx context.Context) ([]Head, error)
}

// Head is the timeline of a stored region, and the stamp of its last commit.
type Head struct{ Timeline, Stamp uint64 }

// ErrLost is within the error of an [Archive] that lacks an instant, or a part of one, and is not merely out of reach.
var ErrLost = errors.New("the instant cannot be read")

// Archive is where the past is kept.
type Archive interface {
	// Records returns the named records as they were at an instant.
	Records(ctx context.Context, at uint64) (map[string][]byte, error)
	// Regions yields the log of every region as it was at an instant, and ends after an error.
	Regions(ctx context.Context, at uint64) iter.Seq2[Log, error]
	// Seal copies what the archive lacks of a timeline, from storage that no longer changes and has no commit above least.
	// It returns the timeline's last instant, and may be called again with that once storage has been erased.
	Seal(ctx context.Context, timeline, least uint64) (end uint64, _ error)
	// Inherit lets storage that is being restored go on with the archive.
	Inherit(ctx context.Context) error
}

// Log is a region's last snapshot and the records after it, of which the last is commit Seq.
type Log struct {
	Key     region.Key
	Seq     uint64
	Records [][]byte
}

func (l *Log) size() (bytes int) {
	for _, record := range l.Records {
		bytes += len(record)
	}
	return bytes
}
