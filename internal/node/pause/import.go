package pause

import (
	"errors"
	"time"

	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
)

// An import keeps its stage in its world's clock, so one write both commits it and tells the regions. While it is in
// progress nobody else can hold the world, and its own hold does not lapse. Each edit here can be repeated.

// ErrImportMoved reports that another node has taken an import further, or given it up.
var ErrImportMoved = errors.New("the import is at another stage")

// BeginImport returns the edit that starts an import. With hold, it stops the world at its next tick.
func BeginImport(id uint64, hold bool) Edit {
	return func(c *shard.Clock, now time.Time) error {
		switch {
		case c.Import.ID == id && c.Import.Stage == wire.Checking:
			return nil
		case c.Import.ID >= id:
			return ErrImportMoved
		}
		err := beginChange(c, now)
		if c.Import.ID, c.Import.Stage = id, wire.Checking; hold {
			stop(c, shard.HoldOrders, true, now)
		}
		return err
	}
}

// AdvanceImport returns the edit that takes an import from one stage to another. When a held world starts Writing, its
// clock moves forward to a tick, unless it is past it.
func AdvanceImport(id uint64, from, to wire.ImportStage, tick int64) Edit {
	return func(c *shard.Clock, now time.Time) error {
		switch {
		case c.Import.ID == id && c.Import.Stage == to:
			return nil
		case c.Import.ID != id || c.Import.Stage != from:
			return ErrImportMoved
		}
		c.Version++
		if c.Import.Stage = to; to == wire.Writing && c.Hold != shard.HoldNothing {
			c.Tick = max(c.Tick, tick)
		}
		if !c.Import.Active() && c.Hold != shard.HoldNothing {
			c.Until = now
			*c = c.At(now)
		}
		return nil
	}
}

// AbandonImport returns the edit that gives an import up, unless it is committed. One that has yet to begin never will.
func AbandonImport(id uint64) Edit {
	return func(c *shard.Clock, _ time.Time) error {
		if c.Import.ID < id && !c.Import.Active() {
			c.Import.ID, c.Import.Stage = id, wire.Abandoned
		} else if c.Import.ID == id && c.Import.Stage == wire.Checking {
			c.Version, c.Import.Stage = c.Version+1, wire.Abandoning
		}
		return nil
	}
}

// Holding returns a hold that waits for a world to settle under a clock which an import holds.
func Holding(clock shard.Clock) *Hold { return &Hold{clock: clock, polling: true} }
