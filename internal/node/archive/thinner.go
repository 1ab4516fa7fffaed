package archive

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/worldmesh/worldmesh/internal/objects"
)

const (
	// A snapshot is due when a reader would otherwise have to index more than these, or their like for a large state.
	snapshotEntries  = 300_000
	snapshotSegments = 1000
	// strayLife is the age at which a series that no history names is taken to have been left by a crash.
	strayLife = time.Hour
)

// thinner takes snapshots and deletes old history, in the leader.
type thinner struct {
	*Copier
	// unchanged is the size of the open span's logs when they last held nothing for a snapshot.
	unchanged position
	// swept is when stray objects were last looked for.
	swept time.Time
	// had is every series that history has named since then. It is nil unless some of that is still to be deleted.
	had map[string]log
}

func (t *thinner) step(ctx context.Context) error {
	if t.node.Peers() == nil {
		return nil
	}
	r, _, err := readRegister(ctx, t.Storage)
	if err != nil || !r.verifiedBy(t.node.ID) || !r.span().whole() {
		return err
	}
	// Thinning goes on after a snapshot has failed, since that may have been for lack of room.
	id := r.span().ID
	failed := t.snapshotIfDue(ctx, r.span())
	if errors.Is(failed, ErrDamaged) {
		return t.endSpan(ctx, id, failed.Error())
	}
	var had map[string]log
	var bytes int64
	r, err = changeRegister(ctx, t.Storage, func(r *register) error {
		if had, bytes = r.History.series(), r.History.Bytes(); !r.verifiedBy(t.node.ID) {
			return errUnchanged
		}
		t.config.Keep.thin(r, t.now())
		return nil
	})
	if err == nil && r.verifiedBy(t.node.ID) &&
		(r.History.Bytes() < bytes || t.had != nil || time.Since(t.swept) > strayLife) {
		maps.Copy(had, t.had)
		t.had = had
		err = t.discard(ctx, &r.History)
	}
	return errors.Join(failed, err)
}

// discard deletes what a history has given up, once the manifest has given it up too. A full disk takes no new manifest
// until something has gone, so then the order is the other.
func (t *thinner) discard(ctx context.Context, h *History) error {
	published, err := t.publishRegister(ctx)
	if published == nil && !errors.Is(err, objects.ErrFull) {
		return err
	}
	if err = t.sweep(ctx, h); published == nil && err == nil {
		_, err = t.publishRegister(ctx)
	}
	return err
}

// unsummed returns the size of what the logs hold after a snapshot.
func (s *span) unsummed(snap *snapshot) (size position) {
	for folder, l := range s.Logs {
		size = size.plus(l.End.minus(cmp.Or(snap.Next[folder], l.First)))
	}
	return size
}

// snapshotIfDue takes one at each milestone that the watermark has passed, or else at the watermark if the logs are long.
func (t *thinner) snapshotIfDue(ctx context.Context, s *span) error {
	keep, last := t.config.Keep, cmp.Or(s.snapshotBefore(s.Through), &snapshot{})
	if at := keep.nextMilestone(max(s.From, last.Until+1), t.now()); at != 0 && at <= s.Through {
		for ; at != 0 && at <= s.Through; at = keep.nextMilestone(at+1, t.now()) {
			var err error
			if s, err = t.snapshot(ctx, s, at, true); err != nil || s == nil {
				return err
			}
		}
		return nil
	}
	size := s.unsummed(last)
	due := before(s.Through, keep.Instants/4) > max(last.At, s.From) ||
		size.Entries > max(snapshotEntries, 4*last.Size.Entries) ||
		size.Segments > max(snapshotSegments, last.Size.Bytes/firstRead) ||
		keep.Bytes > 0 && size.Bytes > max(keep.Bytes/4, last.Size.Bytes)
	if !due || size == t.unchanged || s.Through <= last.Until {
		return nil
	}
	_, err := t.snapshot(ctx, s, s.Through, false)
	return err
}

// snapshot adds one to the open span, unless nothing has changed since the last. It returns the span as it then is, or
// nil if that has ended.
func (t *thinner) snapshot(ctx context.Context, s *span, at uint64, milestone bool) (*span, error) {
	state, err := t.config.index(ctx, s, at)
	if err != nil {
		return nil, err
	}
	last := cmp.Or(s.snapshotBefore(at), &snapshot{})
	var made *snapshot
	switch {
	case !milestone && state.changed <= max(last.At, s.From):
		if s.unsummed(&snapshot{Next: state.next}) == (position{}) {
			t.unchanged = s.unsummed(last)
		}
		return s, nil
	case state.changed > 0 || last.At == 0:
		if made, err = state.save(ctx, newFolder(t.now(), "snapshot")); err != nil {
			return nil, err
		}
	}
	r, err := changeRegister(ctx, t.Storage, func(r *register) error {
		open := r.span()
		switch {
		case open == nil || open.ID != s.ID || cmp.Or(open.snapshotBefore(Latest), &snapshot{}).Folder != last.Folder:
			return errUnchanged
		case made == nil:
			open.snapshotBefore(Latest).Until = at
		default:
			open.Snapshots = append(open.Snapshots, made)
		}
		return nil
	})
	if err != nil || r.span() == nil || r.span().ID != s.ID {
		return nil, err
	}
	return r.span(), nil
}

// save writes the state as a series of its own.
func (s *State) save(ctx context.Context, folder string) (*snapshot, error) {
	out := s.archive.newSeries(folder)
	for log, err := range s.Logs(ctx, s.sortedKeys()) {
		for i := 0; i < len(log.Records) && err == nil; i++ {
			v := s.logs[log.Key][i].version
			v.stamp = min(v.stamp, s.stamp)
			err = out.add(ctx, entry{log.Key, v, log.Records[i]})
		}
		if err != nil {
			return nil, err
		}
	}
	err := out.flush(ctx, 0)
	return &snapshot{Folder: folder, At: s.stamp, Until: s.stamp, Size: out.end, Next: s.next}, err
}

// sweep deletes the objects that a history does not name. It spares those of a young series that it never did name,
// which may still be being written. Age goes by that history, so a leader that was frozen spares all that it missed.
func (t *thinner) sweep(ctx context.Context, h *History) error {
	names, err := t.config.Objects.List(ctx, seriesFolder)
	if err != nil {
		return t.config.unreachable(err)
	}
	kept, old := h.series(), before(min(t.now(), h.watermark()), strayLife)
	var deletions errgroup.Group
	deletions.SetLimit(readsAtOnce)
	for _, name := range names {
		folder := path.Base(path.Dir(name))
		n, err := strconv.ParseInt(path.Base(name), 10, 64)
		made, unnamed := strconv.ParseUint(folder[:min(len(folder), 16)], 10, 64)
		l, isKept := kept[folder]
		_, wasKept := t.had[folder]
		if err == nil && unnamed == nil && (isKept && n < l.First.Segments || !isKept && (wasKept || made < old)) {
			deletions.Go(func() error { return t.config.unreachable(t.config.Objects.Delete(ctx, name)) })
		}
	}
	if err = deletions.Wait(); err == nil {
		t.swept, t.had = time.Now(), nil
	}
	return err
}
