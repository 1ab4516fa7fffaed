package jsonfile

import (
	"bytes"
	"io"
	"io/fs"
	"os"
)

// Open opens a file or a pipe, and refuses anything else at once.
func Open(path string) (*os.File, error) {
	file, _, err := open(path)
	return file, err
}

func open(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, nil, Unreadable(path, err)
	case info.IsDir():
		return nil, nil, Place{File: path}.Refuse("", "is a directory, not a file")
	case !info.Mode().IsRegular() && info.Mode()&fs.ModeNamedPipe == 0:
		return nil, nil, Place{File: path}.Refuse("", "is a device or a socket, not a file")
	}
	file, err := openAtOnce(path)
	if err != nil {
		return nil, nil, Unreadable(path, err)
	}
	return file, info, nil
}

// File is one document, of at most [MaxFileSize], that can be read more than once.
type File struct {
	Name    string
	content io.ReaderAt
	size    int64
}

// OpenFile opens the document at path. What comes from a pipe is held in memory.
func OpenFile(path string) (*File, error) {
	file, info, err := open(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		defer file.Close()
		content, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
		if err != nil {
			return nil, Unreadable(path, err)
		}
		return NewFile(path, content)
	}
	if info.Size() > MaxFileSize {
		file.Close()
		return nil, tooLarge(path)
	}
	return &File{path, file, info.Size()}, nil
}

// NewFile returns a document that is already in memory.
func NewFile(name string, content []byte) (*File, error) {
	if len(content) > MaxFileSize {
		return nil, tooLarge(name)
	}
	return &File{name, bytes.NewReader(content), int64(len(content))}, nil
}

func tooLarge(name string) error {
	return Place{File: name}.Refuse("", "the file is too large: the limit is %d MiB", MaxFileSize>>20)
}

// Reader returns a new reader, at the start of the document.
func (f *File) Reader() *Reader { return NewReader(f.Name, io.NewSectionReader(f.content, 0, f.size)) }

// Close releases the file.
func (f *File) Close() {
	if file, ok := f.content.(io.Closer); ok {
		file.Close()
	}
}

// ReadValue reads a file that holds one value, of at most [MaxValueSize].
func ReadValue(path string) (Value, error) {
	file, err := OpenFile(path)
	if err != nil {
		return Value{}, err
	}
	defer file.Close()
	r := file.Reader()
	v, err := r.Value()
	if err != nil {
		return Value{}, err
	}
	v = v.Keep()
	return v, r.End()
}
