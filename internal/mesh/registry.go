package mesh

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"
)

// narrowRegistry must precede any use of a new actor system.
//
// Proto.Actor spreads its actors' names over 1,024 buckets of 32 maps, and a Go map keeps its memory once it has been
// used. No name is used twice here, so a node would grow with each region that it had ever run, by up to 9 MB. One
// bucket is enough, since a PID looks its actor up only once.
func narrowRegistry(system *actor.ActorSystem) {
	registry := system.ProcessRegistry.LocalPIDs
	for _, bucket := range registry.LocalPIDs[1:] {
		bucket.IterCb(registry.LocalPIDs[0].Set)
	}
	registry.LocalPIDs = slices.Clone(registry.LocalPIDs[:1])
}
