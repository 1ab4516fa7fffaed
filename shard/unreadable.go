package shard

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
)

// maxUnreadFaults is how many unreadable parcels an owner reports.
const maxUnreadFaults = 100

// unreadable keeps the parcels that this build cannot take in, for the region's next owner to try.
type unreadable struct {
	ready   *Ready
	parcels []*queued
	noted   int
	// cause is why a parcel is kept, or why this build could not carry out a request. Newer data comes first.
	cause error
}

func (u *unreadable) keep(p *queued, cause error) {
	u.parcels = append(u.parcels, p)
	u.note(fmt.Errorf("a parcel is kept for a build that can read it: %w", cause))
}

// note reports something that waits for another build.
func (u *unreadable) note(cause error) {
	u.noted++
	if u.cause = cmp.Or(u.cause, cause); !u.noteNewer(cause) && u.noted <= maxUnreadFaults {
		u.ready.Faults = append(u.ready.Faults, cause)
	}
}

// noteNewer reports whether an error was caused by data from a newer build. The region then asks for another node.
func (u *unreadable) noteNewer(err error) bool {
	newer := errors.Is(err, codec.ErrNewer)
	if newer && !errors.Is(u.cause, codec.ErrNewer) {
		u.cause = err
	}
	return newer
}

// isUnreadable reports whether an error comes from one of the game's codecs.
func isUnreadable(err error) bool {
	_, ok := errors.AsType[*codec.Error](err)
	return ok
}

func (s *Status) noteUnreadable(cause error) {
	if cause != nil {
		s.Unreadable, s.Outdated = cause.Error(), errors.Is(cause, codec.ErrNewer)
	}
}
