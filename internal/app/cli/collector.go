package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

const ballastSize = 120 << 20

// hugePages is once only, because the runtime would have to clear the space to hand it out again.
var hugePages sync.Once

// tuneCollector suits the garbage collector to a run, unless GOGC is set, and returns a function that undoes it.
//
// A large world is columns with no pointers in them, which cost little to mark, so its heap need not double between
// collections. A small one would then be collected constantly; a ballast, never touched and so never resident,
// prevents that. The runtime counts the ballast against GOMEMLIMIT all the same, so the limit is raised by its size.
func tuneCollector() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	// The runtime clears, and so touches, all of an allocation if any of it has been used before. The plug is too large
	// for the gaps in a young heap, so it takes what has been used at the top. With the collector off nothing is freed
	// past it, and what follows gets fresh memory.
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(math.MaxInt64)
	plug, ballast := make([]byte, 8<<20), make([]byte, ballastSize)
	hugePages.Do(preferHugePages)
	debug.SetGCPercent(30)
	debug.SetMemoryLimit(min(limit, math.MaxInt64-ballastSize) + ballastSize)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
		runtime.KeepAlive(plug)
		runtime.KeepAlive(ballast)
	}
}
