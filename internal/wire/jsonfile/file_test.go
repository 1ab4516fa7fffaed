package jsonfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyFilesOfABearableSizeAreOpened(t *testing.T) {
	dir := t.TempDir()
	huge := filepath.Join(dir, "huge.json")
	if err := errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, MaxFileSize+1)); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		dir:                        "is a directory",
		os.DevNull:                 "is a device",
		huge:                       "the file is too large",
		filepath.Join(dir, "gone"): "cannot be read",
	} {
		if _, err := OpenFile(path); !IsBadInput(err) || !strings.HasPrefix(err.Error(), path+": "+want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestFailedWriteLeavesWhatWasThere(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out é.json")
	write := func(text string, outcome error) error {
		return WriteFile(path, func(to io.Writer) error {
			_, err := io.WriteString(to, text)
			return errors.Join(err, outcome)
		})
	}
	if err := errors.Join(CheckWritable(path), write("first", nil), write("second", nil)); err != nil {
		t.Fatal(err)
	}
	if err := write(strings.Repeat("third", 100_000), io.ErrShortWrite); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); string(content) != "second" || len(entries) != 1 {
		t.Errorf("the file holds %.20q, among %v", content, entries)
	}
}

func TestUnwritablePathIsRefusedBeforehand(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(dir, "gone", "out.jsonl")} {
		if err := CheckWritable(path); !IsBadInput(err) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
