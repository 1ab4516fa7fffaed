package archive

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"math"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// registerName is that of the register among storage's named records.
const registerName = "archive"

// register is how the nodes agree on history. Every change to it is one compare-and-set.
type register struct {
	Version int
	History History
	// Open is set while the last span is being written.
	Open bool
	// Restored is set in a store that was filled from the archive, or has been found to be a copy of another, until it
	// starts a span of its own.
	Restored bool `json:",omitempty"`
	// Members has, by its ID, every node that may write to storage.
	Members map[string]*member
	// Published is the newest instant in the manifest, and Wanted one that a reader is waiting for.
	Published, Wanted uint64
	// Parted is the highest stamp of any node that has left.
	Parted uint64

	// storage has storage's generation and timeline, as they were after the register was read.
	storage shard.Fence
	// unused is set if storage had no register, and so no node has written to it, or only those of an early release.
	unused bool
}

type member struct {
	// Beat changes with each of the node's reports, to show that it lives.
	Beat uint64
	// Log is its folder in the open span, once it has joined that.
	Log string
	// Through is its promise: that log has every write of the node with a stamp up to this. It is 0 until the node has
	// seen for itself that its archive is the register's.
	Through uint64
	// Swaps has its writes of named records beyond the promise. Each is entered before it is made.
	Swaps []swap `json:",omitempty"`
	// Unrecoverable is set while a write beyond the promise may be in neither Swaps nor a stored log.
	Unrecoverable bool `json:",omitempty"`
}

// swap is a write of a named record, with the arguments of [recordEntry].
type swap struct {
	Name         string
	Value        []byte
	Order, Stamp uint64
	// Made is set once it is known to have been.
	Made bool `json:",omitempty"`
	// old is the value that it replaces. Only its own node knows that.
	old []byte
}

// witness notes which of the members' swaps must have been made, because a later one has read their value. Their node
// may be dead, and storage is about to lose that proof.
func (r *register) witness(later swap) {
	for _, m := range r.Members {
		for i, w := range m.Swaps {
			if w.Name == later.Name && w.Order < later.Order && sameValue(w.Value, later.old) {
				m.Swaps[i].Made = true
			}
		}
	}
}

// sameValue tells an empty record from none.
func sameValue(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

func (w *swap) size() int {
	const overhead = 100
	return len(w.Name) + len(w.Value) + overhead
}

// span returns the one that is being written, or nil.
func (r *register) span() *span {
	if !r.Open {
		return nil
	}
	return r.History.Spans[len(r.History.Spans)-1]
}

// advance brings the watermark up to the lowest promise.
func (r *register) advance() {
	s, lowest := r.span(), uint64(math.MaxUint64)
	for _, m := range r.Members {
		lowest = min(lowest, m.Through)
	}
	if len(r.Members) == 0 {
		lowest = r.Parted
	}
	if s != nil {
		s.Through = max(s.Through, lowest)
	}
}

// begin opens a span, which every member must join before its base is copied.
func (r *register) begin(now uint64) *span {
	h := &r.History
	s := &span{
		ID: newFolder(now, "span"), Generation: r.storage.Generation, Timeline: r.storage.Timeline,
		Through: h.watermark(),
	}
	if last := len(h.Spans) - 1; last >= 0 && h.Spans[last].empty() {
		h.Spans = h.Spans[:last]
	}
	h.Spans, r.Open, r.Restored = append(h.Spans, s), true, false
	for _, m := range r.Members {
		m.Log, m.Through = "", 0
	}
	return s
}

// found opens the history of empty storage. That needs no base, so it is whole from the start.
func (r *register) found(name string, now uint64) {
	r.History = History{Cluster: rand.Text(), Name: name, Archive: rand.Text()}
	s := r.begin(now)
	s.From, s.Through = now, now
}

// unplaced reports whether the open span is the first, and no node has yet found an archive to write it to.
func (r *register) unplaced() bool {
	for id := range r.Members {
		if r.verifiedBy(id) {
			return false
		}
	}
	return r.Open && len(r.History.Spans) == 1 && r.History.Bytes() == 0
}

func (s *span) empty() bool { return !s.whole() && len(s.Snapshots) == 0 }

func (s *span) addLog(folder string, l *log) {
	if s.Logs == nil {
		s.Logs = map[string]*log{}
	}
	s.Logs[folder] = l
}

// readRegister also returns the stored bytes, which are nil if there is no register yet.
func readRegister(ctx context.Context, storage cluster.StorageReader) (*register, []byte, error) {
	data, err := storage.Get(ctx, registerName)
	if err != nil {
		return nil, nil, err
	}
	none, err := storage.Read(ctx, region.Key{}) // Even a region that is not stored has the generation.
	if err != nil {
		return nil, nil, err
	}
	r := &register{Version: Version, storage: none.Fence, unused: data == nil}
	if data != nil {
		err = json.Unmarshal(data, r)
	}
	switch {
	case r.Version > Version:
		return nil, nil, &wire.Refusal{Cause: wire.Failed, Err: errNewer,
			Detail: "storage's record of its archive is from a newer build: use that"}
	case err != nil || r.Open && len(r.History.Spans) == 0:
		return nil, nil, wire.Refuse(wire.Failed, "storage's record %q is damaged", registerName)
	}
	// What was copied from an earlier generation may since have been lost, and its numbers used again.
	s := r.span()
	if s != nil && s.Timeline != r.storage.Timeline || r.Members == nil {
		r.Members = map[string]*member{} // No node outlives a rewind.
	}
	r.Open = s != nil && s.Generation == r.storage.Generation && s.Timeline == r.storage.Timeline
	return r, data, nil
}

// errUnchanged ends an edit of the register, with nothing stored.
var errUnchanged = errors.New("the register needs no change")

// changeRegister stores an edit, which is repeated if another node changes the register meanwhile.
func changeRegister(ctx context.Context, storage cluster.Storage, edit func(*register) error) (*register, error) {
	for {
		r, old, err := readRegister(ctx, storage)
		if err == nil {
			err = edit(r)
		}
		if errors.Is(err, errUnchanged) {
			return r, nil
		} else if err != nil {
			return nil, err
		}
		r.advance()
		next, _ := json.Marshal(r) // It holds only text and whole numbers.
		if bytes.Equal(old, next) {
			return r, nil
		}
		if swapped, err := storage.Swap(ctx, registerName, old, next); err != nil {
			return nil, err
		} else if swapped {
			return r, nil
		}
	}
}

// Abstain is for a node that keeps no archive. It ends the span that others may have been writing, which would
// otherwise seem to go on without this node's writes. It reports whether there was one.
func Abstain(ctx context.Context, storage cluster.Storage) (ended bool, err error) {
	_, err = changeRegister(ctx, storage, func(r *register) error {
		if ended = r.Open; !ended && !r.unused { // A register shows that storage may not be empty.
			return errUnchanged
		}
		r.Open = false
		return nil
	})
	return ended, err
}
