package archive

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/shard"
)

// evictor is the owner that takes a dead node's region, if no node has. No node has that ID.
const evictor = "archive"

// leader does for the archive what one node must. It is safe for two to do so at once.
type leader struct {
	*Copier
	// silent has what the leader has last seen of each member.
	silent map[string]silence
	// manifest is the last that it wrote, bytes what that counted, and written when.
	manifest []byte
	bytes    int64
	written  time.Time
	// watched is when the leader began to watch an archive that holds more than storage knows of, or zero. At that time
	// the cluster's stamp and the archive's watermark were at most watchedAt.
	watched   time.Time
	watchedAt uint64
	// retry puts off the next step after a failure.
	retry time.Time
}

// silence is a member's beat, and since when it has been that.
type silence struct {
	beat  uint64
	since time.Time
}

func (l *leader) step(ctx context.Context) (err error) {
	peers := l.node.Peers()
	if peers == nil || time.Now().Before(l.retry) {
		return nil
	}
	defer func() {
		if err != nil {
			l.retry = time.Now().Add(l.config.Round / 2)
		}
	}()
	r, _, err := readRegister(ctx, l.Storage)
	if err != nil {
		clear(l.silent) // The others could not report either.
		return err
	}
	if r.span() == nil {
		return l.beginSpan(ctx, r)
	}
	if l.watched = (time.Time{}); !r.verifiedBy(l.node.ID) {
		return nil
	}
	if err := l.publish(ctx, r); err != nil {
		return err
	}
	if dead := l.findDead(r, peers); len(dead) > 0 {
		return l.strikeOff(ctx, r, dead, peers)
	}
	if r.span().From == 0 {
		return l.makeBase(ctx, r, peers)
	}
	return nil
}

// verifiedBy reports whether a node has found its archive to be that of the open span. Only then may it write the
// manifest, or delete anything.
func (r *register) verifiedBy(node string) bool {
	return r.Open && r.Members[node] != nil && r.Members[node].Through > 0
}

// beginSpan has the register and the manifest agree, and then opens a span.
func (l *leader) beginSpan(ctx context.Context, seen *register) error {
	found, err := l.config.survey(ctx)
	if err != nil {
		return err
	}
	if free, err := l.watch(ctx, found, seen); err != nil || !free {
		return err
	}
	r, err := changeRegister(ctx, l.Storage, func(r *register) error {
		switch standing, err := found.compare(r); {
		case r.Open:
			return errUnchanged
		case err != nil:
			return err
		case standing == vacant:
			if r.History.Cluster == "" || r.Restored { // A copy with an archive of its own is another cluster.
				r.History.Cluster = rand.Text()
			}
			r.History, r.Restored = History{Cluster: r.History.Cluster, Archive: rand.Text()}, false
		case standing != current:
			r.History = *found.history
		}
		r.History.sign(l.signature)
		r.History.Name, r.Published = l.node.Cluster, r.History.Newest()
		return nil
	})
	if err != nil || r.Open {
		return err
	}
	if err := l.config.publish(ctx, &r.History); err != nil {
		return err
	}
	published := r.History.Archive
	if _, err = changeRegister(ctx, l.Storage, func(r *register) error {
		if r.Open || r.History.Archive != published {
			return errUnchanged
		}
		r.begin(l.now())
		l.hurry()
		return nil
	}); err != nil {
		return err
	}
	return l.reportUnless(ctx, nil)
}

// watch reports whether the archive is free to be taken over. Storage that has gone back, or was restored, cannot be told
// from a copy whose original still runs, except by waiting to see whether anyone goes on writing. If so, the register
// notes that it is a copy, and it is refused the archive for good.
func (l *leader) watch(ctx context.Context, found survey, seen *register) (free bool, _ error) {
	standing, err := found.compare(seen)
	if err != nil || found.history == nil || standing == current && !seen.Restored {
		return true, err
	}
	if l.original.Load() && seen.History.knowsWriterOf(found.history) {
		return true, nil // Storage has gone back under this very node.
	}
	quiet, now, theirs := 5*l.config.Round, l.now(), found.history.watermark()
	if l.watched.IsZero() {
		l.watched, l.watchedAt = time.Now(), max(now, theirs)
	}
	if theirs <= l.watchedAt {
		l.retry = time.Now().Add(l.config.Round / 4)
		return time.Since(l.watched) > quiet || theirs < before(now, 3*quiet), nil
	}
	_, err = changeRegister(ctx, l.Storage, func(r *register) error {
		if standing, _ := found.compare(r); r.Open || standing == current {
			return errUnchanged // Another leader of this cluster has written it.
		}
		r.Restored = true
		return nil
	})
	return false, err
}

// makeBase copies all of storage, once every node is copying its own writes.
func (l *leader) makeBase(ctx context.Context, r *register, peers []string) error {
	for _, id := range slices.AppendSeq(slices.Clone(peers), maps.Keys(r.Members)) {
		if r.Members[id] == nil {
			return fmt.Errorf("the node with the ID %s has no archive: give every node the same one", id)
		} else if !r.verifiedBy(id) {
			return nil
		}
	}
	based := r.span().Through
	if based < r.span().Joined {
		return nil
	}
	base, err := l.config.copyBase(ctx, l.Storage, l.now())
	if err != nil {
		return err
	}
	id := r.span().ID
	_, err = changeRegister(ctx, l.Storage, func(r *register) error {
		s := r.span()
		if s == nil || s.ID != id || s.From != 0 {
			return errUnchanged
		}
		for _, written := range s.Logs {
			written.Based = based
		}
		s.addLog(base.folder, &log{End: base.end})
		s.From = max(l.now(), base.highest, s.Through+1)
		r.Wanted = max(r.Wanted, s.From)
		return nil
	})
	return err
}

// publish writes the manifest: at once if a reader waits, once a round while anything happens, and otherwise seldom.
func (l *leader) publish(ctx context.Context, r *register) error {
	newest, pause := r.History.Newest(), l.config.Round*5/2
	if r.Published < r.Wanted && r.Wanted <= newest {
		pause = 0
	} else if r.History.Bytes() != l.bytes {
		pause = l.config.Round
	}
	if time.Since(l.written) < pause {
		return nil
	}
	if bytes.Equal(encodeManifest(&r.History), l.manifest) && r.Published >= newest {
		return nil
	}
	h, err := l.publishRegister(ctx)
	if h != nil {
		l.manifest, l.bytes, l.written = encodeManifest(h), h.Bytes(), time.Now()
	}
	return err
}

// publishRegister makes the register's history, as it now is, the manifest. It returns nil if the span has ended.
func (c *Copier) publishRegister(ctx context.Context) (*History, error) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	// Storage takes no report once a rewind has begun, and that writes a manifest of its own.
	if err := c.reportUnless(ctx, nil); err != nil {
		return nil, err
	}
	h, err := c.republish(ctx, func(r *register) bool { return r.verifiedBy(c.node.ID) })
	if h == nil {
		return nil, err
	}
	_, err = changeRegister(ctx, c.Storage, func(r *register) error {
		if r.History.Archive == h.Archive {
			r.Published = max(r.Published, h.Newest())
		}
		return nil
	})
	return h, err
}

// findDead returns the members whose leases have run out. One that is still in the cluster is given longer.
func (l *leader) findDead(r *register, peers []string) (dead []string) {
	maps.DeleteFunc(l.silent, func(id string, s silence) bool { return r.Members[id] == nil || r.Members[id].Beat != s.beat })
	for id, m := range r.Members {
		patience := l.config.Round * 9 / 4
		if slices.Contains(peers, id) {
			patience = 10 * l.config.Round
		}
		if seen, ok := l.silent[id]; !ok {
			l.silent[id] = silence{m.Beat, time.Now()}
		} else if id != l.node.ID && time.Since(seen.since) > patience {
			dead = append(dead, id)
		}
	}
	return dead
}

// strikeOff takes dead members out of the register, with their last commits copied from storage.
func (l *leader) strikeOff(ctx context.Context, seen *register, dead, peers []string) error {
	if fenced, err := l.fence(ctx, dead, peers); err != nil || !fenced {
		return err
	}
	var writers []*member
	for _, id := range dead {
		if m := seen.Members[id]; m.Log != "" {
			writers = append(writers, m)
		}
	}
	s, wrote := seen.span(), len(writers) > 0
	var tails *series
	if wrote {
		var err error
		if tails, err = l.config.copyTails(ctx, l.Storage, s, writers, l.now()); err != nil {
			return err
		}
	}
	if wrote && tails == nil && s.whole() {
		l.node.Log.Warn("a node has died with writes that only it could copy, so history has a gap",
			"since", Format(s.Through))
	}
	_, err := changeRegister(ctx, l.Storage, func(r *register) error {
		woken := func(id string) bool { return r.Members[id] == nil || r.Members[id].Beat != seen.Members[id].Beat }
		if r.span() == nil || r.span().ID != s.ID || slices.ContainsFunc(dead, woken) {
			return errUnchanged
		}
		for _, id := range dead {
			delete(r.Members, id)
		}
		if tails != nil {
			r.span().addLog(tails.folder, &log{After: s.Through, End: tails.end})
		}
		if r.Open = !wrote || tails != nil; !r.Open {
			l.hurry()
		}
		return nil
	})
	return err
}

// fence reports whether some nodes can commit no more, because none of them owns a region. Others take their regions
// as a rule. One that a node took just as it died may not be known to need an owner, so the leader takes it.
func (l *leader) fence(ctx context.Context, dead, peers []string) (fenced bool, err error) {
	stored, err := l.List(ctx)
	fenced = err == nil
	for _, info := range stored {
		if info.State != shard.Running || !slices.Contains(dead, info.Owner) {
			continue
		}
		fenced, l.retry = false, time.Now().Add(l.config.Round/2)
		if !slices.Contains(peers, info.Owner) && time.Since(l.silent[info.Owner].since) > 4*l.config.Round {
			_, err := l.Storage.Take(ctx, info.Fence.Region, evictor, info.Owner)
			if err != nil && !errors.Is(err, cluster.ErrOwned) {
				return false, err
			}
		}
	}
	return fenced, err
}
