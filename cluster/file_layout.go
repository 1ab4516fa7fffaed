package cluster

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
)

var (
	fileStoreBucket   = []byte("store")   // the numbers below, a rewind's, and each world's retirement
	fileHeadsBucket   = []byte("heads")   // region to head
	fileLogsBucket    = []byte("logs")    // a bucket for each region, from a serial number to a piece
	fileMetaBucket    = []byte("meta")    // a bucket for each region, from a UUID's bytes to JSON
	fileRecordsBucket = []byte("records") // "/" and a name, to a record

	fileFormatKey     = []byte("format")
	fileGenerationKey = []byte("generation")
	fileIDsKey        = []byte("ids")
)

const (
	// filePieceSize is small because bbolt rewrites a value whenever its neighbour changes, and needs a run of free
	// pages for it. Short runs are found again after a snapshot is replaced, which keeps the file from growing.
	filePieceSize = 16000
	fileSealSize  = crc32.Size
)

var fileSealTable = crc32.MakeTable(crc32.Castagnoli)

// sealFileValue appends a checksum. Every value has one, since bbolt has none for its data pages.
func sealFileValue(value []byte) []byte {
	return binary.BigEndian.AppendUint32(value, crc32.Checksum(value, fileSealTable))
}

// unsealFileValue returns nil for nil.
func unsealFileValue(sealed []byte) ([]byte, error) {
	if sealed == nil {
		return nil, nil
	}
	n := len(sealed) - fileSealSize
	if n < 0 || crc32.Checksum(sealed[:n], fileSealTable) != binary.BigEndian.Uint32(sealed[n:]) {
		return nil, fmt.Errorf("%w: its checksum is wrong", ErrDamaged)
	}
	return sealed[:n], nil
}

// fileTx reads and writes the layout. It checks no fence.
type fileTx struct{ *bolt.Tx }

func (t fileTx) number(key []byte) (uint64, error) {
	value, err := unsealFileValue(t.Bucket(fileStoreBucket).Get(key))
	if err != nil || len(value) != 8 {
		return 0, fmt.Errorf("%w: the entry %q cannot be read", ErrDamaged, key)
	}
	return binary.BigEndian.Uint64(value), nil
}

func (t fileTx) setNumber(key []byte, n uint64) error {
	return t.Bucket(fileStoreBucket).Put(key, sealFileValue(binary.BigEndian.AppendUint64(nil, n)))
}

// head returns a region's head, and the generation.
func (t fileTx) head(key region.Key) (storedHead, uint64, error) {
	generation, err := t.number(fileGenerationKey)
	if err != nil {
		return storedHead{}, 0, err
	}
	name := []byte(key.String())
	sealed := t.Bucket(fileHeadsBucket).Get(name)
	if sealed == nil && t.Bucket(fileLogsBucket).Bucket(name) != nil {
		return storedHead{}, 0, fmt.Errorf("%w: region %q has a log and no head", ErrDamaged, key)
	}
	head, err := unsealFileHead(key, sealed)
	if sealed == nil {
		head.timeline, err = t.numberOrZero(fileTimelineKey)
	}
	return head, generation, err
}

func unsealFileHead(key region.Key, sealed []byte) (storedHead, error) {
	value, err := unsealFileValue(sealed)
	if err != nil {
		return storedHead{}, fmt.Errorf("the head of region %q: %w", key, err)
	}
	return decodeStoredHead(key, value)
}

func (t fileTx) setHead(key region.Key, head storedHead) error {
	return t.Bucket(fileHeadsBucket).Put([]byte(key.String()), sealFileValue(head.encode()))
}

// each visits what one of the buckets of buckets holds for a region.
func (t fileTx) each(parent []byte, key region.Key, visit func(name, value []byte)) error {
	bucket := t.Bucket(parent).Bucket([]byte(key.String()))
	if bucket == nil {
		return nil
	}
	return bucket.ForEach(func(name, sealed []byte) error {
		value, err := unsealFileValue(sealed)
		if err != nil {
			return fmt.Errorf("an entry in the %s of region %q: %w", parent, key, err)
		}
		visit(name, value)
		return nil
	})
}

func (t fileTx) log(key region.Key, head storedHead) ([][]byte, error) {
	var pieces [][]byte
	if err := t.each(fileLogsBucket, key, func(_, piece []byte) { pieces = append(pieces, piece) }); err != nil {
		return nil, err
	}
	return joinPieces(key, head, pieces)
}

func (t fileTx) record(name string) ([]byte, error) {
	value, err := unsealFileValue(t.Bucket(fileRecordsBucket).Get([]byte("/" + name)))
	if err != nil {
		return nil, fmt.Errorf("the record %q: %w", name, err)
	}
	return value, nil
}

// setRecord may append to value.
func (t fileTx) setRecord(name string, value []byte) error {
	if value == nil {
		return t.Bucket(fileRecordsBucket).Delete([]byte("/" + name))
	}
	return t.Bucket(fileRecordsBucket).Put([]byte("/"+name), sealFileValue(value))
}

// fileCommit is a commit copied and sealed by its caller, so that the one writer has little left to do.
type fileCommit struct {
	shard.Commit // with no Record or Meta
	pieces       [][]byte
	meta         map[ecs.Ref][]byte
	bytes        int
}

func newFileCommit(c *shard.Commit) *fileCommit {
	f := &fileCommit{Commit: *c, pieces: cutIntoPieces(c.Record, filePieceSize), bytes: len(c.Record)}
	f.Record, f.Meta = nil, nil
	for i, piece := range f.pieces {
		f.pieces[i] = sealFileValue(piece)
	}
	f.meta = make(map[ecs.Ref][]byte, len(c.Meta))
	for _, change := range c.Meta {
		f.meta[change.Ref] = nil
		if change.JSON != nil {
			f.meta[change.Ref] = sealFileValue(append(make([]byte, 0, len(change.JSON)+fileSealSize), change.JSON...))
		}
		f.bytes += len(change.JSON)
	}
	return f
}

func (t fileTx) apply(head storedHead, c *fileCommit) error {
	name, logs := []byte(c.Fence.Region.String()), t.Bucket(fileLogsBucket)
	if c.Snapshot && logs.Bucket(name) != nil {
		if err := logs.DeleteBucket(name); err != nil {
			return err
		}
	}
	log, err := logs.CreateBucketIfNotExists(name)
	if err != nil {
		return err
	}
	log.FillPercent = 1 // it is only appended to
	for _, piece := range c.pieces {
		serial, err := log.NextSequence()
		if err != nil {
			return err
		}
		if err := log.Put(binary.BigEndian.AppendUint64(nil, serial), piece); err != nil {
			return err
		}
	}
	if err := t.applyMeta(name, c.meta); err != nil {
		return err
	}
	return t.setHead(c.Fence.Region, head.after(&c.Commit))
}

func (t fileTx) applyMeta(name []byte, changes map[ecs.Ref][]byte) error {
	if len(changes) == 0 {
		return nil
	}
	meta, err := t.Bucket(fileMetaBucket).CreateBucketIfNotExists(name)
	if err != nil {
		return err
	}
	// In any other order, filling a bucket in one transaction takes quadratic time.
	for _, ref := range slices.SortedFunc(maps.Keys(changes), ecs.Ref.Compare) {
		if value := changes[ref]; value == nil {
			err = meta.Delete(ref[:])
		} else {
			err = meta.Put(ref[:], value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
