package world_test

import (
	"fmt"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
)

// In each tick four entities contend for the first message, the first write to a block and the first change to the
// world. One order settles all three, and each of its 24 forms is about as likely.
func TestLotsGiveEachTickAFairOrderOfItsOwn(t *testing.T) {
	const ticks = 720
	queue := world.DefineShared("Queue", codec.String)
	join := world.DefineChange("Join", queue, codec.String, func(all *string, one string) {
		*all = (*all + one)[max(len(*all)-3, 0):]
	})
	call, heard := world.DefineMessage("Call", codec.String), ecs.Define("Heard", codec.String)
	orders := map[string]int{}
	s := stage(cast(actor(1, 1, 1), actor(2, 40, 1), actor(3, -9, 7), actor(4, 3, 90), actor(9, 2, 2, heard.With(""))),
		world.RandomOrder, join,
		call.Handle(anyone, func(e world.Entity, _ ecs.Ref, text string) { *world.Get(e, heard) += text }),
		script(func(e world.Entity) {
			if n := fmt.Sprint(number(e.Ref())); n != "9" {
				call.Send(e, id(9), n)
				call.Send(e, id(9), ",")
				join.Send(e, n)
				e.SetBlock(ecs.BlockPos{}, ecs.Cell{Name: "By" + n})
			} else if q := queue.Get(e); q != "" {
				got := fmt.Sprint(*world.Get(e, heard), e.Block(ecs.BlockPos{}).Name)
				if want := fmt.Sprintf("%c,%c,%c,%c,By%[4]c", q[0], q[1], q[2], q[3]); got != want {
					t.Errorf("tick %d: the messages and the block give %s, and the changes %s", e.Now(), got, want)
				}
				*world.Get(e, heard) = ""
				*world.Get(e, diaryType) = append(*world.Get(e, diaryType), q)
			}
		}, world.Blocks))
	s.Plugins[0].Components = append(s.Plugins[0].Components, heard)
	s.Run(t, 10)

	run := s.Start(t, 1, 1)
	if err := run.Run(ticks + 1); err != nil {
		t.Fatal(err)
	}
	for _, order := range scene.Get(t, s.State(t, run), 9, diaryType) {
		orders[order]++
	}
	chiSquared, expected := 0.0, float64(ticks)/24
	for _, n := range orders {
		chiSquared += (float64(n) - expected) * (float64(n) - expected) / expected
	}
	if len(orders) != 24 || chiSquared > 49.7 { // which a fair draw passes 999 times in 1,000
		t.Errorf("chi squared is %.1f for the orders %v", chiSquared, orders)
	}
}

func TestViewIn3DSearchesASphere(t *testing.T) {
	above := func(n int, x, y float64) *ecs.Holder {
		h := at(n, x, 0)
		ecs.TransformType.In(h).Get().Position.Y = y
		return h
	}
	flat, solid := world.DefineView("Flat", anyone), world.DefineView("Solid", anyone).In3D()
	s := stage(cast(actor(1, 31, 0), above(2, 31, 6), above(3, 34, -4), above(4, 35, 0), above(5, 35, 4)),
		script(func(e world.Entity) {
			for _, n := range solid.Near(e, 5) {
				write(e, "%d at %v", number(n.Ref()), n.DistanceSquared)
			}
			write(e, "nearest %d, on the map %d", number(solid.Nearest(e, 9).Ref()), number(flat.Nearest(e, 9).Ref()))
		}, flat, solid)).Run(t, 1)
	wantDiary(t, s, 1, "1: 3 at 25", "1: 4 at 16", "1: nearest 4, on the map 2")
}
