package cluster

import (
	"bytes"
	"context"
	"errors"

	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/timeline"
)

// Every write to the file checks the timeline in its own transaction, so no region needs a visit of its own.

// These entries of the store's bucket may be missing.
var (
	fileTimelineKey  = []byte("timeline")
	fileIntentionKey = []byte("rewind")
	fileClearedKey   = []byte("cleared") // the last timeline that has emptied the file
	fileStampKey     = []byte("stamp")
)

// numberOrZero reads an entry that may be missing.
func (t fileTx) numberOrZero(key []byte) (uint64, error) {
	if t.Bucket(fileStoreBucket).Get(key) == nil {
		return 0, nil
	}
	return t.number(key)
}

// raise makes storage's stamp at least one.
func (t fileTx) raise(stamp uint64) error {
	if stored, err := t.numberOrZero(fileStampKey); err != nil || stored >= stamp {
		return err
	}
	return t.setNumber(fileStampKey, stamp)
}

func (t fileTx) stage() (storageStage, error) {
	number, err := t.numberOrZero(fileTimelineKey)
	return storageStage{number, t.Bucket(fileStoreBucket).Get(fileIntentionKey) != nil}, err
}

// require fails unless the store is at a stage.
func (t fileTx) require(want storageStage) error {
	stage, err := t.stage()
	if err == nil && stage != want {
		return ErrRewound
	}
	return err
}

func (s *fileStorage) Timeline(ctx context.Context) (status timeline.Status, err error) {
	err = s.view(ctx, func(t fileTx) error {
		stage, err := t.stage()
		generation, noGeneration := t.number(fileGenerationKey)
		intention, noIntention := unsealFileValue(t.Bucket(fileStoreBucket).Get(fileIntentionKey))
		status = timeline.Status{
			Timeline: stage.timeline, Intention: bytes.Clone(intention), Generation: generation,
			Writable: stage == s.pass.get(),
		}
		return errors.Join(err, noGeneration, noIntention)
	})
	return status, err
}

func (s *fileStorage) Intend(ctx context.Context, intention []byte) error {
	sealed := sealFileValue(bytes.Clone(intention))
	return s.write(ctx, 0, func(t fileTx) (func() error, error) {
		return func() error { return t.Bucket(fileStoreBucket).Put(fileIntentionKey, sealed) }, nil
	})
}

func (s *fileStorage) Claim(ctx context.Context, from, to uint64) error {
	if err := checkClaim(from, to); err != nil {
		return err
	}
	err := s.writeAtStage(ctx, storageStage{from, true}, 0, func(t fileTx) (func() error, error) {
		return func() error { return errors.Join(t.setNumber(fileTimelineKey, to), t.raise(to)) }, nil
	})
	if err == nil {
		s.pass.set(storageStage{to, true})
	}
	return err
}

func (s *fileStorage) Enrolled(ctx context.Context) ([]region.Key, error) {
	infos, err := s.List(ctx)
	keys := make([]region.Key, len(infos))
	for i, info := range infos {
		keys[i] = info.Fence.Region
	}
	return keys, err
}

func (s *fileStorage) Fence(context.Context, region.Key) error { return nil }
func (s *fileStorage) Erase(context.Context, region.Key) error { return nil }

func (s *fileStorage) Clear(ctx context.Context) error {
	claimed := s.pass.get().timeline
	return s.write(ctx, 0, func(t fileTx) (func() error, error) {
		if cleared, err := t.numberOrZero(fileClearedKey); err != nil || cleared == claimed {
			return nil, err
		}
		return func() error { return errors.Join(t.clear(), t.setNumber(fileClearedKey, claimed)) }, nil
	})
}

func (t fileTx) clear() error {
	for _, name := range [][]byte{fileHeadsBucket, fileLogsBucket, fileMetaBucket, fileTableBucket} {
		if err := t.DeleteBucket(name); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
			return err
		}
		if _, err := t.CreateBucket(name); err != nil {
			return err
		}
	}
	cursor, prefix := t.Bucket(fileStoreBucket).Cursor(), fileRetirementKey("")
	for key, _ := cursor.Seek(prefix); bytes.HasPrefix(key, prefix); key, _ = cursor.Seek(prefix) {
		if err := cursor.Delete(); err != nil {
			return err
		}
	}
	return nil
}

func (s *fileStorage) Open(ctx context.Context, generation uint64) error {
	return s.write(ctx, 0, func(t fileTx) (func() error, error) {
		switch stored, err := t.number(fileGenerationKey); {
		case err != nil:
			return nil, err
		case stored != generation:
			return nil, ErrWentBack
		}
		return func() error { return t.Bucket(fileStoreBucket).Delete(fileIntentionKey) }, nil
	})
}
