// Package door is how package world lends its unexported side to package engine. Both import it, and nothing else does.
package door

import "github.com/worldmesh/worldmesh/ecs"

// Lent holds functions by their names in package engine. Package world fills it as the program starts.
var Lent map[string]any

// PatchConfig is what a patch needs from the clock that drives it.
type PatchConfig struct {
	// NetworkID returns an id that nothing has had. The default counts up, which is right for a patch on its own.
	NetworkID func() uint64
	// Durable tracks changes for saving, and has leavers linger as ghosts while their crossing is committed.
	Durable bool
	// Finished, if set, is told when a tick has handled its "messages", and when each system has run.
	Finished func(step string)
}

// PlayerStorage keeps the players who are in no world. The engine's is each UUID's home, which does its work apart from
// any tick, and saves a player's leaving it in the same commit that sends them to their world.
type PlayerStorage interface {
	// Load returns a copy of a stored player, or nil if there is none.
	Load(player ecs.Ref) (*ecs.Holder, error)
	Save(player *ecs.Holder)
	Remove(player ecs.Ref)
}
