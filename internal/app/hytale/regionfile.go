package hytale

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire/jsonfile"
	"github.com/worldmesh/worldmesh/world"
)

// A region file holds 32 by 32 columns. Its header is the magic text, the version, the number of slots and the size of
// a segment, and then each slot's first segment, counted from 1. There a column has its length, its compressed length,
// and a zstd frame. Those numbers are big-endian int32.
const (
	magic            = "HytaleIndexedStorage"
	containerVersion = 1
	regionSide       = 32
	regionSlots      = regionSide * regionSide
	headerBytes      = len(magic) + 4*(3+regionSlots)

	// maxColumnBytes bounds a column, compressed or not. The largest that has been seen takes 665 kB.
	maxColumnBytes = 16 << 20
)

type regionFile struct {
	path string
	x, z int64
}

// regionFileNamed takes only the name that the game itself would give, so no two files hold the same columns.
func regionFileNamed(folder, name string) (f regionFile, ok bool) {
	_, _ = fmt.Sscanf(name, "%d.%d", &f.x, &f.z)
	f.path = filepath.Join(folder, name)
	return f, name == fmt.Sprintf("%d.%d%s", f.x, f.z, regionSuffix)
}

// slot is where a column is stored.
type slot struct {
	file   *regionFile
	at     ecs.ChunkPos
	offset int64
	// shared is set if another slot of the file has the same offset. At most one of them can be right.
	shared bool
}

func int32At(data []byte, n int) int64 { return int64(int32(binary.BigEndian.Uint32(data[4*n:]))) }

// readAt fills a buffer from the file. It is opened for each read, which costs little beside decoding what was read.
func (f *regionFile) readAt(buffer []byte, offset int64) (int, error) {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() { // Opening a pipe would wait for ever.
		return 0, errors.New("it is not an ordinary file")
	}
	file, err := os.Open(f.path)
	if err != nil {
		return 0, errors.Unwrap(err)
	}
	defer file.Close()
	return file.ReadAt(buffer, offset)
}

// slots reads the header.
func (f *regionFile) slots() (slots []slot, _ error) {
	header := make([]byte, headerBytes)
	n, err := f.readAt(header, 0)
	numbers := header[len(magic):]
	version, count, segment := int32At(numbers, 0), int32At(numbers, 1), int32At(numbers, 2)
	const furthest = world.MaxCoordinate/(regionSide*ecs.ChunkSize) - 1
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, jsonfile.Unreadable(f.path, err)
	case !strings.HasPrefix(magic, string(header[:min(n, len(magic))])):
		return nil, refuse(f.path, "not a region file: it does not start with %q", magic)
	case n >= len(magic)+4 && version != containerVersion:
		return nil, refuse(f.path, "the container has version %d, and this build reads only %d", version, containerVersion)
	case err != nil:
		return nil, refuse(f.path, "the file is truncated: it has %d bytes, and its header takes %d", n, headerBytes)
	case count != regionSlots || segment <= 0:
		return nil, refuse(f.path, "the header is damaged: it gives %d slots, not %d, or segments of %d bytes",
			count, regionSlots, segment)
	case min(f.x, f.z) < -furthest || max(f.x, f.z) > furthest:
		return nil, refuse(f.path, "its columns are more than %d blocks from the origin", world.MaxCoordinate)
	}
	users := map[int64]int{}
	for i := range regionSlots {
		users[int32At(numbers, 3+i)]++
	}
	for i := range int64(regionSlots) {
		if first := int32At(numbers, 3+int(i)); first != 0 {
			at := ecs.ChunkPos{X: int32(f.x*regionSide + i%regionSide), Z: int32(f.z*regionSide + i/regionSide)}
			slots = append(slots, slot{f, at, int64(headerBytes) + (first-1)*segment, users[first] > 1})
		}
	}
	return slots, nil
}

// inflater stops at the capacity of the buffer that it is given. Its options are constant and valid.
var inflater = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(maxReaders))
	return d
})

// buffers holds the memory in which a column's document is inflated.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (s slot) read() (*Column, error) {
	buffer, c := buffers.Get().(*[]byte), &Column{File: s.file.path, At: s.at}
	defer buffers.Put(buffer)
	document, err := s.inflate(buffer)
	if err == nil {
		err = c.decode(document)
	}
	if err != nil {
		return nil, c.Refuse(err)
	}
	return c, nil
}

// lengthBytes is what a column's two lengths take.
const lengthBytes = 8

func (s slot) lengths() (length, compressed int64, _ error) {
	if s.offset < int64(headerBytes) || s.shared {
		return 0, 0, errors.New("the header is damaged: it puts the column before the first segment, or in another's")
	}
	both := make([]byte, lengthBytes)
	if err := s.readAt(both, 0); err != nil {
		return 0, 0, err
	}
	if length, compressed = int32At(both, 0), int32At(both, 1); min(length, compressed) <= 0 ||
		max(length, compressed) > maxColumnBytes {
		return 0, 0, fmt.Errorf("its length is given as %d bytes, and %d compressed; each must be from 1 to the limit of %d",
			length, compressed, maxColumnBytes)
	}
	return length, compressed, nil
}

// check reads only the column's lengths, and its last byte.
func (s slot) check() error {
	_, compressed, err := s.lengths()
	if err == nil {
		err = s.readAt(make([]byte, 1), lengthBytes+compressed-1)
	}
	if err != nil {
		return (&Column{File: s.file.path, At: s.at}).Refuse(err)
	}
	return nil
}

func (s slot) inflate(buffer *[]byte) ([]byte, error) {
	length, compressed, err := s.lengths()
	if err != nil {
		return nil, err
	}
	frame := make([]byte, compressed)
	if err := s.readAt(frame, lengthBytes); err != nil {
		return nil, err
	}
	if int64(cap(*buffer)) < length {
		*buffer = make([]byte, length)
	}
	switch document, err := inflater().DecodeAll(frame, (*buffer)[:0:length]); {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, fmt.Errorf("it inflates past its given length of %d bytes", length)
	case err != nil:
		return nil, fmt.Errorf("its zstd frame is damaged, or does not have its given length of %d bytes: %w", compressed, err)
	case int64(len(document)) != length:
		return nil, fmt.Errorf("it inflates to %d bytes, and its length is given as %d", len(document), length)
	default:
		return document, nil
	}
}

func (s slot) readAt(buffer []byte, skip int64) error {
	start := s.offset + skip
	if _, err := s.file.readAt(buffer, start); errors.Is(err, io.EOF) {
		return fmt.Errorf("the file is truncated, or a length is wrong: it ends before byte %d", start+int64(len(buffer)))
	} else if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	return nil
}
