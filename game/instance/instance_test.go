package instance_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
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

func TestAServiceCanTellATakenNameFromOtherRefusals(t *testing.T) {
	found := world.DefineService("Found", codec.String, codec.Boolean,
		func(ctx context.Context, key, name string) (taken bool, _ error) {
			err := world.MakeInstance(ctx, key, world.InstanceSpec{Template: "crypt", Name: name})
			return errors.Is(err, fs.ErrExist), nil
		})
	w := worldtest.New(t, `{"Name": "town"}`, world.Players, world.Plugin{Name: "founder", Parts: []world.Part{
		world.Command{Name: "found", Run: func(call world.Call) error { found.Call(call.Entity, call.Text); return nil }},
		found.Replied(ecs.All(), func(e world.Entity, r world.Reply[string, bool]) { e.Tell("%v", r.Value) }),
	}})
	w.Add(`{"Name": "crypt", "Template": true}`)
	ada := w.Join("ada")
	told := fmt.Sprint(ada.Command("/found wolves"), ada.Command("/found wolves"), ada.Command("/found a/b"))
	if told != "[false] [true] [false]" {
		t.Errorf("ada was told %s", told)
	}
}
