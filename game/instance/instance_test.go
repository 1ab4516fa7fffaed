package instance_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/game/combat"
	"github.com/worldmesh/worldmesh/game/instance"
	"github.com/worldmesh/worldmesh/game/interaction"
	"github.com/worldmesh/worldmesh/game/item"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/player"
	"github.com/worldmesh/worldmesh/game/poison"
	"github.com/worldmesh/worldmesh/game/progress"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/game/warp"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func TestOnlyTheGameAndAdminsLeadIntoAnInstance(t *testing.T) {
	gate := world.Plugin{Name: "gate", Parts: []world.Part{world.Command{Name: "enter", Run: func(call world.Call) error {
		instance.Enter(call.Entity, world.InstanceSpec{Template: call.Args[0], Name: call.Args[1]})
		return nil
	}}}}
	w := worldtest.New(t, `{"Name": "town"}`, world.Players, motion.Plugin, combat.Plugin, poison.Plugin, progress.Plugin,
		trade.Plugin, interaction.Plugin, item.Plugin, player.Plugin, warp.Plugin, instance.Plugin, gate)
	w.Add(`{"Name": "crypt", "Template": true, "Settings": {"warp": {"Places": [{"Name": "altar"}]}}}`)
	w.Add(`{"Name": "cave", "Template": true}`)
	w.MakeInstance(world.InstanceSpec{Template: "crypt", Name: "wolves"})
	ada, root := w.Join("ada"), w.Join("root", world.Admin)
	for _, c := range [][2]string{
		{"/world", "The worlds are: town."},
		{"/world wolves", "is an instance"},
		{"/warp altar", "no warp"},
		{"/enter cave wolves", `there is a world "wolves" already`},
		{"/enter crypt a/b", "Name: must be"},
	} {
		if told := fmt.Sprint(ada.Command(c[0])); !strings.Contains(told, c[1]) || w.WorldOf(ada.Ref) != "town" {
			t.Errorf("after %s, ada is in %q and was told %s", c[0], w.WorldOf(ada.Ref), told)
		}
	}
	ada.Command("/enter crypt wolves")
	root.Command("/world wolves")
	if !ada.Sees(root.Ref) || w.WorldOf(ada.Ref) != "wolves" {
		t.Errorf("ada is in %q, and the admin in %q", w.WorldOf(ada.Ref), w.WorldOf(root.Ref))
	}
}
