package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"

	"github.com/worldmesh/worldmesh/internal/objects"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// A segment is one object: a header, an index, and blocks. The index lists the blocks and the entries, and the blocks
// hold the entries' data in that order. Each is compressed alone, with S2, so a reader fetches only those that it needs.
//
// The header is the version, the size of the index, and its checksum. That is seeded with the object's name, and the
// index has the checksums of the blocks.
const (
	headerSize = 1 + 4 + 8
	// A block ends by the time it has blockSize bytes, and a segment at segmentSize, or at segmentEntries entries.
	blockSize      = 256 << 10
	segmentSize    = 8 << 20
	segmentEntries = 1 << 16
	// firstRead usually fetches the whole index with the header, and all of a small segment.
	firstRead = 32 << 10
)

const (
	flagSnapshot = 1 << iota // it needs no earlier record
	flagGone                 // the region has retired, or the named record was deleted
	flagSameKey              // only in an index: the key is that of the entry before
)

// version is an entry without its key and its data.
type version struct {
	// The versions of one key are ordered by incarnation and then by seq.
	incarnation, seq uint64
	stamp            uint64
	flags            byte
}

// entry is one write: a record of a region's log, or a value of a named record.
type entry struct {
	key region.Key
	version
	data []byte
}

// recordKey is the key of a named record. No region has its ID.
func recordKey(name string) region.Key { return region.Key{World: name} }

func isRecord(key region.Key) bool { return key.ID == 0 }

func checksum(name string, data []byte) uint64 { return xxh3.HashSeed(data, xxh3.HashString(name)) }

// encoder keeps its buffers from one segment to the next.
type encoder struct{ blocks, pending []byte }

// encode is given the promise that every later segment of the series has only higher stamps.
func (room *encoder) encode(name string, entries []entry, promise uint64) []byte {
	var list, table wire.Writer
	blocks, pending := room.blocks[:0], room.pending[:0]
	defer func() { room.blocks, room.pending = blocks, pending }()
	endBlock := func(data []byte) {
		if len(data) == 0 {
			return
		}
		blocks = slices.Grow(blocks, s2.MaxEncodedLen(len(data)))
		packed := s2.Encode(blocks[len(blocks):cap(blocks)], data)
		table.Count(len(data))
		table.Count(len(packed))
		table.Fixed(xxh3.Hash(packed))
		blocks = blocks[:len(blocks)+len(packed)]
	}
	var previous entry
	for i, e := range entries {
		if i > 0 && e.key == previous.key {
			list.Byte(e.flags | flagSameKey)
		} else {
			list.Byte(e.flags)
			list.Key(e.key)
		}
		list.Int(int64(e.incarnation - previous.incarnation))
		list.Int(int64(e.seq - previous.seq))
		list.Int(int64(e.stamp - previous.stamp))
		list.Count(len(e.data))
		if previous = e; len(e.data) >= blockSize/4 { // A block of its own saves copying it.
			endBlock(pending)
			endBlock(e.data)
			pending = pending[:0]
		} else if pending = append(pending, e.data...); len(pending) >= blockSize {
			endBlock(pending)
			pending = pending[:0]
		}
	}
	endBlock(pending)
	var index wire.Writer
	index.Uint(promise)
	index.Bytes(table)
	index = s2.Encode(nil, append(index, list...))
	header := binary.LittleEndian.AppendUint32([]byte{Version}, uint32(len(index)))
	header = binary.LittleEndian.AppendUint64(header, checksum(name, index))
	return bytes.Join([][]byte{header, index, blocks}, nil)
}

// segment is one whose index has been read.
type segment struct {
	archive Archive
	name    string
	promise uint64
	size    position
	blocks  []block
	// start is the object's first bytes, if they hold all of it.
	start []byte

	// Readers go through the keys in order, as the blocks do, so the last block is the one to keep.
	mu       sync.Mutex
	last     int
	lastData []byte
}

type block struct {
	offset, packedSize int64
	size               int
	checksum           uint64
}

// located is a version, and where its data is.
type located struct {
	version
	segment             *segment
	block, offset, size int
}

// keyed is an entry of an index.
type keyed struct {
	key region.Key
	located
}

// fetch returns exactly length bytes of an object, unless short is set.
func (a Archive) fetch(ctx context.Context, name string, offset, length int64, short bool) ([]byte, error) {
	switch data, err := a.Objects.Get(ctx, name, offset, length); {
	case errors.Is(err, objects.ErrMissing):
		return nil, a.missing(ctx, name)
	case err != nil:
		return nil, a.unreachable(err)
	case int64(len(data)) < length && !short || offset == 0 && len(data) < headerSize:
		return nil, a.damaged(name, "is cut short")
	default:
		return data, nil
	}
}

func (a Archive) openSegment(ctx context.Context, name string) (*segment, []keyed, error) {
	start, err := a.fetch(ctx, name, 0, firstRead, true)
	if err != nil {
		return nil, nil, err
	}
	end := headerSize + int64(binary.LittleEndian.Uint32(start[1:]))
	if end > int64(len(start)) {
		if start, err = a.fetch(ctx, name, 0, end, false); err != nil {
			return nil, nil, err
		}
	}
	packed := start[headerSize:end]
	if start[0] != Version || binary.LittleEndian.Uint64(start[5:]) != checksum(name, packed) {
		return nil, nil, a.damaged(name, "has a wrong checksum")
	}
	s := &segment{archive: a, name: name, size: position{Segments: 1, Bytes: end}}
	index, err := s2.Decode(nil, packed)
	entries, ok := s.readIndex(index)
	if err != nil || !ok {
		return nil, nil, a.damaged(name, "has an index that cannot be read")
	}
	if s.size.Bytes <= int64(len(start)) {
		s.start = start
	}
	return s, entries, nil
}

func (s *segment) readIndex(index []byte) (entries []keyed, ok bool) {
	r := wire.Reader{Rest: index}
	s.promise = r.Uint()
	table := wire.Reader{Rest: r.Bytes()}
	for len(table.Rest) > 0 {
		b := block{offset: s.size.Bytes, size: int(table.Uint()), packedSize: int64(table.Uint()), checksum: table.Fixed()}
		s.blocks, s.size.Bytes = append(s.blocks, b), s.size.Bytes+b.packedSize
	}
	for e := (keyed{located: located{segment: s}}); len(r.Rest) > 0; e.offset += e.size {
		if e.flags = r.Byte(); e.flags&flagSameKey == 0 {
			if world := r.Bytes(); string(world) != e.key.World { // Keys of one world share its name.
				e.key.World = string(world)
			}
			e.key.ID = region.ID(r.Fixed())
		}
		e.flags &^= flagSameKey
		e.incarnation += uint64(r.Int())
		e.seq += uint64(r.Int())
		e.stamp += uint64(r.Int())
		if e.size = int(r.Uint()); e.block < len(s.blocks) && e.offset >= s.blocks[e.block].size {
			e.block, e.offset = e.block+1, 0
		}
		if e.size < 0 || e.size > 0 && (e.block >= len(s.blocks) || e.size > s.blocks[e.block].size-e.offset) {
			return nil, false
		}
		entries = append(entries, e)
	}
	s.size.Entries = int64(len(entries))
	return entries, r.Err == nil && table.Err == nil
}

// read returns a block's data, which must not be changed.
func (s *segment) read(ctx context.Context, i int) (data []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last == i && s.lastData != nil {
		return s.lastData, nil
	}
	var packed []byte
	b := s.blocks[i]
	if s.start != nil {
		packed = s.start[b.offset:][:b.packedSize]
	} else if packed, err = s.archive.fetch(ctx, s.name, b.offset, b.packedSize, false); err != nil {
		return nil, err
	}
	if xxh3.Hash(packed) != b.checksum {
		return nil, s.archive.damaged(s.name, "has a wrong checksum")
	}
	if data, err = s2.Decode(nil, packed); err != nil || len(data) != b.size {
		return nil, s.archive.damaged(s.name, "has a block that cannot be read")
	}
	if len(data) <= 4*blockSize {
		s.last, s.lastData = i, data
	}
	return data, nil
}

func (l located) data(ctx context.Context) ([]byte, error) {
	if l.size == 0 {
		return []byte{}, nil
	}
	data, err := l.segment.read(ctx, l.block)
	if err != nil {
		return nil, err
	}
	return data[l.offset:][:l.size:l.size], nil
}

// series writes entries as numbered segments in one folder. After an error it must not be used again.
type series struct {
	put    func(ctx context.Context, name string, data []byte) error
	folder string
	end    position
	// promise is the last that was made, and highest is the highest stamp of any entry.
	promise, highest uint64

	batch   []entry
	bytes   int
	encoder encoder
}

func (a Archive) newSeries(folder string) *series {
	return &series{folder: folder, put: func(ctx context.Context, name string, data []byte) error {
		return a.unreachable(a.Objects.Put(ctx, name, data))
	}}
}

func (s *series) add(ctx context.Context, entries ...entry) error {
	for _, e := range entries {
		if s.bytes >= segmentSize || len(s.batch) >= segmentEntries {
			if err := s.flush(ctx, s.promise); err != nil {
				return err
			}
		}
		s.batch, s.bytes, s.highest = append(s.batch, e), s.bytes+len(e.data), max(s.highest, e.stamp)
	}
	return nil
}

// flush writes the entries that wait, if there are any.
func (s *series) flush(ctx context.Context, promise uint64) error {
	if s.promise = promise; len(s.batch) == 0 {
		return nil
	}
	name := segmentName(s.folder, s.end.Segments)
	data := s.encoder.encode(name, s.batch, promise)
	s.end = s.end.plus(position{1, int64(len(s.batch)), int64(len(data))})
	s.batch, s.bytes = nil, 0
	return s.put(ctx, name, data)
}
