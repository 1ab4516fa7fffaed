package world_test

import (
	"fmt"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
)

func TestMessagesComeNextTickBySenderAndThenAsSent(t *testing.T) {
	s := stage(cast(actor(3, 1, 1), actor(9, 2, 2, moving(700, -300)), actor(1, -500, 40), actor(2, 33, 1)),
		script(func(e world.Entity) {
			if e.Now() == 1 && e.Ref() != id(9) {
				note.Send(e, id(9), "z")
				note.Send(e, id(9), "a")
			}
		})).Run(t, 3)
	wantDiary(t, s, 9, "2: z from 1", "2: a from 1", "2: z from 2", "2: a from 2", "2: z from 3", "2: a from 3")
}

func TestUndeliveredMessageReturnsATickLater(t *testing.T) {
	s := stage(cast(actor(1, 1, 1, moving(100, 0)), actor(2, 90, 0), at(3, 5, 5), actor(4, -40, 0), actor(5, 0, 0)),
		script(func(e world.Entity) {
			switch {
			case cue(e, 1, 1):
				note.Send(e, id(2), "removed")
				note.Send(e, id(3), "no handler")
				world.SendDespawn(e, id(4))
				note.Send(e, id(4), "removed by the message before")
				note.Send(e, id(77), "never was")
			case cue(e, 1, 2):
				e.Despawn()
			case cue(e, 1, 5):
				note.Send(e, id(77), "nobody is left at either end")
				e.Despawn()
			}
		})).Run(t, 5)
	wantDiary(t, s, 1, "3: removed back from 2", "3: no handler back from 3",
		"3: removed by the message before back from 4", "3: never was back from 77")
}

func TestSeveralPluginsHandleOneMessageInTheOrderOfTheirNames(t *testing.T) {
	s := stage(cast(actor(1, 0, 0)), script(func(e world.Entity) {
		if cue(e, 1, 1) {
			note.Send(e, e.Ref(), "hello")
		}
	}))
	for _, name := range []string{"zebra", "ant"} {
		handler := note.Handle(anyone, func(e world.Entity, _ ecs.Ref, _ string) { write(e, "%s", name) })
		s.Plugins = append(s.Plugins, world.Plugin{Name: name, Parts: []world.Part{handler}})
	}
	wantDiary(t, s.Run(t, 2), 1, "2: ant", "2: hello from 1", "2: zebra")
}

func TestMessageThatItsValidatorsRefuseSurvivesAnExport(t *testing.T) {
	odd := world.DefineMessage("Odd", codec.Long.With(codec.AtLeast[int64](0)))
	s := stage(cast(actor(1, 0, 0)),
		odd.Handle(anyone, func(e world.Entity, _ ecs.Ref, n int64) { write(e, "%d", n) }),
		script(func(e world.Entity) { odd.Send(e, e.Ref(), e.Now()-2) })).Run(t, 3)
	wantDiary(t, s, 1, "2: -1", "3: 0")
}

func TestTimersFireOnceInOrderWhereverTheEntityHasGone(t *testing.T) {
	s := stage(cast(actor(1, 0, 0, moving(50, 50))), script(func(e world.Entity) {
		if e.Now() == 1 {
			note.After(e, 5, "late")
			note.After(e, 2, "first")
			note.After(e, 2, "second")
			note.After(e, -3, "soonest")
		}
	})).Run(t, 9)
	wantDiary(t, s, 1, "2: soonest from 1", "3: first from 1", "3: second from 1", "6: late from 1")
	if names := fmt.Sprint(s.Entities[id(1)].Names()); names != "[Diary Transform Velocity]" {
		t.Errorf("the spent timers left %s", names)
	}
}

func TestTimerWakesAnIdleRegion(t *testing.T) {
	s := stage(cast(actor(1, 0, 0)), world.Hook{Query: anyone, Added: func(e world.Entity, _ ecs.AddReason) {
		note.After(e, 20, "wake")
	}}).Run(t, 25)
	wantDiary(t, s, 1, "21: wake from 1")
}

func TestCommandsReachAnyRef(t *testing.T) {
	s := stage(cast(actor(1, 0, 0), at(2, 1, 1), at(3, 900, 0, moving(1, 0)), at(4, -900, 0)),
		script(func(e world.Entity) {
			if e.Now() == 1 {
				world.SendPut(e, id(2), countType, 7)
				world.SendPut(e, id(2), ecs.TransformType, ecs.Transform{Position: ecs.Vec3{X: 4000}})
				world.SendRemove(e, id(3), ecs.TransformType)
				world.SendDespawn(e, id(4))
			}
			if e.Now() == 3 {
				world.SendPut(e, id(3), countType, 8) // by now it lives in a home
			}
		})).Run(t, 4)
	wantPlace(t, s, 2, 4000, 0)
	if a, b := scene.Get(t, s, 2, countType), scene.Get(t, s, 3, countType); a != 7 || b != 8 || len(s.Entities) != 3 {
		t.Errorf("got counts %d and %d in:\n%s", a, b, s.Export)
	}
}

func TestQuestionsAreAnsweredFromAfar(t *testing.T) {
	count := world.DefineCopy("CountCopy", countType)
	s := stage(cast(actor(1, 0, 0), at(2, 800, 0, moving(100, 0), countType.With(5)), at(3, 0, 0)),
		script(func(e world.Entity) {
			if e.Now() == 1 {
				world.Where.Ask(e, id(2))
				count.Ask(e, id(2))
				count.Ask(e, id(3))
				world.Where.Ask(e, id(4))
			}
		}),
		world.Where.Answered(anyone, func(e world.Entity, a world.Answer[ecs.Vec3]) {
			write(e, "where %d %v %v", number(a.About), a.Found, a.Value.X)
		}),
		count.Answered(anyone, func(e world.Entity, a world.Answer[int64]) {
			write(e, "count %d %v %v", number(a.About), a.Found, a.Value)
		})).Run(t, 4)
	wantDiary(t, s, 1, "3: where 2 true 900", "3: count 2 true 5", "3: count 3 false 0", "3: where 4 false 0")
}

// Each stack sees the other across the border and offers itself. Only the one with the higher UUID gives itself up,
// and what it held is in the message, so it is never in two places.
func TestStacksOnEitherSideOfABorderMergeOnce(t *testing.T) {
	stacks := world.DefineView("Stacks", ecs.All(countType))
	merge := world.DefineMessage("Merge", codec.Long)
	s := stage(cast(actor(1, 31.5, 0, countType.With(3)), actor(2, 32, 0, countType.With(4)),
		actor(3, 32, -1, countType.With(5))),
		script(func(e world.Entity) {
			if other := stacks.Nearest(e, 2); other != nil && other.Ref().Compare(e.Ref()) < 0 {
				merge.Send(e, other.Ref(), *world.Get(e, countType))
				*world.Get(e, countType) = 0
			}
			if *world.Get(e, countType) == 0 && e.Now() == 6 {
				e.Despawn()
			}
		}, stacks),
		merge.Handle(anyone, func(e world.Entity, _ ecs.Ref, n int64) { *world.Get(e, countType) += n })).Run(t, 8)
	if got := scene.Get(t, s, 1, countType); got != 12 || len(s.Entities) != 1 {
		t.Errorf("want one stack of 12, got:\n%s", s.Export)
	}
}

func TestWorldWideStateAndFiguresAreSeenEverywhereNextTick(t *testing.T) {
	word := world.DefineShared("Word", codec.String.WithDefault(">"))
	spell := world.DefineChange("Spell", word, codec.Long, func(w *string, n int64) { *w += fmt.Sprint(n) })
	// In floating point the sum of these depends on their order.
	sizes := map[int64]float64{1: 1e30, 2: 1, 3: -1e30}
	size := world.DefineFigure("Size", countType, func(n *int64) float64 { return sizes[*n] })
	s := stage(cast(actor(2, 0, 0, countType.With(2)), actor(3, 500, 0, countType.With(3)),
		actor(1, -70, 9, countType.With(1))),
		spell, size, script(func(e world.Entity) {
			write(e, "%s %v", word.Get(e), size.Get(e))
			switch {
			case e.Now() == 1:
				spell.Send(e, *world.Get(e, countType))
			case cue(e, 2, 2):
				word.Put(e, "reset")
			case cue(e, 2, 3):
				spell.Send(e, 0)
				e.Despawn()
			}
		})).Run(t, 3)
	wantDiary(t, s, 1, "1: > {Size 3 1 -1e+30 1e+30}", "2: >123 {Size 3 1 -1e+30 1e+30}",
		"3: reset0 {Size 2 1e+30 1 1e+30}")
}
