package objects_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/internal/objects"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testStore holds an empty store to the promises of the interface.
func testStore(t *testing.T, store objects.Store) {
	ctx := t.Context()
	if _, err := store.Get(ctx, "a/b/c", 0, 1); !errors.Is(err, objects.ErrMissing) {
		t.Errorf("reading a missing object: %v", err)
	}
	if names := must(store.List(ctx, "a")); len(names) > 0 {
		t.Errorf("an empty store lists %q", names)
	}
	large := bytes.Repeat([]byte("0123456789"), 1<<20)
	for _, name := range []string{"a/b/c", "a/d", "ab/e", "top"} {
		must(0, store.Put(ctx, name, []byte("an earlier and longer value")))
		must(0, store.Put(ctx, name, []byte("0123456789")))
	}
	must(0, store.Put(ctx, "a/d", large))
	for want, part := range map[string][2]int64{"0123456789": {0, 1 << 20}, "0": {0, 1}, "345": {3, 3}, "89": {8, 5}, "": {10, 1}} {
		if got := must(store.Get(ctx, "a/b/c", part[0], part[1])); string(got) != want {
			t.Errorf("the part %v is %q, and not %q", part, got, want)
		}
	}
	if got := must(store.Get(ctx, "a/d", 7, 9<<20)); !bytes.Equal(got, large[7:][:9<<20]) {
		t.Errorf("a large part came back changed, with %d bytes", len(got))
	}
	listed := func() string { return fmt.Sprint(slices.Sorted(slices.Values(must(store.List(ctx, "a"))))) }
	if got := listed(); got != "[a/b/c a/d]" {
		t.Errorf("the folder has %s", got)
	}
	must(0, errors.Join(store.Delete(ctx, "a/b/c"), store.Delete(ctx, "a/b/c")))
	if _, err := store.Get(ctx, "a/b/c", 0, 1); !errors.Is(err, objects.ErrMissing) || listed() != "[a/d]" {
		t.Errorf("after a deletion the folder has %s, and reading gives %v", listed(), err)
	}
}

func TestMemoryIsAStore(t *testing.T) { testStore(t, &objects.Memory{}) }

func TestFolderIsAStore(t *testing.T) {
	testStore(t, objects.Folder(filepath.Join(t.TempDir(), "new one")))
}

func TestFolderRemovesOnlyOldDrafts(t *testing.T) {
	folder := objects.Folder(t.TempDir())
	must(0, folder.Put(t.Context(), "a/b", []byte("1")))
	drafts := filepath.Join(string(folder), ".drafts")
	for name, age := range map[string]time.Duration{"left": time.Hour, "young": 0} {
		path := filepath.Join(drafts, name)
		must(0, errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, time.Time{}, time.Now().Add(-age))))
	}
	must(folder.List(t.Context(), "a"))
	if left := must(os.ReadDir(drafts)); len(left) != 1 || left[0].Name() != "young" {
		t.Errorf("the drafts are %v", left)
	}
}
