package actors_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/worldmesh/worldmesh/actors"
	"github.com/worldmesh/worldmesh/internal/rigs/testrig"
	"github.com/worldmesh/worldmesh/internal/wire"
)

const (
	onTheMoon  = `"Position":{"X":-700,"Y":3,"Z":900}`
	atTheSpawn = `"Position":{"X":31,"Y":0,"Z":5}`
)

// landOnTheMoon logs a player in, and takes them far into the second world with a title.
func (r *rig) landOnTheMoon(node *actors.Node, n int) *client {
	c := r.join(node, n, fmt.Sprint("miner", n))
	for _, line := range []string{"/title Miner", "/world moon", "/tp -700 3 900"} {
		c.run(line)
	}
	r.awaitEntity(n, onTheMoon)
	return c
}

// exported counts the lines of an export of the first world that hold some text.
func (r *rig) exported(text string) int {
	return must(insist(r, func(ctx context.Context, n *actors.Node) (count int, err error) {
		_, lines, err := n.Export(ctx, "w")
		for _, line := range lines {
			count += min(bytes.Count(line.JSON, []byte(text)), 1)
		}
		return count, err
	}))
}

func TestPlayersOfAWorldThatIsGoneComeHomeAndAreNotDoubledWhenItReturns(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	both, node := r.files, r.start("a")[0]
	away, stayed := r.landOnTheMoon(node, 1), r.landOnTheMoon(node, 2)
	must(r.write(wire.Identity{}, wire.Edit{Verb: wire.Spawn, World: "moon", Body: []byte(standing(3, -700, ""))}))
	must(0, away.Leave(t.Context()))
	stayed.run(fmt.Sprintf("/pay %v 30", refOf(1)))
	must(node.Pause(t.Context(), "moon"))
	must(node.Resume(t.Context(), "moon"))
	node.Kill()

	r.files = both[:1]
	node = r.start("a")[0]
	if players, payments := r.exported(`"Miner"`), r.exported(`"Message":"Pay"`); players != 2 || payments != 1 {
		t.Errorf("the export has %d players and %d payments", players, payments)
	}
	for n, coins := range map[int]string{1: `"Coins":130`, 2: `"Coins":70`} {
		r.join(node, n, "")
		for _, part := range []string{atTheSpawn, `"Miner"`, coins} {
			r.awaitEntity(n, part)
		}
	}
	if _, err := node.Join(t.Context(), actors.Login{UUID: refOf(3)}, nil); causeOf(err) != wire.Exists {
		t.Errorf("a login as another entity of that world: %v", err)
	}
	node.Kill()

	r.files = both
	node = r.start("a")[0]
	if left := must(node.Entities(t.Context(), "moon")); len(left) != 1 {
		t.Errorf("%d entities are on the moon", len(left))
	}
	r.awaitEntity(3, `"X":-700`)
	r.verify()
}

func TestWorldRunsOnTheNodesThatHostItUntilTheLastHasGone(t *testing.T) {
	t.Parallel()
	r := playerRig(t)
	both := r.files
	r.files = both[:1]
	without := r.start("a")[0] // It leads, and has to plan a world that it does not know.
	r.files = both
	with := r.start("b")[0]
	testrig.Until(t, "the homes to be where both worlds are", func() bool { return without.HomesOn("b") })
	r.nodes = []*actors.Node{with, without}
	miner := r.join(with, 1, "miner")
	for _, line := range []string{"/title Miner", "/world moon", "/tp -700 3 900"} {
		miner.run(line)
	}
	for x := range 8 {
		edit := wire.Edit{Verb: wire.Spawn, World: "moon", Body: []byte(standing(10+x, 1000*x, ""))}
		must(with.Write(t.Context(), actors.Once{}, wire.Identity{}, edit))
	}
	must(0, miner.Leave(t.Context()))
	miner = r.join(without, 1, "miner")
	if found := must(without.Read(t.Context(), id(1), wire.Edit{Verb: wire.GetEntity})); found.Node != "b" ||
		!bytes.Contains(found.JSON, []byte(onTheMoon)) {
		t.Errorf("on node %s is %s", found.Node, found.JSON)
	}

	must(0, with.Stop(t.Context(), true))
	miner.await(wire.LoggedOut, "")
	r.join(without, 1, "miner")
	r.awaitEntity(1, atTheSpawn)
	r.awaitEntity(1, `"Miner"`)

	with = r.start("b")[0]
	if left := must(with.Entities(t.Context(), "moon")); len(left) != 8 {
		t.Errorf("%d entities are on the moon", len(left))
	}
	r.verify()
}
