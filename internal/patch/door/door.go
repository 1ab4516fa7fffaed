// Package door holds the types that package world and package engine must both name. Nothing else imports it.
package door

import (
	"time"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/internal/wire"
)

// PatchConfig is what a patch needs from the clock that drives it.
type PatchConfig struct {
	// NetworkID returns an id that nothing has had. The default counts up, which is right for a patch on its own.
	NetworkID func() uint64
	// Durable tracks changes for saving, and has leavers linger as ghosts while their crossing is committed.
	Durable bool
	// Finished, if set, is told when a tick has handled its "messages", and when each system has run.
	Finished func(step string)
	// Cores, if set, lets a tick use more than the goroutine that calls it. No result depends on it.
	Cores Cores
}

// Cores is the parallel loop that a patch is lent, since it starts no goroutine and reads no clock itself. Package
// cores has those in use.
type Cores interface {
	// Occupy and Vacate come before and after each tick.
	Occupy()
	Vacate()
	// Slices returns into how many slices, at least 1, to cut work that would take one core so long.
	Slices(work time.Duration) int
	// Run calls slice for each number below n, in any order or at once, and returns the time that they took together.
	Run(n int, slice func(i int)) time.Duration
}

// PlayerStorage keeps the players who are in no world. The engine's is each UUID's home, which does its work apart from
// any tick, and saves a player's leaving it in the same commit that sends them to their world.
type PlayerStorage interface {
	// Load returns a copy of a stored player, or nil if there is none.
	Load(player ecs.Ref) (*ecs.Holder, error)
	Save(player *ecs.Holder)
	Remove(player ecs.Ref)
}

// Feed encodes what a patch shows to players, as runs of [wire.Update]. It belongs to the patch's goroutine.
type Feed interface {
	AppendChanges(dst []byte, depth wire.FeedDepth, whereTo func(ecs.Ref) region.ID) []byte
	AppendSnapshot(dst []byte) []byte
}
