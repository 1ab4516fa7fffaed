package cluster

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/shard"
)

func TestFileKeepsEverythingWhenReopened(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "data")
	p := probeFile(t, dir)
	c := commitAfter(p.take(storageKey(0), "a", "").Info, "one")
	c.Meta = []shard.MetaChange{{Ref: ecs.Ref{1}, JSON: []byte("{}")}}
	p.commit(c, nil)
	leased := p.lease(10)
	p.Close()

	reader, err := InspectFile(dir)
	p.is(err, nil)
	meta, err := reader.Meta(t.Context(), storageKey(0))
	p.is(err, nil)
	p.same(meta, map[ecs.Ref][]byte{{1}: []byte("{}")})
	reader.Close()

	p = probeFile(t, dir)
	p.holds(storageKey(0), "one")
	p.same(p.lease(1), leased+10)
}

func TestHeldDataFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	probeFile(t, dir)
	_, serving := OpenFile(dir)
	_, inspecting := InspectFile(dir)
	for _, err := range []error{serving, inspecting} {
		if err == nil || !strings.Contains(err.Error(), dir+" is in use by another process") {
			t.Errorf("got %v", err)
		}
	}
}

func TestInspectingAFolderCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	for _, folder := range []string{dir, filepath.Join(dir, "missing")} {
		if _, err := InspectFile(folder); !errors.Is(err, ErrNoStore) {
			t.Errorf("got %v", err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("the folder now holds %v", entries)
	}
}

func TestEmptyFileIsNoEmptyFolderToInspect(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, storageFileName), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := InspectFile(dir); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestCrashAtTheFirstStartLeavesNothingInTheWay(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, storageFileName+draftMark+"1"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	p := probeFile(t, dir)
	p.add(p.take(storageKey(0), "a", "").Info, "one")
	p.is(createStorageFile(filepath.Join(dir, storageFileName)), nil) // as a process would that lost the race
	p.Close()
	entries, _ := os.ReadDir(dir)
	p.same(len(entries), 1)
	probeFile(t, dir).holds(storageKey(0), "one")
}

func TestNewerFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	p := probeFile(t, dir)
	p.is(p.Storage.(*fileStorage).db.Update(func(tx *bolt.Tx) error {
		return fileTx{tx}.setNumber(fileFormatKey, storageFormat+1)
	}), nil)
	p.Close()
	if _, err := OpenFile(dir); err == nil || !strings.Contains(err.Error(), "use a newer build") {
		t.Errorf("got %v", err)
	}
}

func TestFileStaysFlatUnderSnapshots(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := probeFile(t, dir)
	info, noise := p.take(storageKey(0), "a", "").Info, storageNoise(300_000)
	size := func(snapshots int) int64 {
		for i := range snapshots {
			c := commitAfter(info, string(noise[i*7919%100_000:]))
			c.Snapshot = true
			p.commit(c, nil)
			info.Seq++
			info = p.add(info, "one", "two")
		}
		stat, err := os.Stat(filepath.Join(dir, storageFileName))
		p.is(err, nil)
		return stat.Size()
	}
	if early, late := size(20), size(100); late > early {
		t.Errorf("the file grew from %d bytes to %d", early, late)
	}
}

// useDamagedFile returns the first error from reading and writing a file whose region 0 should hold record.
func useDamagedFile(t *testing.T, content []byte, record string) error {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, storageFileName), content, 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := OpenFile(dir)
	if err != nil {
		return err
	}
	defer s.Close()
	_, listErr := s.List(t.Context())
	stored, err := s.Take(t.Context(), storageKey(0), "a", "")
	if err != nil {
		return err
	}
	if len(stored.Records) != 1 || string(stored.Records[0]) != record {
		t.Error("a damaged file gave wrong records and no error")
	}
	snapshot := commitAfter(stored.Info, record)
	snapshot.Snapshot = true
	return errors.Join(listErr, s.Commit(t.Context(), snapshot))
}

func TestDamagedFileIsAnErrorAndNeverAPanic(t *testing.T) {
	t.Parallel()
	dir, record := t.TempDir(), string(storageNoise(50_000))
	p := probeFile(t, dir)
	p.add(p.take(storageKey(0), "a", "").Info, record)
	p.Close()
	whole, err := os.ReadFile(filepath.Join(dir, storageFileName))
	p.is(err, nil)
	p.is(useDamagedFile(t, whole, record), nil)

	page := os.Getpagesize()
	flipped := slices.Clone(whole)
	flipped[bytes.Index(whole, []byte(record[100:200]))] ^= 1
	for name, content := range map[string][]byte{
		"empty": {}, "text": []byte("hello"), "noise": storageNoise(1 << 16), "one bit": flipped,
		"one page left": whole[:page], "two pages left": whole[:2*page], "cut short": whole[:2*page+len(record)/2],
	} {
		if err := useDamagedFile(t, content, record); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for at := 2 * page; at < len(bytes.TrimRight(whole, "\x00")); at += page { // some pages are free, and do no harm
		for _, filler := range [][]byte{make([]byte, page), storageNoise(page)} {
			content := slices.Clone(whole)
			copy(content[at:], filler)
			if err := useDamagedFile(t, content, record); err != nil && !errors.Is(err, ErrDamaged) {
				t.Errorf("page %d: got %v", at/page, err)
			}
		}
	}
}
