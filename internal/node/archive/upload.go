package archive

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/worldmesh/worldmesh/internal/base/waiting"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// upload puts a stint's writes in the archive, a round at a time, until the stint ends.
func (c *Copier) upload(s *stint) {
	if c.insist(s.ctx, func() error { return c.verify(s) }) != nil {
		return
	}
	out := c.config.newSeries(s.folder)
	put := out.put
	out.put = func(ctx context.Context, name string, data []byte) error {
		return c.insist(ctx, func() error { return put(ctx, name, data) })
	}
	uploaded := make(chan struct{}, 1)
	c.work.Go(func() { c.reportEach(s.ctx, uploaded) })
	rounds := time.NewTicker(c.config.Round)
	defer rounds.Stop()
	for {
		now := c.now()
		r := c.queue.take(s, max(before(now, promiseLag), min(c.wanted.Load(), now)))
		if c.uploadRound(s.ctx, out, r, now) != nil {
			return
		}
		c.queue.locked(func() { s.end, s.through, s.sending = out.end, r.promise, 0 })
		waiting.Nudge(uploaded)
		select {
		case <-rounds.C:
		case <-c.uploadNow:
		case <-s.ctx.Done():
			return
		}
	}
}

// reportEach reports after uploads. The next one does not wait for that, since a busy node's calls to storage are slow.
func (c *Copier) reportEach(ctx context.Context, uploaded <-chan struct{}) {
	for {
		select {
		case <-uploaded:
			c.complain(c.reportUnless(ctx, nil))
		case <-ctx.Done():
			return
		}
	}
}

// insist repeats a step until it succeeds or ctx ends.
func (c *Copier) insist(ctx context.Context, step func() error) error {
	for err := step(); err != nil; err = step() {
		if c.complain(err); !waiting.Sleep(ctx, c.config.Round/2) {
			return ctx.Err()
		}
	}
	return ctx.Err()
}

// verify makes sure that the node's archive is the one that its span is in.
func (c *Copier) verify(s *stint) error {
	_, r, standing, err := c.config.compare(s.ctx, c.Storage)
	for ; err == nil && standing == vacant && r.unplaced(); _, r, standing, err = c.config.compare(s.ctx, c.Storage) {
		// Only one node writes the first manifest, so that the others find out if they have not been given its archive.
		if c.founder || time.Since(c.started) > 3*c.config.Round && c.node.Peers() != nil {
			if err := c.config.publish(s.ctx, &r.History); err != nil {
				return err
			}
			standing = current
			break
		} else if !waiting.Sleep(s.ctx, c.config.Round/20) {
			return s.ctx.Err()
		}
	}
	if err != nil {
		return err
	} else if standing == current {
		c.original.Store(true)
		return nil
	}
	if standing != ahead && c.node.Peers() == nil {
		return c.config.refuse(wire.Failed, nil, "is not the leader's: give every node the same one")
	}
	if err := c.endSpan(s.ctx, s.span, "the archive is not as storage remembers it"); err != nil {
		return err
	}
	<-s.ctx.Done() // The node's next report ends the stint.
	return s.ctx.Err()
}

func (c *Copier) endSpan(ctx context.Context, id, why string) error {
	c.node.Log.Warn("history starts again from a new base", "because", why)
	_, err := changeRegister(ctx, c.Storage, func(r *register) error {
		r.Open = r.Open && r.span().ID != id
		return nil
	})
	return err
}

// uploadRound fails only if ctx ends.
func (c *Copier) uploadRound(ctx context.Context, out *series, r round, now uint64) error {
	sortEntries(r.entries)
	if err := out.add(ctx, r.entries...); err != nil {
		return err
	}
	if err := out.copyRegions(ctx, slices.Collect(maps.Keys(r.doubts)), func(key region.Key) (found []entry, err error) {
		err = c.insist(ctx, func() (err error) {
			found, err = c.settle(ctx, key, r.doubts[key], now)
			return err
		})
		return found, err
	}); err != nil {
		return err
	}
	return out.flush(ctx, r.promise)
}

// settle asks storage what has become of a write that was in doubt.
func (c *Copier) settle(ctx context.Context, key region.Key, doubted *entry, now uint64) ([]entry, error) {
	if isRecord(key) {
		if made, err := holds(ctx, c.Storage, *doubted); !made {
			return nil, err
		}
		return []entry{*doubted}, nil
	}
	entries, err := readRegion(ctx, c.Storage, key, now)
	switch {
	case doubted == nil:
	case doubted.flags&flagGone == 0:
		notBefore(entries[:min(len(entries), 1)], doubted.stamp)
	case len(entries) == 0 || entries[0].incarnation > doubted.incarnation:
		entries = append(entries, *doubted) // The region did retire.
	}
	return entries, err
}
