package cluster

import (
	"fmt"
	"strconv"
	"sync/atomic"
)

// ErrRewound reports a write to storage that is being taken back to an earlier state, or has been since it was opened.
// It is an [ErrFenced] that lasts: stop the node, and open the storage again.
var ErrRewound error = rewoundError{}

type rewoundError struct{}

func (rewoundError) Error() string        { return "the cluster is being rewound, or has been" }
func (rewoundError) Is(target error) bool { return target == ErrFenced }

// storageStage is a store's timeline, and whether it is being rewound.
type storageStage struct {
	timeline  uint64
	rewinding bool
}

// String is the form that Redis's scripts compare.
func (s storageStage) String() string {
	if s.rewinding {
		return strconv.FormatUint(s.timeline, 10) + "!"
	}
	return strconv.FormatUint(s.timeline, 10)
}

// storagePass holds the one stage at which a handle can write. The zero value is that of a store that has never been
// rewound.
type storagePass struct{ stage atomic.Pointer[storageStage] }

func (p *storagePass) get() storageStage {
	if stage := p.stage.Load(); stage != nil {
		return *stage
	}
	return storageStage{}
}

func (p *storagePass) set(stage storageStage) { p.stage.Store(&stage) }

// checkClaim leaves room, below the new timeline, for the one that marks a fenced head.
func checkClaim(from, to uint64) error {
	if to < from+2 || to > maxLeasedID {
		return fmt.Errorf("timeline %d cannot follow %d", to, from)
	}
	return nil
}
