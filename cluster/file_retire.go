package cluster

import (
	"encoding/binary"
	"errors"
	"fmt"

	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/worldmesh/worldmesh/internal/region"
)

func fileRetirementKey(world string) []byte { return []byte("retired/" + region.Lineage(world)) }

func (t fileTx) retirement(world string) (retirement, error) {
	value, err := unsealFileValue(t.Bucket(fileStoreBucket).Get(fileRetirementKey(world)))
	switch {
	case err == nil && value == nil:
		return retirement{}, nil
	case len(value) != 16:
		return retirement{}, fmt.Errorf("%w: the entry %q cannot be read", ErrDamaged, fileRetirementKey(world))
	}
	return retirement{binary.BigEndian.Uint64(value), binary.BigEndian.Uint64(value[8:])}, nil
}

// headOrSuccessor is head, except that a region which is not stored has the numbers with which it would start.
func (t fileTx) headOrSuccessor(key region.Key) (storedHead, uint64, error) {
	head, generation, err := t.head(key)
	if err != nil || head.exists() {
		return head, generation, err
	}
	retired, err := t.retirement(key.World)
	return retired.successor(head.timeline), generation, err
}

// retire returns the change that records a region's retirement and deletes it.
func (t fileTx) retire(key region.Key, last storedHead) (func() error, error) {
	retired, err := t.retirement(key.World)
	if err != nil {
		return nil, err
	}
	retired = retired.add(last)
	return func() error {
		name := []byte(key.String())
		for _, parent := range [][]byte{fileLogsBucket, fileMetaBucket} {
			if err := t.Bucket(parent).DeleteBucket(name); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
				return err
			}
		}
		value := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, retired.epoch), retired.stamp)
		return errors.Join(t.raise(retired.stamp),
			t.Bucket(fileStoreBucket).Put(fileRetirementKey(key.World), sealFileValue(value)),
			t.Bucket(fileHeadsBucket).Delete(name))
	}, nil
}
