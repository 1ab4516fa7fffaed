package spill

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// onEachDisk runs a test with a temporary folder, which it must leave empty, and with none.
func onEachDisk(t *testing.T, test func(t *testing.T, usable bool)) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	test(t, true)
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	t.Chdir(folder)
	_ = os.Remove(folder)
	test(t, false)
}

func TestFileGivesBackAnyRange(t *testing.T) {
	onEachDisk(t, func(t *testing.T, usable bool) {
		var f File
		defer f.Close()
		want := make([]byte, 3*bufferSize+17)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		for part := range slices.Chunk(want, bufferSize/3+1) {
			_, _ = f.Write(part)
		}
		if got, err := io.ReadAll(f.Reader()); err != nil || !bytes.Equal(got, want) {
			t.Errorf("read %d of %d bytes, or the wrong ones: %v", len(got), len(want), err)
		}
		if usable && len(f.tail) > bufferSize {
			t.Errorf("%d bytes are in memory", len(f.tail))
		}
	})
}

func TestSorterIsStableAcrossRuns(t *testing.T) {
	onEachDisk(t, func(t *testing.T, _ bool) {
		for _, count := range []int{0, 100, 5 * runSize / 2 / 4096} {
			var s Sorter
			type pair struct {
				key string
				n   uint32
			}
			var want, got []pair
			value := make([]byte, 4096)
			for n := range uint32(count) {
				key := "keys alike"[:rand.IntN(11)] + "\x00ab"[:rand.IntN(4)]
				binary.BigEndian.PutUint32(value, n)
				s.Add([]byte(key), value)
				want = append(want, pair{key, n})
			}
			slices.SortStableFunc(want, func(a, b pair) int { return bytes.Compare([]byte(a.key), []byte(b.key)) })
			for key, value := range s.All() {
				got = append(got, pair{string(key), binary.BigEndian.Uint32(value)})
			}
			if s.Err() != nil || !slices.Equal(got, want) {
				t.Errorf("%d pairs came back as %d, or out of order: %v", count, len(got), s.Err())
			}
			s.Close()
		}
	})
}

func TestSorterReportsADiskThatFails(t *testing.T) {
	var s Sorter
	defer s.Close()
	for n := range 4 {
		if s.Add([]byte{byte(n)}, make([]byte, runSize/2)); s.disk.disk != nil {
			s.disk.disk.Close()
		}
	}
	for range s.All() {
	}
	if s.Err() == nil {
		t.Error("pairs were lost in silence")
	}
}
