package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/node/archive"
	"github.com/worldmesh/worldmesh/internal/node/rewind"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// A rewind ends every node, as a crash would, and the fleet starts others once storage is open again. So nothing that a
// node keeps in memory has to know of rewinds.

const (
	// lookEvery is how often a fleet asks storage whether a rewind has begun, or has ended.
	lookEvery = 200 * time.Millisecond
	// maxLead is the longest that it waits, after one, for the time to pass the last abandoned stamp.
	maxLead = 5 * time.Second
)

var (
	errRewinding error = wire.Refuse(wire.Unavailable, "the cluster is being rewound")
	errLost      error = wire.Refuse(wire.Unavailable, "storage has lost data")
)

// Summarize returns what a rewind to an instant would leave, or why it would be refused.
func (f *Fleet) Summarize(ctx context.Context, to time.Time) (rewind.Summary, error) {
	from, err := f.archiveAt(ctx, to)
	if err != nil {
		return rewind.Summary{}, err
	}
	return rewind.Summarize(ctx, from.config(f.config.Node.Game), archive.Stamp(to))
}

// Rewind takes the whole cluster back to an instant, and returns once this fleet runs again. After that is under way it
// is finished whatever becomes of ctx or of this process. A repeat with the id of the latest rewind does nothing more.
func (f *Fleet) Rewind(ctx context.Context, id string, to time.Time) (done rewind.Intention, err error) {
	storage, err := f.currentStorage()
	if err != nil {
		return done, err
	}
	intention := rewind.Intention{ID: cmp.Or(id, rand.Text()), To: archive.Stamp(to)}
	if done, err = lastRewind(ctx, storage); err != nil || done.ID == intention.ID {
		return done, cmp.Or(err, givenUp(done))
	}
	from, err := f.archiveAt(ctx, to)
	if err == nil {
		intention.Archive, err = from.id(ctx)
	}
	if err == nil {
		err = rewind.Check(ctx, from.config(f.config.Node.Game), intention.To)
	}
	if err == nil {
		err = from.Probe(ctx, time.Now())
	}
	if err == nil {
		err = f.intend(ctx, storage, intention)
	}
	if err != nil {
		return done, err
	}
	return f.awaitRewind(ctx, intention.ID, storage)
}

// archiveAt returns the archive, once that is known to be this cluster's and to keep an instant.
func (f *Fleet) archiveAt(ctx context.Context, instant time.Time) (*source, error) {
	node, err := f.Node()
	if err != nil {
		return nil, err
	}
	then, err := node.At(ctx, instant)
	if err != nil {
		return nil, err
	}
	return &source{Archive: f.config.Node.Archive.Archive, state: then.State}, nil
}

func (f *Fleet) intend(ctx context.Context, storage cluster.Storage, intention rewind.Intention) error {
	store, err := table.Find(ctx, storage)
	if err != nil {
		return unavailable(err)
	}
	status, err := store.Timeline(ctx)
	if err != nil {
		return unavailable(err)
	}
	intention.From = status.Timeline
	f.config.Node.Log.Warn("rewinding the cluster", "to", archive.Format(intention.To))
	f.asked.Store(&intention.ID)
	if err = store.Intend(ctx, intention.Encode()); errors.Is(err, cluster.ErrRewound) {
		return errRewinding
	}
	waiting.Nudge(f.lookNow)
	return unavailable(err)
}

func unavailable(err error) error {
	if _, refused := errors.AsType[*wire.Refusal](err); err == nil || refused {
		return err
	}
	return wire.Refuse(wire.Unavailable, "%v", err)
}

// awaitRewind returns once the fleet is running again, on other storage than the one that a rewind has shut out.
func (f *Fleet) awaitRewind(ctx context.Context, id string, former cluster.Storage) (rewind.Intention, error) {
	for waiting.Sleep(ctx, lookEvery/10) {
		storage, err := f.currentStorage()
		if errors.Is(err, errStopping) {
			break
		} else if err != nil || storage == former {
			continue
		}
		done, err := lastRewind(ctx, storage)
		if err == nil && done.ID != id {
			err = wire.Refuse(wire.Exists, "another rewind has followed this one, or storage has lost it")
		}
		return done, cmp.Or(err, givenUp(done))
	}
	return rewind.Intention{}, wire.Refuse(wire.Unavailable, "the rewind has begun, and goes on")
}

// givenUp returns the refusal for a rewind that ended in the state which it was to replace, and otherwise nil.
func givenUp(done rewind.Intention) error {
	if done.Failure == "" {
		return nil
	}
	return wire.Refuse(wire.Failed, "the rewind was given up, and the cluster is as it was: %s", done.Failure)
}

func lastRewind(ctx context.Context, storage cluster.Storage) (rewind.Intention, error) {
	record, err := storage.Get(ctx, rewind.LastRecord)
	if record == nil {
		return rewind.Intention{}, unavailable(err)
	}
	return rewind.Decode(record)
}

func (f *Fleet) currentStorage() (cluster.Storage, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.unready != nil {
		return nil, f.unready
	}
	return f.storage, nil // It changes only while the fleet is not ready.
}

// followRewinds starts the nodes again whenever a rewind has shut them out or storage has lost a world, until ctx ends.
func (f *Fleet) followRewinds(ctx context.Context) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-f.lookNow:
		}
		lost := f.lost.Load() // A rewind also takes worlds away, so this is read before the timeline.
		status, err := f.store.Timeline(ctx)
		if err != nil || status.Writable && !lost { // The nodes report an error.
			continue
		}
		why := errLost
		if status.Intention != nil || status.Timeline > f.timeline {
			why = errRewinding
		}
		if err := f.restart(ctx, why); err != nil {
			if ctx.Err() == nil {
				f.fail(fmt.Errorf("%w, and the nodes cannot start again: %w", why, err))
			}
			return
		}
	}
}

func (f *Fleet) restart(ctx context.Context, why error) error {
	f.changing.Lock()
	defer f.changing.Unlock()
	f.config.Node.Log.Warn(why.Error() + ", so this process stops its nodes and will start them again")
	f.setUnready(why)
	if f.config.Rewinding != nil {
		f.config.Rewinding()
	}
	members, _ := f.current()
	nodes := len(members)
	f.discard()
	f.lost.Store(false)
	runtime.GC() // Or the heap would grow to twice the size of the old nodes and the rewind's buffers together.
	if err := f.launch(ctx, nodes); err != nil {
		return err
	}
	defer f.setUnready(nil)
	log := f.config.Node.Log
	if !errors.Is(why, errRewinding) {
		log.Info("running again, on what storage has")
		return nil
	}
	last, _ := lastRewind(ctx, f.storage)
	if node, err := f.Node(); err == nil {
		// Stamps run a little ahead of the time. Until that passes them, the present would read as the abandoned history.
		waiting.Sleep(ctx, min(archive.Time(last.End).Sub(node.Now()), maxLead))
	}
	if last.Failure != "" {
		log = log.With("failure", last.Failure)
	} else if last.End != 0 {
		log = log.With("to", archive.Format(last.To), "undo", archive.Format(last.End))
	}
	log.Info("running again after the rewind")
	return nil
}
