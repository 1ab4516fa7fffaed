package worldtest_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/game/instance"
	"github.com/worldmesh/worldmesh/game/motion"
	"github.com/worldmesh/worldmesh/game/trade"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

func TestWorldsHaveTheirOwnContentsAndShareTheirMail(t *testing.T) {
	plugins := []world.Plugin{motion.Plugin, trade.Plugin}
	w := worldtest.New(t, `{"Name": "earth", "Plugins": ["trade"]}`, plugins...)
	w.Step(3)
	moon := w.Add(`{"Name": "moon", "TickRate": 5, "Spawns": [{"Count": 2, "Speed": 5}], "Bounds": {"MaxX": 64, "MaxZ": 64}}`)
	miner := moon.Spawn(worldtest.At(1, 0, 1), trade.WalletType.With(trade.Wallet{}))
	patron := w.Spawn(trade.WalletType.With(trade.Wallet{Coins: 9}),
		trade.TraderType.With(trade.Trader{Partners: []ecs.Ref{miner}, Every: 1}))
	moon.PutBlock(world.Block{Cell: ecs.Cell{Name: "Dust"}})
	w.Step(2)
	w.Upgrade(plugins...)
	w.Crash(w.NodeOf(miner))
	w.Step(2)
	w.Settle()
	got := fmt.Sprintln(w.Tick(), moon.Tick(), len(w.Refs()), len(moon.Refs()), w.WorldOf(miner),
		w.Block(ecs.BlockPos{}).Name+"/"+moon.Block(ecs.BlockPos{}).Name)
	if got != "7 4 1 3 moon /Dust\n" {
		t.Errorf("got %s", got)
	}
	paid, left := worldtest.Get(w, miner, trade.WalletType).Coins, worldtest.Get(moon, patron, trade.WalletType).Coins
	if paid == 0 || paid+left != 9 {
		t.Errorf("the miner has %d coins, and the patron %d", paid, left)
	}
}

func TestAnInstanceHasItsSettingsAndSendsPlayersBackAlongTheirWay(t *testing.T) {
	depth := world.DefineSettings(codec.Derive(struct{ Floor, Rooms int }{}))
	var heard []string
	caves := world.Plugin{Name: "caves", Parts: []world.Part{
		depth,
		world.Command{Name: "dig", Run: func(call world.Call) error {
			instance.Make(call.Entity, world.InstanceSpec{Template: "cave", Name: call.Text, Settings: []byte(`{"caves": {"Floor": 2}}`)})
			return nil
		}},
		instance.Made(ecs.All(), func(e world.Entity, o world.InstanceSpec, err error) {
			if err != nil {
				heard = append(heard, err.Error())
			} else {
				heard = append(heard, fmt.Sprint(*depth.In(e.Universe().World(o.Name))))
			}
		}),
	}}
	w := worldtest.New(t, `{"Name": "town"}`, world.Players, instance.Plugin, caves)
	w.Add(`{"Name": "cave", "Template": true, "Settings": {"caves": {"Floor": 1, "Rooms": 7}}}`)
	upper, ada := w.MakeInstance(world.InstanceSpec{Template: "cave", Name: "upper"}), w.Join("ada")
	ada.Command("/dig lower")
	ada.Command("/dig upper")
	if got := strings.Join(heard, "; "); got != `{2 7}; there is a world "upper" already` {
		t.Errorf("the game heard %s", got)
	}

	w.Teleport(ada.Ref, ecs.Vec3{X: 1})
	upper.Teleport(ada.Ref, ecs.Vec3{X: 2})
	w.In("lower").Teleport(ada.Ref, ecs.Vec3{X: 3})
	for _, step := range [][2]string{{"lower", "upper 2"}, {"upper", "town 1"}} {
		w.In(step[0]).Delete()
		if got := fmt.Sprint(w.WorldOf(ada.Ref), " ", worldtest.Get(w, ada.Ref, ecs.TransformType).Position.X); got != step[1] {
			t.Errorf("after %s was deleted the player is at %s", step[0], got)
		}
	}
}

func TestATeleportToAnUnknownWorldIsAnErrorAndHelpNeedsNoSummary(t *testing.T) {
	w := worldtest.New(t, empty, world.Players, world.Plugin{Name: "gate", Parts: []world.Part{
		world.Command{Name: "visit", Run: func(call world.Call) error {
			return call.Teleport(call.Universe().World(call.Text), ecs.Vec3{})
		}},
	}})
	ann := w.Join("ann")
	if told := ann.Command("/visit moon"); !slices.Equal(told, []string{"/visit: there is no such world"}) {
		t.Errorf("ann was told %q", told)
	}
	if told := ann.Command("/help"); !slices.Contains(told, "/visit") {
		t.Errorf("ann was told %q", told)
	}
}
