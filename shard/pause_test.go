package shard_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

func TestPauseEndsABlockWriteThatIsRetriedForEver(t *testing.T) {
	dug, start, tries := world.DefineBlockOutcome("Dug"), world.DefineMessage("Dig", codec.Long), 0
	dig := func(e world.Entity) {
		if tries++; tries < 10_000 {
			e.PlaceBlockIf("Stone", world.Block{At: ecs.BlockPos{X: 1, Z: 1}, Cell: ecs.Cell{Name: "Dirt"}}, dug)
		}
	}
	s := newStage(t, 1, plain, []string{still(0, 1, "")}, world.Plugin{Name: "dig", Parts: []world.Part{
		start.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ int64) { dig(e) }),
		dug.Handle(ecs.Query{}, func(e world.Entity, _ ecs.Ref, _ world.BlockOutcome) { dig(e) }),
	}})
	s.must(t, s.message(0, "Dig", "1"))
	if err := s.Pause(); err != nil || tries < 10 || tries > 100 {
		t.Errorf("%d tries, %v", tries, err)
	}
}

func TestLoginWithMailNeitherBlocksAStepNorLosesTheMail(t *testing.T) {
	payer := still(0, 1, fmt.Sprintf(`, "Wallet": {"Coins": 3}, "Trader": {"Partners": ["%s"], "Every": 5}`, refOf(7)))
	s := newStage(t, 1, plain, []string{payer}, world.Players)
	store := s.order(wire.Edit{Ref: refOf(7), Body: []byte(still(7, 2, `, "Wallet": {}`))})
	store.Task = shard.TaskStorePlayer
	s.must(t, store)
	s.run(t, 3*time.Second)
	_ = s.Step(1) // An error stays, and is returned below.
	s.Join(world.PlayerRef{UUID: refOf(7)}, func(shard.Outcome) {})
	s.run(t, time.Second)
	_ = s.Step(1)
	if err := s.Pause(); err != nil {
		t.Fatal(err)
	}
	s.expect(t, 7, `"Coins":3`)
}

func TestExportHasThePlayerWhoseLoginAHoldKeepsWaiting(t *testing.T) {
	s := newStage(t, 1, plain, nil, world.Players)
	store := s.order(wire.Edit{Ref: refOf(7), Body: []byte(still(7, 2, `, "Wallet": {"Coins": 3}`))})
	store.Task = shard.TaskStorePlayer
	s.must(t, store)
	_ = s.Step(1) // An error stays, and is returned below.
	s.Join(world.PlayerRef{UUID: refOf(7)}, func(shard.Outcome) { t.Error("the login went through the hold") })
	s.run(t, time.Second)
	lines, err := s.Export()
	if err != nil || len(lines) != 1 || !bytes.Contains(lines[0].JSON, []byte(`"Coins":3`)) {
		t.Errorf("the export is %s: %v", lines, err)
	}
}
