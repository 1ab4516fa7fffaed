package actors_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/cluster"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// unwritable is real storage that can be made to refuse commits.
type unwritable struct {
	cluster.Storage
	refusing atomic.Bool
}

func (s *unwritable) Commit(ctx context.Context, c *shard.Commit) error {
	if s.refusing.Load() {
		return errors.New("no room")
	}
	return s.Storage.Commit(ctx, c)
}

func TestRequestIsToldOfAnOutageThatOnlyAnotherNodeMet(t *testing.T) {
	t.Parallel()
	r := plainRig(t)
	asked, storage := r.start("a")[0], &unwritable{}
	r.wrap = func(s cluster.Storage) cluster.Storage { storage.Storage = s; return storage }
	r.start("b")
	storage.refusing.Store(true)
	n := 0
	testrig.Until(t, "a refusal that gives the cause", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		n++
		edit := wire.Edit{Verb: wire.PutMeta, Name: "player_title", Body: []byte(`"late"`)}
		_, err := asked.Write(ctx, actors.Once{}, id(n%traders), edit)
		return err != nil && strings.Contains(err.Error(), `storage is failing for node "b": no room`)
	})
}

// watchedTakes is real storage that counts the takings which it refused because the region has an owner.
type watchedTakes struct {
	cluster.Storage
	mu      sync.Mutex
	refused map[shard.Fence]int // by region and generation
	failed  map[region.Key]bool
}

func (s *watchedTakes) Take(ctx context.Context, key region.Key, owner, evict string) (cluster.Stored, error) {
	stored, err := s.Storage.Take(ctx, key, owner, evict)
	s.mu.Lock()
	defer s.mu.Unlock()
	if errors.Is(err, cluster.ErrOwned) {
		s.refused[shard.Fence{Region: key, Generation: stored.Fence.Generation}]++
	} else if err != nil {
		s.failed[key] = true
	}
	return stored, err
}

func TestHandoverThatARestartOfRedisCutsShortIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	redis := testrig.StartRedis(t)
	r := newRig(t, testrig.StartNATS(t).URL, redis.URL)
	giver, taker := &unwritable{}, &watchedTakes{refused: map[shard.Fence]int{}, failed: map[region.Key]bool{}}
	await := func(what string, done func() bool) {
		testrig.Until(t, what, func() bool { taker.mu.Lock(); defer taker.mu.Unlock(); return done() })
	}
	r.wrap = func(s cluster.Storage) cluster.Storage { giver.Storage = s; return giver }
	r.start("a")
	must(0, r.grant(0))
	giver.refusing.Store(true)
	r.wrap = func(s cluster.Storage) cluster.Storage { taker.Storage = s; return taker }
	must(r.tryStart(t.Context(), "b"))
	await("a handover to begin", func() bool { return len(taker.refused) > 0 })
	redis.Kill()
	await("it to be cut short", func() bool { return len(taker.failed) > 0 })
	taker.mu.Lock()
	clear(taker.refused)
	taker.mu.Unlock()
	redis.Start()
	giver.refusing.Store(false)
	for n := range traders {
		must(0, r.grant(n))
	}
	taker.mu.Lock()
	defer taker.mu.Unlock()
	for fence, times := range taker.refused {
		if times > 20 && taker.failed[fence.Region] {
			t.Errorf("region %s was asked for %d times, of an owner who could not release it", fence.Region, times)
		}
	}
}

// forgetful is real storage that can be made to lose its replies to takings.
type forgetful struct {
	cluster.Storage
	losing atomic.Bool
	lost   sync.Map // of region keys
}

func (s *forgetful) Take(ctx context.Context, key region.Key, owner, evict string) (cluster.Stored, error) {
	stored, err := s.Storage.Take(ctx, key, owner, evict)
	if s.losing.Load() {
		s.lost.Store(key, true)
		return cluster.Stored{}, errors.New("no reply")
	}
	s.lost.Delete(key)
	return stored, err
}

func TestTakingWithNoReplyIsSeenThroughAfterThePlanMoves(t *testing.T) {
	t.Parallel()
	r, storage := plainRig(t), &forgetful{}
	storage.losing.Store(true)
	unsure := func() (n int) {
		storage.lost.Range(func(_, _ any) bool { n++; return true })
		return n
	}
	r.wrap = func(s cluster.Storage) cluster.Storage { storage.Storage = s; return storage }
	must(r.tryStart(t.Context(), "a"))
	testrig.Until(t, "takings to lose their replies", func() bool { return unsure() >= 9 })
	r.wrap = nil
	b := must(r.tryStart(t.Context(), "b"))
	testrig.Until(t, "the plan to move regions", func() bool { return b.Status(t.Context()).Nodes[1].Regions > 0 })
	storage.losing.Store(false)
	testrig.Until(t, "every taking to have an outcome", func() bool { return unsure() == 0 })
	r.busy(func() {})
	r.audit()
}
