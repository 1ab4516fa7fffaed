package cluster

import (
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

func (p storageProbe) store() table.Store { return p.Storage.(table.Store) }

func (p storageProbe) stamp() uint64 {
	found, err := p.store().Scan(p.t.Context())
	p.is(err, nil)
	return found.Stamp
}

func firstCommit(key region.Key, record string) *shard.Commit {
	return &shard.Commit{Fence: shard.Fence{Region: key}, Record: []byte(record)}
}

// empty takes the steps of a rewind that come before it writes.
func (p storageProbe) empty(from, to uint64) {
	p.t.Helper()
	ctx, s := p.t.Context(), p.store()
	p.is(s.Claim(ctx, from, to), nil)
	keys, err := s.Enrolled(ctx)
	p.is(err, nil)
	for _, key := range keys {
		p.is(s.Fence(ctx, key), nil)
		p.is(s.Erase(ctx, key), nil)
	}
	p.is(s.Clear(ctx), nil)
}

func (p storageProbe) reopen() {
	p.t.Helper()
	status, err := p.store().Timeline(p.t.Context())
	p.is(err, nil)
	p.is(p.store().Open(p.t.Context(), status.Generation), nil)
}

// changesNothing tries every write, and the running region's fence.
func (p storageProbe) changesNothing(running Info) {
	p.t.Helper()
	ctx := p.t.Context()
	for _, key := range []region.Key{running.Fence.Region, storageKey(99)} {
		_, err := p.Take(ctx, key, "a", "b")
		p.is(err, ErrRewound)
	}
	p.is(p.Create(ctx, firstCommit(storageKey(98), "late")), ErrRewound)
	_, err := p.Swap(ctx, "late", nil, []byte("x"))
	p.is(err, ErrRewound)
	_, err = p.store().Change(ctx, table.Change{Generation: running.Fence.Generation, Put: []table.Row{{Key: "late"}}})
	p.is(err, ErrRewound)
	p.is(p.store().Intend(ctx, []byte("late")), ErrRewound)
	p.is(p.store().Clear(ctx), ErrRewound)
	p.commit(commitAfter(running, "late"), ErrFenced)
	p.check(running, ErrFenced)
	p.is(p.Halted(), nil)
}

// eachWithHandles runs a test on each kind of store, with a function that opens another handle of it.
func eachWithHandles(t *testing.T, test func(t *testing.T, open func() storageProbe)) {
	t.Run("file", func(t *testing.T) {
		first := probeFile(t, t.TempDir()).Storage.(*fileStorage)
		test(t, func() storageProbe { // Only one handle can hold the file, so the others share its database.
			s := &fileStorage{path: first.path, db: first.db}
			s.writes.run = s.writeBatch
			if err := s.db.View(s.checkLayout); err != nil {
				t.Fatal(err)
			}
			return storageProbe{s, t}
		})
	})
	for name, start := range map[string]func(*testing.T) string{
		"redis":         func(t *testing.T) string { return testrig.StartRedis(t).URL },
		"redis cluster": func(t *testing.T) string { return testrig.StartRedisCluster(t).URL },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := start(t)
			test(t, func() storageProbe { return probeRedisURL(t, url, RedisOptions{}) })
		})
	}
}

func TestRewindShutsOutEveryEarlierHandle(t *testing.T) {
	t.Parallel()
	eachWithHandles(t, func(t *testing.T, open func() storageProbe) {
		ctx, old, kept, dropped := t.Context(), open(), storageKey(0), storageKey(1)
		first := commitAfter(old.take(kept, "a", "").Info, "old")
		first.Meta = []shard.MetaChange{{Ref: ecs.Ref{1}, JSON: []byte("{}")}}
		old.commit(first, nil)
		running := []Info{old.read(kept).Info, old.add(old.take(dropped, "a", "").Info, "old")}
		last := commitAfter(old.take(storageKey(2), "a", "").Info, "gone")
		last.State, last.Stamp = shard.Retired, 7
		old.commit(last, nil)
		old.same(old.stamp(), uint64(7))
		leased := old.lease(10)
		old.is(old.store().Intend(ctx, []byte("back")), nil)

		// One attempt freezes with a region written, and another overtakes it.
		frozen, winner := open(), open()
		frozen.empty(0, 10)
		old.changesNothing(running[1])
		frozen.is(frozen.Create(ctx, firstCommit(dropped, "frozen")), nil)
		winner.is(winner.store().Claim(ctx, 0, 20), ErrRewound)
		winner.empty(10, 20)
		made := firstCommit(kept, "new") // A region has retired, but on another timeline.
		made.Stamp = 21
		winner.is(winner.Create(ctx, made), nil)
		winner.is(winner.store().Clear(ctx), nil)
		winner.reopen()

		for _, p := range []storageProbe{old, frozen, winner} {
			p.is(p.store().Fence(ctx, kept), nil)
			p.is(p.store().Erase(ctx, kept), nil)
			status, err := p.store().Timeline(ctx)
			p.same([]any{status.Timeline, status.Intention, status.Writable, err}, []any{uint64(20), []byte(nil), false, nil})
		}
		for _, info := range running {
			old.changesNothing(info)
			frozen.changesNothing(info)
		}
		p := open()
		p.holds(kept, "new")
		p.same([]any{len(p.list()), len(p.meta(kept)), p.stamp(), p.lease(1) >= leased+10}, []any{1, 0, uint64(21), true})
		for _, key := range []region.Key{kept, dropped} {
			p.same(p.read(key).Fence.Timeline, uint64(20))
			taken := p.add(p.take(key, "b", "").Info, "next")
			p.same(taken.Fence.Timeline, uint64(20))
			p.check(taken, nil)
		}
		p.commit(commitAfter(running[0], "late"), ErrFenced)
		p.holds(kept, "new", "next")
	})
}

func TestFencedRegionCanBeReadAndNotCommitted(t *testing.T) {
	t.Parallel()
	eachWithHandles(t, func(t *testing.T, open func() storageProbe) {
		old, p, key := open(), open(), storageKey(0)
		running := old.add(old.take(key, "a", "").Info, "one")
		old.is(old.store().Intend(t.Context(), []byte("back")), nil)
		p.is(p.store().Claim(t.Context(), 0, 2), nil)
		p.is(p.store().Fence(t.Context(), key), nil)
		old.changesNothing(running)
		p.holds(key, "one")
		p.is(p.store().Open(t.Context(), running.Fence.Generation+1), ErrWentBack)
	})
}
