package jsonfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// WriteFile makes what write writes the content of path, all at once: whatever fails or crashes, path holds either
// what it held before or the whole new content. A pipe or a device is written to directly.
func WriteFile(path string, write func(io.Writer) error) error {
	info, err := os.Stat(path)
	switch {
	case err == nil && isStandardOutput(info):
		err = buffered(os.Stdout, write)
	case err == nil && !info.Mode().IsRegular():
		err = writeInPlace(path, write)
	default:
		err = replace(path, write)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// CheckWritable refuses a path that [WriteFile] could not write, so that long work need not be done first.
func CheckWritable(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return Place{File: path}.Refuse("", "is a directory, not a file")
	}
	if err == nil && (!info.Mode().IsRegular() || isStandardOutput(info)) {
		return nil
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		var draft *os.File
		if draft, err = createDraft(followLink(path)); err == nil {
			draft.Close()
			return os.Remove(draft.Name())
		}
	}
	return Place{File: path}.Refuse("", "cannot be written: %v", withoutPath(err))
}

func isStandardOutput(info fs.FileInfo) bool {
	stdout, err := os.Stdout.Stat()
	// Windows takes all pipes and devices for one file, so NUL would pass for the console.
	return err == nil && !strings.EqualFold(info.Name(), os.DevNull) && os.SameFile(info, stdout)
}

func followLink(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}

func createDraft(beside string) (*os.File, error) {
	name := filepath.Join(filepath.Dir(beside), ".worldmesh-"+rand.Text()+".tmp")
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

func replace(path string, write func(io.Writer) error) error {
	path = followLink(path)
	draft, err := createDraft(path)
	if err != nil {
		return withoutPath(err)
	}
	defer os.Remove(draft.Name())
	if old, err := os.Stat(path); err == nil {
		_ = draft.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	if err := cmp.Or(buffered(draft, write), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync() // Windows cannot sync a directory
		dir.Close()
	}
	return nil
}

func writeInPlace(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return withoutPath(err)
	}
	return cmp.Or(buffered(file, write), file.Close())
}

func buffered(file *os.File, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(file, 64<<10)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}
