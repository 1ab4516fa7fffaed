package broadcast

import (
	"testing"
	"time"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/engine"
	"github.com/worldmesh/worldmesh/internal/region"
	"github.com/worldmesh/worldmesh/shard"
	"github.com/worldmesh/worldmesh/world"
)

var (
	now   = time.Unix(1<<30, 0)
	field = region.Key{World: "w", ID: region.Cell(0, 0)}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newWorld returns a world with a figure and world-wide state, and the part of a region that has one entity.
func newWorld() (*world.World, Part) {
	w := must(must(world.NewGame(world.Plugin{Name: "count", Parts: []world.Part{
		world.DefineFigure("Heads", ecs.TransformType, func(*ecs.Transform) float64 { return 1 }),
		world.DefineShared("Weather", codec.Long),
	}})).World(world.Spec{Name: "w"}))
	patch := engine.NewPatch(w, field.ID, engine.PatchConfig{})
	h := ecs.NewHolder(ecs.TransformType.With(ecs.Transform{}))
	h.Ref = ecs.Ref{1}
	must(patch.Accept(engine.Arrival(w, h, ecs.Spawn)))
	return w, Part{Region: field, Figures: patch.Figures()}
}

func heads(w *world.World, figures []byte) int { return int(engine.Summaries(w, figures)[0].Count) }

func TestFiguresAddUpOverNodesThatAreNotSilent(t *testing.T) {
	w, one := newWorld()
	var a, b Board
	share, _ := a.Announce(w, shard.HoldNothing, []Part{one, one})
	for _, from := range []string{"a", "a", "c"} {
		b.Receive(w, from, must(Decode(share.Encode())), now)
	}
	both := heads(w, b.View().Figures)
	b.Receive(w, "a", share, now.Add(shareLife+1))
	if left := heads(w, b.View().Figures); both != 4 || left != 2 {
		t.Errorf("%d from two nodes, and %d from one", both, left)
	}
}

func TestNodeWithNothingToSaySaysSoOnce(t *testing.T) {
	w, one := newWorld()
	var b Board
	for i, c := range []struct {
		parts []Part
		send  bool
	}{{nil, false}, {[]Part{one}, true}, {nil, true}, {nil, false}} {
		if _, send := b.Announce(w, shard.HoldNothing, c.parts); send != c.send {
			t.Errorf("announcement %d: send is %t", i, send)
		}
	}
}

func TestOnlyTheHomeStartsBeforeWorldWideStateIsKnown(t *testing.T) {
	w, _ := newWorld()
	var b Board
	if !b.Blocks(w, field) || b.Blocks(w, Home("w")) {
		t.Error("the wrong region waits")
	}
	share, _ := b.Announce(w, shard.HoldWrites, []Part{{Region: Home("w")}})
	if b.Receive(w, "a", share, now); b.Blocks(w, field) {
		t.Error("a region still waits, after the home has said that there is no state")
	}
}

func TestShareStandsStillWhileAStepRunsATick(t *testing.T) {
	w, one := newWorld()
	var b Board
	b.Announce(w, shard.HoldMessages, []Part{one, {Region: Home("w"), Shared: []byte("old")}})
	after := []Part{one, one, {Region: Home("w"), Shared: []byte("new")}}
	if share, _ := b.Announce(w, shard.HoldWrites, after); heads(w, share.Figures) != 1 || share.Shared[0] != 'o' {
		t.Errorf("within the tick: %+v", share)
	}
	if share, _ := b.Announce(w, shard.HoldMessages, after); heads(w, share.Figures) != 2 || share.Shared[0] != 'n' {
		t.Errorf("after the tick: %+v", share)
	}
}
