package world_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/worldmesh/worldmesh/codec"
	"github.com/worldmesh/worldmesh/ecs"
	"github.com/worldmesh/worldmesh/internal/rigs/scene"
	"github.com/worldmesh/worldmesh/world"
	"github.com/worldmesh/worldmesh/worldtest"
)

var (
	meritType = ecs.Define("Merit", codec.Int)
	merited   = world.DefineRanking("Merited", meritType, 4, func(merit *int) float64 {
		if *merit == 999 {
			return math.NaN()
		}
		return float64(*merit)
	})
)

func TestARankingIsExactOnAnyCut(t *testing.T) {
	noticeType := ecs.Define("Notice", codec.String)
	s := scene.Scene{Plugins: []world.Plugin{{
		Name: "merit", Components: []ecs.Component{meritType, noticeType}, Parts: []world.Part{
			merited,
			world.System{Name: "read", Query: ecs.All(noticeType), Each: func(e world.Entity) {
				notice := world.Get(e, noticeType)
				for _, rank := range merited.Get(e) {
					*notice += fmt.Sprint(rank.Ref[15], ":", rank.Score, " ")
				}
				*notice += "| "
			}},
			world.System{Name: "earn", Query: ecs.All(meritType), Each: func(e world.Entity) {
				if world.Get(e, ecs.TransformType).Position.X += 25; e.Ref() == scene.ID(2) {
					*world.Get(e, meritType) += 4
				}
			}},
		},
	}}}
	s.Entities = []*ecs.Holder{scene.At(100, 0, 0, noticeType.With("")), scene.At(99, 0, 0, meritType.With(999))}
	for n := 1; n <= 60; n++ {
		s.Entities = append(s.Entities, scene.At(n, float64(n*7%200), 0, meritType.With(n%10)))
	}
	const want = "9:9 19:9 29:9 39:9 | 9:9 19:9 29:9 39:9 | 2:10 9:9 19:9 29:9 | "
	if got := scene.Get(t, s.Run(t, 3), 100, noticeType); got != want {
		t.Errorf("want %s\n got %s", want, got)
	}
}

func TestARankingOfABadSizeIsRefused(t *testing.T) {
	huge := world.DefineRanking("Huge", meritType, 101, func(*int) float64 { return 0 })
	_, err := world.NewGame(world.Plugin{Name: "p", Components: []ecs.Component{meritType}, Parts: []world.Part{huge}})
	if !strings.Contains(fmt.Sprint(err), "from 1 to 100 places") {
		t.Errorf("got %v", err)
	}
}

func ExampleRanking() {
	best := world.DefineRanking("Best", meritType, 10, func(merit *int) float64 { return float64(*merit) })
	w := worldtest.New(nil, `{"Name": "w"}`, world.Players, world.Plugin{
		Name: "merit", Components: []ecs.Component{meritType},
		Parts: []world.Part{best, world.Command{Name: "top", Run: func(call world.Call) error {
			for _, rank := range best.Get(call.Entity) {
				call.Tell("%s has %v.", rank.Name, rank.Score)
			}
			return nil
		}}},
	})
	ada, bo := w.Join("ada"), w.Join("bo")
	worldtest.Put(w, ada.Ref, meritType, 3)
	worldtest.Put(w, bo.Ref, meritType, 8)
	bo.Leave()
	fmt.Println(ada.Command("/top"))
	// Output: [bo has 8. ada has 3.]
}
