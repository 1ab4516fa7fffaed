package shard

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/worldmesh/worldmesh/codec"
)

// keepUnread puts a post aside for the region's next owner, because this build cannot take it in.
func (r *Region) keepUnread(p *post, cause error) {
	r.stuck = append(r.stuck, p)
	cause = fmt.Errorf("a parcel is kept for a build that can read it: %w", cause)
	if r.unread = cmp.Or(r.unread, cause); !r.noteNewer(cause) && len(r.stuck) <= maxUnreadFaults {
		r.ready.Faults = append(r.ready.Faults, cause)
	}
}

// maxUnreadFaults is how many such posts an owner reports.
const maxUnreadFaults = 100

// isUnreadable reports whether an error comes from one of the game's codecs.
func isUnreadable(err error) bool {
	_, ok := errors.AsType[*codec.Error](err)
	return ok
}

// noteNewer reports whether an error was caused by data from a newer build. The region then asks for another node.
func (r *Region) noteNewer(err error) bool {
	newer := errors.Is(err, codec.ErrNewer)
	if newer && !errors.Is(r.unread, codec.ErrNewer) {
		r.unread = err
	}
	return newer
}

// unreadable describes something in the region that waits for a build which can read it, or returns nil. Data from a
// newer build comes first.
func (r *Region) unreadable() error {
	if r.patch == nil || errors.Is(r.unread, codec.ErrNewer) {
		return r.unread
	}
	return cmp.Or(r.patch.Unreadable(), r.unread)
}
