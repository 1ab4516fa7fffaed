package actors_test

import (
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/internal/app/worldfile"
	"github.com/worldmesh/worldmesh/internal/mesh"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func TestTheReleasedLockstepNamesRunAWorld(t *testing.T) {
	const ticks = 20
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	game, err := world.NewGame(motion.Plugin)
	must(err)
	file, err := worldfile.Parse("w.json", []byte(`{"Name": "w", "Wrap": true, "RegionChunks": 1,
		"Bounds": {"MinX": 0, "MinZ": 0, "MaxX": 64, "MaxZ": 64}, "Spawns": [{"Count": 50, "Speed": 40}]}`),
		game, worldfile.Overrides{})
	must(err)
	m, err := mesh.Start(mesh.Config{InProcess: true})
	must(err)
	defer m.Close()
	run := actors.LockstepRun{World: file.World, Populate: file.Populate, To: ticks, Meshes: []*mesh.Mesh{m}}
	result, err := run.Run(t.Context())
	must(err)

	plan, err := shard.NewLockstepPlan(1, run.Populate)
	must(err)
	jobs := 0
	each := func(regions []*shard.LockstepRegion) error {
		for _, r := range regions {
			jobs++
			r.Work()
		}
		return nil
	}
	node := shard.NewLockstepNode(shard.LockstepConfig{World: file.World, Plan: plan, Each: each})
	must(run.Populate.Fill([]*shard.LockstepNode{node}))
	for frames := [][]byte(nil); frames != nil || node.Tick() < ticks; must(err) {
		frames, err = node.Step(frames)
	}
	if got := node.Counts(); got != result.LockstepCounts || got.Entities != 50 || got.Migrations == 0 || jobs == 0 {
		t.Errorf("%d jobs of one node gave %+v, and the run %+v", jobs, got, result)
	}
}
