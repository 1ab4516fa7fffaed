package player_test

import (
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/physics"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func TestWithGravityAPlayerWhoMovesFallsClimbsAndIsSavedFromTheAbyss(t *testing.T) {
	w := worldtest.New(t, `{"Name": "w", "TickRate": 10, "SpawnPoint": {"X": 0.5, "Y": 3, "Z": 0.5},
		"Settings": {"player": {"Gravity": true, "Speed": 1}},
		"Blocks": [{"X": 0, "Y": 0, "Z": 0, "Name": "Rock"}, {"X": 1, "Y": 1, "Z": 0, "Name": "Rock"}]}`,
		world.Players, combat.Plugin, interaction.Plugin, item.Plugin, motion.Plugin, poison.Plugin, progress.Plugin,
		trade.Plugin, physics.Plugin, player.Plugin)
	ada := w.Join("Ada")
	walk := func(east float64, ticks int) (height float64) {
		worldtest.Input(ada, player.Walk, player.Heading{X: east})
		w.Step(ticks)
		return worldtest.Get(w, ada.Ref, ecs.TransformType).Position.Y
	}
	if still, fallen, climbed := walk(0, 5), walk(0.01, 10), walk(1, 12); still != 3 || fallen != 1 || climbed != 2 {
		t.Errorf("she stood at %v, fell to %v and climbed to %v", still, fallen, climbed)
	}
	if height := walk(1, 70); height != 1 || !strings.Contains(strings.Join(ada.Told(), ""), "fallen off the map") {
		t.Errorf("after walking off the edge she is at a height of %v", height)
	}
}

func TestAPlayerWithABodyWalksInAWorldWithoutPhysicsAndFallsOnTheirReturn(t *testing.T) {
	stock := []world.Plugin{
		world.Players, combat.Plugin, interaction.Plugin, item.Plugin, motion.Plugin, poison.Plugin, progress.Plugin,
		trade.Plugin, physics.Plugin, player.Plugin,
	}
	for name, plugins := range map[string][]world.Plugin{"lent": stock, "walking": append(stock, physics.Walking)} {
		t.Run(name, func(t *testing.T) {
			w := worldtest.New(t, `{"Name": "w", "TickRate": 10, "Settings": {"player": {"Gravity": true}}}`, plugins...)
			lobby := w.Add(`{"Name": "lobby", "TickRate": 10, "Plugins": ["player"]}`)
			ada := w.Join("Ada")
			walkIn := func(there *worldtest.World) ecs.Vec3 {
				there.Teleport(ada.Ref, ecs.Vec3{})
				worldtest.Input(ada, player.Walk, player.Heading{X: 1})
				there.Step(20)
				return worldtest.Get(there, ada.Ref, ecs.TransformType).Position
			}
			if first, away, back := walkIn(w), walkIn(lobby), walkIn(w); first.Y >= 0 || away.X < 1 || away.Y != 0 ||
				back.Y >= 0 {
				t.Errorf("she got to %v, then to %v in the lobby, and then to %v", first, away, back)
			}
		})
	}
}
