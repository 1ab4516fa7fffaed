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
	// The runtime clears, and so touches, all of an allocation if any of it has been used before. The plug is too large
	// for the gaps in a young heap, so it takes what has been used at the top. With the collector off nothing is freed
	// past it, and what follows gets fresh memory.
	before := debug.SetGCPercent(-1)
	plug, ballast := make([]byte, 8<<20), make([]byte, 120<<20)
	hugePages.Do(preferHugePages)
	debug.SetGCPercent(30)
	return func() {
		debug.SetGCPercent(before)
		runtime.KeepAlive(plug)
		runtime.KeepAlive(ballast)
	}
}
