package world_test

import (
	"bytes"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/internal/wire"
	"github.com/worldmesh/worldmesh/world"
)

func teleport(e world.Entity, x float64) { _ = e.Teleport(e.World(), ecs.Vec3{X: x, Z: 1}) }

// feel notes what lies one block east of an entity. Before it reads, it does things that must not be left half done.
func feel(e world.Entity) {
	write(e, "feels")
	*world.Meta(e, progress.XP)++
	if e.Position().X > 10 {
		note.Send(e, id(2), "hello")
		e.PlaceBlock(world.Block{At: ecs.BlockPos{X: 3, Y: int32(e.Now())}, Cell: ecs.Cell{Name: "Mark"}})
		world.Put(e, countType, e.Now())
	}
	write(e, "%q", e.Block(world.BlockAt(e.Position()).Add(1, 0, 0)).Name)
}

func feeling(batch bool) world.System {
	s := world.System{Name: "feel", Query: ecs.All(diaryType), After: []string{"script"},
		Sees: []*world.View{world.Blocks}, Each: feel}
	if batch {
		s.Each, s.Batch = nil, func(b world.Batch) {
			for i := range b.Len() {
				feel(b.Entity(i))
			}
		}
	}
	return s
}

func TestEntityThatRespawnsReadsTheGroundThereFromTheNextTick(t *testing.T) {
	for _, x := range []float64{501, 17} { // From the second, the block to the east is just out of Reach.
		for name, move := range map[string]func(world.Entity){
			"Teleport": func(e world.Entity) { teleport(e, x) },
			"by hand":  func(e world.Entity) { world.Get(e, ecs.TransformType).Position.X = x },
		} {
			for _, batch := range []bool{false, true} {
				t.Run(name, func(t *testing.T) {
					health := combat.HealthType.With(combat.HealthType.Default())
					s := stage(cast(actor(2, 2, 1, health), actor(1, 1, 1, health), actor(3, 3, 1, health)),
						stoneAt(int32(x)+1, 1), feeling(batch),
						combat.Dying.Listen(func(e world.Entity, d *combat.Death) { d.Respawns = true; move(e) }),
						script(func(e world.Entity) {
							if cue(e, 1, 1) {
								combat.Damage.Send(e, e.Ref(), combat.Hit{Amount: 1e6})
							}
						}))
					s.Plugins, s.Spec.Reach = append(s.Plugins, combat.Plugin, progress.Plugin), 16
					end := s.Run(t, 3)
					wantDiary(t, end, 1, "1: feels", `1: ""`, "3: feels", `3: "Stone"`)
					wantDiary(t, end, 2, "1: feels", `1: ""`, "2: feels", `2: ""`, "3: feels", `3: ""`)
					if wantText(t, string(end.Export), `"xp":2`); bytes.Count(end.Export, []byte("Mark")) != 1 {
						t.Errorf("only tick 3 should have left a mark:\n%s", end.Export)
					}
					wantPlace(t, end, 1, x, 1)
				})
			}
		}
	}
}

func TestShortTeleportSkipsNothing(t *testing.T) {
	s := stage(cast(actor(1, 1, 1)), stoneAt(6, 1), feeling(false), script(func(e world.Entity) { teleport(e, 5) }))
	wantDiary(t, s.Run(t, 1), 1, "1: feels", `1: "Stone"`)
}

func TestEntityThatJumpsSeesNobodyFromItsOldPlace(t *testing.T) {
	unplaced := ecs.NewHolder(diaryType.With(nil))
	unplaced.Ref = id(2)
	s := stage(cast(actor(1, 1, 1), unplaced, at(3, 2, 1, countType.With(1)), at(4, 502, 1, countType.With(1))),
		script(func(e world.Entity) {
			if e.Now() == 1 {
				teleport(e, 501)
			}
		}),
		world.System{Name: "look", Query: ecs.All(diaryType), After: []string{"script"}, Sees: []*world.View{counted},
			Each: func(e world.Entity) { write(e, "%d", number(counted.Nearest(e, 4).Ref())) }}).Run(t, 2)
	wantDiary(t, s, 1, "2: 4")
	wantDiary(t, s, 2, "2: 4")
}

func TestMessageWhoseHandlerNeedsTheNewPlaceWaitsATick(t *testing.T) {
	s := stage(cast(actor(1, 1, 1), actor(2, 2, 1)), stoneAt(502, 1),
		light.Handle(anyone, func(e world.Entity, _ ecs.Ref, _ struct{}) { feel(e) }).Seeing(world.Blocks),
		script(func(e world.Entity) {
			if cue(e, 1, 2) {
				world.SendPut(e, id(1), ecs.TransformType, ecs.Transform{Position: ecs.Vec3{X: 501, Z: 1}})
				light.Send(e, id(1), struct{}{})
			}
		})).Run(t, 4)
	wantDiary(t, s, 1, "3: feels", `3: "Stone"`)
	wantDiary(t, s, 2, "4: hello from 1")
}

func TestBlockThatCannotBeReadComesWithTheRightAdvice(t *testing.T) {
	late := feeling(false)
	late.After = []string{motion.System}
	for advice, part := range map[string]world.Part{
		"raise Reach in the world file": script(func(e world.Entity) { e.Block(ecs.BlockPos{X: 99}) }, world.Blocks),
		"or the next tick":              script(func(e world.Entity) { teleport(e, 501); feel(e) }, world.Blocks),
		"read before moving it":         late,
	} {
		wantText(t, stage(cast(actor(1, 1, 1, moving(99, 0))), part).Start(t, 1, 1).Run(1), advice)
	}
}

func TestHandlerBetweenTicksNeverReadsAPlaceThatItsRegionCannotSee(t *testing.T) {
	h := newHost(t, stage(cast(actor(1, 1, 1)), light.Handle(anyone, func(e world.Entity, _ ecs.Ref, _ struct{}) {
		teleport(e, 501)
		feel(e)
	}).Seeing(world.Blocks)))
	_, err := h.patch(origin).Apply(&wire.Edit{Verb: wire.Deliver, Ref: id(1), Name: "Light", Body: []byte("{}")})
	wantText(t, err, "or the next tick")
}
