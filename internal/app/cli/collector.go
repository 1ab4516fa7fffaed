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

// tuneCollector suits the garbage collector to a run, and returns a function that undoes it.
//
// A large world is columns with no pointers in them, which cost little to mark, so its heap need not double between
// collections. A small one would then be collected constantly, which the ballast prevents.
func tuneCollector() (undo func()) { return setCollector(30, ballastSize) }

// tuneCollectorForBots is the same for bots. Real clients each have a small heap, but bots share one that holds all
// their views, and the time taken to collect it would be reported as the server's latency. So that is done rarely.
func tuneCollectorForBots(count int) (undo func()) {
	return setCollector(100, int64(min(count, 1000))<<20)
}

// setCollector sets how much the heap may grow between collections, unless GOGC does. The ballast counts as part of
// the heap, but is never touched and so never resident. It counts against GOMEMLIMIT too, so that is raised to match.
func setCollector(growthPercent int, ballastBytes int64) (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	// The runtime clears, and so touches, all of an allocation if any of it has been used before. The plug is too large
	// for the gaps in a young heap, so it takes what has been used at the top. With the collector off nothing is freed
	// past it, and what follows gets fresh memory.
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(math.MaxInt64)
	plug, ballast := make([]byte, 8<<20), make([]byte, ballastBytes)
	hugePages.Do(preferHugePages)
	debug.SetGCPercent(growthPercent)
	debug.SetMemoryLimit(min(limit, math.MaxInt64-ballastBytes) + ballastBytes)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
		runtime.KeepAlive(plug)
		runtime.KeepAlive(ballast)
	}
}
