package cluster

import (
	"syscall"
	"testing"

	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
)

// A limit on file size stands in for the end of the disk. It binds a whole process, so the test runs in one of its own.
func TestFullDiskCorruptsNothing(t *testing.T) {
	t.Parallel()
	if !testrig.InOwnProcess(t) {
		return
	}
	dir, p := t.TempDir(), storageProbe{t: t}
	var usual syscall.Rlimit
	p.is(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual), nil)
	for _, room := range []uint64{0, 5000} { // a first start that is cut short leaves nothing that the next refuses
		p.is(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max}), nil)
		_, err := OpenFile(dir)
		p.is(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual), nil)
		p.is(err, ErrFull)
	}

	p = probeFile(t, dir)
	info := p.add(p.take(storageKey(0), "a", "").Info, "one")
	p.is(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}), nil)
	large := commitAfter(info, string(storageNoise(2<<20)))
	large.Snapshot = true
	p.is(p.Commit(t.Context(), large), ErrFull)
	p.holds(storageKey(0), "one")

	p.is(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual), nil)
	p.commit(large, nil)
	p.holds(storageKey(0), string(large.Record))
}
