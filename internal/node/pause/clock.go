package pause

import (
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/shard"
)

// Edit changes a world's stored clock. It is repeated if another node has changed the clock meanwhile, and after an
// error nothing is stored.
type Edit func(c *shard.Clock, now time.Time) error

// Free fails, for now, while a node holds a clock or an import is in progress.
func Free(c shard.Clock, now time.Time) error {
	if c.At(now).Hold != shard.HoldNothing || c.Import.Active() {
		return errHeld
	}
	return nil
}

// beginChange gives a clock its next version, unless a node holds it.
func beginChange(c *shard.Clock, now time.Time) error {
	if err := Free(*c, now); err != nil {
		return err
	}
	*c = c.At(now)
	c.Version++
	return nil
}

// ErrChanged is the error of [Unchanged].
var ErrChanged = errors.New("its clock was paused or changed meanwhile")

// Unchanged returns the edit that fails unless the clock is still a free one that was read earlier. Storing it gives
// the world's record a new stamp, and nothing else.
func Unchanged(read shard.Clock) Edit {
	return func(c *shard.Clock, now time.Time) error {
		if c.Version != read.Version || Free(*c, now) != nil {
			return ErrChanged
		}
		return nil
	}
}

// Resume is the [Edit] that starts a paused clock.
func Resume(c *shard.Clock, now time.Time) error {
	err := beginChange(c, now)
	if err == nil && c.Paused {
		c.Paused, c.Since = false, now
	}
	return err
}

// SkipTo returns the edit that moves a clock forward to a tick, unless it is past it.
func SkipTo(tick int64) Edit {
	return func(c *shard.Clock, now time.Time) error {
		err := beginChange(c, now)
		if err == nil && c.Due(now) < tick {
			c.Tick, c.Since = tick, now
		}
		return err
	}
}

// SetRate returns the edit that has a clock go on from its present tick at another rate.
func SetRate(rate int) Edit {
	return func(c *shard.Clock, now time.Time) error {
		if c.Rate != rate {
			c.Version, c.Tick, c.Since, c.Rate = c.Version+1, c.Due(now), now, rate
		}
		return nil
	}
}

// unstarted is the Since of a clock that is to run from when a node first follows it. [Replica.Repair] sees to that.
var unstarted = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

// Unstarted reports whether a clock is as [Rewind] left it.
func Unstarted(c shard.Clock) bool { return c.Since.Equal(unstarted) }

// Rewind has a clock that was stored at an earlier instant go on from the tick of that instant, however long ago it
// was, or from reached if a region had got further. Whoever had a hold on it has gone, but an import keeps its own:
// some node will take that over.
func Rewind(c *shard.Clock, instant time.Time, reached int64) {
	*c = c.At(instant)
	c.Version, c.Tick, c.Since = c.Version+1, max(c.Due(instant), reached), unstarted
	if !c.Import.Active() {
		c.Paused, c.Hold, c.Until, c.Brief = c.Paused && !c.Brief, shard.HoldNothing, time.Time{}, false
	}
}
