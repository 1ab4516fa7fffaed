// Package spill keeps and sorts more bytes than should be in memory, on the temporary disk. A little data never touches
// the disk. Nothing outlasts the process.
package spill

import (
	"fmt"
	"io"
	"os"
)

// bufferSize is what a [File] holds in memory.
const bufferSize = 1 << 20

// File is bytes that are appended, and read back from anywhere. The zero value is empty. Reads may run together, but
// not with a write.
//
// It uses the temporary folder or, in an image that has none, the working one. If neither can be written, it all stays
// in memory.
type File struct {
	disk *os.File
	// written is the number of bytes on the disk, which tail follows.
	written  int64
	tail     []byte
	diskless bool
	err      error
}

// Size returns the number of bytes so far, which is the offset of the next.
func (f *File) Size() int64 { return f.written + int64(len(f.tail)) }

// Write appends p. After one error, every write and read fails.
func (f *File) Write(p []byte) (int, error) {
	if len(f.tail)+len(p) <= bufferSize || !f.open() {
		f.tail = append(f.tail, p...)
		return len(p), f.err
	}
	for _, part := range [][]byte{f.tail, p} {
		if _, err := f.disk.Write(part); err != nil && f.err == nil {
			f.err = fmt.Errorf("writing a temporary file: %w; make room there, or set TMPDIR to another folder", err)
		}
		f.written += int64(len(part))
	}
	f.tail = f.tail[:0]
	return len(p), f.err
}

func (f *File) open() bool {
	if f.disk == nil && !f.diskless {
		disk, err := os.CreateTemp("", "worldmesh-*")
		if err != nil {
			disk, err = os.CreateTemp(".", "worldmesh-*")
		}
		if f.disk, f.diskless = disk, err != nil; err == nil {
			_ = os.Remove(disk.Name()) // So a crash leaves nothing. Windows refuses this, and Close tries again.
		}
	}
	return !f.diskless
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (n int, err error) {
	if f.err != nil {
		return 0, f.err
	}
	if offset < f.written {
		if n, err = f.disk.ReadAt(p[:min(int64(len(p)), f.written-offset)], offset); err != nil {
			return n, fmt.Errorf("reading a temporary file: %w", err)
		}
	}
	if from := offset + int64(n) - f.written; from >= 0 && from < int64(len(f.tail)) {
		n += copy(p[n:], f.tail[from:])
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Reader returns a reader of all the bytes so far.
func (f *File) Reader() *io.SectionReader { return io.NewSectionReader(f, 0, f.Size()) }

// Close frees the disk and the memory, and leaves the file empty.
func (f *File) Close() {
	if f.disk != nil {
		_ = f.disk.Close() // Nothing in it is wanted any more.
		_ = os.Remove(f.disk.Name())
	}
	*f = File{}
}
