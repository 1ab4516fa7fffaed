package cluster

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	bolt "go.etcd.io/bbolt"

	"github.com/worldmesh/worldmesh/internal/table"
)

// fileTableBucket holds the rows of the [table.Table]. It is made by the first change.
var fileTableBucket = []byte("table")

// sealFileRow returns a row's value with a checksum. That covers the key too, since many rows are nothing else.
func sealFileRow(row table.Row) []byte {
	sum := crc32.Update(crc32.Checksum([]byte(row.Key), fileSealTable), fileSealTable, []byte(row.Value))
	return binary.BigEndian.AppendUint32([]byte(row.Value), sum)
}

func unsealFileRow(key, sealed []byte) (table.Row, error) {
	row := table.Row{Key: string(key), Value: string(sealed[:max(len(sealed)-fileSealSize, 0)])}
	if string(sealFileRow(row)) != string(sealed) {
		return row, fmt.Errorf("%w: the row %.80q of its table has a wrong checksum", ErrDamaged, key)
	}
	return row, nil
}

func (t fileTx) scan(r table.Range) (rows []table.Row, err error) {
	bucket := t.Bucket(fileTableBucket)
	if bucket == nil {
		return nil, nil
	}
	cursor := bucket.Cursor()
	key, sealed := cursor.Seek([]byte(r.From))
	for key != nil && string(key) < r.To && (r.Limit == 0 || len(rows) < r.Limit) {
		row, err := unsealFileRow(key, sealed)
		if err != nil {
			return nil, err
		}
		if rows = append(rows, row); r.Firsts {
			key, sealed = cursor.Seek([]byte(r.After(row.Key)))
		} else {
			key, sealed = cursor.Next()
		}
	}
	return rows, nil
}

func (s *fileStorage) Scan(ctx context.Context, ranges ...table.Range) (table.Snapshot, error) {
	found := table.Snapshot{Rows: make([][]table.Row, len(ranges))}
	err := s.view(ctx, func(t fileTx) (err error) {
		if found.Generation, err = t.number(fileGenerationKey); err == nil {
			found.Stamp, err = t.numberOrZero(fileStampKey)
		}
		for i := 0; i < len(ranges) && err == nil; i++ {
			found.Rows[i], err = t.scan(ranges[i])
		}
		return err
	})
	return found, err
}

func (s *fileStorage) Change(ctx context.Context, c table.Change) (bool, error) {
	holds := false
	const rowCost = 256 // Rows are small, and scattered over many pages.
	err := s.write(ctx, c.Size()+rowCost*(len(c.Put)+len(c.Delete)), func(t fileTx) (_ func() error, err error) {
		if holds, err = t.holds(&c); !holds {
			return nil, err
		}
		return func() error { return t.change(&c) }, nil
	})
	return err == nil && holds, err
}

// holds reports whether the conditions of a change do.
func (t fileTx) holds(c *table.Change) (bool, error) {
	if generation, err := t.number(fileGenerationKey); err != nil || generation != c.Generation {
		return false, err
	}
	for _, want := range c.If {
		var row table.Row
		var err error
		if sealed := fileValue(t.Bucket(fileTableBucket), want.Key); sealed != nil {
			row, err = unsealFileRow([]byte(want.Key), sealed)
		}
		if err != nil || row.Value != want.Value {
			return false, err
		}
	}
	return true, nil
}

// fileValue returns nil if the key or the bucket is missing.
func fileValue(bucket *bolt.Bucket, key string) []byte {
	if bucket == nil {
		return nil
	}
	return bucket.Get([]byte(key))
}

func (t fileTx) change(c *table.Change) error {
	bucket, err := t.CreateBucketIfNotExists(fileTableBucket)
	if err == nil {
		err = t.raise(c.Stamp)
	}
	for i := 0; i < len(c.Delete) && err == nil; i++ {
		err = bucket.Delete([]byte(c.Delete[i]))
	}
	for i := 0; i < len(c.Put) && err == nil; i++ {
		err = bucket.Put([]byte(c.Put[i].Key), sealFileRow(c.Put[i]))
	}
	return err
}

func (s *fileStorage) Outdated(ctx context.Context) (bool, error) {
	var format uint64
	err := s.view(ctx, func(t fileTx) (err error) {
		format, err = t.number(fileFormatKey)
		return err
	})
	return format < storageFormat, err
}

func (s *fileStorage) Upgrade(ctx context.Context) error {
	return s.write(ctx, 0, func(t fileTx) (func() error, error) {
		return func() error { return t.setNumber(fileFormatKey, storageFormat) }, nil
	})
}
