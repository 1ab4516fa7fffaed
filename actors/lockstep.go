package actors

import (
	"context"
	"iter"

	"github.com/worldmesh/worldmesh/internal/engine/lockstep"
	"github.com/worldmesh/worldmesh/internal/export"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/internal/node/runner"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

// Lockstep runs are driven by internal/node/runner, where these are documented without their prefix.
type (
	// LockstepMeeting is how the processes of a run find each other.
	LockstepMeeting runner.Meeting
	// LockstepSchedule names ticks of a run.
	LockstepSchedule runner.Schedule
)

// LockstepRun describes one process's part in a lockstep run.
type LockstepRun struct {
	World    *world.World
	Populate shard.LockstepPopulation
	From, To int64
	Meshes   []*mesh.Mesh
	Peers    []string
	Settled  func(tick int64, figures []byte) error
	Export   func(tick int64, lines iter.Seq[wire.Line]) error
	Exports  LockstepSchedule
}

// LockstepResult sums up a whole run.
type LockstepResult struct {
	shard.LockstepCounts
	Hash export.Hash
}

// Run runs the world.
func (run LockstepRun) Run(ctx context.Context) (LockstepResult, error) {
	result, err := runner.Run{
		World: run.World, Populate: lockstep.Population(run.Populate), From: run.From, To: run.To, Meshes: run.Meshes,
		Peers: run.Peers, Settled: run.Settled, Export: run.Export, Exports: runner.Schedule(run.Exports),
	}.Run(ctx)
	return LockstepResult{shard.LockstepCounts(result.Counts), result.Hash}, err
}

// Meet returns the address of every node of the run.
func (m LockstepMeeting) Meet(ctx context.Context) ([]string, error) {
	return runner.Meeting(m).Meet(ctx)
}
