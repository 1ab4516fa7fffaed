package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// An object is written in the folder called drafts, and moved to its name once it is whole.
	drafts = ".drafts"
	// draftLife is the age at which a draft is taken to have been left by a crash.
	draftLife = 10 * time.Minute
)

// Folder is a [Store] that keeps each object as a file. The folder is made by the first Put.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// Put implements [Store].
func (f Folder) Put(_ context.Context, name string, data []byte) error {
	err := f.put(name, data)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return fmt.Errorf("%w: %w", ErrFull, err)
	}
	return err
}

func (f Folder) put(name string, data []byte) error {
	if err := os.MkdirAll(f.path(drafts), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(f.path(drafts), "")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if _, err = draft.Write(data); err == nil {
		err = draft.Sync()
	}
	if err = errors.Join(err, draft.Close()); err != nil {
		return err
	}
	folder := path.Dir(name)
	if _, missing := os.Stat(f.path(folder)); missing != nil {
		if err := os.MkdirAll(f.path(folder), 0o700); err != nil {
			return err
		}
		defer f.sync(path.Dir(folder))
	}
	defer f.sync(folder)
	return os.Rename(draft.Name(), f.path(name))
}

// sync makes the names in a folder durable, on the systems that can.
func (f Folder) sync(folder string) {
	if file, err := os.Open(f.path(folder)); err == nil {
		_ = file.Sync()
		file.Close()
	}
}

// Get implements [Store].
func (f Folder) Get(_ context.Context, name string, offset, length int64) ([]byte, error) {
	file, err := os.Open(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrMissing
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, max(min(length, info.Size()-offset), 0))
	_, err = io.ReadFull(io.NewSectionReader(file, offset, length), data)
	return data, err
}

// List implements [Store]. It also removes the drafts that crashes have left.
func (f Folder) List(_ context.Context, folder string) (names []string, err error) {
	left, _ := os.ReadDir(f.path(drafts))
	for _, draft := range left {
		if info, err := draft.Info(); err == nil && time.Since(info.ModTime()) > draftLife {
			os.Remove(f.path(path.Join(drafts, draft.Name())))
		}
	}
	err = fs.WalkDir(os.DirFS(string(f)), folder, func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// Delete implements [Store].
func (f Folder) Delete(_ context.Context, name string) error {
	if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if folder := path.Dir(name); folder != "." {
		os.Remove(f.path(folder)) // It fails unless that was its last object.
	}
	return nil
}

func (f Folder) String() string {
	absolute, err := filepath.Abs(string(f))
	if err != nil {
		absolute = string(f)
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}).String()
}
