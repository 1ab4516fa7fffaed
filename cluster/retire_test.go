package cluster

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/shard"
)

func lastCommit(info Info) *shard.Commit {
	c := commitAfter(info, "nothing")
	c.State, c.Snapshot, c.Stamp = shard.Retired, true, max(info.Stamp, 1<<52)+1
	return c
}

func storageRetiredRegionLeavesAndItsFencesEnd(p storageProbe) {
	key, bystander := storageKey(0), p.add(p.take(storageKey(1), "a", "").Info, "kept")
	var ended []Info
	for range 3 {
		former := p.add(p.take(key, "a", "").Info, "one", "two")
		c := commitAfter(p.take(key, "b", "a").Info, "three")
		c.Meta, c.Stamp = []shard.MetaChange{{Ref: ecs.Ref{1}, JSON: []byte("{}")}}, c.Fence.Incarnation+7
		p.commit(c, nil)
		p.holds(key, "one", "two", "three")
		info := p.read(key).Info
		p.same(info.Stamp, c.Stamp)
		for _, old := range ended {
			if old.Fence.Epoch >= former.Fence.Epoch || old.Fence.Incarnation >= former.Fence.Incarnation {
				p.t.Fatalf("the fence %v follows %v", former.Fence, old.Fence)
			}
			p.check(old, ErrFenced)
			p.commit(lastCommit(old), ErrFenced)
		}
		p.commit(lastCommit(former), ErrFenced)
		p.commit(lastCommit(info), nil)
		ended = append(ended, former, info)
		for _, old := range ended {
			p.check(old, ErrFenced)
			p.commit(lastCommit(old), ErrFenced)
			p.commit(commitAfter(old, "late"), ErrFenced)
		}
		p.same(p.list(), []Info{bystander})
		p.same([]any{p.read(key).State, len(p.meta(key))}, []any{shard.State(0), 0})
	}
	p.check(bystander, nil)
}

func storageLateCreateRevivesNothing(p storageProbe) {
	create := func(key region.Key) {
		p.until(nil, func() error { return p.Create(p.t.Context(), commitAfter(Info{Fence: shard.Fence{Region: key}}, "x")) })
	}
	create(storageKey(0))
	p.commit(lastCommit(p.take(storageKey(0), "a", "").Info), nil)
	create(storageKey(0))
	p.same(len(p.list()), 0)
	create(region.Key{World: "another", ID: region.Home(0)})
	p.same(len(p.list()), 1)
}

// Whoever holds a fence must find the region listed, and nobody may conclude that storage went back.
func storageRacingRetirementsLoseNoRegion(p storageProbe) {
	ctx, key := p.t.Context(), storageKey(0)
	var epochs sync.Map
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 40 {
				taken, err := p.Take(ctx, key, "a", "")
				if err != nil {
					continue
				}
				if _, again := epochs.LoadOrStore(taken.Fence.Epoch, true); again {
					p.t.Errorf("epoch %d was given twice", taken.Fence.Epoch)
				}
				listed, err := p.List(ctx)
				if err == nil && len(listed) == 0 && p.Check(ctx, taken.Fence, taken.Seq) == nil {
					p.t.Errorf("the region with the fence %v is not listed", taken.Fence)
				}
				if err := p.Commit(ctx, lastCommit(taken.Info)); errors.Is(err, ErrWentBack) || p.Halted() != nil {
					p.t.Error(err)
				}
			}
		})
	}
	group.Wait()
	p.commit(lastCommit(p.take(key, "a", "").Info), nil)
	p.same(len(p.list()), 0)
}

// redisKeys returns the names of the keys that a cluster has in one Redis, without its prefix.
func redisKeys(t *testing.T, s *redisStorage) (names []string) {
	master, err := s.masters.of(s.rootKey("store"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range master.Keys(t.Context(), s.prefix+":*").Val() {
		names = append(names, name[len(s.prefix):])
	}
	slices.Sort(names)
	return names
}

func TestRedisFinishesARetirementThatWasCutShort(t *testing.T) {
	t.Parallel()
	server := testrig.RedisConfig{}.Start(t)
	for name, finish := range map[string]func(storageProbe, *shard.Commit){
		"its repeat": func(p storageProbe, last *shard.Commit) { p.commit(last, ErrFenced) },
		"a taking": func(p storageProbe, last *shard.Commit) {
			taken := p.take(last.Fence.Region, "b", "")
			p.same([]any{taken.Fence.Incarnation, taken.Seq, p.list()}, []any{last.Stamp, uint64(0), []Info{taken.Info}})
			p.commit(lastCommit(taken.Info), nil)
		},
		"a start": func(p storageProbe, _ *shard.Commit) {
			probeRedisURL(t, server.URL, RedisOptions{Cluster: p.Storage.(*redisStorage).prefix})
		},
	} {
		for steps := 1; steps <= 3; steps++ {
			if name == "a start" && steps == 1 { // It is listed as needing an owner, so it will be taken.
				continue
			}
			p := probeRedisURL(t, server.URL, RedisOptions{Cluster: name[len(name)-3:] + string(rune('0'+steps))})
			s, key := p.Storage.(*redisStorage), storageKey(0)
			info := p.add(p.take(key, "a", "").Info, "one")
			last, fence := lastCommit(info), info.Fence
			_, err := s.commit(t.Context(), last, storedHead{epoch: fence.Epoch, token: fence.Token, seq: 1}.encode()[:24])
			p.is(err, nil)
			if steps > 1 {
				_, err = s.runOnList(t.Context(), redisRecordScript, key, fence.Generation, 0, fence.Epoch, last.Stamp)
				p.is(err, nil)
			}
			if steps > 2 {
				call := redisCall{script: redisEraseScript, args: []any{fence.Generation, make([]byte, 8)}}
				_, err = s.runOnRegion(t.Context(), key, call)
				p.is(err, nil)
			}
			p.check(info, ErrFenced)
			p.holds(key)
			finish(p, last)
			p.same(redisKeys(t, s), []string{":{root}:retired", ":{root}:store"})
		}
	}
}

func TestRedisRefusesAHeadThatWasEnrolledBeforeARetirement(t *testing.T) {
	t.Parallel()
	p := probeRedisURL(t, testrig.RedisConfig{}.Start(t).URL, RedisOptions{})
	s, key := p.Storage.(*redisStorage), storageKey(0)
	found, err := s.runOnRegion(t.Context(), key, redisCall{script: redisVacancyScript, args: []any{"early"}})
	p.is(err, nil)
	generation, successor, err := s.enrol(t.Context(), key, &shard.Commit{})
	p.is(err, nil)
	p.commit(lastCommit(p.take(key, "a", "").Info), nil)

	first := asFirstCommit(*commitAfter(Info{Fence: shard.Fence{Region: key}}, "late"))
	first.Fence.Generation = generation
	_, err = s.commit(t.Context(), first, []byte(found.rest[0]))
	p.is(err, nil)
	_, err = s.runOnRegion(t.Context(), key, redisCall{script: redisTakeScript, args: []any{
		generation, binary.BigEndian.AppendUint64(nil, 1), "late", "", found.rest[0], "later", successor.encode(),
	}})
	p.is(err, nil)
	p.same(p.read(key).State, shard.State(0))
}

func TestRedisTellsALostRegionFromARetiredOne(t *testing.T) {
	t.Parallel()
	p := probeRedisURL(t, testrig.RedisConfig{}.Start(t).URL, RedisOptions{})
	s, lost := p.Storage.(*redisStorage), p.add(p.take(storageKey(0), "a", "").Info, "one")
	p.take(storageKey(1), "a", "")
	p.commit(lastCommit(p.take(storageKey(1), "a", "").Info), nil)
	master, err := s.masters.of(s.rootKey("store"))
	p.is(err, nil)
	p.is(master.Del(t.Context(), s.regionKeys(storageKey(0))[:2]...).Err(), nil)
	p.check(lost, ErrWentBack)
}

func TestHeadOfVersionOneIsReadInPlace(t *testing.T) {
	t.Parallel()
	p := probeRedisURL(t, testrig.RedisConfig{}.Start(t).URL, RedisOptions{})
	s, key := p.Storage.(*redisStorage), storageKey(0)
	info := p.add(p.take(key, "a", "").Info, "one")
	old := storedHead{epoch: info.Fence.Epoch, token: info.Fence.Token, seq: 1, state: shard.Running}
	master, err := s.masters.of(s.rootKey("store"))
	p.is(err, nil)
	p.is(master.Set(t.Context(), s.regionKeys(key)[0], append(old.encode()[:storedHeadSize], 'a'), 0).Err(), nil)
	p.same(p.list(), []Info{info})
	info = p.add(info, "two")
	p.same(p.list(), []Info{info})
	p.same(p.take(key, "b", "a").Records, [][]byte{[]byte("one"), []byte("two")})
}
