package world_test

import (
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/world"
)

var (
	litType = ecs.Define("Lit", world.Empty)
	light   = world.DefineMessage("Light", world.Empty)
	lit     = ecs.All(litType, diaryType)
)

func putLit(e world.Entity) { world.Put(e, litType, struct{}{}) }

func stoneAt(x, z int32) world.Populate {
	return func(p *world.Population) error {
		p.Place(world.Block{At: ecs.BlockPos{X: x, Z: z}, Cell: ecs.Cell{Name: "Stone"}})
		return nil
	}
}

func TestEntityThatComesToMatchSeesTheStartOfThatTick(t *testing.T) {
	onCue := func(tick int64, do func(world.Entity)) world.Part {
		return script(func(e world.Entity) {
			if cue(e, tick, 1) {
				do(e)
			}
		})
	}
	handler := light.Handle(anyone, func(e world.Entity, _ ecs.Ref, _ struct{}) { putLit(e) })
	kindled := world.DefineEvent[int]("Kindled")
	for name, parts := range map[string][]world.Part{
		"handler": {handler, onCue(1, func(e world.Entity) { light.Send(e, e.Ref(), struct{}{}) })},
		"timer":   {handler, onCue(1, func(e world.Entity) { light.After(e, 1, struct{}{}) })},
		"system":  {onCue(2, putLit)},
		"listener": {
			kindled.Listen(func(e world.Entity, _ *int) { putLit(e) }),
			onCue(2, func(e world.Entity) { kindled.Emit(e, 0) }),
		},
		"hook": {
			world.Hook{Query: ecs.None(countType), Gained: putLit},
			onCue(2, func(e world.Entity) { world.Remove(e, countType) }),
		},
	} {
		t.Run(name, func(t *testing.T) {
			look := world.System{Name: "look", Query: lit, After: []string{motion.System, "grow"},
				Sees: []*world.View{counted, world.Blocks}, Each: func(e world.Entity) {
					for _, n := range counted.Near(e, 4) {
						write(e, "%d at %v has %d", number(n.Ref()), n.Offset.X, world.Read(n, countType))
					}
					write(e, "%d %t %s", number(counted.Nearest(e, 4).Ref()), counted.Resolve(e, id(4)) != nil,
						e.Block(ecs.BlockPos{X: 33, Z: 1}).Name)
				}}
			grow := world.System{Name: "grow", Query: ecs.All(countType, motion.VelocityType), ColumnsOnly: true,
				Batch: func(b world.Batch) {
					for i := range b.Len() {
						world.Column(b, countType)[i]++
					}
				}}
			one := countType.With(1)
			s := stage(cast(actor(1, 29, 1, one, moving(2, 0)), at(2, 20, 1, one, moving(10, 0)), at(3, 29, 1, one),
				at(4, 34, 1, one)), append(parts, look, grow, stoneAt(33, 1))...)
			s.Plugins[0].Components = append(s.Plugins[0].Components, litType)
			wantDiary(t, s.Run(t, 2), 1, "2: 2 at -1 has 2", "2: 3 at -2 has 1", "2: 4 at 3 has 1", "2: 2 true Stone")
		})
	}
}

func TestLateLookerSeesThoseWhomHandlersHaveSinceChangedAsTheyWere(t *testing.T) {
	look := world.System{Name: "look", Query: lit, Sees: []*world.View{counted}, Each: func(e world.Entity) {
		for _, n := range counted.Near(e, 8) {
			write(e, "%d has %d", number(n.Ref()), world.Read(n, countType))
		}
	}}
	one := countType.With(1)
	s := stage(cast(actor(1, 1, 1), at(2, 2, 1, one), at(3, 3, 1, one), at(4, 4, 1)), look,
		script(func(e world.Entity) {
			if e.Now() == 1 {
				world.SendPut(e, id(2), countType, 2)
				world.SendDespawn(e, id(3))
				world.SendPut(e, id(4), countType, 2)
				world.SendPut(e, id(1), litType, struct{}{})
			}
		}))
	s.Plugins[0].Components = append(s.Plugins[0].Components, litType)
	wantDiary(t, s.Run(t, 3), 1, "2: 2 has 1", "2: 3 has 1", "3: 2 has 2", "3: 4 has 2")
}

func TestEntityThatItsAddedHookMakesMatchSeesAtOnce(t *testing.T) {
	s := stage(cast(actor(1, -1, 1), at(2, 1, 1, countType.With(1))),
		world.Hook{Query: ecs.All(diaryType), Added: func(e world.Entity, _ ecs.AddReason) { putLit(e) }},
		world.System{Name: "look", Query: lit, Sees: []*world.View{counted}, Each: func(e world.Entity) {
			write(e, "%d", len(counted.Near(e, 4)))
		}})
	s.Plugins[0].Components = append(s.Plugins[0].Components, litType)
	wantDiary(t, s.Run(t, 1), 1, "1: 1")
}

func TestRiderThatIsSetDownLooksFromWhereItBeganTheTick(t *testing.T) {
	s := stage(cast(actor(1, 1, 1, moving(0, 0)), actor(2, 1, 1, countType.With(1))),
		script(func(e world.Entity) {
			if cue(e, 1, 1) {
				e.Attach(id(2))
			} else if cue(e, 2, 2) {
				e.Despawn()
			}
		}),
		world.System{Name: "walk", Query: ecs.All(motion.VelocityType).None(world.Rider), After: []string{"script"},
			Sees: []*world.View{counted}, Each: func(e world.Entity) { write(e, "%d", len(counted.Near(e, 1))) }})
	wantDiary(t, s.Run(t, 3), 1, "2: 1", "3: 0")
}
