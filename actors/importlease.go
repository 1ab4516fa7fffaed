package actors

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/bulk"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// One import runs in a cluster at a time. Its node keeps rewriting a record, and another takes over once that has
// stopped. That only saves work: each step of an import is safe to make twice.

const (
	// These name the record of the import, and begin those of its pages and of the outcomes that are remembered.
	importName, pagePrefix, receiptPrefix = "import", "import/", "imported/"

	importRenewal = time.Second
	importLease   = 5 * time.Second
)

// importRecord is what storage keeps of the import in progress, besides its pages and its stage in the world's clock.
type importRecord struct {
	Version int
	// ID stays when the import is over, so that the next has a higher one.
	ID uint64
	// Owner is the ID of the node that drives it, or empty once it is over. Renewals counts that node's writes.
	Owner    string `json:",omitempty"`
	Renewals int    `json:",omitzero"`

	World string    `json:",omitempty"`
	Kind  bulk.Kind `json:",omitzero"`
	Tick  int64     `json:",omitzero"`
	// These are stored just before the commit.
	Pages   int          `json:",omitzero"`
	Outcome bulk.Outcome `json:",omitzero"`
	Receipt string       `json:",omitempty"`
}

// importer is a node's part in imports.
type importer struct {
	*parts
	// unarchived is storage without the copier of history.
	unarchived cluster.Storage
	// turn is full while this node has a job, or is about to.
	turn chan struct{}

	// seen is the record as recover last read it, and since when it has been so.
	seen  []byte
	since time.Time
}

func newImporter(p *parts, unarchived cluster.Storage) *importer {
	return &importer{parts: p, unarchived: unarchived, turn: make(chan struct{}, 1)}
}

// importJob is one node's hold on an import.
type importJob struct {
	*importer
	id    uint64
	world string
	kind  bulk.Kind
	// ctx ends when the node has lost the import.
	ctx context.Context
	end context.CancelFunc
	// heard is the highest stamp of the world's clock, and of the regions' commits, that the import has caused.
	heard atomic.Uint64
	// dropped names the pages that makeRoom has deleted.
	dropped []string

	mu     sync.Mutex
	record importRecord
	stored []byte
}

func (im *importer) read(ctx context.Context) (record importRecord, stored []byte, err error) {
	if stored, err = im.store.Get(ctx, importName); err == nil && stored != nil {
		if err := json.Unmarshal(stored, &record); record.Version > wire.ImportVersion && record.Owner != "" {
			return record, nil, wire.Refuse(wire.Unavailable, "a newer build has an import in progress, in version %d",
				record.Version)
		} else if err != nil {
			return record, nil, wire.Refuse(wire.Failed, "the stored record %q is damaged: %v", importName, err)
		}
	}
	return record, stored, retriable(err)
}

// acquire waits until no import is in progress, and starts one. The caller must conclude it.
func (im *importer) acquire(ctx context.Context, next importRecord) (*importJob, error) {
	busy := wire.Refuse(wire.Unavailable, "another import is in progress")
	for {
		select {
		case im.turn <- struct{}{}:
		case <-ctx.Done():
			return nil, busy
		}
		last, stored, err := im.read(ctx)
		if err == nil && last.Owner == "" {
			next.ID = max(last.ID+1, uint64(im.time.now().UnixMicro())) // Storage may have gone back.
			if job := im.take(stored, next); job != nil {
				return job, nil
			}
		}
		if <-im.turn; err != nil {
			return nil, err
		}
		if !waiting.Sleep(ctx, 50*time.Millisecond) || im.life.Err() != nil {
			return nil, busy
		}
	}
}

// take makes this node the owner of an import, and returns nil if the stored record has changed. It needs the turn.
func (im *importer) take(stored []byte, r importRecord) *importJob {
	j := &importJob{importer: im, id: r.ID, world: r.World, kind: r.Kind, record: r, stored: stored}
	j.ctx, j.end = context.WithCancel(im.life)
	if j.update(func(r *importRecord) { r.Version, r.Owner = wire.ImportVersion, im.peers.id }) != nil {
		return nil
	}
	go func() {
		for waiting.Sleep(j.ctx, importRenewal) {
			_ = j.update(func(r *importRecord) { r.Renewals++ }) // If it fails, the job ends.
		}
	}()
	return j
}

var errImportLost = errors.New("another node has taken the import over")

// update stores an edit of the record. If that fails, or the record no longer has an owner, the job's context ends.
func (j *importJob) update(edit func(*importRecord)) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ctx.Err() != nil {
		return errImportLost
	}
	edit(&j.record)
	next, _ := json.Marshal(&j.record) // It is plain data.
	var swapped bool
	err := j.store.insist("recording an import", func() (err error) {
		swapped, err = j.store.Swap(j.life, importName, j.stored, next)
		return err
	})
	if err == nil && !swapped {
		err = errImportLost
	}
	if j.stored = next; err != nil || j.record.Owner == "" {
		j.end()
	}
	return err
}

func (j *importJob) current() importRecord {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.record
}

// recover takes over an import whose node has stopped, and concludes it. It is called once a second.
func (im *importer) recover() {
	record, stored, err := im.read(im.life)
	if err != nil || !bytes.Equal(stored, im.seen) {
		im.seen, im.since = stored, time.Now()
	}
	if err != nil || record.Owner == "" || time.Since(im.since) < importLease {
		return
	}
	if im.worlds.get(record.World) == nil && !im.worldGone(record.World) {
		if !im.locator.placement.clusterHosts(record.World) {
			im.since = time.Now().Add(time.Minute)
			im.log.Error("an import cannot end, and logins may wait for it, until a node serves its world",
				"world", record.World)
		}
		return
	}
	select {
	case im.turn <- struct{}{}:
	default:
		return
	}
	job := im.take(stored, record)
	if job == nil {
		<-im.turn
		return
	}
	job.conclude(func(committed bool, err error) {
		if err == nil {
			im.log.Warn("an import that was interrupted has ended", "world", record.World, "finished", committed)
		}
	})
}

// pageName returns that of the record with one of the job's pages.
func (j *importJob) pageName(n int) string { return fmt.Sprintf("%s%d/%d", pagePrefix, j.id, n) }
