package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/table"
	"github.com/worldmesh/worldmesh/shard"
)

// fileStorage keeps the contract in one bbolt file.
type fileStorage struct {
	path   string
	db     *bolt.DB
	writes storageBatcher[*fileWrite]
	pass   storagePass
	broken error // set for good once a write has met damaged pages; only writeBatch touches it
}

// fileWrite shares a transaction with others, so it comes in two steps. decide only reads, and its error is the
// caller's alone. The change that it returns, if any, can fail only for reasons that fail the whole transaction.
type fileWrite struct {
	decide  func(fileTx) (change func() error, err error)
	stage   storageStage
	refusal error
}

func (s *fileStorage) write(ctx context.Context, size int, decide func(fileTx) (func() error, error)) error {
	return s.writeAtStage(ctx, s.pass.get(), size, decide)
}

func (s *fileStorage) writeAtStage(
	ctx context.Context, stage storageStage, size int, decide func(fileTx) (func() error, error),
) error {
	w := &fileWrite{decide: decide, stage: stage}
	if err := s.writes.do(ctx, w, size); err != nil {
		return err
	}
	return w.refusal
}

func (s *fileStorage) writeBatch(writes []*fileWrite, _ int) error {
	if s.broken != nil {
		return s.broken
	}
	err := s.guard(func() error {
		tx, err := s.db.Begin(true)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // it does nothing after Commit
		changed := false
		for _, w := range writes {
			if w.refusal = (fileTx{tx}).require(w.stage); w.refusal != nil {
				continue
			}
			var change func() error
			if change, w.refusal = w.decide(fileTx{tx}); change == nil {
				continue
			}
			if err := change(); err != nil {
				return err
			}
			changed = true
		}
		if !changed {
			return nil
		}
		return tx.Commit()
	})
	if errors.Is(err, ErrDamaged) {
		s.broken = err
	}
	return err
}

func (s *fileStorage) view(ctx context.Context, look func(fileTx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.guard(func() error { return s.db.View(func(tx *bolt.Tx) error { return look(fileTx{tx}) }) })
}

func (s *fileStorage) Create(ctx context.Context, first *shard.Commit) error {
	if err := checkStorageName(first.Fence.Region.World); err != nil {
		return err
	}
	c := newFileCommit(asFirstCommit(*first))
	return s.write(ctx, c.bytes, func(t fileTx) (func() error, error) {
		head, _, err := t.headOrSuccessor(c.Fence.Region)
		if err != nil || head.exists() || head.incarnation > 0 && !region.IsMade(c.Fence.Region.World) {
			return nil, err
		}
		head = storedHead{timeline: head.timeline} // One caller fills a made world, before it runs.
		return func() error { return errors.Join(t.raise(c.Stamp), t.apply(head, c)) }, nil
	})
}

func (s *fileStorage) Take(ctx context.Context, key region.Key, owner, evict string) (Stored, error) {
	if err := checkStorageName(key.World); err != nil {
		return Stored{}, err
	}
	var stored Stored
	err := s.write(ctx, 0, func(t fileTx) (func() error, error) {
		head, generation, err := t.headOrSuccessor(key)
		if err != nil {
			return nil, err
		}
		if head.state == shard.Running && head.owner != owner && head.owner != evict {
			stored.Info = head.info(key, generation)
			return nil, ErrOwned
		}
		if stored.Records, err = t.log(key, head); err != nil {
			return nil, err
		}
		head.epoch, head.token, head.state, head.owner = head.epoch+1, randomToken(), shard.Running, owner
		stored.Info = head.info(key, generation)
		return func() error { return t.setHead(key, head) }, nil
	})
	if err != nil && !errors.Is(err, ErrOwned) {
		return Stored{}, err
	}
	return stored, err
}

func (s *fileStorage) Commit(ctx context.Context, commit *shard.Commit) error {
	if err := checkStoredCommit(commit); err != nil {
		return err
	}
	c := newFileCommit(commit)
	return s.write(ctx, c.bytes, func(t fileTx) (func() error, error) {
		head, change, err := t.admit(c.Fence, c.Seq-1)
		if err != nil || head.seq >= c.Seq {
			return change, err
		}
		if c.State == shard.Retired {
			return t.retire(c.Fence.Region, head.after(&c.Commit))
		}
		return func() error { return t.apply(head, c) }, nil
	})
}

// admit checks a fence. If storage went back, it also returns the change that starts a new generation.
func (t fileTx) admit(fence shard.Fence, seq uint64) (storedHead, func() error, error) {
	head, generation, err := t.headOrSuccessor(fence.Region)
	if err == nil {
		err = head.admit(generation, fence, seq)
	}
	if errors.Is(err, ErrWentBack) {
		return head, t.newGeneration, err
	}
	return head, nil, err
}

func (t fileTx) newGeneration() error { return t.setNumber(fileGenerationKey, randomToken()) }

func (s *fileStorage) Check(ctx context.Context, fence shard.Fence, seq uint64) error {
	decide := func(t fileTx) (func() error, error) {
		if err := t.require(s.pass.get()); err != nil {
			return nil, err
		}
		_, change, err := t.admit(fence, seq)
		return change, err
	}
	var refusal error
	if err := s.view(ctx, func(t fileTx) error { _, refusal = decide(t); return nil }); err != nil {
		return err
	}
	if errors.Is(refusal, ErrWentBack) {
		return s.write(ctx, 0, decide)
	}
	return refusal
}

func (s *fileStorage) Halt(ctx context.Context, _ string) error {
	return s.write(ctx, 0, func(t fileTx) (func() error, error) { return t.newGeneration, nil })
}

func (s *fileStorage) Halted() error { return nil }

func (s *fileStorage) Read(ctx context.Context, key region.Key) (stored Stored, err error) {
	err = s.view(ctx, func(t fileTx) error {
		head, generation, err := t.head(key)
		if err != nil {
			return err
		}
		stored.Info = head.info(key, generation)
		stored.Records, err = t.log(key, head)
		return err
	})
	return stored, err
}

func (s *fileStorage) List(ctx context.Context) ([]Info, error) {
	var infos []Info
	err := s.view(ctx, func(t fileTx) error {
		generation, err := t.number(fileGenerationKey)
		if err != nil {
			return err
		}
		return t.Bucket(fileHeadsBucket).ForEach(func(name, sealed []byte) error {
			key, err := region.ParseKey(string(name[:min(len(name), 2*maxStorageName)]))
			if err != nil {
				return fmt.Errorf("%w: %w", ErrDamaged, err)
			}
			head, err := unsealFileHead(key, sealed)
			if err != nil {
				head = storedHead{state: shard.Released}
			}
			infos = append(infos, head.info(key, generation))
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	sortStoredInfos(infos)
	return infos, nil
}

func (s *fileStorage) Meta(ctx context.Context, key region.Key) (map[ecs.Ref][]byte, error) {
	meta := map[ecs.Ref][]byte{}
	err := s.view(ctx, func(t fileTx) error {
		return t.each(fileMetaBucket, key, func(ref, value []byte) { meta[ecs.Ref(ref)] = bytes.Clone(value) })
	})
	return meta, err
}

func (s *fileStorage) Get(ctx context.Context, name string) (record []byte, err error) {
	table.Offer(name, s)
	err = s.view(ctx, func(t fileTx) error {
		value, err := t.record(name)
		record = bytes.Clone(value)
		return err
	})
	return record, err
}

func (s *fileStorage) Names(ctx context.Context) (names []string, err error) {
	err = s.view(ctx, func(t fileTx) error {
		return t.Bucket(fileRecordsBucket).ForEach(func(name, _ []byte) error {
			names = append(names, string(name[1:]))
			return nil
		})
	})
	return names, err
}

func (s *fileStorage) Swap(ctx context.Context, name string, old, next []byte) (bool, error) {
	if err := checkStorageName(name); err != nil {
		return false, err
	}
	old, next = bytes.Clone(old), bytes.Clone(next)
	swapped := false
	err := s.write(ctx, len(next), func(t fileTx) (func() error, error) {
		value, err := t.record(name)
		holds := func(want []byte) bool { return (value == nil) == (want == nil) && bytes.Equal(value, want) }
		if swapped = holds(old) || holds(next); err != nil || !swapped {
			return nil, err
		}
		return func() error { return t.setRecord(name, next) }, nil
	})
	return err == nil && swapped, err
}

func (s *fileStorage) LeaseIDs(ctx context.Context, n uint64) (uint64, error) {
	var last uint64
	err := s.write(ctx, 0, func(t fileTx) (_ func() error, err error) {
		if last, err = t.number(fileIDsKey); err != nil {
			return nil, err
		}
		if err := checkLease(last, n); err != nil {
			return nil, err
		}
		return func() error { return t.setNumber(fileIDsKey, last+n) }, nil
	})
	if err != nil {
		return 0, err
	}
	return last + 1, nil
}

func (s *fileStorage) Close() error { return s.db.Close() }
