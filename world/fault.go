package world

import (
	"cmp"
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/worldmesh/worldmesh/ecs"
)

// maxFaults is how many faults a patch keeps between calls of [faults.Faults].
const maxFaults = 100

// faults is what has gone wrong in a patch: panics in game code, and entities set aside.
type faults struct {
	region   *contents
	reported []error
	dropped  int
	// counts holds how often each place in the game's code has failed.
	counts map[string]int
	// lastPanic is the latest, reported or not.
	lastPanic any
	// culprit, while a panic unwinds, is a place more exact than the one that guards it.
	culprit string
	// muted is set while the running code is being stopped by a panic that is the engine's, and no fault.
	muted bool
	// newer is the first data from a newer build that the patch has met.
	newer error

	// holds is set for a helper's faults. They wait in held, to be counted in the order of the rows.
	holds bool
	held  []heldFault
}

type heldFault struct{ place, description string }

// handOver reports what a helper has held.
func (f *faults) handOver(to *faults) {
	for _, fault := range f.held {
		to.reportSparingly(fault.place, func() string { return fault.description })
	}
	to.newer, f.held = cmp.Or(to.newer, f.newer), nil
}

func (f *faults) report(err error) {
	if len(f.reported) == maxFaults {
		f.dropped++
		return
	}
	f.reported = append(f.reported, fmt.Errorf("tick %d: %w", f.region.tick, err))
}

// reportSparingly reports the 1st, 10th, 100th and so on of the failures of one place.
func (f *faults) reportSparingly(place string, describe func() string) {
	if f.holds {
		f.held = append(f.held, heldFault{place, describe()})
		return
	}
	if f.counts == nil {
		f.counts = map[string]int{}
	}
	f.counts[place]++
	count := f.counts[place]
	n := count
	for n%10 == 0 {
		n /= 10
	}
	switch {
	case count == 1:
		f.report(fmt.Errorf("%s %s", place, describe()))
	case n == 1:
		f.report(fmt.Errorf("%s %s (%d times so far)", place, describe(), count))
	}
}

// Faults returns what has gone wrong since the last call.
func (f *faults) Faults() []error {
	all := f.reported
	if f.dropped > 0 {
		all = append(all, fmt.Errorf("and %d more faults", f.dropped))
	}
	f.reported, f.dropped = nil, 0
	return all
}

// guard runs game code for an entity, or for none in particular, and reports whether it returned without a panic.
func (f *faults) guard(place string, ref ecs.Ref, run func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			f.reportPanic(place, ref, cause)
		}
	}()
	run()
	return true
}

// reportPanic must be called while the panic's stack still stands.
func (f *faults) reportPanic(place string, ref ecs.Ref, cause any) {
	if place, f.culprit = cmp.Or(f.culprit, place), ""; f.muted {
		return
	}
	f.lastPanic = cause
	f.reportSparingly(place, func() string {
		on := ""
		if !ref.IsZero() {
			on = " on entity " + ref.String()
		}
		return fmt.Sprintf("panicked%s%s: %v", on, panicSite(), cause)
	})
}

// panicSite returns the innermost line on the stack that is the game's, not the engine's or the runtime's.
func panicSite() string {
	const module = "github.com/worldmesh/worldmesh/"
	var callers [32]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch pkg, _, _ := strings.Cut(strings.TrimPrefix(frame.Function, module), "."); pkg {
		case "runtime", "world", "internal/patch/field", "ecs", "meta", "codec":
		default:
			return fmt.Sprintf(" at %s:%d", path.Base(frame.File), frame.Line)
		}
	}
	return ""
}

// checkSize reports a value that is past the limit. It is still carried: refusing it could lose what it pays for.
func (f *faults) checkSize(kind, name string, value []byte) {
	if len(value) > MaxEntityBytes {
		f.reportSparingly(fmt.Sprintf("%s %.80q", kind, name), func() string {
			return fmt.Sprintf("takes %d bytes, and the limit is %d", len(value), MaxEntityBytes)
		})
	}
}

// cannotRead notes a value that could not be decoded. In real time, data from a newer build is no fault: it is what a
// rolling upgrade looks like, and the region asks for another node.
func (f *faults) cannotRead(what string, cause error) {
	if !isNewer(cause) || !f.region.durable {
		f.reportSparingly(what, func() string { return "cannot be read: " + cause.Error() })
	} else if f.newer == nil {
		f.newer = cause
	}
}
