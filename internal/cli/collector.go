package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// hugePages is once only, because the runtime would have to clear the space to hand it out again.
var hugePages sync.Once

// tuneCollector suits the garbage collector to a run, unless GOGC is set, and returns a function that undoes it.
//
// A large world is columns with no pointers in them, which cost little to mark, so its heap need not double between
// collections. A small one would then be collected constantly; a ballast, never touched and so never resident,
// prevents that.
func tuneCollector() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	ballast, before := make([]byte, 128<<20), debug.SetGCPercent(30)
	hugePages.Do(preferHugePages) // after the ballast, which stays untouched only if it gets fresh memory
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(ballast)
	}
}
